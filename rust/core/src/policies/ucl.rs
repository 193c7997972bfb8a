//! Deterministic UCL (Reverdy, Srivastava and Leonard, 2014), and with a `delta` their δ-sufficing rule (2017).

use super::{Build, Fence, Leeway, Line, Notes, Policy, Setting, rival::Rival, ucb1::Ucb1};
use crate::memory::view::{Arms, View};
use crate::memory::{Abreast, Sure, Width};
use crate::{cpu::each, math::upper_quantile, memory::stats::ArmStats, random::PolicyRng, target::sign};
use fearless_simd::{f64x8, prelude::*};

/// ln √(2πe).
const LOG_K: f64 = 1.4189385332046727;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    a: f64,
    prior_mean: Option<f64>,
    prior_sd: Option<f64>,
    delta: Option<f64>,
}

pub struct Ucl {
    /// The rule under a flat prior, with c(t) = σ Φ⁻¹(1 − 1/(√(2πe) tᵃ)) for its radius, or a constant.
    pub(super) flat: Ucb1,
    /// The prior is worth d = σ²/σ₀² pulls, with a sum of d μ₀.
    prior: Option<(f64, f64)>,
}

impl Build for Ucl {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        Ucl::sharing_delta(setting, options, 2.0)
    }
}

impl Ucl {
    /// With a `delta`, the limit leaves one of so many `parts` of that above it.
    pub(super) fn sharing_delta(
        setting @ Setting { noise, minimize, .. }: Setting,
        Options { a, prior_mean, prior_sd, delta }: Options,
        parts: f64,
    ) -> Self {
        let prior = prior_mean.zip(prior_sd).map(|(mean, sd)| {
            let d = (noise / sd) * (noise / sd);
            (d, d * (sign(minimize) * mean))
        });
        let radius = match delta.map(|delta| upper_quantile(libm::log(delta / parts))) {
            Some(quantile) => setting.clock(move |_| quantile),
            None => setting.clock(move |t| upper_quantile(-LOG_K - a * libm::log(t))),
        };
        Ucl { flat: Ucb1::with_radius(radius.times(noise), noise), prior }
    }

    /// The upper credible limit Q.
    #[inline(always)]
    pub(super) fn limit<S: Simd>(&self, arms: Arms<S>, c: f64) -> f64x8<S> {
        match self.prior {
            None => arms.ucb(c),
            Some((d, sum)) => (arms.n * arms.mean + sum) / (arms.n + d) + arms.width * c,
        }
    }

    /// Keeps the arm's Q the best from `time` on, for as long as no rival's reaches `level`, if one is given.
    #[inline(always)]
    pub(super) fn leads<S: Simd>(
        &self,
        view: View<S>,
        arm: usize,
        (time, steps): (u64, u64),
        level: Option<f64>,
    ) -> Option<Line> {
        let ((d, sum), seen) = (self.prior.unwrap_or_default(), view.stats.get(arm));
        let rival =
            Rival::new(view, arm, &self.flat.radius, (time, steps), each!(|arms, c| self.limit(arms, c)));
        let seen = ArmStats { n: seen.n + d, ..seen };
        let line = match level {
            Some(level) => rival.beaten_below(seen, level)?,
            None => rival.beaten(seen),
        };
        Some(line.raised(-sum))
    }
}

impl Policy for Ucl {
    const LEAPS: bool = true;
    const SURE: bool = true;

    fn width(&self) -> Width {
        Width::InverseRoot { prior: self.prior.unwrap_or_default().0, scale: 1.0 }
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        self.flat.notes()
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if self.prior.is_none() {
            return self.flat.choose(view, rng);
        }
        let c = self.flat.radius.at(view.t());
        view.argmax(rng, each!(|arms| self.limit(arms, c)))
    }

    fn has_sure(&self) -> bool {
        self.prior.is_none()
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        self.flat.sure(runs)
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        match self.prior {
            None => self.flat.barrier(view, arm, steps),
            Some(_) => self.leads(view, arm, (view.t(), steps), None),
        }
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, view: View<S>, arm: usize, leeway: Leeway) -> Option<Fence> {
        if self.prior.is_none() { self.flat.fence(view, arm, leeway) } else { None }
    }
}
