//! Simple-Sat: Algorithm 1 of the paper.

use super::{Build, Line, NoOptions, Policy, Reason, Setting};
use crate::{cpu::each, random::PolicyRng, view::View};
use fearless_simd::prelude::*;

#[derive(Clone)]
pub struct SimpleSat {
    pub(super) level: f64,
}

impl Build for SimpleSat {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        SimpleSat { level: setting.level }
    }
}

impl SimpleSat {
    /// Lines 3 and 4: the best mean, if it is good.
    #[inline(always)]
    pub(super) fn exploit<S: Simd>(&self, view: View<S>, rng: &mut PolicyRng) -> Option<usize> {
        if !view.any(each!(|arms| arms.mean.simd_ge(self.level))) {
            return None;
        }
        Some(view.argmax(rng, each!(|arms| arms.mean)))
    }
}

impl Policy for SimpleSat {
    const LEAPS: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        match self.exploit(view, rng) {
            Some(arm) => arm,
            None => rng.index(view.stats.arms()),
        }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        let rival = view.rival(arm, each!(|arms| arms.mean));
        Some(Line::flat(Reason::Mean, view.stats.get(arm), rival.max(self.level)))
    }
}
