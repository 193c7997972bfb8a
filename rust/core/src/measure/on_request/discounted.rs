//! Russo and Van Roy's (2018) discounted regret.

use super::regret::{Inputs, Regret, Truth};

/// ln 2⁻⁶⁴. The steps whose discount is below that have, together, less than that share of all weight.
const LOG_NEGLIGIBLE: f64 = -64.0 * std::f64::consts::LN_2;

#[derive(serde::Deserialize)]
struct Options {
    alpha: f64,
    tolerance: f64,
}

#[derive(serde::Deserialize)]
#[serde(from = "Options")]
pub struct Discounted {
    alpha: f64,
    log_alpha: f64,
    tolerance: f64,
}

impl From<Options> for Discounted {
    fn from(Options { alpha, tolerance }: Options) -> Self {
        Discounted { alpha, log_alpha: libm::log(alpha.max(f64::MIN_POSITIVE)), tolerance }
    }
}

impl Regret for Discounted {
    fn inputs(&self) -> Inputs {
        Inputs { steps: self.alpha < 1.0, ..Inputs::default() }
    }

    fn cost(&self, truth: &Truth) -> f64 {
        truth.standing().gap - self.tolerance
    }

    fn weight(&self, first: u64, count: u64) -> f64 {
        let series = match count {
            _ if count == 1 || self.alpha == 1.0 => count as f64,
            _ => libm::expm1(count as f64 * self.log_alpha) / (self.alpha - 1.0),
        };
        libm::exp((first - 1) as f64 * self.log_alpha) * series
    }

    fn last_step(&self) -> u64 {
        (1.0 + (LOG_NEGLIGIBLE / self.log_alpha).abs()) as u64
    }
}
