//! RS, risk-sensitive satisficing (Tamatsukuri and Takahashi, 2019).

use super::{Build, Line, NoOptions, Policy, Reason, Setting};
use crate::{cpu::each, random::PolicyRng, view::View};
use fearless_simd::Simd;

#[derive(Clone)]
pub struct Rs {
    level: f64,
}

impl Build for Rs {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        Rs { level: setting.level }
    }
}

impl Policy for Rs {
    const LEAPS: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        view.argmax(rng, each!(|arms| arms.n * (arms.mean - self.level)))
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        let rival = view.rival(arm, each!(|arms| arms.n * (arms.mean - self.level)));
        Some(Line::flat(Reason::Index, view.stats.get(arm), self.level).raised(rival))
    }
}
