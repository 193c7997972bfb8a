//! Measures a run whose arms change, so that its counts do not give its costs.
//!
//! The costs are those of a sum over the steps in order, so that their bits do not depend on how the steps are grouped.

mod account;
mod plateaus;
mod slopes;

use super::measures::Measures;
use crate::world::motion::Pace;
use account::Account;
use fearless_simd::Simd;
use plateaus::Plateaus;
use slopes::Slopes;

/// It must hear of every step, in order.
#[derive(Clone)]
pub struct Course {
    means: Means,
    account: Account,
}

#[derive(Clone)]
enum Means {
    Abrupt(Plateaus),
    Drifting(Box<Slopes>),
}

impl Course {
    pub fn new(measures: &Measures, run: u64) -> Self {
        // The instance's first run stands for this one, which saves divisions at every change.
        let run = measures.world.row(run) as u64;
        let means = match measures.world.drifts() {
            true => Means::Drifting(Box::new(Slopes::new(run))),
            false => Means::Abrupt(Plateaus::new(&measures.world, run)),
        };
        Course { means, account: Account::new(measures, run) }
    }

    /// Plays the arm at step `t`, and returns its mean.
    #[inline(always)]
    pub fn mean<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> f64 {
        match &mut self.means {
            Means::Abrupt(plateaus) => plateaus.mean(simd, (measures, &mut self.account), arm, t),
            Means::Drifting(slopes) => slopes.mean(simd, (measures, &mut self.account), arm, t),
        }
    }

    /// The arm's pace from step `t` on, and for how many steps it holds.
    #[inline(always)]
    pub fn pace<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> (Pace, u64) {
        match &mut self.means {
            Means::Abrupt(plateaus) => plateaus.pace(simd, measures, arm, t),
            Means::Drifting(slopes) => slopes.pace(simd, (measures, &mut self.account), arm, t),
        }
    }

    /// The arm was played at so many steps from `t` on.
    #[inline(always)]
    pub fn play<S: Simd>(&mut self, simd: S, measures: &Measures, stretch: (usize, u64), t: u64) {
        match &mut self.means {
            Means::Abrupt(plateaus) => plateaus.play(simd, (measures, &mut self.account), stretch, t),
            Means::Drifting(slopes) => slopes.play(simd, (measures, &mut self.account), stretch, t),
        }
    }

    /// Gives the final account, once it has heard of the last step.
    pub(super) fn close<S: Simd>(&mut self, simd: S, measures: &Measures) -> &mut Account {
        if let Means::Drifting(slopes) = &mut self.means {
            slopes.measure(simd, (measures, &mut self.account), measures.horizon());
        }
        &mut self.account
    }
}
