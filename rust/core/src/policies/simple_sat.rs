//! Simple-Sat: Algorithm 1 of the paper.

use super::notes::{Good, Race};
use super::{Build, Fence, Leeway, Line, NoOptions, Notes, Policy, Reason, Setting};
use crate::{cpu::each, memory::view::View, random::PolicyRng};
use fearless_simd::prelude::*;

pub struct SimpleSat {
    pub(super) level: f64,
    good: Good,
    means: Race,
}

impl Build for SimpleSat {
    type Options = NoOptions;

    fn new(Setting { level, noise, .. }: Setting, _: NoOptions) -> Self {
        SimpleSat { level, good: Good::new(level), means: Race::new(4.0 * noise) }
    }
}

impl SimpleSat {
    /// After `exploit` gave an arm: what its mean must stay above.
    #[inline(always)]
    fn rival(&self) -> f64 {
        if self.good.count() > 1 { self.means.rival() } else { self.level }
    }

    /// Lines 3 and 4: the best mean, if it is good.
    #[inline(always)]
    pub(super) fn exploit<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Option<usize> {
        match self.good.update(view.stats) {
            0 => None,
            1 => Some(self.good.only()),
            _ => Some(self.means.argmax(view, rng, each!(|arms| arms.mean))),
        }
    }
}

impl Policy for SimpleSat {
    const LEAPS: bool = true;
    const WIDTHS: bool = false;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (&mut self.good, &mut self.means)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        match self.exploit(view, rng) {
            Some(arm) => arm,
            None => rng.index(view.stats.arms()),
        }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        Some(Line::flat(Reason::Mean, view.stats.get(arm), self.rival()))
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, view: View<S>, arm: usize, leeway: Leeway) -> Option<Fence> {
        Some(Fence::at(leeway.bar(self.rival(), view.stats.get(arm).mean).max(self.level), 0.0))
    }

    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        true
    }
}
