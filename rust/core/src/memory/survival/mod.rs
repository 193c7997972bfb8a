//! Each arm's estimated chance of reaching each bar, in up to eight runs that go in step.
//!
//! All runs meet the same bar at a step, and most choose alike. So the runs are in the lanes, and one pass over an arm's
//! counts serves all that chose it.

mod empirical;
mod kaplan_meier;
mod kaplan_meier_long;
mod lanes;

use super::abreast::Across;
use crate::world::{Bar, Bars, Draws};
use empirical::Empirical;
use fearless_simd::Simd;
use kaplan_meier::KaplanMeier;
use kaplan_meier_long::KaplanMeierLong;

/// Among more bars than this, it is quicker to have those in the lanes. Both ways give the same bits.
const FEW_BARS: usize = 16;

#[derive(Clone)]
pub enum Survival {
    Seen(Empirical),
    Censored(KaplanMeier),
    CensoredLong(KaplanMeierLong),
}

impl Survival {
    pub fn new(bars: &Bars, runs: usize, arms: usize) -> Self {
        let mut rising = vec![0.0; bars.distinct().len()];
        bars.distinct().iter().for_each(|bar| rising[bar.rank] = bar.height);
        match (bars.censored, rising.len() <= FEW_BARS) {
            (false, _) => Survival::Seen(Empirical::new(&rising, arms)),
            (true, true) => Survival::Censored(KaplanMeier::new(rising, arms)),
            (true, false) => Survival::CensoredLong(KaplanMeierLong::new(&rising, runs, arms)),
        }
    }

    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, draws: Draws, arms: &mut [Across]) {
        match self {
            Survival::Seen(estimates) => estimates.learn(simd, draws, arms),
            Survival::Censored(estimates) => estimates.learn(simd, draws),
            Survival::CensoredLong(estimates) => estimates.learn(simd, draws),
        }
    }

    /// Gives each of the `arms` its estimate at this bar as its mean, and the pulls behind that as its count and its width.
    #[inline(always)]
    pub fn show<S: Simd>(&self, simd: S, bar: Bar, arms: &mut [Across]) {
        match self {
            Survival::Seen(estimates) => estimates.show(simd, bar, arms),
            Survival::Censored(estimates) => estimates.show(simd, bar, arms),
            Survival::CensoredLong(estimates) => estimates.show(simd, bar, arms),
        }
    }
}
