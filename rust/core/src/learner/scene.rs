//! What a user's rule is shown, and what is kept of a choice that failed.

use crate::memory::{Aim, Tally};
use crate::random::PolicyRng;

/// The core's side of `satisfice.Stats`.
#[derive(Clone, Debug)]
pub struct RuleStats {
    pub latest: Latest,
    pub aim: Aim,
    /// Under a half-life, each has the bits of a float.
    pub counts: Vec<i64>,
    pub sums: Vec<f64>,
    pub means: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Latest {
    pub t: i64,
    /// These are −1 and NaN if there is none to show.
    pub last_arm: i64,
    pub last_reward: f64,
}

impl Latest {
    pub const FIRST: Self = Latest { t: 1, last_arm: -1, last_reward: f64::NAN };
}

impl RuleStats {
    pub fn new(aim: Aim, arms: usize) -> Self {
        let zeros = vec![0.0; arms];
        RuleStats { latest: Latest::FIRST, aim, counts: vec![0; arms], sums: zeros.clone(), means: zeros }
    }

    #[inline(always)]
    pub fn show(&mut self, place: usize, tally: Tally, fades: bool) {
        self.counts[place] = if fades { tally.n.to_bits() as i64 } else { tally.n as i64 };
        (self.sums[place], self.means[place]) = (tally.sum, tally.mean);
    }
}

/// A run just before the choice that failed. From it, plain Python can repeat that one choice and say why.
#[derive(Debug, thiserror::Error)]
#[error("the policy failed at step {step} of run {run}")]
pub struct Scene {
    pub run: u64,
    /// The step being played, which the policy's t may lag.
    pub step: u64,
    pub stats: RuleStats,
    /// A compiled rule's fields.
    pub state: Vec<u64>,
    pub rng: PolicyRng,
}

impl Scene {
    /// One that only says where the failure was.
    pub fn at(run: u64, step: u64) -> Self {
        let stats = RuleStats::new(Aim::default(), 0);
        Scene { run, step, stats, state: Vec::new(), rng: PolicyRng::new(0, 0) }
    }
}

impl From<Scene> for crate::Error {
    fn from(scene: Scene) -> Self {
        crate::Error::Failed(Box::new(scene))
    }
}
