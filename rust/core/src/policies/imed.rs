//! IMED (Honda and Takemura, 2015): the smallest n d(m, max m) + ln n.

use super::divergence::{Divergences, NEARLY_ONE, ROUNDING, Rate, less_rounding, margin, settle, within};
use super::notes::{Best, Race};
use super::unit::{Model, Unit};
use super::{Build, Corridor, Line, Notes, Policy, Reason, Setting, line::slack, rival::Rival};
use crate::cpu::{apart, each};
use crate::memory::view::{Arms, LOWEST, View, only};
use crate::memory::{Abreast, Rough, Sure, Width};
use crate::{math::kl, memory::stats::ArmStats, random::PolicyRng};
use fearless_simd::{f64x8, prelude::*};

/// Far more than rounding can change an index near ln n by.
const MARGIN: f64 = 1e-9;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    pub(super) model: Model,
}

/// Each arm's `width` is ln n, and its score is its index negated.
pub struct Imed {
    model: Model,
    noise: f64,
    precision: f64,
    unit: Unit,
    best: Best,
    /// For the Gaussian model. A score rises as the best mean falls, so its x is that mean negated.
    race: Race,
    /// For the Bernoulli model, with the best mean as a rate.
    divergences: Divergences,
    rate: Rate,
    /// No other arm than the one chosen had an index below this.
    rival: f64,
}

impl Build for Imed {
    type Options = Options;

    fn new(setting: Setting, Options { model }: Options) -> Self {
        let (noise, unit, (best, rate)) =
            (setting.noise, Unit::new(setting.minimize), (Best::default(), Rate::new(0.0)));
        let (race, divergences) = (Race::new(4.0), Divergences::new(unit));
        Imed { model, noise, precision: 1.0 / noise, unit, best, race, divergences, rate, rival: 0.0 }
    }
}

#[inline(always)]
fn gaussian_score<S: Simd>(arms: Arms<S>, best: f64, precision: f64) -> f64x8<S> {
    let gap = (best - arms.mean).max(0.0) * precision;
    arms.n * (gap * gap) * -0.5 - arms.width
}

impl Imed {
    #[inline(always)]
    fn choose_gaussian<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng, best: f64) -> usize {
        let (noise, precision) = (self.noise, self.precision);
        self.race.run(
            view,
            (-best, move |depth| 0.1 * depth * noise - best),
            each!(move |arms, x| gaussian_score(arms, -x, precision)),
        );
        self.rival = -self.race.rival();
        self.race.winner(view, rng, each!(move |arms| gaussian_score(arms, best, precision)))
    }

    #[inline(always)]
    fn bernoulli_score<S: Simd>(&self, arms: Arms<S>, rate: Rate) -> f64x8<S> {
        only(arms.mean.simd_gt(LOWEST), -(self.divergences.of(arms, rate) + arms.width))
    }

    #[inline(always)]
    fn choose_bernoulli<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng, best: f64) -> usize {
        let (unit, q) = (self.unit, self.unit.rate(best));
        self.divergences.update(view);
        if q != self.rate.q {
            self.rate = Rate::new(q);
        }
        let podium = view.podium(each!(|arms| self.bernoulli_score(arms, self.rate)));
        let doubt = margin(view.t() as i64 as f64);
        self.rival = (-podium.rival).min(50.0) - doubt;
        if podium.top > podium.rival + 2.0 * doubt {
            return podium.arm;
        }
        self.rival = -podium.top - doubt;
        let score = move |seen: ArmStats| -(seen.n * kl(unit.rate(seen.mean), q) + seen.width);
        apart!(
            view.simd,
            settle(
                view,
                rng,
                each!(|arms| self.bernoulli_score(arms, self.rate).simd_ge(podium.top - 2.0 * doubt)),
                score
            )
        )
    }

    /// For the arm with the best mean, whose index is its ln n. A rival's index is convex in that mean, so its
    /// tangent at `anchor` tells how high the mean must be. `variance` is that of a reward with the anchor's mean.
    #[inline(always)]
    fn leading<S: Simd>(
        &self,
        view: View<S>,
        (seen, steps): (ArmStats, u64),
        (anchor, variance, lowest): (f64, f64, f64),
        score: impl Fn(Arms<S>) -> f64x8<S>,
    ) -> Line {
        let (own, gain) = (seen.width + MARGIN, steps as i64 as f64 / seen.n);
        let (mut now, mut later) = (f64x8::splat(view.simd, lowest), f64x8::splat(view.simd, lowest));
        view.for_each(each!(|arms| {
            let (rivals, cost) = (
                arms.mean.simd_lt(anchor) & arms.mean.simd_gt(LOWEST),
                variance / (arms.n * (anchor - arms.mean)).max(1e-100 * self.noise),
            );
            let needed = (score(arms).max(-1e6) * (1.0 - MARGIN) + arms.n * ROUNDING + own) * cost + anchor;
            (now, later) = (now.max(only(rivals, needed)), later.max(only(rivals, needed + cost * gain)));
        }));
        let margin = slack(anchor.abs() + self.unit.shift);
        let rival = Rival::between(now.reduce_max() + margin, later.reduce_max() + margin, steps, 0.0);
        Line { reason: Reason::Mean, ..rival.beaten(seen) }
    }

    /// For another arm, which may trail the best mean by what the room below its rivals' indices pays for.
    /// Passing the best only hurts them. The sum that this takes is convex in the pulls, and so below its chord.
    #[inline(always)]
    fn trailing(&self, seen: ArmStats, best: f64, room: f64, steps: u64) -> Option<Line> {
        let k = (room * seen.n).min(steps as i64 as f64).floor();
        let credit = |n: f64, room: f64| self.noise * (1.0 - MARGIN) * (2.0 * n * room.max(0.0)).sqrt();
        let (now, later) = (credit(seen.n, room), credit(seen.n + k, room - k / seen.n));
        let Line { base, slope, reason, .. } = Line::flat(Reason::Index, seen, best);
        (k >= 1.0).then_some(Line {
            base: base - now,
            slope: slope + (now - later) / k,
            steps: k as i64 as u64,
            reason,
        })
    }
}

impl Policy for Imed {
    const LEAPS: bool = true;
    const SURE: bool = true;

    fn width(&self) -> Width {
        Width::Log
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (&mut self.best, (&mut self.race, &mut self.divergences))
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let best = self.best.update(view).top;
        match self.model {
            Model::Gaussian => self.choose_gaussian(view, rng, best),
            Model::Bernoulli => self.choose_bernoulli(view, rng, best),
        }
    }

    fn has_sure(&self) -> bool {
        self.model == Model::Gaussian
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        let (best, weight) = (runs.best_mean(), -0.5 / (runs.noise * runs.noise));
        let score = each!(|arm| {
            let Rough { n, mean, width, .. } = arm;
            ((best - mean) * (best - mean)).mul_sub(n * weight, width)
        });
        runs.winner(f64x8::splat(runs.simd, 100.0), score).0
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let (seen, best) = (view.stats.get(arm), self.best.podium());
        // The arm's ln n gains at most 1/n with each pull.
        let room = self.rival.min(50.0) - seen.width - MARGIN;
        match (self.model, seen.mean > best.rival) {
            (Model::Gaussian, false) => self.trailing(seen, best.top, room, steps),
            (Model::Bernoulli, false)
                if self.rate.is_near(
                    self.unit.rate(seen.mean),
                    room - 1.0 / seen.n - self.divergences.at(arm, seen, self.rate),
                ) =>
            {
                None
            }
            (Model::Bernoulli, false) => {
                within(self.unit, seen, self.rate.q, (less_rounding(room, seen, steps), 1.0 / seen.n), steps)
            }
            (Model::Gaussian, true) => {
                // The arms off a shortlist are beaten within its limits.
                let reach =
                    ((-self.race.floor() - seen.width - MARGIN) * seen.n).min(steps as i64 as f64) as i64;
                let tangent = (best.top, self.noise * self.noise, best.rival.max(-self.race.limit()));
                let score = each!(|arms| gaussian_score(arms, best.top, self.precision));
                if reach > 0 {
                    Some(self.leading(self.race.field(view), (seen, reach as u64), tangent, score))
                } else {
                    None
                }
            }
            (Model::Bernoulli, true) => {
                let rate = if self.rate.q > NEARLY_ONE { Rate::new(NEARLY_ONE) } else { self.rate };
                let anchor = best.top.min(NEARLY_ONE - self.unit.shift);
                let score = each!(|arms| self.bernoulli_score(arms, rate));
                if best.rival < anchor {
                    Some(self.leading(view, (seen, steps), (anchor, rate.variance(), best.rival), score))
                } else {
                    None
                }
            }
        }
    }

    #[inline(always)]
    fn bystander<S: Simd>(
        &self,
        view: View<S>,
        (arm, other): (usize, usize),
        steps: u64,
    ) -> Option<Corridor> {
        let (seen, them, best) = (view.stats.get(arm), view.stats.get(other), self.best.podium().top);
        if self.model != Model::Gaussian {
            return None;
        }
        let gap = (best - seen.mean) * self.precision;
        let own = 0.5 * seen.n * (gap * gap) + seen.width;
        // An arm with this ln n has an index of `bar` when it trails the best mean by this over √n.
        let credit = |bar: f64, log: f64| self.noise * (2.0 * (bar - log).max(0.0)).sqrt();
        if them.mean < best {
            return Some(Corridor::below(them, steps, credit(own + MARGIN, them.width), best));
        }
        // Every index moves with the best mean. The arm's must stay below a bar, and all the others above it.
        let bar = 0.5 * (own + self.rival);
        if bar - own <= 2.0 * MARGIN {
            return None;
        }
        let lowest = view.rival(
            arm,
            each!(|arms| {
                let lag = ((bar + MARGIN - arms.width).max(0.0) * 2.0 / arms.n).sqrt() * self.noise;
                only(arms.besides(other), arms.mean + lag)
            }),
        );
        let highest = seen.mean + credit(bar - MARGIN, seen.width) / seen.n.sqrt();
        let margin = slack(best.abs() + seen.mean.abs() + 10.0 * self.noise);
        let floor = Line::flat(Reason::Bystander, them, lowest.max(seen.mean) + margin);
        Some(Corridor { floor, ceiling: Some(Line::flat(Reason::Bystander, them, margin - highest)) })
    }
}
