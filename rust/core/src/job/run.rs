//! One run's true pulls and sums, and its measures. It can be paused between any two stretches.

use super::settings::Job;
use crate::measure::ledger::{Ledger, Stretch};
use crate::memory::stats::{ArmStats, Stats};
use crate::world::arms::Arm;
use fearless_simd::prelude::*;

#[derive(Clone)]
pub struct Run {
    pub stats: Stats,
    pub ledger: Ledger,
}

impl Run {
    pub fn new(job: &Job, run: u64) -> Self {
        let mut stats = Stats::new(job.arms);
        stats.set_prices(job.world.prices(run).iter().copied());
        Run { stats, ledger: Ledger::new(&job.measures, run) }
    }

    pub fn arms(&self) -> &[Arm] {
        &self.ledger.instance.arms
    }

    /// `seen` is what the arm's statistics are after the stretch.
    #[inline(always)]
    pub fn record<S: Simd>(&mut self, simd: S, job: &Job, stretch: Stretch, seen: ArmStats) {
        self.ledger.note(simd, &job.measures, &self.stats, stretch);
        self.stats.set(stretch.arm, seen);
        self.stats.t += stretch.count;
    }

    /// `record` for a caller that asks no built-in policy, and so keeps up only the arm's `n` and `sum`.
    #[inline(always)]
    pub fn tally<S: Simd>(&mut self, simd: S, job: &Job, stretch: Stretch, n: f64, sum: f64) {
        self.ledger.note(simd, &job.measures, &self.stats, stretch);
        self.stats.set_totals(stretch.arm, n, sum);
        self.stats.t += stretch.count;
    }
}
