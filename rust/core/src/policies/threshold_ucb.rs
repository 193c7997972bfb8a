//! DKWUCB and KMUCB (Abernethy, Amin and Zhu, 2016), with a width of our own: the largest Ĝ(c) + √(ln t/k).
//!
//! Under a bar for each step, the memory shows Ĝ(c) as an arm's mean and k as its count.

use super::{Build, Clock, NoOptions, Policy, Setting};
use crate::memory::{Abreast, Sure, view::View};
use crate::{cpu::each, math::branchless_log, random::PolicyRng};
use fearless_simd::{f64x8, prelude::*};

pub struct ThresholdUcb {
    radius: Clock,
}

impl Build for ThresholdUcb {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        ThresholdUcb { radius: setting.clock(each!(|t| branchless_log(t).sqrt())) }
    }
}

impl Policy for ThresholdUcb {
    const BARRIER: bool = false;
    const SURE: bool = true;
    const SURVIVAL: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let c = self.radius.at(view.t());
        view.argmax(rng, each!(|arms| arms.ucb(c)))
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        runs.winner_by_ucb(f64x8::splat(runs.simd, self.radius.at(runs.t))).0
    }
}
