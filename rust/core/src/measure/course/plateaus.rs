//! Arms that stand still between abrupt changes. A stretch of one arm is measured at once, however long it is.

use super::account::Account;
use crate::measure::{costs::COSTS, costs::Costs, measures::Measures};
use crate::world::{Standing, World, motion::Pace};
use crate::{cpu::vectorized, sum::add_repeatedly};
use fearless_simd::Simd;
use std::hint::select_unpredictable;

/// An arm's mean before step `until`, and what a pull of it costs.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Plateau {
    costs: Costs,
    mean: f64,
    until: u64,
    is_miss: bool,
}

#[derive(Clone)]
pub struct Plateaus {
    run: u64,
    /// An arm's is worked out when it is first played in a phase, since a phase may be shorter than the arms are many.
    arms: Vec<Plateau>,
    /// How many phases have started, the first step after them, and the best mean in the last.
    phases: usize,
    end: u64,
    best: f64,
}

impl Plateaus {
    pub fn new(world: &World, run: u64) -> Self {
        Plateaus { run, arms: vec![Plateau::default(); world.arms()], phases: 0, end: 1, best: 0.0 }
    }

    #[inline(always)]
    pub fn mean<S: Simd>(
        &mut self,
        simd: S,
        (measures, account): (&Measures, &mut Account),
        arm: usize,
        t: u64,
    ) -> f64 {
        let plateau = self.at(simd, measures, arm, t);
        account.totals = std::array::from_fn(|column| account.totals[column] + plateau.costs[column]);
        plateau.close_stretch(measures, account, (1, t));
        plateau.mean
    }

    #[inline(always)]
    pub fn pace<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> (Pace, u64) {
        let plateau = self.at(simd, measures, arm, t);
        (Pace { from: plateau.mean, ..Pace::default() }, plateau.until - t)
    }

    #[inline(always)]
    pub fn play<S: Simd>(
        &mut self,
        simd: S,
        (measures, account): (&Measures, &mut Account),
        (arm, count): (usize, u64),
        mut t: u64,
    ) {
        let end = t + count;
        loop {
            let plateau = self.at(simd, measures, arm, t);
            let last = (end.min(plateau.until) - 1).min(account.due);
            add_repeatedly(&mut account.totals, &plateau.costs, last + 1 - t);
            plateau.close_stretch(measures, account, (last + 1 - t, last));
            t = last + 1;
            if t >= end {
                return;
            }
        }
    }

    #[inline(always)]
    fn at<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> &Plateau {
        if t >= self.arms[arm].until {
            self.renew(simd, measures, arm, t);
        }
        &self.arms[arm]
    }

    #[cold]
    #[inline(never)]
    fn renew<S: Simd>(&mut self, simd: S, Measures { world, lenience, .. }: &Measures, arm: usize, t: u64) {
        if t >= self.end {
            self.best = vectorized!(simd, world.best_mean(simd, self.run, self.phases));
            (self.end, self.phases) =
                (world.end_of(self.run, self.phases).unwrap_or(u64::MAX), self.phases + 1);
        }
        let mean = world.means(self.run, self.phases - 1)[arm] + 0.0;
        let standing = Standing::new(mean, self.best, world.level(self.run), *lenience);
        let costs = std::array::from_fn(|column| COSTS[column].1(&standing));
        self.arms[arm] = Plateau { costs, mean, until: self.end, is_miss: !standing.is_satisficing() };
    }
}

impl Plateau {
    /// Enters all but the costs of so many steps, up to the `last`.
    #[inline(always)]
    fn close_stretch(&self, measures: &Measures, account: &mut Account, (count, last): (u64, u64)) {
        account.last_miss = select_unpredictable(self.is_miss, last, account.last_miss);
        if let Some(deficit) = &mut account.deficit {
            (0..count).for_each(|_| deficit.add_step(self.mean));
        }
        if last == account.due {
            account.reach_checkpoint(measures);
        }
    }
}
