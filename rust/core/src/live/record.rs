//! What the agent knows of one arm.

use crate::memory::{LEAST_N, Tally};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// The first four are its [`Tally`].
    pub n: f64,
    pub sum: f64,
    pub mean: f64,
    pub squares: f64,
    pub replies: u64,
    pub failures: u64,
    /// Selections that are neither answered nor withdrawn, and those of them made since the last reply.
    pub pending: u64,
    pub unanswered: u64,
    /// Ranks the arms by their first selection. 0 until then.
    pub arrival: u64,
}

impl Record {
    pub fn is_silent(&self, max_pending: u64) -> bool {
        self.unanswered >= if self.n > 0.0 { max_pending } else { 1 }
    }

    #[inline]
    pub(super) fn tally(&self) -> Tally {
        Tally { n: self.n, sum: self.sum, mean: self.mean, squares: self.squares }
    }

    #[inline]
    pub(super) fn set(&mut self, tally: Tally) {
        Tally { n: self.n, sum: self.sum, mean: self.mean, squares: self.squares } = tally;
    }

    #[inline]
    pub(super) fn count_reply(&mut self) {
        (self.replies, self.pending, self.unanswered) = (self.replies + 1, self.pending.saturating_sub(1), 0);
    }

    pub(super) fn is_valid(&self) -> bool {
        let counts = [self.replies, self.failures, self.pending, self.unanswered, self.arrival];
        (self.n == 0.0 || (LEAST_N..=1e18).contains(&self.n))
            && self.mean.abs() <= 2e100
            // A mean of equal rewards stays exact while their sum drifts.
            && (self.sum - self.mean * self.n).abs()
                <= (1e-6 + self.n * f64::EPSILON) * self.sum.abs() + 1e-290
            && (0.0..f64::MAX).contains(&self.squares)
            && counts.iter().all(|&count| count < 1 << 62)
            && self.unanswered <= self.pending
    }
}
