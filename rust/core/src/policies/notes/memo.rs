//! A costly function of each arm's statistics, which is worked out again only for the arm that was pulled.

use super::{Change, Notes};
use crate::memory::stats::ArmStats;
use crate::memory::view::{Arms, View};
use crate::policies::scores::Scores;
use fearless_simd::{Simd, f64x8};

#[derive(Clone, Copy, Default, PartialEq)]
enum Stale {
    None,
    One(usize),
    #[default]
    All,
}

#[derive(Default)]
pub struct Memo {
    values: Scores,
    stale: Stale,
}

impl Memo {
    /// `value` must be the same function each time.
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, view: View<S>, value: impl Fn(ArmStats) -> f64) {
        match std::mem::replace(&mut self.stale, Stale::None) {
            Stale::None => {}
            Stale::One(arm) => self.values[arm] = value(view.stats.get(arm)),
            Stale::All => crate::cpu::seldom(|| self.values.fill(view.stats, value)),
        }
    }

    #[inline(always)]
    pub fn at(&self, arm: usize) -> f64 {
        self.values[arm]
    }

    /// −∞ in the spare lanes.
    #[inline(always)]
    pub fn of<S: Simd>(&self, arms: Arms<S>) -> f64x8<S> {
        self.values.of(arms)
    }
}

impl Notes for Memo {
    #[inline(always)]
    fn note<S: Simd>(&mut self, _: View<S>, Change { arm, .. }: Change) {
        self.stale =
            if [Stale::None, Stale::One(arm)].contains(&self.stale) { Stale::One(arm) } else { Stale::All };
    }

    fn forget(&mut self) {
        self.stale = Stale::All;
    }
}
