//! Draws a run's rewards a second time, for a regret that reads them. So no loop has to hand them over, or to skip less.

use super::{regret::Evidence, requested::Requested};
use crate::world::rewards::{Rewards, streams};
use fearless_simd::Simd;
use std::collections::VecDeque;

#[derive(Clone)]
pub struct Witness {
    sources: Vec<Rewards>,
    /// The step, the arm and the true mean of each pull whose reward has not arrived.
    unseen: VecDeque<(u64, usize, f64)>,
}

impl Witness {
    pub fn new(Requested { world, seed, .. }: &Requested, run: u64) -> Self {
        let (arms, stream) = (world.arms_of(run), streams(*seed, run));
        let sources = arms.iter().enumerate().map(|(number, arm)| Rewards::new(arm, stream(number)));
        Witness { sources: sources.collect(), unseen: VecDeque::new() }
    }

    /// How many of the arm's rewards it has heard.
    #[inline(always)]
    pub fn pulls(&self, arm: usize) -> u64 {
        self.sources[arm].pulls
    }

    /// What those rewards say, if there are any.
    #[inline(always)]
    pub fn evidence(&self, requested: &Requested, arm: usize) -> Option<Evidence> {
        let Rewards { pulls, sum, streak, .. } = self.sources[arm];
        let evidence =
            Evidence { n: pulls as i64 as f64, mean: streak.mean(pulls, sum), noise: requested.noise };
        if pulls > 0 { Some(evidence) } else { None }
    }

    /// Hears the arm's next reward, which it paid at a step at which it had this mean.
    #[inline(always)]
    pub fn hear<S: Simd>(&mut self, simd: S, requested: &Requested, arm: usize, step_and_mean: (u64, f64)) {
        let source = &mut self.sources[arm];
        let draw = source.after(simd, source.pulls);
        let reward = requested.world.reward((arm, draw), step_and_mean);
        source.streak.note(source.pulls, reward);
        (source.pulls, source.sum) = (source.pulls + 1, source.sum + reward);
    }

    /// Notes the pull of step `t`, and hears the rewards that arrived before it.
    #[inline(always)]
    pub fn reach<S: Simd>(&mut self, simd: S, requested: &Requested, (t, arm, mean): (u64, usize, f64)) {
        let arrived = requested.feedback.arrived_before(t);
        while let Some(&(step, arm, mean)) = self.unseen.front().filter(|pull| pull.0 <= arrived) {
            self.hear(simd, requested, arm, (step, mean));
            self.unseen.pop_front();
        }
        self.unseen.push_back((t, arm, mean));
    }
}
