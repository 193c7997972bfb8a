//! Sinha et al.'s (2021) cost regret: what a pull costs beyond the cheapest arm that would have done.

use super::regret::{Pull, Reads, Regret};

#[derive(serde::Deserialize)]
pub struct Cost {}

impl Regret for Cost {
    fn reads(&self) -> Reads {
        Reads { prices: true, ..Reads::default() }
    }

    fn cost(&self, pull: &Pull) -> f64 {
        (pull.price - pull.least_satisficing_price).max(0.0)
    }
}
