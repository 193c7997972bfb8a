//! Satisfaction-in-mean-reward UCL (Reverdy, Srivastava and Leonard, 2017), in the paper's rounds (4.3.2).

use super::{Build, Line, Policy, Setting, round::Round, ucl, ucl::Ucl};
use crate::memory::Width;
use crate::{cpu::each, memory::view::View, random::PolicyRng};
use fearless_simd::prelude::*;

pub struct SatUcl {
    ucl: Ucl,
    level: f64,
    round: Round,
    /// Steps that did not start a round, or 0 before the first round.
    lag: u64,
    /// The last choice was a whole round.
    single: bool,
}

impl Build for SatUcl {
    type Options = ucl::Options;

    fn new(setting: Setting, options: ucl::Options) -> Self {
        SatUcl {
            ucl: Ucl::sharing_delta(setting, options, 3.0),
            level: setting.level,
            round: Round::default(),
            lag: 0,
            single: false,
        }
    }
}

impl SatUcl {
    /// The round's number. It is derived from the step so that a stretch of one-arm rounds advances it too.
    #[inline(always)]
    fn number<S: Simd>(&self, view: View<S>) -> u64 {
        view.t() + view.stats.unseen - self.lag
    }
}

impl Policy for SatUcl {
    const LIVE: bool = false;

    fn width(&self) -> Width {
        self.ucl.width()
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(arm) = self.round.next() {
            (self.lag, self.single) = (self.lag + 1, false);
            return arm;
        }
        if self.lag == 0 {
            self.lag = self.number(view) - 1;
        }
        let (ucl, c) = (&self.ucl, self.ucl.flat.radius.at(self.number(view)));
        self.single = self.round.start(view, each!(|arms| ucl.limit(arms, c).simd_ge(self.level))) <= 1;
        match self.round.next() {
            Some(arm) => arm,
            None => view.argmax(rng, each!(|arms| ucl.limit(arms, c))),
        }
    }

    /// While no rival reaches the level, each round is one pull of the arm with the best Q.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        if !self.single {
            return None;
        }
        self.ucl.leads(view, arm, (self.number(view), steps), Some(self.level))
    }
}
