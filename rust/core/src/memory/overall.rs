//! What the rewards of all arms together have come to, lately and for longer.

use serde::{Deserialize, Serialize};

/// The weight that each reward leaves to the earlier ones. These give half-lives of about 180 and 2,800 rewards.
const KEEP: [f64; 2] = [1.0 - 1.0 / 256.0, 1.0 - 1.0 / 4096.0];

/// A weight, a mean, and the weighted sum of squared deviations from it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Span(pub f64, pub f64, pub f64);

/// The shorter span comes first.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Overall(pub [Span; 2]);

impl Overall {
    #[inline]
    pub fn add(&mut self, reward: f64) {
        for (Span(n, mean, squares), keep) in self.0.iter_mut().zip(KEEP) {
            let gap = reward - *mean;
            *n = *n * keep + 1.0;
            *mean += gap / *n;
            *squares = *squares * keep + gap * (reward - *mean);
        }
    }

    pub fn is_valid(&self) -> bool {
        self.0.iter().all(|&Span(n, mean, squares)| {
            (0.0..=5e3).contains(&n) && mean.abs() <= 1e101 && (0.0..1e210).contains(&squares)
        })
    }
}
