//! The cheapest hopeful arm, after MTR-UCB (Juneja, Joe-Wong and Yağan, 2025).

use super::{Build, Clock, Line, NoOptions, Policy, Reason, Setting, rival::Rival, ucb1};
use crate::memory::view::{View, only};
use crate::{cpu::each, random::PolicyRng};
use fearless_simd::prelude::*;

pub struct CheapestUcb {
    level: f64,
    radius: Clock,
}

impl Build for CheapestUcb {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        CheapestUcb { level: setting.level, radius: ucb1::Options::default().radius(setting) }
    }
}

impl Policy for CheapestUcb {
    const TRAFFIC: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (level, c) = (self.level, self.radius.at(view.t()));
        match view.max(each!(|arms| only(arms.ucb(c).simd_ge(level), -view.prices(arms)))) {
            f64::NEG_INFINITY => rng.index(view.stats.arms()),
            top => view.pick_at(rng, top, each!(|arms| only(arms.ucb(c).simd_ge(level), -view.prices(arms)))),
        }
    }

    /// The arm stays hopeful, and no other that is as cheap becomes so.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let price = view.stats.traffic(arm / 8).price[arm % 8];
        let as_cheap = each!(|arms, c| only(view.prices(arms).simd_le(price), arms.ucb(c)));
        let rival = Rival::new(view, arm, &self.radius, (view.t(), steps), as_cheap);
        let steps = rival.steps_below(self.level)?;
        Some(Line::curve(Reason::Index, view.stats.get(arm), steps, rival.c, self.level))
    }
}
