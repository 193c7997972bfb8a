//! A draw from each arm's posterior, for Thompson sampling and its relatives.

use super::notes::{Shapes, Sieve};
use super::scores::Scores;
use crate::cpu::Row;
use crate::cpu::{each, vectorized};
use crate::memory::view::{Arms, LOWEST, Podium, View, only};
use crate::random::{PolicyRng, Sketch};
use fearless_simd::{f32x8, f64x8, prelude::*};

/// From this many arms on, it pays to work out only the draws that could be near the top.
const SIEVED_FROM: usize = 200;
const REST: u64 = 200;

#[derive(Default)]
pub struct Draws {
    /// −∞ in the spare lanes, and for the draws that were not worked out.
    values: Scores,
    podium: Podium,
    /// Among many arms, those whose draws were worked out. It is empty if all were.
    near: Vec<usize>,
    pub sieve: Sieve,
    /// After some `crowded` steps in a row, with many arms near the top, all draws are worked out until this step.
    crowded: u64,
    resting: u64,
}

#[inline(always)]
fn posterior<S: Simd>(arms: Arms<S>, normals: &[f32]) -> f64x8<S> {
    let (low, high) = f32x8::load_array_ref(arms.n.simd, &normals.as_chunks().0[arms.group()]).widen();
    arms.mean + arms.width * low.combine(high)
}

impl Draws {
    /// Each arm's mean, plus its width times a normal draw. Only those within `reach` of the top matter, and
    /// without one, only the `winner`.
    #[inline(always)]
    pub fn gaussian<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng, reach: Option<f64>) {
        if view.stats.arms() >= SIEVED_FROM && view.t() >= self.resting {
            return self.sift(view, rng, reach.unwrap_or(0.0));
        }
        let normals = rng.normals(view.simd, view.stats.arms());
        if reach.is_none()
            && let Some(arm) = view.sole_winner(each!(|arms| posterior(arms, normals)))
        {
            self.podium = Podium { arm, top: 0.0, rival: LOWEST };
            return;
        }
        let values = self.all(view);
        self.podium = view.podium(each!(|arms| {
            let draws = posterior(arms, normals);
            draws.store_array(&mut values[arms.group()].0);
            draws
        }));
    }

    /// A draw from each arm's Beta posterior. As for `gaussian`, only the `winner` matters without a `reach`.
    #[inline(never)]
    pub fn beta<S: Simd>(
        &mut self,
        view: View<S>,
        rng: &mut PolicyRng,
        shapes: &mut Shapes,
        reach: Option<f64>,
    ) {
        vectorized!(view.simd, {
            let pairs = shapes.update(view.stats);
            if reach.is_none()
                && let Some(arm) = rng.highest_beta(view.simd, pairs, view.stats.arms())
            {
                return self.podium = Podium { arm, top: 0.0, rival: LOWEST };
            }
            rng.betas(view.simd, pairs, view.stats.arms(), self.all(view));
            self.podium = view.podium(each!(|arms| self.values.of(arms)));
        });
    }

    /// The arm with the largest draw. Exact ties are broken uniformly.
    #[inline(always)]
    pub fn winner<S: Simd>(&self, view: View<S>, rng: &mut PolicyRng) -> usize {
        view.winner(rng, self.podium, each!(|arms| self.values.of(arms)))
    }

    /// Of the played arms whose draw is within `reach` of the top, the one that was first played earliest.
    #[inline(always)]
    pub fn earliest<S: Simd>(&self, view: View<S>, reach: f64) -> Option<usize> {
        let (top, mut first) = (self.podium.top, Podium { top: LOWEST, ..Podium::default() });
        if self.near.is_empty() {
            first = view.podium(each!(|arms| {
                let ranks = f64x8::load_array_ref(view.simd, view.stats.arrivals(arms.group()));
                only((self.values.of(arms) + reach).simd_ge(top), -ranks)
            }));
        }
        for &arm in self.near.iter().filter(|&&arm| self.values[arm] + reach >= top) {
            first = first.challenged(arm, -view.stats.arrival(arm));
        }
        (first.top > LOWEST).then_some(first.arm)
    }

    /// Room for a draw from every arm.
    #[inline(always)]
    fn all<S: Simd>(&mut self, view: View<S>) -> &mut [Row] {
        self.near.clear();
        if self.values.rows().len() != view.stats.groups().len() {
            self.values.blank(view.stats);
        }
        self.values.rows()
    }

    /// Works out the draws that the sieve lets through, and then any that could still be within `reach` of the top.
    #[inline(never)]
    fn sift<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng, reach: f64) {
        if self.near.is_empty() || self.values.rows().len() != view.stats.groups().len() {
            self.values.blank(view.stats);
            self.near.clear();
        }
        self.near.iter().for_each(|&arm| self.values[arm] = f64::NEG_INFINITY);
        vectorized!(view.simd, {
            let sketch = rng.sketch(view.simd, view.stats.arms());
            let bar = self.sieve.list(view.simd, &mut self.near, sketch.ceilings);
            let ceiling = each!(|arms| posterior(arms, sketch.ceilings));
            if self.near.is_empty() {
                self.near.push(view.podium(ceiling).arm);
            }
            self.work_out(view, &sketch);
            if bar + reach >= self.podium.top {
                let top = self.podium.top;
                self.near.iter().for_each(|&arm| self.values[arm] = f64::NEG_INFINITY);
                view.list(&mut self.near, each!(|arms| (ceiling(arms) + reach).simd_ge(top)));
                self.work_out(view, &sketch);
            }
            self.sieve.hear(view, self.podium.top - reach);
            // One such step says little: the first guess at the top may have been poor.
            self.crowded = if self.near.len() > view.stats.arms() / 16 { self.crowded + 1 } else { 0 };
            if self.crowded >= 4 {
                self.resting = view.t() + REST;
            }
        });
    }

    #[inline(always)]
    fn work_out<S: Simd>(&mut self, view: View<S>, sketch: &Sketch) {
        let mut podium = Podium { arm: 0, top: LOWEST, rival: LOWEST };
        for arms in self.near.chunks(16) {
            for (&arm, draw) in arms.iter().zip(sketch.draws(view.simd, arms).to_array()) {
                let seen = view.stats.get(arm);
                let value = seen.mean + seen.width * f64::from(draw);
                (self.values[arm], podium) = (value, podium.challenged_blindly(arm, value));
            }
        }
        self.podium = podium;
    }
}
