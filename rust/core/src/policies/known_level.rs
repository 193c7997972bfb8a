//! The policy for a known best mean (Garivier, Ménard and Stoltz, 2019, appendix C), with S for μ*.

use super::{Build, NoOptions, Policy, Setting, round::Round};
use crate::{cpu::each, random::PolicyRng, table::Table, view::View};
use fearless_simd::prelude::*;

#[derive(Clone)]
pub struct KnownLevel {
    level: f64,
    noise: f64,
    round: Round,
}

impl Build for KnownLevel {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        KnownLevel { level: setting.level, noise: setting.noise, round: Round::default() }
    }
}

/// σ√(4 ln n / n).
pub(super) fn allowance(noise: f64, n: f64) -> f64 {
    noise * (4.0 * libm::log(n) / n).sqrt()
}

impl Policy for KnownLevel {
    const LIVE: bool = false;

    fn widths(&self, entries: usize) -> Table {
        let noise = self.noise;
        Table::new(entries, move |n| allowance(noise, n))
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(arm) = self.round.next() {
            return arm;
        }
        if let Some(arm) = view.pick(rng, each!(|arms| (arms.mean - self.level).simd_gt(-arms.width))) {
            return arm;
        }
        self.round.start(view, each!(|arms| arms.mean.is_finite()));
        self.round.next().unwrap_or(0)
    }
}
