//! Sat-UCB⁺: Algorithm 3 of the paper, in both of its readings.

use super::sat_ucb::{self, Exploit, SatUcb, sure_z};
use super::{
    Build, Fence, Leeway, Line, Notes, Policy, Reason, Setting, line::slack, notes::Race, rival::Rival,
};
use crate::{
    cpu::{apart, each},
    memory::view::View,
    memory::{Abreast, LEAST_N, ROUGHNESS, Sure},
    random::PolicyRng,
};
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

pub struct SatUcbPlus {
    base: SatUcb,
    explore: Explore,
    z: Race,
    /// Whether the last choice was by z, with a runner-up that was plainly hopeful.
    by_z: bool,
}

impl Build for SatUcbPlus {
    type Options = Options;

    fn new(setting: Setting, Options { exploit, explore }: Options) -> Self {
        let base = SatUcb::new(setting, sat_ucb::Options { exploit });
        SatUcbPlus { base, explore, z: Race::new(4.0 * setting.noise), by_z: explore == Explore::Fraction }
    }
}

impl SatUcbPlus {
    /// Whether an arm with this z is hopeful beyond rounding. It then stays so, since c only grows.
    #[inline(always)]
    fn is_hopeful<S: Simd>(&self, view: View<S>, z: f64) -> bool {
        let c = self.base.ucb.radius.at(view.t());
        z + c > slack(self.base.level.abs() + c) * (view.t() as i64 as f64).sqrt()
    }

    /// Keeps the arm chosen by its UCB while no arm is good.
    #[inline(always)]
    fn exploring<S: Simd>(&self, view: View<S>, arm: usize, steps: u64, rival: Rival) -> Option<Line> {
        let (level, seen) = (self.base.level, view.stats.get(arm));
        if self.explore == Explore::Ucb {
            return Some(rival.beaten(seen));
        }
        // The margin keeps a hopeless arm's z below a hopeful arm's after rounding, however unlike their counts.
        let margin = slack(level.abs() + 4.0 * rival.c) * (seen.n + steps as i64 as f64).sqrt();
        rival.beaten_below(seen, level - margin)
    }
}

impl Policy for SatUcbPlus {
    const LEAPS: bool = true;
    const SURE: bool = true;
    const ROOTS: bool = true;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (self.base.notes(), &mut self.z)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(arm) = self.base.exploit(view, rng) {
            return arm;
        }
        let level = self.base.level;
        // While the runner-up by z is hopeful, no UCB need be looked at.
        if !self.by_z && (self.base.ucb.run(view) < level || self.explore == Explore::Ucb) {
            return self.base.ucb.winner(view, rng);
        }
        self.z.top(view, each!(move |arms| arms.z(level)));
        let (was_by_z, by_z) = (self.by_z, self.is_hopeful(view, self.z.rival()));
        self.by_z = by_z;
        let ucb = &mut self.base.ucb;
        if was_by_z && !by_z && apart!(view.simd, ucb.run(view)) < level {
            return self.base.ucb.winner(view, rng);
        }
        self.z.winner(view, rng, each!(move |arms| arms.z(level)))
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        let ((by_z, low, high), c) = (sure_z(runs), self.base.ucb.radius.abreast(runs));
        let (good, none_good) = (self.base.surely_exploiting(by_z, low), high.simd_lt(0.0));
        if !none_good.any_true() {
            return good;
        } else if self.explore == Explore::Ucb {
            return good.or(self.base.ucb.sure(runs).only_if(none_good));
        }
        // As in `is_hopeful`, since no n is above t.
        let margin = (runs.level.abs() * (runs.t as i64 as f64).sqrt() + c) * ROUGHNESS;
        let hopeful = low.simd_gt((margin - c) * (margin - c).abs());
        let sure = good.or(by_z.only_if(none_good & hopeful));
        if hopeful.all_true() { sure } else { sure.or(self.base.surely_hopeless(runs)) }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let (ucb, exploring) = (&self.base.ucb, each!(|rival| self.exploring(view, arm, steps, rival)));
        match self.base.good.count() {
            0 if self.by_z => {
                Some(Line::curve(Reason::Z, view.stats.get(arm), steps, -self.z.rival(), self.base.level))
            }
            0 if ucb.race.leader() == arm => exploring(ucb.rival(view, steps)),
            0 => None,
            _ => Some(self.base.exploiting(view, arm, steps, exploring)),
        }
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, view: View<S>, arm: usize, leeway: Leeway) -> Option<Fence> {
        let (level, t) = (self.base.level, view.t());
        let leeway = Leeway { steps: leeway.steps.min(t), ..leeway };
        match self.base.good.count() {
            // No rival is good, and the arm stays as hopeful as the runner-up is now.
            0 if self.by_z => {
                let bar = (level, leeway.bar(self.z.rival(), self.z.best()));
                Some(Fence::new(bar, bar, leeway.steps))
            }
            0 => {
                // As in `exploring`. No n is above t, and none is below the least that fading leaves.
                let most = ((t + leeway.steps) as i64 as f64 / LEAST_N).sqrt();
                let margin = slack(level.abs() + 8.0 * self.base.ucb.radius.at(t)) * most;
                Some(self.base.ucb.fence_below(view, leeway, level - margin))
            }
            _ => Some(self.base.fence_for_good(view, arm, leeway)),
        }
    }

    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        self.base.exploits_without_noise()
    }
}
