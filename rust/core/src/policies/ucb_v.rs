//! UCB-V (Audibert, Munos and Szepesvári, 2009): the largest m + √(2v ln t/n) + 3b ln t/n.

use super::{Build, Clock, Line, Policy, Reason, Setting, line::slack, rival::Rival};
use crate::memory::view::{Arms, View};
use crate::memory::{Abreast, Sure};
use crate::{cpu::each, math::branchless_log, random::PolicyRng};
use fearless_simd::{f64x8, prelude::*};

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    range: Option<f64>,
}

pub struct UcbV {
    /// c(t) = √(2 ln t).
    radius: Clock,
    range: f64,
    is_range_given: bool,
}

impl Build for UcbV {
    type Options = Options;

    fn new(setting: Setting, Options { range }: Options) -> Self {
        let radius = setting.clock(each!(|t| (2.0 * branchless_log(t)).sqrt()));
        UcbV { radius, range: range.unwrap_or(2.0 * setting.noise), is_range_given: range.is_some() }
    }
}

impl UcbV {
    /// 3b ln t.
    #[inline(always)]
    fn toll(&self, c: f64) -> f64 {
        1.5 * (c * c) * self.range
    }

    /// It is convex in c, which serves a `Rival` as well as a linear one.
    #[inline(always)]
    fn index<S: Simd>(&self, view: View<S>, arms: Arms<S>, c: f64) -> f64x8<S> {
        arms.mean + (view.deviations(arms) * c + arms.width * self.toll(c)) * arms.width
    }
}

impl Policy for UcbV {
    const VARIANCES: bool = true;
    const SURE: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let c = self.radius.at(view.t());
        let index = each!(|arms| self.index(view, arms, c));
        view.winner(rng, view.podium(index), index)
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        let c = self.radius.at(runs.t);
        let range = if self.is_range_given { f64x8::splat(runs.simd, self.range) } else { runs.noise * 2.0 };
        runs.winner_by_variances(c, range * (1.5 * (c * c)))
    }

    /// n times the arm's bonus is c·√squares + 3b ln t, which no pull makes smaller.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let rival = Rival::new(
            view,
            arm,
            &self.radius,
            (view.t(), steps),
            each!(|arms, c| self.index(view, arms, c)),
        );
        let (seen, deviation) = (view.stats.get(arm), view.stats.deviations(arm / 8)[arm % 8]);
        let credit = deviation * rival.c * (seen.n * seen.width) + self.toll(rival.c);
        let line = Line::flat(Reason::Index, seen, rival.now + slack(seen.mean.abs() + credit / seen.n));
        let slope = line.slope + rival.rise * (seen.n + steps as i64 as f64);
        Some(Line { base: line.base - credit, slope, steps, ..line })
    }
}
