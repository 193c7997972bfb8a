//! Merlis and Mannor's (2021) lenient regret, with a choice of the gap function.

use super::regret::{Pull, Regret};
use crate::world::excess;

#[derive(serde::Deserialize)]
#[serde(tag = "gap", rename_all = "lowercase")]
pub enum Lenient {
    Hinge,
    Linear,
    Count,
}

impl Regret for Lenient {
    fn cost(&self, pull: &Pull) -> f64 {
        let gap = pull.standing().gap;
        // Two of the functions jump at ε, so the rounding of neither the gap nor the means may take an arm past it.
        let is_forgiven =
            excess(gap, pull.lenience) == 0.0 || excess(pull.best, pull.mean + pull.lenience) == 0.0;
        match self {
            _ if is_forgiven => 0.0,
            Lenient::Hinge => gap - pull.lenience,
            Lenient::Linear => gap,
            Lenient::Count => 1.0,
        }
    }
}
