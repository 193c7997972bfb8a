//! What the agent knows of one arm.

use serde::{Deserialize, Serialize};

/// Forgetting stops here, long before an idle arm's n would underflow. By then the arm looks untried.
const LEAST_N: f64 = 1e-6;

/// What a reward adds to `squares` at least, once they are not all equal. Forgetting cannot take it down to 0.
const LEAST_SQUARE: f64 = 1e-280;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// The replies' total weight, which is their number if nothing is forgotten.
    pub n: f64,
    pub sum: f64,
    pub mean: f64,
    /// The weighted sum of squared deviations from the mean. It is 0 only while all rewards are equal.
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
    pub(super) fn reply(&mut self, reward: f64) {
        let (before, first) = (self.mean, self.n == 0.0);
        (self.n, self.sum) = (self.n + 1.0, self.sum + reward);
        // As in the simulator: exactly the rewards' value while all are equal, and then a true division.
        if first {
            self.mean = self.sum;
        } else if self.squares > 0.0 || reward != before {
            self.mean = self.sum / self.n;
            self.squares += ((reward - before) * (reward - self.mean)).max(LEAST_SQUARE);
        }
        (self.replies, self.pending, self.unanswered) = (self.replies + 1, self.pending.saturating_sub(1), 0);
    }

    /// The mean stays.
    pub(super) fn decay(&mut self, factor: f64) {
        if self.n > 0.0 {
            let n = (self.n * factor).max(LEAST_N);
            (self.squares, self.sum, self.n) = (self.squares * (n / self.n), self.mean * n, n);
        }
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
