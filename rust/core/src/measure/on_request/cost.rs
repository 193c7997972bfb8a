//! Sinha et al.'s (2021) cost regret: what a pull costs beyond the cheapest arm that would have done.

use super::regret::{Inputs, Regret, Truth};

#[derive(serde::Deserialize)]
pub struct Cost {}

impl Regret for Cost {
    fn inputs(&self) -> Inputs {
        Inputs { prices: true, ..Inputs::default() }
    }

    fn cost(&self, truth: &Truth) -> f64 {
        (truth.price - truth.least_satisficing_price).max(0.0)
    }
}
