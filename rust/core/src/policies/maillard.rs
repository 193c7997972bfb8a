//! Maillard sampling (Bian and Jun, 2022; Qin, Jun and Zhang, 2023): an arm with probability ∝ exp(−n·d(m, max m)).
//!
//! The *leader* is the first arm with the best mean. Its weight is 1, and it comes last on the wheel. So a draw above
//! some bound gives the leader, which makes that draw a coin for a barrier.

use super::divergence::{Divergences, Rate, margin};
use super::shares::{narrowed, place, rough_decay, rough_place, rounding};
use super::unit::{Model, Unit};
use super::{Build, Line, Notes, Policy, Reason, Setting, imed::Options, line::slack, notes::Best};
use crate::cpu::{each, seldom};
use crate::math::kl;
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::view::{LOWEST, View};
use crate::random::{Coin, PolicyRng, Words};
use fearless_simd::{f32x8, f64x8, prelude::*};

pub struct Maillard {
    model: Model,
    precision: f64,
    unit: Unit,
    best: Best,
    divergences: Divergences,
    rate: Rate,
    weights: Vec<[f32; 8]>,
    /// As of the last choice: at least the other arms' total weight, and how fast any of their n·d rises with the best mean.
    rest: f64,
    steepest: f64,
}

impl Build for Maillard {
    type Options = Options;

    fn new(setting: Setting, Options { model }: Options) -> Self {
        let (unit, precision, (best, weights)) =
            (Unit::new(setting.minimize), 1.0 / setting.noise, Default::default());
        let (divergences, rate) = (Divergences::new(unit), Rate::new(0.0));
        Maillard { model, precision, unit, best, divergences, rate, weights, rest: 1.0, steepest: 0.0 }
    }
}

impl Maillard {
    /// Sets the rough weights, with 0 for the leader, and returns their total.
    #[inline(always)]
    fn weigh<S: Simd>(&mut self, view: View<S>, leader: usize, best: f64) -> f64 {
        let is_gaussian = self.model == Model::Gaussian;
        if !is_gaussian {
            self.divergences.update(view);
            if self.unit.rate(best) != self.rate.q {
                self.rate = Rate::new(self.unit.rate(best));
            }
        }
        self.weights.resize(view.stats.groups().len(), [0.0; 8]);
        let (mut total, mut steepest) = (f32x8::splat(view.simd, 0.0), f64x8::splat(view.simd, 0.0));
        view.for_each(each!(|arms| {
            let (is_rival, gap) = (arms.besides(leader) & arms.mean.simd_gt(LOWEST), best - arms.mean);
            let cost = match is_gaussian {
                true => arms.n * (gap * self.precision) * (gap * (0.5 * self.precision)),
                false => self.divergences.of(arms, self.rate),
            };
            let weights = rough_decay(narrowed(is_rival.select(cost, f64x8::splat(view.simd, 1e3))));
            (self.weights[arms.group()], total) = (weights.to_array(), total + weights);
            steepest = is_rival.select(steepest.max(arms.n * gap), steepest);
        }));
        self.steepest = steepest.reduce_max();
        total.reduce_sum().into()
    }

    fn exactly(&self, stats: &Stats, leader: usize, draw: f64) -> usize {
        let best = stats.get(leader).mean;
        let cost = |ArmStats { n, mean, .. }| match (self.model, (best - mean) * self.precision) {
            (Model::Gaussian, gap) => n * (gap * gap) * 0.5,
            (Model::Bernoulli, _) => n * kl(self.unit.rate(mean), self.unit.rate(best)),
        };
        let weight = |(arm, seen)| if arm == leader { 0.0 } else { libm::exp(-cost(seen)) };
        let weights: Vec<_> = stats.iter().enumerate().map(weight).collect();
        let rest = weights.iter().fold(0.0, |total, weight| total + weight);
        place(weights.into_iter(), draw * (rest + 1.0))
    }

    /// The total weight of the other arms up to which the coin holds.
    #[inline(always)]
    fn allowed(&self) -> f64 {
        1.3 * self.rest + 0.002
    }
}

impl Policy for Maillard {
    const WIDTHS: bool = false;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (&mut self.best, &mut self.divergences)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (best, stats) = (self.best.update(view), view.stats);
        let first = || stats.iter().position(|seen| seen.mean == best.top).unwrap_or(0);
        let leader = if best.top > best.rival { best.arm } else { seldom(first) };
        let (rest, draw) = (self.weigh(view, leader, best.top), rng.uniform());
        let error = 6e-6 + rounding(self.weights.len()) + 2.0 * margin(view.t() as i64 as f64);
        let (point, doubt) = (draw * (rest + 1.0), 2.0 * error * (rest + 1.0));
        let found = if point > rest + doubt {
            Some(usize::MAX)
        } else {
            rough_place(view.simd, &self.weights, point, doubt)
        };
        let arm = match found {
            Some(arm) => arm,
            None => seldom(|| self.exactly(stats, leader, draw)),
        };
        self.rest = rest + doubt;
        if arm < stats.arms() {
            return arm;
        }
        // For the leader, the draw was only the toss of its coin.
        rng.take_used();
        leader
    }

    /// Each n·d is convex in the best mean. So as that falls, the others' weight grows no faster than the steepest tangent says.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        let (best, allowed) = (self.best.podium(), self.allowed());
        if self.rest > 0.5 {
            return None;
        }
        let variance = match self.model {
            Model::Gaussian => 1.0 / (self.precision * self.precision),
            Model::Bernoulli => self.rate.variance(),
        };
        // This is below ln(allowed/rest).
        let growth = 1.99 * (allowed - self.rest) / (allowed + self.rest);
        let fall = growth * variance / self.steepest.max(1e-200);
        let least = (best.top - fall).max(best.rival) + slack(self.unit.shift);
        Some(Line::flat(Reason::Mean, view.stats.get(arm), least))
    }

    #[inline(always)]
    fn coin(&self) -> Option<Coin> {
        // Before the first choice there is nothing to go by.
        if self.weights.is_empty() { None } else { Coin::new(self.allowed() / (self.allowed() + 1.0)) }
    }
}
