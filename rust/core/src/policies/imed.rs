//! IMED (Honda and Takemura, 2015): the smallest n d(m, max m) + ln n.

use super::unit::{Model, Unit};
use super::{Build, Line, Policy, Reason, Setting, line::slack, rival::Rival, scores::Scores};
use crate::math::{kl, kl_upper};
use crate::view::{Arms, View};
use crate::{cpu::each, random::PolicyRng, stats::Seen, table::Table};
use fearless_simd::{f64x8, prelude::*};

/// Far more than rounding can change an index near ln n by.
const MARGIN: f64 = 1e-9;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    pub(super) model: Model,
}

/// Each arm's `width` is ln n.
#[derive(Clone)]
pub struct Imed {
    model: Model,
    noise: f64,
    precision: f64,
    unit: Unit,
    scores: Scores,
}

impl Build for Imed {
    type Options = Options;

    fn new(setting: Setting, Options { model }: Options) -> Self {
        let noise = setting.noise;
        Imed { model, noise, precision: 1.0 / noise, unit: Unit::new(setting), scores: Scores::default() }
    }
}

impl Imed {
    /// The Gaussian index, negated.
    #[inline(always)]
    fn score<S: Simd>(&self, arms: Arms<S>, best: f64) -> f64x8<S> {
        let gap = (best - arms.mean) * self.precision;
        -(arms.n * (gap * gap) * 0.5 + arms.width)
    }

    #[inline(always)]
    fn gaussian_barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Line {
        let (seen, best) = (view.stats.get(arm), view.rival(arm, each!(|arms| arms.mean)));
        // The arm's ln n starts at `own`, and gains at most 1/n with each pull.
        let (own, gain) = (seen.width + MARGIN, steps as i64 as f64 / seen.n);
        let seen = Seen { width: 1.0 / seen.root, ..seen };
        let room = -view.rival(arm, each!(|arms| self.score(arms, best))) - own - gain;
        if room > 0.0 {
            // Its mean may trail the best by what that room pays for. Passing the best only hurts the rivals.
            return Line::curve(
                Reason::Index,
                seen,
                steps,
                self.noise * (2.0 * room).sqrt() * (1.0 - MARGIN),
                best,
            );
        }
        let now = view.rival(arm, each!(|arms| self.lead(arms, own, own + gain)));
        let later = view.rival(arm, each!(|arms| self.lead(arms, own + gain, own + gain)));
        Line { reason: Reason::Mean, ..Rival::between(now, later, steps, 0.0).beaten(seen) }
    }

    /// A mean that beats these arms while its ln n is `own`. It must lead by σ√(2x/n), with x the excess of
    /// `own` over their ln n. √x is replaced by its tangent at `last`, which is above it and convex.
    #[inline(always)]
    fn lead<S: Simd>(&self, arms: Arms<S>, own: f64, last: f64) -> f64x8<S> {
        let (x, last) = ((own - arms.width).max(0.0), (last - arms.width).max(MARGIN));
        arms.mean + (x + last) / (last * arms.n * 2.0).sqrt() * (self.noise * (1.0 + MARGIN))
    }

    /// Only for an arm with the best mean: the others' turns are short.
    fn bernoulli_barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let seen = view.stats.get(arm);
        let own = seen.width + steps as f64 / seen.n + MARGIN;
        let mut needed = 0f64;
        for (_, rival) in view.stats.iter().enumerate().filter(|&(other, _)| other != arm) {
            if rival.mean >= seen.mean {
                return None;
            }
            let (rate, budget) = (self.unit.rate(rival.mean), (own - rival.width).max(0.0) / rival.n + 1e-14);
            if rate >= needed || kl(rate, needed) <= budget {
                needed = needed.max(kl_upper(rate, budget));
            }
        }
        Some(Line { steps, ..Line::flat(Reason::Mean, seen, needed + slack(1.0) - self.unit.shift) })
    }
}

impl Policy for Imed {
    const LEAPS: bool = true;
    const ROOTS: bool = true;

    fn widths(&self, entries: usize) -> Table {
        Table::new(entries, libm::log)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (best, unit) = (view.max(each!(|arms| arms.mean)), self.unit);
        if self.model == Model::Gaussian {
            return view.argmax(rng, each!(|arms| self.score(arms, best)));
        }
        let index = |seen: Seen| -(seen.n * kl(unit.rate(seen.mean), unit.rate(best)) + seen.width);
        self.scores.fill(view, index).argmax(view, rng)
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        match self.model {
            Model::Gaussian => Some(self.gaussian_barrier(view, arm, steps)),
            // This line is flat, so a long window would make it too cautious.
            Model::Bernoulli => {
                self.bernoulli_barrier(view, arm, steps.min(3 + view.stats.get(arm).n as u64 / 256))
            }
        }
    }
}
