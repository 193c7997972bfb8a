//! The policy for a known best mean (Garivier, Ménard and Stoltz, 2019, appendix C), with S for μ*.

use super::{Build, Line, NoOptions, Notes, Policy, Reason, Setting, notes::Roster, round::Round};
use crate::{
    cpu::each, memory::stats::ArmStats, memory::view::View, random::PolicyRng, table::Entries, table::Table,
};
use fearless_simd::{f64x8, prelude::*};

pub struct KnownLevel {
    level: f64,
    noise: f64,
    round: Round,
    near: Roster,
}

impl Build for KnownLevel {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        KnownLevel {
            level: setting.level,
            noise: setting.noise,
            round: Round::default(),
            near: Roster::default(),
        }
    }
}

/// σ√(4 ln n / n).
pub(super) fn allowance(noise: f64, n: f64) -> f64 {
    noise * (4.0 * libm::log(n) / n).sqrt()
}

impl Policy for KnownLevel {
    const LIVE: bool = false;

    fn widths(&self, entries: Entries) -> Table {
        let noise = self.noise;
        Table::new(entries, move |n| allowance(noise, n))
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.near
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(arm) = self.round.next() {
            return arm;
        }
        let (level, never) = (self.level, f64x8::splat(view.simd, f64::INFINITY));
        if self.near.update(view, 0.0, each!(|arms| (arms.mean - level).simd_gt(-arms.width)), |_| never) > 0
        {
            return self.near.pick(rng);
        }
        self.round.start(view, each!(|arms| arms.mean.is_finite()));
        self.round.next().unwrap_or(0)
    }

    /// For an arm that alone is near. Its allowance times √n only grows.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        if self.near.count() != 1 {
            return None;
        }
        let seen = view.stats.get(arm);
        let root = seen.n.sqrt();
        Some(Line::curve(
            Reason::Good,
            ArmStats { width: 1.0 / root, ..seen },
            steps,
            seen.width * root,
            self.level,
        ))
    }
}
