//! UCB1 (Auer, Cesa-Bianchi and Fischer, 2002), with the confidence width of the paper's equation 1.

use super::{
    Build, Clock, Fence, Leeway, Line, Notes, Policy, Setting, line::slack, notes::Race, rival::Rival,
};
use crate::cpu::{each, vectorized};
use crate::memory::{Abreast, Sure};
use crate::{math::branchless_log, math::log_f, memory::view::View, random::PolicyRng};
use fearless_simd::{f64x8, prelude::*};

/// How fast confidence grows with t.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Growth {
    #[default]
    Paper,
    Log,
}

#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
pub struct Options {
    rate: Growth,
}

impl Options {
    pub(super) const LOG: Self = Options { rate: Growth::Log };

    /// ln f(t), or ln t.
    #[inline(always)]
    pub(super) fn budget(self, t: f64) -> f64 {
        match self.rate {
            Growth::Paper => log_f(t),
            Growth::Log => branchless_log(t),
        }
    }

    /// c(t), for the UCB m + c/√n.
    pub(super) fn radius(self, setting: Setting) -> Clock {
        setting.clock(each!(move |t| (2.0 * self.budget(t)).sqrt())).times(setting.noise)
    }
}

pub struct Ucb1 {
    /// c(t) = σ√(2 ln f(t)), so that UCB = m + c/√n. It is increasing and concave.
    pub(super) radius: Clock,
    pub(super) race: Race,
    c: f64,
    /// From now on, c gains at most `slope` in a step, and no width is above `widest`. Both are renewed at step `due`.
    slope: f64,
    widest: f64,
    due: u64,
}

impl Build for Ucb1 {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        Ucb1::with_radius(options.radius(setting), setting.noise)
    }
}

impl Ucb1 {
    pub(super) fn with_radius(radius: Clock, noise: f64) -> Self {
        Ucb1 { radius, race: Race::new(4.0 * noise), c: 0.0, slope: 0.0, widest: 0.0, due: 0 }
    }

    /// The largest UCB.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&mut self, view: View<S>) -> f64 {
        if view.t() >= self.due {
            self.look_ahead(view);
        }
        let (t, radius) = (view.t(), &self.radius);
        self.c = radius.at(t);
        self.race.run(view, (self.c, move |_| radius.at(t + t / 64)), each!(|arms, c| arms.ucb(c)))
    }

    #[cold]
    fn look_ahead<S: Simd>(&mut self, view: View<S>) {
        let (t, back, c) = (view.t(), 1 + view.t() / 16, self.radius.at(view.t()));
        (self.slope, self.due) = ((c - self.radius.at(t - back) + slack(c)) / back as f64, t + back);
        self.widest = vectorized!(view.simd, view.max(each!(|arms| arms.width)));
    }

    /// The arm with the largest UCB, and a bound above that.
    #[inline(always)]
    pub(super) fn sure_winner<S: Simd>(&self, runs: Abreast<S>) -> (Sure<S>, f64x8<S>) {
        let (winner, _, high) = runs.winner_by_ucb(self.radius.abreast(runs));
        (winner, high)
    }

    /// After `run`.
    #[inline(always)]
    pub(super) fn winner<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let c = self.c;
        self.race.winner(view, rng, each!(move |arms| arms.ucb(c)))
    }

    /// After `run`: a fence between the winner's UCB and the others', which also keeps those below `cap`.
    #[inline(always)]
    pub(super) fn fence_below<S: Simd>(&self, view: View<S>, leeway: Leeway, cap: f64) -> Fence {
        let bar = leeway.bar(self.race.rival(), self.race.best().min(cap)).min(cap);
        // The fence should end about when the runner-up would creep up to it.
        let steps = leeway.steps.min(((bar - self.race.rival()) / (self.slope * self.widest)) as u64);
        Fence::new((bar, -self.radius.at(view.t())), (bar, -self.radius.at(view.t() + steps)), steps)
    }

    /// The winner's rivals. Most leads are too short to repay a closer look at them.
    #[inline(always)]
    pub(super) fn rival<S: Simd>(&self, view: View<S>, steps: u64) -> Rival {
        let (race, c) = (&self.race, self.c);
        if !race.is_repeat() {
            return Rival::rising(race.rival() + slack(c), self.slope * self.widest, steps, c);
        }
        let last = c + self.slope * steps as i64 as f64;
        let listed = race.field(view).rival(race.place(), each!(|arms| arms.ucb(last)));
        let unlisted = race.floor() + (last - race.limit()).max(0.0) * self.widest;
        Rival::between(race.rival() + slack(c), listed.max(unlisted) + slack(last), steps, c)
    }
}

impl Policy for Ucb1 {
    const LEAPS: bool = true;
    const SURE: bool = true;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.race
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.run(view);
        self.winner(view, rng)
    }

    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        self.sure_winner(runs).0
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        Some(self.rival(view, steps).beaten(view.stats.get(arm)))
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, view: View<S>, _arm: usize, leeway: Leeway) -> Option<Fence> {
        Some(self.fence_below(view, leeway, f64::INFINITY))
    }
}
