//! RS, risk-sensitive satisficing (Tamatsukuri and Takahashi, 2019).

use super::{Build, Corridor, Line, NoOptions, Notes, Policy, Reason, Setting, notes::Race};
use crate::{cpu::each, memory::view::View, random::PolicyRng};
use fearless_simd::Simd;

pub struct Rs {
    level: f64,
    race: Race,
}

impl Build for Rs {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        Rs { level: setting.level, race: Race::new(10.0 * setting.noise) }
    }
}

impl Policy for Rs {
    const LEAPS: bool = true;
    const WIDTHS: bool = false;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.race
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let level = self.level;
        self.race.argmax(view, rng, each!(move |arms| arms.n * (arms.mean - level)))
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        Some(Line::flat(Reason::Index, view.stats.get(arm), self.level).raised(self.race.rival()))
    }

    #[inline(always)]
    fn bystander<S: Simd>(&self, view: View<S>, (_, other): (usize, usize), _steps: u64) -> Option<Corridor> {
        Some(Corridor::under(
            Line::flat(Reason::Bystander, view.stats.get(other), -self.level).raised(-self.race.best()),
        ))
    }

    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        true
    }
}
