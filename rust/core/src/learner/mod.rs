//! Engines for a user's compiled policy. Here it is a trait: the bindings hold its machine code.

pub(crate) mod argmax;
pub(crate) mod index;

pub use index::group::IndexGroup;

use crate::job::{Control, Job};
use crate::{Result, memory::Tally, random::PolicyRng};

/// What a policy knows before it chooses at step `t`.
#[derive(Clone, Debug)]
pub struct RuleStats {
    pub now: Latest,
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
    pub last_arm: i64,
    pub last_reward: f64,
}

/// The level and the noise, which can differ from run to run.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Aim {
    pub level: f64,
    pub noise: f64,
}

impl Aim {
    pub(crate) fn of(job: &Job, run: u64) -> Self {
        Aim { level: job.aim(run), noise: job.options.noise }
    }
}

impl RuleStats {
    #[inline(always)]
    pub(crate) fn show(&mut self, arm: usize, tally: Tally, fades: bool) {
        self.counts[arm] = if fades { tally.n.to_bits() as i64 } else { tally.n as i64 };
        (self.sums[arm], self.means[arm]) = (tally.sum, tally.mean);
    }

    pub(crate) fn new(job: &Job, run: u64) -> Self {
        let (now, arms) = (Latest { t: 1, last_arm: -1, last_reward: f64::NAN }, job.arms);
        RuleStats {
            now,
            aim: Aim::of(job, run),
            counts: vec![0; arms],
            sums: vec![0.0; arms],
            means: vec![0.0; arms],
        }
    }
}

/// A run just before the choice that failed. From it, plain Python can repeat that one choice and say why.
#[derive(Debug)]
pub struct Scene {
    pub run: u64,
    /// The step being played, which the policy's t may lag.
    pub step: u64,
    pub known: RuleStats,
    pub state: Vec<u64>,
    pub rng: PolicyRng,
}

/// One run's reports. Nothing is known of how long a step takes, so each turn looks whether to stop.
pub(crate) struct Progress<'a> {
    control: &'a Control,
    reported: u64,
}

impl<'a> Progress<'a> {
    pub(crate) const EVERY: u64 = 1 << 14;

    pub(crate) fn new(control: &'a Control) -> Self {
        Progress { control, reported: 0 }
    }

    #[inline(always)]
    pub(crate) fn reach(&mut self, steps: u64) -> Result<()> {
        if steps - self.reported >= Self::EVERY || self.control.is_stopped() {
            self.report(steps)
        } else {
            Ok(())
        }
    }

    #[cold]
    pub(crate) fn report(&mut self, steps: u64) -> Result<()> {
        self.control.report(steps - std::mem::replace(&mut self.reported, steps))
    }
}
