//! Greedy and ε-greedy.

use super::{Build, Line, Policy, Reason, Setting};
use crate::random::{PolicyRng, Words};
use crate::{cpu::each, view::View};
use fearless_simd::Simd;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Greedy {
    epsilon: f64,
}

impl Build for Greedy {
    type Options = Self;

    fn new(_: Setting, options: Self) -> Self {
        options
    }
}

impl Policy for Greedy {
    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if self.epsilon > 0.0 && rng.uniform() < self.epsilon {
            return rng.index(view.stats.arms());
        }
        view.argmax(rng, each!(|arms| arms.mean))
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        let rival = view.rival(arm, each!(|arms| arms.mean));
        (self.epsilon == 0.0).then_some(Line::flat(Reason::Mean, view.stats.get(arm), rival))
    }
}
