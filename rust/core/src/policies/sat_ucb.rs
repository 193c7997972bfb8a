//! Sat-UCB: Algorithm 2 of the paper, with the exploitation rules of its section 4.1.

use super::notes::{Good, Race, Roster};
use super::{
    Build, Fence, Leeway, Line, Notes, Policy, Reason, Setting, line::slack, rival::Rival, ucb1::Ucb1,
};
use crate::cpu::{apart, each};
use crate::memory::view::{View, only};
use crate::memory::{Abreast, Sure};
use crate::random::PolicyRng;
use fearless_simd::{f64x8, prelude::*};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exploit {
    /// Equation 10, whose argmax always holds the arm with the largest z = (m − S)√n.
    Fraction,
    Ucb,
    Mean,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Options {
    pub(super) exploit: Exploit,
}

pub struct SatUcb {
    pub(super) level: f64,
    pub(super) ucb: Ucb1,
    pub(super) good: Good,
    rule: Exploit,
    /// Of the good arms, by that rule.
    contest: Race,
    /// Blank unless several arms are hopeful.
    hopeful: Roster,
}

impl Build for SatUcb {
    type Options = Options;

    fn new(setting: Setting, Options { exploit: rule }: Options) -> Self {
        let (level, ucb, contest) =
            (setting.level, Ucb1::new(setting, Default::default()), Race::new(4.0 * setting.noise));
        SatUcb { level, ucb, good: Good::new(level), rule, contest, hopeful: Roster::default() }
    }
}

/// The arm with the largest z, and a bound below and above its z·|z|, which needs no root.
#[inline(always)]
pub(super) fn sure_z<S: Simd>(runs: Abreast<S>) -> (Sure<S>, f64x8<S>, f64x8<S>) {
    runs.winner(
        f64x8::splat(runs.simd, 1e-280),
        each!(|arm| (arm.mean - runs.level) * (arm.mean - runs.level).abs() * arm.n),
    )
}

impl SatUcb {
    /// Given what `sure_z` found.
    #[inline(always)]
    pub(super) fn surely_exploiting<S: Simd>(&self, by_z: Sure<S>, low: f64x8<S>) -> Sure<S> {
        by_z.only_if(low.simd_gt(if matches!(self.rule, Exploit::Fraction) { 0.0 } else { f64::INFINITY }))
    }

    /// The arm with the largest UCB, where no arm is hopeful.
    #[inline(always)]
    pub(super) fn surely_hopeless<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        let (winner, high) = self.ucb.sure_winner(runs);
        winner.only_if(high.simd_lt(runs.level))
    }

    /// Lines 3 and 4: a good arm, if there is one.
    #[inline(always)]
    pub(super) fn exploit<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Option<usize> {
        let (level, t, radius) = (self.level, view.t(), &self.ucb.radius);
        Some(match (self.good.update(view.stats), self.rule) {
            (0, _) => return None,
            (1, _) => self.good.only(),
            (_, Exploit::Fraction) => self.contest.argmax(view, rng, each!(move |arms| arms.z(level))),
            (_, Exploit::Mean) => self.contest.argmax(view, rng, each!(|arms| arms.mean)),
            (_, Exploit::Ucb) => {
                let c = radius.at(t);
                view.argmax(rng, each!(|arms| only(arms.mean.simd_ge(level), arms.ucb(c))))
            }
        })
    }

    /// After `exploit` gave the arm. `exploring` makes the line that would keep it chosen if it were not good.
    #[inline(always)]
    pub(super) fn exploiting<S: Simd>(
        &self,
        view: View<S>,
        arm: usize,
        steps: u64,
        exploring: impl Fn(Rival) -> Option<Line>,
    ) -> Line {
        let (level, seen, radius) = (self.level, view.stats.get(arm), &self.ucb.radius);
        match (self.good.count(), self.rule) {
            (1, _) if !self.hopeful.is_blank() => Line::flat(Reason::Good, seen, level),
            (1, _) => {
                let rival = Rival::new(view, arm, radius, (view.t(), steps), each!(|arms, c| arms.ucb(c)));
                Line::flat(Reason::Good, seen, level).or(exploring(rival))
            }
            (_, Exploit::Fraction) => Line::curve(Reason::Z, seen, steps, -self.contest.rival(), level),
            (_, Exploit::Mean) => Line::flat(Reason::Mean, seen, self.contest.rival()),
            (_, Exploit::Ucb) => {
                let rival = Rival::new(
                    view,
                    arm,
                    radius,
                    (view.t(), steps),
                    each!(|arms, c| only(arms.mean.simd_ge(level), arms.ucb(c))),
                );
                Line::flat(Reason::GoodIndex, seen, level).and(rival.beaten(seen))
            }
        }
    }

    /// After `exploit` gave the arm.
    #[inline(always)]
    pub(super) fn fence_for_good<S: Simd>(&self, view: View<S>, arm: usize, leeway: Leeway) -> Fence {
        let (level, seen, is_alone) = (self.level, view.stats.get(arm), self.good.count() == 1);
        let rival = |least: f64| if is_alone { least } else { self.contest.rival().max(least) };
        match self.rule {
            Exploit::Fraction => Fence::at(level, leeway.bar(rival(0.0), (seen.mean - level) * seen.root)),
            Exploit::Mean => Fence::at(leeway.bar(rival(level), seen.mean), 0.0),
            Exploit::Ucb => Fence::at(level, 0.0),
        }
    }

    /// Line 6, if there is a choice among the hopeful arms.
    #[inline(always)]
    fn explore<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Option<usize> {
        let (level, c) = (self.level, self.ucb.radius.at(view.t()));
        let count = self.hopeful.update(
            view,
            c + slack(c),
            each!(move |arms| arms.ucb(c).simd_ge(level)),
            each!(move |arms| -arms.z(level - slack(level.abs()))),
        );
        if count > 1 {
            return Some(self.hopeful.pick(rng));
        }
        self.hopeful.forget();
        None
    }
}

impl Policy for SatUcb {
    const LEAPS: bool = true;
    const SURE: bool = true;
    const ROOTS: bool = true;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        ((&mut self.good, &mut self.hopeful), (&mut self.contest, self.ucb.notes()))
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(arm) = self.exploit(view, rng) {
            return arm;
        }
        if !self.hopeful.is_blank()
            && let Some(arm) = self.explore(view, rng)
        {
            return arm;
        }
        // An arm that alone is hopeful also has the largest UCB.
        self.ucb.run(view);
        if self.ucb.race.rival() >= self.level {
            let (this, rng) = (&mut *self, &mut *rng);
            if let Some(arm) = apart!(view.simd, this.explore(view, rng)) {
                return arm;
            }
        }
        self.ucb.winner(view, rng)
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        let (by_z, low, high) = sure_z(runs);
        let good = self.surely_exploiting(by_z, low);
        if high.simd_ge(0.0).all_true() { good } else { good.or(self.surely_hopeless(runs)) }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        // While no rival is hopeful, all three branches of the rule give the arm with the best UCB.
        let exploring = each!(|rival| Rival::beaten_below(rival, view.stats.get(arm), self.level));
        match self.good.count() {
            0 => exploring(self.ucb.rival(view, steps)),
            _ => Some(self.exploiting(view, arm, steps, exploring)),
        }
    }

    /// While no rival is hopeful, all three branches of the rule give the arm with the best UCB.
    #[inline(always)]
    fn fence<S: Simd>(&self, view: View<S>, arm: usize, leeway: Leeway) -> Option<Fence> {
        match self.good.count() {
            0 => Some(self.ucb.fence_below(view, leeway, self.level)),
            _ => Some(self.fence_for_good(view, arm, leeway)),
        }
    }

    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        !matches!(self.rule, Exploit::Ucb)
    }
}
