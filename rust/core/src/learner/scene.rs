//! What a user's rule is shown, and what is kept of a choice that failed or is to be checked.

use super::{heap::Heap, history::History, interface::Reads};
use crate::memory::{Aim, Tally};
use crate::{Result, random::PolicyRng};
use std::ops::Range;

/// The core's side of `satisfice.Stats`.
#[derive(Clone, Debug)]
pub struct RuleStats {
    pub latest: Latest,
    pub aim: Aim,
    /// Under a half-life, each has the bits of a float.
    pub counts: Vec<i64>,
    pub sums: Vec<f64>,
    pub means: Vec<f64>,
    /// Each of these four is empty for a rule that does not read it.
    pub news: Vec<Pull>,
    pub variances: Vec<f64>,
    pub prices: Vec<f64>,
    pub rewards: Vec<History>,
    /// The step's bar, and the draws since the last choice. They are kept for a rule that reads either. No bar is NaN.
    pub bar: f64,
    pub draws: Vec<Draw>,
    pub flags: Flags,
    /// As bits, the branches that the last choice took and the audit had not seen.
    pub unseen: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Flags {
    /// The machine code sets this and `unseen` when it takes such a branch, and the core clears it.
    pub has_unseen: bool,
    /// A choice that has been made before prints nothing.
    pub is_replay: bool,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pull {
    pub arm: i64,
    pub reward: f64,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Draw {
    pub arm: i64,
    pub bar: f64,
    /// NaN if it is censored.
    pub shown: f64,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Latest {
    pub t: i64,
    /// These are −1 and NaN if there is none to show.
    pub last_arm: i64,
    pub last_reward: f64,
    /// How many pulls the news has.
    pub news: usize,
    /// 1 if it is an error to read the last reward.
    pub is_withheld: u64,
}

impl Latest {
    pub const FIRST: Self = Latest { t: 1, last_arm: -1, last_reward: f64::NAN, news: 0, is_withheld: 0 };
}

impl RuleStats {
    pub fn new(aim: Aim, arms: usize) -> Self {
        let zeros = vec![0.0; arms];
        let (news, variances, prices, rewards, draws, flags, unseen) = Default::default();
        let (latest, counts, sums, means) = (Latest::FIRST, vec![0; arms], zeros.clone(), zeros);
        RuleStats {
            latest,
            aim,
            counts,
            sums,
            means,
            news,
            variances,
            prices,
            rewards,
            bar: f64::NAN,
            draws,
            flags,
            unseen,
        }
    }

    /// Starts afresh with so many arms.
    pub fn clear(&mut self, arms: usize, reads: Reads) {
        let zeros = |is_read| vec![0.0; if is_read { arms } else { 0 }];
        (self.variances, self.prices) = (zeros(reads.variances), zeros(reads.prices));
        (self.counts, self.sums, self.means) = (vec![0; arms], vec![0.0; arms], vec![0.0; arms]);
    }

    #[inline(always)]
    pub fn show(&mut self, place: usize, tally: Tally, fades: bool) {
        self.counts[place] = if fades { tally.n.to_bits() as i64 } else { tally.n as i64 };
        (self.sums[place], self.means[place]) = (tally.sum, tally.mean);
    }
}

/// A run just before a choice. From it, plain Python can repeat that one choice, to check it or to say why it failed.
#[derive(Debug, thiserror::Error)]
#[error("the policy failed at step {step} of run {run}")]
pub struct Scene {
    pub run: u64,
    /// The step being played, which the policy's t may lag.
    pub step: u64,
    pub stats: RuleStats,
    /// A compiled rule's fields.
    pub heap: Heap,
    pub rng: PolicyRng,
    /// What a compiled rule that failed gave in place of an arm.
    pub fault: i64,
}

impl Scene {
    /// A scene that only says where the failure was.
    pub fn at(run: u64, step: u64) -> Self {
        let stats = RuleStats::new(Aim::default(), 0);
        Scene { run, step, stats, heap: Heap::default(), rng: PolicyRng::new(0, 0), fault: 0 }
    }

    /// If a compiled policy failed, `replay` plays that run alone and step by step, to fail with the whole scene. It is given the
    /// run, and the run with the step.
    pub fn complete<T>(
        played: Result<T>,
        replay: impl FnOnce(Range<u64>, (u64, u64)) -> Result<T>,
    ) -> Result<T> {
        match played.as_ref().err().and_then(Scene::of) {
            Some(&Scene { run, step, .. }) => replay(run..run + 1, (run, step)).and(played),
            None => played,
        }
    }

    pub fn of(error: &crate::Error) -> Option<&Self> {
        if let crate::Error::Failed(failure) = error { failure.downcast_ref() } else { None }
    }
}

impl From<Scene> for crate::Error {
    fn from(scene: Scene) -> Self {
        crate::Error::Failed(Box::new(scene))
    }
}
