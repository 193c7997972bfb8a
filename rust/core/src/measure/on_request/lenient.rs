//! Merlis and Mannor's (2021) lenient regret, with a choice of the gap function.

use super::regret::{Regret, Truth};
use crate::world::excess;

#[derive(serde::Deserialize)]
#[serde(tag = "gap", rename_all = "lowercase")]
pub enum Lenient {
    Hinge,
    Linear,
    Count,
}

impl Regret for Lenient {
    fn cost(&self, truth: &Truth) -> f64 {
        let gap = truth.standing().gap;
        // Two of the functions jump at ε, so the rounding of neither the gap nor the means may take an arm past it.
        let is_forgiven =
            excess(gap, truth.lenience) == 0.0 || excess(truth.best, truth.mean + truth.lenience) == 0.0;
        match self {
            _ if is_forgiven => 0.0,
            Lenient::Hinge => gap - truth.lenience,
            Lenient::Linear => gap,
            Lenient::Count => 1.0,
        }
    }
}
