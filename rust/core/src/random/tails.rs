//! Normal and Beta posteriors, and draws from their far tails without the distribution function.
//!
//! Both are log-concave. So the tangent of the log-density at a bar gives an exponential curve that covers the tail beyond it.

use super::{Words, Ziggurat, beta, discrete::stirling_error, exponential::standard_exponential};
use libm::{exp, log, log1p, sqrt};
use std::f64::consts::TAU;

#[derive(Clone, Copy, Debug)]
pub enum Posterior {
    Normal {
        mean: f64,
        sd: f64,
    },
    /// Neither shape is below 1.
    Beta {
        a: f64,
        b: f64,
    },
}

/// The values of a posterior that lie beyond a bar.
#[derive(Clone, Copy, Debug)]
pub struct Tail {
    pub posterior: Posterior,
    pub bar: f64,
    /// 1 for the values above the bar, and −1 for those below.
    pub side: f64,
    /// How fast the log-density falls at the bar.
    pub steepness: f64,
    /// The area under the cover. It is ∞ if the density does not fall there.
    pub cover: f64,
}

impl Posterior {
    #[inline(always)]
    pub fn mean(self) -> f64 {
        match self {
            Posterior::Normal { mean, .. } => mean,
            Posterior::Beta { a, b } => a / (a + b),
        }
    }

    pub fn sd(self) -> f64 {
        match self {
            Posterior::Normal { sd, .. } => sd,
            Posterior::Beta { a, b } => sqrt(a * b / (a + b + 1.0)) / (a + b),
        }
    }

    #[inline]
    pub fn tail(self, bar: f64, side: f64) -> Tail {
        let (steepness, density) = match self {
            Posterior::Normal { mean, sd } => {
                let z = side * (bar - mean) / sd;
                (z / sd, exp(-0.5 * z * z) / (sqrt(TAU) * sd))
            }
            // No value lies beyond such a bar, until it has moved back to the edge.
            Posterior::Beta { .. } if bar <= 0.0 || bar >= 1.0 => {
                (1.0 / (side * (bar - f64::from(side > 0.0))), 0.0)
            }
            Posterior::Beta { a, b } => {
                (side * ((b - 1.0) / (1.0 - bar) - (a - 1.0) / bar), beta_density(a, b, bar))
            }
        };
        let cover = if steepness > 0.0 { density / steepness } else { f64::INFINITY };
        Tail { posterior: self, bar, side, steepness, cover }
    }
}

/// Taken about the mean, so that no large terms cancel even after 10¹² pulls.
fn beta_density(a: f64, b: f64, x: f64) -> f64 {
    let (n, excess) = (a + b, x * b - (1.0 - x) * a);
    // Each is the logarithm of n·x/shape.
    let log_ratio = |x: f64, shape: f64, excess: f64| {
        if excess.abs() < 0.5 * shape { log1p(excess / shape) } else { log(n * x / shape) }
    };
    let fall = a * log_ratio(x, a, excess) + b * log_ratio(1.0 - x, b, -excess);
    let errors = stirling_error(n) - stirling_error(a) - stirling_error(b);
    exp(fall + errors) * sqrt(a * b / (TAU * n)) / (x * (1.0 - x))
}

impl Tail {
    /// A point under the cover, which is kept if it is under the density too. Called at a share `cover` of all steps, it
    /// gives the draws that fall in the tail.
    #[inline]
    pub fn propose(&self, words: &mut impl Words) -> Option<f64> {
        let step = self.side * standard_exponential(words) / self.steepness;
        // How far the log-density is below its tangent. It is NaN outside a Beta's range.
        let sag = match self.posterior {
            Posterior::Normal { sd, .. } => 0.5 * (step / sd) * (step / sd),
            Posterior::Beta { a, b } => {
                let (up, down) = (step / self.bar, -step / (1.0 - self.bar));
                (a - 1.0) * (up - log1p(up)) + (b - 1.0) * (down - log1p(down))
            }
        };
        (standard_exponential(words) > sag).then_some(self.bar + step)
    }

    /// A draw from the posterior, given that it is not in the tail.
    #[inline]
    pub fn draw_short(&self, words: &mut impl Words) -> f64 {
        loop {
            let value = match self.posterior {
                Posterior::Normal { mean, sd } => mean + sd * Ziggurat::get().sample(words.word()),
                Posterior::Beta { a, b } => beta(a, b, words),
            };
            if self.side * (value - self.bar) <= 0.0 {
                return value;
            }
        }
    }
}
