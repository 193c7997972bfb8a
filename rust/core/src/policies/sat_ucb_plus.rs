//! Sat-UCB⁺: Algorithm 3 of the paper, in both of its readings.

use super::sat_ucb::{self, Exploit, SatUcb};
use super::{Build, Line, Policy, Setting, line::slack};
use crate::{cpu::each, random::PolicyRng, view::View};
use fearless_simd::prelude::*;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Explore {
    /// As printed.
    Ucb,
    /// As in the authors' experiments: the largest z while some arm is hopeful.
    Fraction,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Options {
    exploit: Exploit,
    explore: Explore,
}

#[derive(Clone)]
pub struct SatUcbPlus {
    base: SatUcb,
    explore: Explore,
}

impl Build for SatUcbPlus {
    type Options = Options;

    fn new(setting: Setting, Options { exploit, explore }: Options) -> Self {
        SatUcbPlus { base: SatUcb::new(setting, sat_ucb::Options { exploit }), explore }
    }
}

impl SatUcbPlus {
    /// Keeps the arm chosen while no arm is good.
    #[inline(always)]
    fn exploring<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let (level, seen) = (self.base.level, view.stats.get(arm));
        let rival = self.base.ucb.rival(view, arm, steps);
        if self.explore == Explore::Ucb {
            return Some(rival.beaten(seen));
        }
        // The margin keeps a hopeless arm's z below a hopeful arm's after rounding, however unlike their counts.
        let margin = slack(level.abs() + 4.0 * rival.c) * (seen.n + steps as f64).sqrt();
        // A rival that is hopeful now stays so, since c only grows.
        if rival.now - margin >= level && view.t() > steps {
            return Some(self.base.best_z(view, arm, steps));
        }
        rival.beaten_below(seen, level - margin)
    }
}

impl Policy for SatUcbPlus {
    const LEAPS: bool = true;
    const ROOTS: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(arm) = self.base.exploit(view, rng) {
            return arm;
        }
        let (level, c) = (self.base.level, self.base.ucb.radius.at(view.t()));
        if self.explore == Explore::Fraction && view.any(each!(|arms| arms.ucb(c).simd_ge(level))) {
            return view.argmax(rng, each!(|arms| arms.z(level)));
        }
        self.base.ucb.choose(view, rng)
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        if let Some(line) = self.base.contest(view, arm, steps) {
            return Some(line);
        }
        Some(self.base.stays_good(view, arm).or(self.exploring(view, arm, steps)))
    }
}
