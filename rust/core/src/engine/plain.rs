//! The plain engine's run: each reward is handed out by itself, to a policy that the core does not hold.

use super::{Job, measures::Stretch, run::Run};
use crate::arms::Rewards;
use crate::random::{Key, Lanes, PolicyRng, Purpose};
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

    /// The arm's next reward, after `pulls` pulls. It is not yet recorded.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, job: &Job, arm: usize, pulls: u64) -> f64 {
        let rewards = &mut self.sources[arm];
        let reward = rewards.next(simd, &job.arms[arm]);
        rewards.streak.note(pulls, reward);
        reward
    }

    /// Draws and records one reward.
    #[inline(always)]
    pub fn pull<S: Simd>(&mut self, simd: S, job: &Job, arm: usize) -> f64 {
        let Seen { n, sum, .. } = self.run.stats.get(arm);
        let reward = self.draw(simd, job, arm, n as i64 as u64);
        self.run.tally(simd, job, Stretch { arm, count: 1, reason: None }, n + 1.0, sum + reward);
        reward
    }
}

/// The arm with the largest score, with ties falling as they do for a built-in policy. `None` if a score is NaN.
#[inline(always)]
pub fn argmax(scores: impl Iterator<Item = (usize, f64)> + Clone, rng: &mut PolicyRng) -> Option<usize> {
    let (mut top, mut first, mut ties) = (f64::NEG_INFINITY, None, 0);
    for (arm, score) in scores.clone() {
        if score > top {
            (top, first, ties) = (score, Some(arm), 1);
        } else if score == top {
            ties += 1;
        } else if score.is_nan() {
            return None;
        }
    }
    if ties == 1 && first.is_some() {
        return first;
    }
    scores.filter(|&(_, score)| score == top).nth(rng.index(ties)).map(|(arm, _)| arm)
}
