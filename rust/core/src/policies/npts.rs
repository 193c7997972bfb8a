//! Non-parametric Thompson sampling (Riou and Honda, 2020): the largest mean of an arm's rewards and one more 1, under
//! flat Dirichlet weights.
//!
//! The weight of all the ones together is a Beta draw. On coins nothing else is drawn, so a step's cost does not grow.

use super::{Build, NoOptions, Opening, Policy, Setting, bag::Bag, scores::Scores, unit::Unit};
use crate::cpu::{apart, each};
use crate::memory::view::View;
use crate::random::{Pairs, PolicyRng};
use fearless_simd::prelude::*;

pub struct Npts {
    unit: Unit,
    bags: Vec<Bag>,
    /// Their Beta shapes, and how many of them are coins.
    pairs: Vec<Pairs>,
    coins: usize,
    draws: Scores,
    weights: Vec<f64>,
}

impl Build for Npts {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        let (bags, pairs, draws, weights) = Default::default();
        Npts { unit: Unit::new(setting.minimize), bags, pairs, coins: 0, draws, weights }
    }
}

impl Npts {
    #[inline(always)]
    fn add(&mut self, arm: usize, reward: f64, count: f64) {
        if arm >= self.bags.len() {
            self.fit(arm + 1);
        }
        let bag = &mut self.bags[arm];
        self.coins -= usize::from(bag.is_coin());
        bag.add(self.unit.rate(reward), count);
        self.coins += usize::from(bag.is_coin());
        self.pairs[arm / 8].set(arm % 8, 1.0 + bag.ones, bag.others);
    }

    /// Makes room for so many arms.
    #[cold]
    fn fit(&mut self, arms: usize) {
        self.bags.resize(arms, Bag::default());
        self.pairs.resize(arms.div_ceil(8), Pairs::SPARE);
    }

    #[inline(always)]
    fn choose_by_all_draws<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        // An arm that has had only ones draws 1, and any other less.
        if let Some(arm) = rng.pick((0..self.bags.len()).filter(|&arm| self.bags[arm].others == 0.0)) {
            return arm;
        }
        self.draws.blank(view.stats);
        rng.betas(view.simd, &self.pairs, self.bags.len(), self.draws.rows());
        for (arm, bag) in self.bags.iter().enumerate() {
            let below = bag.draw_below_one(view.simd, rng, &mut self.weights);
            self.draws[arm] += (1.0 - self.draws[arm]) * below;
        }
        view.argmax(rng, each!(|arms| self.draws.of(arms)))
    }
}

impl Policy for Npts {
    const BARRIER: bool = false;
    const OWN_LOOP: bool = true;
    const WIDTHS: bool = false;
    const LIVE: bool = false;
    const HEARS: bool = true;
    const UNHEARS: bool = true;

    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn hear(&mut self, arm: usize, reward: f64) {
        self.add(arm, reward, 1.0);
    }

    fn unhear(&mut self, arm: usize, reward: f64) {
        self.add(arm, reward, -1.0);
    }

    fn retire(&mut self, arm: usize) {
        self.coins -= usize::from(self.bags.remove(arm).is_coin());
        self.pairs = vec![Pairs::SPARE; self.bags.len().div_ceil(8)];
        for (arm, bag) in self.bags.iter().enumerate() {
            self.pairs[arm / 8].set(arm % 8, 1.0 + bag.ones, bag.others);
        }
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let arms = view.stats.arms();
        if self.coins == arms
            && let Some(arm) = rng.highest_beta(view.simd, &self.pairs, arms)
        {
            return arm;
        }
        self.fit(arms);
        apart!(view.simd, self.choose_by_all_draws(view, rng))
    }
}
