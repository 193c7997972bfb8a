//! A largest-index rule for many arms: most choices are made among a few dozen of them.
//!
//! Every arm off the list has an index below `floor` until step `expiry`. The list keeps the arms' order,
//! so ties fall as they would among all arms.

use super::{Line, Policy, line::slack, ucb1::Ucb1};
use crate::stats::{Seen, Stats};
use crate::{cpu::each, random::PolicyRng, view::View};
use fearless_simd::prelude::*;

/// With fewer arms, a pass over all of them is as quick.
pub const MANY_ARMS: usize = 100;
const WANTED: usize = 48;

#[derive(Clone)]
pub struct Shortlist {
    rule: Ucb1,
    /// The listed arms, and after them one stand-in for the rest, whose index is `floor`.
    stats: Stats,
    arms: Vec<usize>,
    bits: Vec<u64>,
    floor: f64,
    expiry: u64,
    /// How far below the best index the floor is put, as a share of c.
    depth: f64,
    /// The place on the list of the last choice: the only arm that has changed since.
    chosen: usize,
}

impl Shortlist {
    pub fn new(rule: Ucb1) -> Self {
        let (stats, arms, bits) = Default::default();
        Shortlist { rule, stats, arms, bits, floor: 0.0, expiry: 0, depth: 0.01, chosen: 0 }
    }

    /// Returns the best index.
    #[inline(always)]
    fn renew<S: Simd>(&mut self, view: View<S>, c: f64) -> f64 {
        self.expiry = view.t() + view.t() / 64;
        let (top, later) = (view.max(each!(|arms| arms.ucb(c))), self.rule.radius.at(self.expiry));
        let (floor, later) = (top - self.depth * c - slack(top.abs()), later + slack(later));
        view.collect(&mut self.bits, each!(|arms| arms.ucb(later).simd_ge(floor)));
        self.arms.clear();
        for (word, mut bits) in self.bits.iter().copied().enumerate() {
            while bits != 0 {
                self.arms.push(64 * word + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
        self.stats.reset(self.arms.len() + 1);
        for (place, &arm) in self.arms.iter().enumerate() {
            self.stats.set(place, view.stats.get(arm));
        }
        self.stats.set(self.arms.len(), Seen { mean: floor, ..Seen::default() });
        self.floor = floor;
        self.depth = (self.depth * if self.arms.len() > WANTED { 0.8 } else { 1.25 }).clamp(1e-7, 1.0);
        top
    }
}

impl Policy for Shortlist {
    const LIVE: bool = false;
    const LEAPS: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (simd, c) = (view.simd, self.rule.radius.at(view.t()));
        let mut top = self.floor;
        if view.t() <= self.expiry {
            self.stats.set(self.chosen, view.stats.get(self.arms[self.chosen]));
            top = View { simd, stats: &self.stats }.max(each!(|arms| arms.ucb(c)));
        }
        if top <= self.floor {
            top = self.renew(view, c);
        }
        self.stats.t = view.t();
        self.chosen = View { simd, stats: &self.stats }.pick_at(rng, top, each!(|arms| arms.ucb(c)));
        self.arms[self.chosen]
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, _arm: usize, steps: u64) -> Option<Line> {
        let line = self.rule.barrier(View { stats: &self.stats, ..view }, self.chosen, steps)?;
        Some(Line { steps: line.steps.min(self.expiry - view.t()), reason: super::Reason::Shortlist, ..line })
    }
}
