//! Pot-Sat: Algorithm 4 of the paper, with the potential ψ(x) = x^power.

use super::{Build, Line, NoOptions, Policy, Setting, scores::Scores, simple_sat::SimpleSat};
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
    weights: Scores,
}

impl Build for PotSat {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        PotSat {
            simple: SimpleSat::new(setting, NoOptions {}),
            power: options.power,
            weights: Scores::default(),
        }
    }
}

impl PotSat {
    /// Line 6. Weights are relative to the nearest arm's, so that none overflows.
    #[inline(always)]
    fn explore<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let level = self.simple.level;
        let nearest = level - view.max(each!(|arms| arms.mean));
        let (weights, power, count) = (&mut self.weights, self.power, view.stats.arms());
        weights.store(
            view,
            each!(|arms| {
                let ratio = nearest / (level - arms.mean);
                if power == 2.0 { ratio * ratio } else { ratio }
            }),
        );
        let mut total = 0.0;
        for arm in 0..count {
            total += if power == 2.0 { weights[arm] } else { libm::pow(weights[arm], power) };
            weights[arm] = total;
        }
        // The arm is the number of running totals at or below the point.
        let point = rng.uniform() * total;
        let below = view.count(each!(|arms| weights.of(arms).simd_le(point) & arms.mean.is_finite()));
        below.min(count - 1)
    }
}

impl Policy for PotSat {
    const LEAPS: bool = true;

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
