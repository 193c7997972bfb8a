//! The rising level, our own policy: Sat-UCB⁺ as its authors ran it, aiming a little above the most-played arm.

use super::{Build, Change, Clock, Line, Notes, Policy, Reason, Setting, line::slack, ucb1};
use crate::memory::view::{Podium, View, only};
use crate::{cpu::apart, cpu::each, random::PolicyRng};
use fearless_simd::prelude::*;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    reach: f64,
    growth: f64,
}

pub struct RisingLevel {
    options: Options,
    level: f64,
    noise: f64,
    /// c(t), for the UCB m + c/√n.
    radius: Clock,
    favourite: Favourite,
    /// The favourite's n and the number of arms at the last choice, and the `span` that they gave.
    last: ((f64, usize), f64),
}

/// The most-played arm, of equals that with the largest mean, with its n and that mean.
#[derive(Default)]
struct Favourite(Option<(usize, f64, f64)>);

impl Notes for Favourite {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, Change { arm, is: mean, .. }: Change) {
        let (Some((leader, most, best)), n) = (self.0, view.stats.get(arm).n) else { return };
        if n > most || (n == most && arm != leader && mean > best) {
            self.0 = Some((arm, n, mean));
        } else if arm == leader {
            self.forget();
        }
    }

    fn forget(&mut self) {
        self.0 = None;
    }
}

impl Favourite {
    #[inline(always)]
    fn find<S: Simd>(&mut self, view: View<S>) -> usize {
        if let Some((arm, ..)) = self.0 {
            return arm;
        }
        let (most, Podium { arm, top, .. }) = apart!(view.simd, {
            let most = view.max(each!(|arms| only(arms.mean.simd_gt(f64::NEG_INFINITY), arms.n)));
            (most, view.podium(each!(|arms| only(arms.n.simd_eq(most), arms.mean))))
        });
        self.0 = Some((arm, most, top));
        arm
    }
}

impl Build for RisingLevel {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        let Setting { level, noise, .. } = setting;
        let radius = ucb1::Options::default().radius(setting);
        RisingLevel {
            options,
            level,
            noise,
            radius,
            favourite: Favourite::default(),
            last: Default::default(),
        }
    }
}

impl RisingLevel {
    /// The level is this over √n above the favourite's mean. It never falls as n grows.
    #[inline(always)]
    fn span(&self, n: f64, arms: usize) -> f64 {
        let Options { reach, growth } = self.options;
        let grown = if growth > 0.0 { (growth * libm::log(n / arms as f64).max(0.0)).sqrt() } else { 0.0 };
        reach.max(grown) * self.noise
    }
}

impl Policy for RisingLevel {
    const LEAPS: bool = true;
    const ROOTS: bool = true;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.favourite
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (seen, c) = (view.stats.get(self.favourite.find(view)), self.radius.at(view.t()));
        if self.last.0 != (seen.n, view.stats.arms()) {
            self.last = ((seen.n, view.stats.arms()), self.span(seen.n, view.stats.arms()));
        }
        let level = self.level.max(seen.mean + self.last.1 * seen.width);
        // The favourite is hopeful for a level that it has raised, once c has passed the span.
        if seen.mean + c * seen.width < level {
            let by_ucb = view.podium(each!(|arms| arms.ucb(c)));
            if by_ucb.top < level {
                return view.winner(rng, by_ucb, each!(move |arms| arms.ucb(c)));
            }
        }
        view.winner(rng, view.podium(each!(|arms| arms.z(level))), each!(move |arms| arms.z(level)))
    }

    /// The favourite's z is minus the span, so it stays while the level that it sets is above every other m + span/√n.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let (seen, (leader, ..)) = (view.stats.get(arm), self.favourite.0?);
        if arm != leader {
            return None;
        }
        let (span, mut steps) = (self.last.1, steps);
        if span > self.options.reach * self.noise {
            // A growing span lifts the rivals, so the line is only as long as the lead can pay for.
            let lead = seen.mean + span * seen.width - view.rival(arm, each!(|arms| arms.ucb(span)));
            steps = steps.min((4.0 * lead / self.noise * seen.n) as u64);
        }
        let n = seen.n + steps as i64 as f64;
        let later = self.span(n, view.stats.arms()) * (1.0 + slack(1.0));
        if steps == 0 || later >= self.radius.at(view.t()) {
            return None;
        }
        let bar = view.rival(arm, each!(|arms| arms.ucb(later))).max(self.level);
        // The rounding of the favourite's z grows with √n.
        let margin = slack(bar.abs() + later) * n.sqrt();
        Some(Line::curve(Reason::Index, seen, steps, span, bar + margin))
    }
}
