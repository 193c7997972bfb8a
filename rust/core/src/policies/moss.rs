//! MOSS (Audibert and Bubeck, 2009), with the step in place of the horizon.

use super::{Build, Clock, Line, NoOptions, Notes, Policy, Reason, Setting, line::slack, notes::Race};
use crate::memory::Width;
use crate::memory::view::{Arms, View};
use crate::{cpu::each, math::branchless_log, random::PolicyRng};
use fearless_simd::{f64x8, prelude::*};

/// Each arm's `width` is ln n.
pub struct Moss {
    noise: f64,
    logs: Clock,
    /// K and ln K. The clock would discount it.
    arms: (usize, f64),
    race: Race,
    /// The last winner's index.
    top: f64,
}

impl Build for Moss {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        Moss {
            noise: setting.noise,
            logs: setting.clock(branchless_log),
            arms: (1, 0.0),
            race: Race::new(4.0 * setting.noise),
            top: 0.0,
        }
    }
}

/// `share` is ln(t/K).
#[inline(always)]
fn index<S: Simd>(arms: Arms<S>, share: f64, noise: f64) -> f64x8<S> {
    arms.mean + ((share - arms.width).max(0.0) * 2.0 / arms.n).sqrt() * noise
}

impl Moss {
    #[inline(always)]
    fn share(&self, t: u64) -> f64 {
        self.logs.at(t) - self.arms.1
    }
}

impl Policy for Moss {
    const LEAPS: bool = true;

    fn width(&self) -> Width {
        Width::Log
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.race
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if self.arms.0 != view.stats.arms() {
            self.arms = (view.stats.arms(), branchless_log(view.stats.arms() as f64));
        }
        let (noise, share) = (self.noise, self.share(view.t()));
        self.top =
            self.race.run(view, (share, move |_| share + 0.02), each!(move |arms, x| index(arms, x, noise)));
        self.race.winner(view, rng, each!(move |arms| index(arms, share, noise)))
    }

    /// The rivals as they will be at the end, against the leader's bonus at its least.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        // About as long as the lead will last, since a longer line asks too much from the start.
        let lead = (self.top - self.race.rival()) / self.noise;
        let steps = steps.min((4.0 * lead * view.t() as i64 as f64) as i64 as u64);
        // The pass over all arms would cost more than so short a lead saves.
        if steps < 2 + view.stats.arms() as u64 / 16 {
            return None;
        }
        let (seen, later) = (view.stats.get(arm), self.share(view.t() + steps) + slack(30.0));
        let rival = view.rival(arm, each!(|arms| index(arms, later, self.noise)));
        let n = seen.n + steps as i64 as f64;
        let least = self.share(view.t()) - self.logs.at(n as i64 as u64) - slack(30.0);
        let bonus = self.noise * (2.0 * least.max(0.0) / n).sqrt();
        Some(Line { steps, ..Line::flat(Reason::Index, seen, rival - bonus + slack(rival.abs() + bonus)) })
    }
}
