//! Tsallis-INF (Zimmert and Seldin, 2021), with importance-weighted losses.
//!
//! With η = 2/√t an arm's chance is 1/span². Its *span* is (L − min L)/√t plus the *depth* at which the chances sum
//! to 1. The *leader* is the first arm with the least L, so its span is that depth.

use super::shares::{narrowed, place, rough_place, rounding};
use super::{Build, Clock, NoOptions, Opening, Policy, Setting, unit::Unit};
use crate::cpu::{Row, each, seldom};
use crate::random::{PolicyRng, Words};
use crate::{math::total_of_lanes, memory::view::View};
use fearless_simd::{f32x8, f64x8, mask64x8, prelude::*};
use std::collections::VecDeque;

/// Newton's step from so near a sum of 1 leaves an error of about its square.
const NEAR: f64 = 1e-3;

pub struct TsallisInf {
    unit: Unit,
    /// 1/√t, and its value now.
    rates: Clock,
    rate: f64,
    /// ∞ in the spare lanes.
    losses: Vec<Row>,
    /// The leader and its L. No other arm's is below `second`.
    leader: usize,
    least: f64,
    second: f64,
    depth: f64,
    weights: Vec<[f32; 8]>,
    /// 1/p of the oldest pull whose reward has not arrived, and of any later ones.
    importance: Option<f64>,
    later: VecDeque<f64>,
}

impl Build for TsallisInf {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        let first_loss = |arm| if arm < setting.arms { 0.0 } else { f64::INFINITY };
        let groups = setting.arms.div_ceil(8);
        TsallisInf {
            unit: Unit::new(setting.minimize),
            rates: setting.clock(each!(|t: f64| 1.0 / t.sqrt())),
            rate: 1.0,
            losses: (0..groups)
                .map(|group| Row(std::array::from_fn(|lane| first_loss(8 * group + lane))))
                .collect(),
            leader: 0,
            least: 0.0,
            second: 0.0,
            depth: 1.0,
            weights: vec![[0.0; 8]; groups],
            importance: None,
            later: VecDeque::new(),
        }
    }
}

impl TsallisInf {
    #[inline(always)]
    fn spans<S: Simd>(&self, simd: S, losses: &Row) -> f64x8<S> {
        (f64x8::load_array_ref(simd, &losses.0) - self.least) * self.rate + self.depth
    }

    #[inline(always)]
    fn span(&self, arm: usize) -> f64 {
        (self.losses[arm / 8].0[arm % 8] - self.least) * self.rate + self.depth
    }

    fn find_the_leader(&mut self) {
        (self.least, self.second) = (f64::INFINITY, f64::INFINITY);
        for (arm, loss) in self.losses.iter().flat_map(|row| row.0).enumerate() {
            if loss < self.least {
                (self.leader, self.least, self.second) = (arm, loss, self.least);
            } else if loss < self.second {
                self.second = loss;
            }
        }
    }

    /// One of the other arms, in proportion to its chance.
    #[inline(always)]
    fn challenger<S: Simd>(&mut self, View { simd, stats }: View<S>, draw: f64) -> usize {
        let mut total = f32x8::splat(simd, 0.0);
        for group in 0..self.losses.len() {
            let leader =
                mask64x8::from_bitmask(simd, u64::from(group == self.leader / 8) << (self.leader % 8));
            let spans = narrowed(
                leader.select(f64x8::splat(simd, f64::INFINITY), self.spans(simd, &self.losses[group])),
            );
            let weights = 1.0 / (spans * spans);
            (self.weights[group], total) = (weights.to_array(), total + weights);
        }
        let total = f64::from(total.reduce_sum());
        let doubt = 2.0 * total * rounding(self.weights.len());
        match rough_place(simd, &self.weights, draw * total, doubt) {
            Some(arm) => arm,
            None => seldom(|| {
                let weight =
                    |arm| if arm == self.leader { 0.0 } else { 1.0 / (self.span(arm) * self.span(arm)) };
                let weights = (0..stats.arms()).map(weight);
                place(weights.clone(), draw * weights.fold(0.0, |total, weight| total + weight))
            }),
        }
    }
}

impl Policy for TsallisInf {
    const BARRIER: bool = false;
    const OWN_LOOP: bool = true;
    const WIDTHS: bool = false;
    const LIVE: bool = false;
    const HEARS: bool = true;

    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn hear(&mut self, arm: usize, reward: f64) {
        let importance = std::mem::replace(&mut self.importance, self.later.pop_front());
        self.losses[arm / 8].0[arm % 8] += (1.0 - self.unit.rate(reward)) * importance.unwrap_or(0.0);
        self.least = self.losses[self.leader / 8].0[self.leader % 8];
        if self.least >= self.second {
            seldom(|| self.find_the_leader());
        }
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, view: View<S>, _: &mut PolicyRng) {
        self.rate = self.rates.at(view.t());
        loop {
            let (mut squares, mut cubes) = (f64x8::splat(view.simd, 0.0), f64x8::splat(view.simd, 0.0));
            for losses in &self.losses {
                let roots = 1.0 / self.spans(view.simd, losses);
                (squares, cubes) = (squares + roots * roots, cubes + roots * roots * roots);
            }
            let excess = total_of_lanes(squares) - 1.0;
            let depth = self.depth + excess / (2.0 * total_of_lanes(cubes));
            self.depth = if depth > 1.0 { depth } else { 1.0 };
            if excess.abs() <= NEAR {
                return;
            }
        }
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (arm, span) = if rng.uniform() * (self.depth * self.depth) < 1.0 {
            (self.leader, self.depth)
        } else {
            let arm = self.challenger(view, rng.uniform());
            (arm, self.span(arm))
        };
        match self.importance {
            None => self.importance = Some(span * span),
            Some(_) => seldom(|| self.later.push_back(span * span)),
        }
        arm
    }
}
