//! Sat-UCB: Algorithm 2 of the paper, with the exploitation rules of its section 4.1.

use super::{Build, Line, NoOptions, Policy, Reason, Setting, rival::Rival, ucb1::Ucb1};
use crate::view::{View, only};
use crate::{cpu::each, random::PolicyRng};
use fearless_simd::prelude::*;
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

#[derive(Clone)]
pub struct SatUcb {
    pub(super) level: f64,
    pub(super) ucb: Ucb1,
    rule: Exploit,
}

impl Build for SatUcb {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        SatUcb { level: setting.level, ucb: Ucb1::new(setting, NoOptions {}), rule: options.exploit }
    }
}

impl SatUcb {
    /// Lines 3 and 4: a good arm, if there is one.
    #[inline(always)]
    pub(super) fn exploit<S: Simd>(&self, view: View<S>, rng: &mut PolicyRng) -> Option<usize> {
        let level = self.level;
        if !view.any(each!(|arms| arms.mean.simd_ge(level))) {
            return None;
        }
        Some(match self.rule {
            Exploit::Fraction => view.argmax(rng, each!(|arms| arms.z(level))),
            Exploit::Mean => view.argmax(rng, each!(|arms| arms.mean)),
            Exploit::Ucb => {
                let c = self.ucb.radius.at(view.t());
                view.argmax(rng, each!(|arms| only(arms.mean.simd_ge(level), arms.ucb(c))))
            }
        })
    }

    /// Keeps the arm ahead of the other good arms, if there are any.
    #[inline(always)]
    pub(super) fn contest<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let (level, seen) = (self.level, view.stats.get(arm));
        if !view.any(each!(|arms| arms.mean.simd_ge(level) & arms.besides(arm))) {
            return None;
        }
        Some(match self.rule {
            Exploit::Fraction => self.best_z(view, arm, steps),
            Exploit::Mean => Line::flat(Reason::Mean, seen, view.rival(arm, each!(|arms| arms.mean))),
            Exploit::Ucb => {
                let rival = Rival::new(
                    view,
                    arm,
                    &self.ucb.radius,
                    (view.t(), steps),
                    each!(|arms, c| only(arms.mean.simd_ge(level), arms.ucb(c))),
                );
                Line::flat(Reason::GoodIndex, seen, level).and(rival.beaten(seen))
            }
        })
    }

    #[inline(always)]
    pub(super) fn best_z<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Line {
        let rival = view.rival(arm, each!(|arms| arms.z(self.level)));
        Line::curve(Reason::Z, view.stats.get(arm), steps, -rival, self.level)
    }

    #[inline(always)]
    pub(super) fn stays_good<S: Simd>(&self, view: View<S>, arm: usize) -> Line {
        Line::flat(Reason::Good, view.stats.get(arm), self.level)
    }
}

impl Policy for SatUcb {
    const LEAPS: bool = true;
    const ROOTS: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(arm) = self.exploit(view, rng) {
            return arm;
        }
        let c = self.ucb.radius.at(view.t());
        match view.pick(rng, each!(|arms| arms.ucb(c).simd_ge(self.level))) {
            Some(hopeful) => hopeful,
            None => self.ucb.choose(view, rng),
        }
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        if let Some(line) = self.contest(view, arm, steps) {
            return Some(line);
        }
        // While no rival is hopeful, all three branches of the rule give the arm with the best UCB.
        let exploring = self.ucb.rival(view, arm, steps).beaten_below(view.stats.get(arm), self.level);
        Some(self.stays_good(view, arm).or(exploring))
    }
}
