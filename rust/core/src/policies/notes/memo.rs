//! A costly function of each arm's statistics, which is worked out again only for the arms that have changed.

use super::{Change, Notes};
use crate::memory::stats::ArmStats;
use crate::memory::view::{Arms, View};
use crate::policies::scores::Scores;
use fearless_simd::{Simd, f64x8};

/// Under a window, one reward changes two arms, and a stretch a few more.
const MOST: usize = 6;

pub struct Memo {
    values: Scores,
    /// The first `count` have changed since. With more than that can hold, any may have.
    stale: [usize; MOST],
    count: usize,
}

impl Default for Memo {
    fn default() -> Self {
        Memo { values: Scores::default(), stale: [0; _], count: MOST + 1 }
    }
}

impl Memo {
    /// `value` must be the same function each time.
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, view: View<S>, value: impl Fn(ArmStats) -> f64) {
        let Some(arms) = self.stale.get(..std::mem::take(&mut self.count)) else {
            return crate::cpu::seldom(|| self.values.fill(view.stats, value));
        };
        for &arm in arms {
            self.values[arm] = value(view.stats.get(arm));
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
        if let Some(slot) = self.stale.get_mut(self.count) {
            *slot = arm;
        }
        self.count += 1;
    }

    fn forget(&mut self) {
        self.count = MOST + 1;
    }
}
