//! Reverdy, Srivastava and Leonard's (2017) satisficing regret, which lets a pull pass if the learner had reason to
//! believe in its arm.

use super::regret::{Evidence, Inputs, Regret, Truth};
use crate::math::upper_quantile;

#[derive(serde::Deserialize)]
struct Options {
    delta: f64,
}

#[derive(serde::Deserialize)]
#[serde(from = "Options")]
pub struct Belief {
    /// Φ⁻¹(1 − δ).
    quantile: f64,
}

impl From<Options> for Belief {
    fn from(Options { delta }: Options) -> Self {
        let tail = delta.min(1.0 - delta);
        let size = if tail > 0.0 { upper_quantile(libm::log(tail)) } else { f64::INFINITY };
        Belief { quantile: if delta == 0.5 { 0.0 } else { size.copysign(0.5 - delta) } }
    }
}

impl Regret for Belief {
    fn inputs(&self) -> Inputs {
        Inputs { rewards: true, ..Inputs::default() }
    }

    fn cost(&self, truth: &Truth) -> f64 {
        truth.standing().shortfall
    }

    fn waives(&self, truth: &Truth, Evidence { n, mean, noise }: Evidence) -> bool {
        (mean - truth.level) * n.sqrt() >= noise * self.quantile
    }
}
