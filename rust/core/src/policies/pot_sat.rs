//! Pot-Sat: Algorithm 4 of the paper, with the potential ψ(x) = x^power.

use super::{Line, Policy, Setting, simple_sat::SimpleSat};
use crate::random::{PolicyRng, Words};
use crate::{cpu::each, view::View};
use fearless_simd::prelude::*;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    power: f64,
}

#[derive(Clone)]
pub struct PotSat {
    simple: SimpleSat,
    power: f64,
    /// Scratch space for the running total of the weights.
    totals: Vec<[f64; 8]>,
}

impl PotSat {
    pub fn new(setting: Setting, options: Options) -> Self {
        PotSat { simple: SimpleSat::new(setting), power: options.power, totals: Vec::new() }
    }

    /// Line 6. Weights are relative to the nearest arm's, so that none overflows.
    #[inline(always)]
    fn explore<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let level = self.simple.level;
        let nearest = level - view.max(each!(|arms| arms.mean));
        self.totals.resize(view.stats.groups().len(), [0.0; 8]);
        view.store(&mut self.totals, each!(|arms| nearest / (level - arms.mean)));
        let totals = &mut self.totals.as_flattened_mut()[..view.stats.arms()];
        let mut total = 0.0;
        for x in totals.iter_mut() {
            total += if self.power == 2.0 { *x * *x } else { libm::pow(*x, self.power) };
            *x = total;
        }
        let point = rng.uniform() * total;
        totals[..totals.len() - 1].iter().filter(|&&total| total <= point).count()
    }
}

impl Policy for PotSat {
    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        match self.simple.exploit(view, rng) {
            Some(arm) => arm,
            None if view.stats.arms() == 1 => 0,
            None => self.explore(view, rng),
        }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        self.simple.barrier(view, arm, steps)
    }
}
