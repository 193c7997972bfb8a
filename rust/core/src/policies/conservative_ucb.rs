//! Conservative UCB (Wu et al., 2016). The first arm is the baseline, and the level that it is given is that arm's mean.

use super::{Build, Notes, Opening, Policy, Setting, notes::Memo, unit::Unit};
use crate::{cpu::each, memory::Width, memory::stats::ArmStats, memory::view::View, random::PolicyRng};
use fearless_simd::{f64x8, prelude::*};

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    alpha: f64,
    delta: f64,
}

/// Each arm's `width` is ln n.
pub struct ConservativeUcb {
    options: Options,
    noise: f64,
    unit: Unit,
    baseline: f64,
    /// ln((K − 1)/δ), from the first choice on.
    doubt: Option<f64>,
    uppers: Memo,
    lowers: Memo,
}

impl Build for ConservativeUcb {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        let (unit, noise, (uppers, lowers)) =
            (Unit::new(setting.minimize), setting.noise, Default::default());
        ConservativeUcb {
            options,
            noise,
            unit,
            baseline: unit.rate(setting.level),
            doubt: None,
            uppers,
            lowers,
        }
    }
}

impl ConservativeUcb {
    /// Whether Σ n·L, with one more pull of `arm`, reaches the floor.
    #[inline(always)]
    fn can_afford<S: Simd>(&self, view: View<S>, arm: usize) -> bool {
        let floor = (1.0 - self.options.alpha) * view.t() as i64 as f64 * self.baseline;
        let (baseline, mut totals) = (f64x8::splat(view.simd, self.baseline), f64x8::splat(view.simd, 0.0));
        view.for_each(each!(
            |arms| totals += arms.n * arms.besides(0).select(self.lowers.of(arms).max(0.0), baseline)
        ));
        let rough = totals.to_array().iter().sum::<f64>() + self.lowers.at(arm);
        if (rough - floor).abs() > 1e-9 * floor {
            return rough > floor;
        }
        // A close call is added up in the arms' order.
        let lower = |arm| if arm == 0 { self.baseline } else { self.lowers.at(arm) };
        let total = view.stats.iter().enumerate().fold(0.0, |total, (arm, seen)| total + seen.n * lower(arm));
        total + lower(arm) >= floor
    }
}

impl Policy for ConservativeUcb {
    const BARRIER: bool = false;
    const LIVE: bool = false;
    const LATE: bool = false;

    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    fn width(&self) -> Width {
        Width::Log
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (&mut self.uppers, &mut self.lowers)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (unit, noise, others, delta) = (self.unit, self.noise, view.stats.arms() - 1, self.options.delta);
        let doubt = *self.doubt.get_or_insert_with(|| libm::log(others.max(1) as f64 / delta));
        let width = move |seen: ArmStats| {
            if seen.n > 0.0 {
                noise * (2.0 * (doubt + 3.0 * seen.width) / seen.n).sqrt()
            } else {
                f64::INFINITY
            }
        };
        self.uppers.update(view, |seen| unit.rate(seen.mean) + width(seen));
        self.lowers.update(view, |seen| (unit.rate(seen.mean) - width(seen)).max(0.0));
        let baseline = f64x8::splat(view.simd, self.baseline);
        let arm = view.argmax(rng, each!(|arms| arms.besides(0).select(self.uppers.of(arms), baseline)));
        if arm != 0 && self.can_afford(view, arm) { arm } else { 0 }
    }
}
