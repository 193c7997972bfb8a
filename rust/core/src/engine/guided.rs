//! Runs whose arms are chosen from outside: the same rewards and measures, for policies written in Python.

use super::{Job, Outcome, ledger::Stretch, run::Run};
use crate::random::{Key, Purpose};
use crate::{Error, Result, arms::Rewards, cpu::on_cpu, require, stats::Seen};
use fearless_simd::Simd;
use std::ops::Range;

pub struct Guided {
    job: Job,
    runs: Vec<(Run, Vec<Rewards>)>,
}

impl Guided {
    pub fn new(job: Job, runs: Range<u64>) -> Self {
        let start = |run| {
            let key = Key::new(job.seed, run, Purpose::Rewards);
            (
                Run::new(&job, run),
                (0..job.arms.len()).map(|arm| Rewards::new(key.child(arm as u64))).collect(),
            )
        };
        Guided { runs: runs.map(start).collect(), job }
    }

    /// Pulls `arm` in the run at `row`, and returns the reward.
    pub fn pull(&mut self, row: usize, arm: usize) -> Result<f64> {
        require(row < self.runs.len() && arm < self.job.arms.len(), "no such run or arm")?;
        Ok(on_cpu!(self.job.cpu, simd => self.pull_on(simd, row, arm)))
    }

    #[inline(always)]
    fn pull_on<S: Simd>(&mut self, simd: S, row: usize, arm: usize) -> f64 {
        let (run, rewards) = &mut self.runs[row];
        let (reward, seen) = (rewards[arm].next(simd, &self.job.arms[arm]), run.stats.get(arm));
        let stretch = Stretch { arm, count: 1, reason: None };
        run.record(simd, &self.job, stretch, Seen::new(seen.n + 1.0, seen.sum + reward, 0.0));
        reward
    }

    pub fn finish(&mut self) -> Result<Outcome> {
        let mut outcome = Outcome::new(&self.job, self.runs.len())?;
        for (row, (mut run, _)) in self.runs.drain(..).enumerate() {
            if run.stats.t != self.job.horizon() + 1 {
                return Err(Error::Invalid("a run did not end at the horizon".into()));
            }
            outcome.add_run(row, &run.stats, &mut run.ledger);
        }
        Ok(outcome)
    }
}
