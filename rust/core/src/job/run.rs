//! One run's state, whatever its rewards come from. It can be paused between any two stretches.

use super::Job;
use crate::measure::ledger::{Ledger, Stretch};
use crate::memory::stats::{ArmStats, Stats};
use crate::policies::Opening;
use crate::{memory::view::View, random::PolicyRng, world::arms::Arm};
use fearless_simd::prelude::*;

pub struct Run {
    pub stats: Stats,
    pub rng: PolicyRng,
    pub ledger: Ledger,
}

impl Run {
    pub fn new(job: &Job, run: u64) -> Self {
        let mut stats = Stats::new(job.arms);
        stats.set_prices(job.world.prices().iter().copied());
        Run { stats, rng: PolicyRng::new(job.seed, run), ledger: Ledger::new(job, run) }
    }

    pub fn arms(&self) -> &[Arm] {
        &self.ledger.instance.arms
    }

    /// The arm to play, while the opening lasts.
    #[inline(always)]
    pub fn open<S: Simd>(&mut self, simd: S, opening: Opening) -> Option<usize> {
        let (played, arms) = (self.stats.t - 1, self.stats.arms() as u64);
        match opening {
            Opening::Rounds(rounds) => (played < rounds * arms).then_some((played % arms) as usize),
            Opening::Shuffled => {
                let view = View { simd, stats: &self.stats };
                let arm = view.pick(&mut self.rng, crate::cpu::each!(|arms| arms.n.simd_eq(0.0)))?;
                self.stats.set_arrival(arm, played);
                Some(arm)
            }
        }
    }

    /// `seen` is what the arm's statistics are after the stretch.
    #[inline(always)]
    pub fn record<S: Simd>(&mut self, simd: S, job: &Job, stretch: Stretch, seen: ArmStats) {
        self.ledger.note(simd, job, &self.stats, stretch);
        self.stats.set(stretch.arm, seen);
        self.stats.t += stretch.count;
    }

    /// The same for a caller that asks no built-in policy, and so keeps up only the arm's `n` and `sum`.
    #[inline(always)]
    pub fn tally<S: Simd>(&mut self, simd: S, job: &Job, stretch: Stretch, n: f64, sum: f64) {
        self.ledger.note(simd, job, &self.stats, stretch);
        self.stats.set_totals(stretch.arm, n, sum);
        self.stats.t += stretch.count;
    }
}
