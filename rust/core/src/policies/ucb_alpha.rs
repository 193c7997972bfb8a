//! UCB-α (Degenne, Nedelec, Calauzènes and Perchet, 2019), with the elimination of the paper's section 4.3.2.

use super::{Build, Line, Opening, Policy, Reason, Setting, scores::Scores};
use crate::memory::view::{LOWEST, View, only};
use crate::{cpu::each, memory::stats::ArmStats, random::PolicyRng, table::Entries, table::Table};
use fearless_simd::prelude::*;
use libm::log;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    alpha: f64,
    delta: f64,
}

pub struct UcbAlpha {
    options: Options,
    noise: f64,
    /// Added to a score: 0 for a survivor, and −∞ for a dropped arm.
    penalty: Scores,
    /// The survivors' highest m − w and lowest m + w, at the last choice.
    highest_lower: f64,
    lowest_upper: f64,
}

impl Build for UcbAlpha {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        UcbAlpha {
            options,
            noise: setting.noise,
            penalty: Scores::default(),
            highest_lower: 0.0,
            lowest_upper: 0.0,
        }
    }
}

impl UcbAlpha {
    #[inline(always)]
    fn measure<S: Simd>(&mut self, view: View<S>) {
        let penalty = &self.penalty;
        self.highest_lower = view.max(each!(|arms| arms.mean - arms.width + penalty.of(arms)));
        self.lowest_upper = -view.max(each!(|arms| penalty.of(arms) - (arms.mean + arms.width).max(LOWEST)));
    }

    /// Drops the arms that lie wholly below the best mean's interval. Of equal means, the narrowest counts.
    #[inline(always)]
    fn eliminate<S: Simd>(&mut self, view: View<S>) {
        let penalty = &self.penalty;
        let best = view.max(each!(|arms| arms.mean + penalty.of(arms)));
        let lower =
            view.max(each!(|arms| only(arms.mean.simd_eq(best), arms.mean - arms.width + penalty.of(arms))));
        for (arm, seen) in view.stats.iter().enumerate() {
            if seen.mean + seen.width < lower {
                self.penalty[arm] = f64::NEG_INFINITY;
            }
        }
    }
}

/// The arm with 1/√n as its width, and a c with w ≥ c/√n from now on: w√n only grows.
#[inline(always)]
fn as_curve(seen: ArmStats) -> (ArmStats, f64) {
    (ArmStats { width: 1.0 / seen.root, ..seen }, seen.width * seen.root)
}

impl Policy for UcbAlpha {
    const LIVE: bool = false;
    const ROOTS: bool = true;

    fn opening(&self) -> Opening {
        Opening::Rounds(2)
    }

    fn widths(&self, entries: Entries) -> Table {
        let (noise, delta) = (self.noise, self.options.delta);
        Table::new(entries, move |n| noise * (2.0 / n * log(3.0 * (log(n) * log(n)) / delta)).sqrt())
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if self.penalty.is_empty() {
            self.penalty.fill(view.stats, |_| 0.0);
        }
        self.measure(view);
        if self.lowest_upper < self.highest_lower {
            self.eliminate(view);
            self.measure(view);
        }
        view.argmax(rng, each!(|arms| arms.ucb(self.options.alpha) + self.penalty.of(arms)))
    }

    /// With the ceiling, this keeps all survivors' intervals overlapping, so that none is dropped unseen.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        if self.lowest_upper < self.highest_lower {
            return None;
        }
        let (alpha, (seen, c)) = (self.options.alpha, as_curve(view.stats.get(arm)));
        let rival = view.rival(arm, each!(|arms| arms.ucb(alpha) + self.penalty.of(arms)));
        if alpha <= 1.0 {
            // Then the arm's m + w is above its index, and each rival's index above its m − w.
            return Some(Line::curve(Reason::Index, seen, steps, alpha * c, rival));
        }
        let survives = Line::curve(Reason::Index, seen, steps, c, self.highest_lower);
        Some(survives.and(Line::curve(Reason::Index, seen, steps, alpha * c, rival)))
    }

    #[inline(always)]
    fn ceiling<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let (seen, c) = as_curve(view.stats.get(arm));
        Some(Line::curve(Reason::Index, seen, steps, c, -self.lowest_upper))
    }
}
