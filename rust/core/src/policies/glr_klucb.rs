//! GLR-klUCB (Besson, Kaufmann, Maillard and Seznec, 2022): KL-UCB with forced exploration, in which an arm forgets
//! all its rewards when a test finds a change in them.

use super::{
    Build, Change, NoOptions, Notes, Policy, Setting, change_test::ChangeTest, kl_ucb::KlUcb, ucb1,
    unit::Unit,
};
use crate::cpu::seldom;
use crate::math::{branchless_log, eight_logs};
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::view::{Arms, View};
use crate::random::PolicyRng;
use fearless_simd::{Fallback, f64x8, prelude::*};

pub struct GlrKlUcb {
    unit: Unit,
    horizon: f64,
    /// ln √T.
    rarity: f64,
    index: KlUcb,
    tests: Vec<ChangeTest>,
    /// Each arm's rewards since its last restart, as rates. Its `width` is the t of that restart.
    known: Stats,
    empty_arms: usize,
    restarts: u64,
    /// Each arm is explored once in so many steps.
    period: u64,
}

impl Build for GlrKlUcb {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        let (arms, horizon) = (setting.arms, setting.horizon as f64);
        GlrKlUcb {
            unit: Unit::new(setting.minimize),
            horizon,
            rarity: 0.5 * libm::log(horizon),
            index: KlUcb::new(Setting { minimize: false, ..setting }, ucb1::Options::LOG),
            tests: vec![ChangeTest::default(); arms],
            known: Stats::new(arms),
            empty_arms: arms,
            restarts: 0,
            period: period(arms, 0, horizon),
        }
    }
}

fn period(arms: usize, restarts: u64, horizon: f64) -> u64 {
    let share = ((restarts + 1) as f64 * libm::log(horizon) / horizon).sqrt();
    ((arms as f64 / share).ceil() as u64).max(arms as u64)
}

impl Policy for GlrKlUcb {
    const BARRIER: bool = false;
    const WIDTHS: bool = false;
    const LIVE: bool = false;
    const HEARS: bool = true;

    #[inline(always)]
    fn hear(&mut self, arm: usize, reward: f64) {
        let (test, before) = (&mut self.tests[arm], self.known.get(arm));
        self.empty_arms -= usize::from(test.n == 0);
        let seen = if test.add(self.unit.rate(reward), self.rarity) {
            (*test, self.empty_arms, self.restarts) =
                (ChangeTest::default(), self.empty_arms + 1, self.restarts + 1);
            self.period = period(self.tests.len(), self.restarts, self.horizon);
            ArmStats { width: self.known.t as f64, ..ArmStats::default() }
        } else {
            ArmStats::new(test.n as i64 as f64, test.sum, before.width)
        };
        self.known.set_some(arm, seen, false, true);
        self.known.t += 1;
        let view = View { simd: Fallback::new(), stats: &self.known };
        self.index.notes().note(view, Change { arm, was: before.mean, is: seen.mean });
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        // Exploration goes by the steps, since t stands still within a batch.
        let turn = ((view.t() + view.stats.unseen - 1) % self.period) as usize;
        if turn < self.tests.len() {
            return turn;
        } else if self.empty_arms > 0 {
            return seldom(|| {
                rng.pick((0..self.tests.len()).filter(|&arm| self.tests[arm].n == 0)).unwrap_or(0)
            });
        }
        let (t, usual, is_even) =
            (view.t() as i64 as f64, self.index.budget.at(view.t()), self.restarts == 0);
        let budgets = {
            #[inline(always)]
            move |arms: Arms<S>| {
                if is_even { f64x8::splat(view.simd, usual) } else { eight_logs(t - arms.width) }
            }
        };
        let budget = {
            #[inline(always)]
            move |seen: ArmStats| if seen.width == 0.0 { usual } else { branchless_log(t - seen.width) }
        };
        self.index.highest(View { stats: &self.known, ..view }, rng, budgets, budget)
    }
}
