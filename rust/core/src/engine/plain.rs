//! The plain engine's run: each reward is handed out by itself, to a policy that the core does not hold.

use super::{Job, measures::Stretch, run::Run};
use crate::arms::Rewards;
use crate::random::{Key, Lanes, Purpose};
use crate::stats::Seen;
use fearless_simd::prelude::*;

pub struct Course {
    pub run: Run,
    pub sources: Vec<Rewards>,
}

impl Course {
    pub fn new(job: &Job, run: u64) -> Self {
        let key = Key::new(job.seed, run, Purpose::Rewards);
        let source = |arm| Rewards::new(Lanes::new(key.child(arm as u64)));
        Course { run: Run::new(job, run), sources: (0..job.arms.len()).map(source).collect() }
    }

    /// Draws and records one reward.
    #[inline(always)]
    pub fn pull<S: Simd>(&mut self, simd: S, job: &Job, arm: usize) -> f64 {
        let Seen { n, sum, .. } = self.run.stats.get(arm);
        let (source, pulls) = (&mut self.sources[arm], n as i64 as u64);
        let reward = source.after(simd, &job.arms[arm], pulls);
        source.streak.note(pulls, reward);
        self.run.tally(simd, job, Stretch { arm, count: 1, reason: None }, n + 1.0, sum + reward);
        reward
    }
}
