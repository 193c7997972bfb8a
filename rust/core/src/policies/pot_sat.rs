//! Pot-Sat: Algorithm 4 of the paper, with the potential ψ(x) = x^power.

use super::{
    Build, Change, Fence, Leeway, Line, NoOptions, Notes, Policy, Setting, simple_sat::SimpleSat,
    wheel::Wheel,
};
use crate::memory::stats::Stats;
use crate::random::{PolicyRng, Words, unit};
use crate::{cpu::seldom, memory::view::View};
use fearless_simd::prelude::*;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    power: f64,
}

pub struct PotSat {
    simple: SimpleSat,
    power: f64,
    /// The gap whose weight is 1. It starts as the nearest arm's, so that no weight overflows.
    unit: f64,
    wheel: Wheel,
    /// No arm is good, so `simple` has no part in the next choice.
    spinning: bool,
}

impl Build for PotSat {
    type Options = Options;

    fn new(setting: Setting, Options { power }: Options) -> Self {
        PotSat {
            simple: SimpleSat::new(setting, NoOptions {}),
            power,
            unit: 1.0,
            wheel: Wheel::default(),
            spinning: false,
        }
    }
}

#[inline(always)]
fn weight(ratio: f64, power: f64) -> f64 {
    if power == 2.0 { ratio * ratio } else { seldom(move || libm::pow(ratio, power)) }
}

impl PotSat {
    /// Line 6, to the last bit: the arm is the number of running totals at or below the share `u` of the last.
    fn explore(&mut self, stats: &Stats, u: f64) -> usize {
        let gaps = || stats.iter().map(|seen| self.simple.level - seen.mean);
        self.unit = gaps().fold(f64::INFINITY, f64::min);
        let weights: Vec<f64> = gaps().map(|gap| weight(self.unit / gap, self.power)).collect();
        self.wheel = Wheel::new(&weights, 8.0 + self.power);
        let (point, mut total) = (u * weights.iter().sum::<f64>(), 0.0);
        let beyond = |weight: &f64| {
            total += weight;
            total > point
        };
        weights.iter().position(beyond).unwrap_or(weights.len() - 1)
    }
}

impl Notes for PotSat {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, change: Change) {
        // The wheel stands still while an arm is good, and that arm's last pull will set its weight.
        let gap = self.simple.level - change.is;
        if gap > 0.0 {
            self.wheel.set(view.simd, change.arm, weight(self.unit / gap, self.power));
            if self.spinning {
                // What `simple` notes is only ever asked about good arms.
                return;
            }
        }
        self.spinning = false;
        self.simple.notes().note(view, change);
    }

    fn forget(&mut self) {
        self.simple.notes().forget();
        (self.wheel, self.spinning) = (Wheel::default(), false);
    }

    /// It reads only the means.
    fn fade(&mut self) {}
}

impl Policy for PotSat {
    const LEAPS: bool = true;
    const WIDTHS: bool = false;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        self
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if !self.spinning {
            match self.simple.exploit(view, rng) {
                Some(arm) => return arm,
                None if view.stats.arms() == 1 => return 0,
                None => self.spinning = true,
            }
        }
        let word = rng.word();
        match self.wheel.spin(view.simd, word) {
            Some(arm) => arm,
            None => seldom(move || self.explore(view.stats, unit(word))),
        }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        self.simple.barrier(view, arm, steps)
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, view: View<S>, arm: usize, leeway: Leeway) -> Option<Fence> {
        self.simple.fence(view, arm, leeway)
    }

    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        true
    }
}
