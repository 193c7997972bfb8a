//! What the policies for rewards in [0, 1] share.

use crate::memory::stats::ArmStats;

/// What a policy assumes of the rewards.
#[derive(Clone, Copy, Debug, serde::Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    Gaussian,
    Bernoulli,
}

/// Negated rewards lie in [−1, 0]. Adding 1 swaps successes with failures.
#[derive(Clone, Copy)]
pub struct Unit {
    pub shift: f64,
}

impl Unit {
    pub fn new(minimize: bool) -> Self {
        Unit { shift: f64::from(minimize) }
    }

    #[inline(always)]
    pub fn rate(self, mean: f64) -> f64 {
        mean + self.shift
    }

    #[inline(always)]
    pub fn wins(self, seen: ArmStats) -> f64 {
        seen.sum + self.shift * seen.n
    }
}
