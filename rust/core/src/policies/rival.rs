//! A bound on the other arms' best index, which creeps up with t while they are not pulled.

use super::{Clock, Line, Reason, slack};
use crate::memory::view::{Arms, View};
use crate::{cpu::each, memory::stats::ArmStats};
use fearless_simd::{Simd, f64x8};

/// After k of `steps` more steps, no rival's index is above `now + k * rise`.
#[derive(Clone, Copy)]
pub struct Rival {
    pub now: f64,
    pub rise: f64,
    steps: u64,
    /// c(t) now, below which the leader's own does not fall.
    pub c: f64,
}

impl Rival {
    /// For an `index` that is linear in c = `radius(time)`, with `radius` increasing and concave.
    #[inline(always)]
    pub fn new<S: Simd>(
        view: View<S>,
        arm: usize,
        radius: &Clock,
        (time, steps): (u64, u64),
        index: impl Fn(Arms<S>, f64) -> f64x8<S>,
    ) -> Self {
        let c = radius.at(time);
        // A concave function stays below its last secant, and a maximum of lines below its chord.
        let (first, last) = match steps < time {
            true => (c, c + (c - radius.at(time - steps))),
            false => (radius.at(time + steps), radius.at(time + steps)),
        };
        let now = view.rival(arm, each!(|arms| index(arms, first + slack(first))));
        let later = view.rival(arm, each!(|arms| index(arms, last + slack(last))));
        Rival::between(now, later, steps, c)
    }

    #[inline(always)]
    pub fn between(now: f64, later: f64, steps: u64, c: f64) -> Self {
        Rival { now, rise: (later - now + slack(later.abs())) * (1.0 / steps as i64 as f64), steps, c }
    }

    #[inline(always)]
    pub fn rising(now: f64, rise: f64, steps: u64, c: f64) -> Self {
        Rival { now, rise, steps, c }
    }

    /// Keeps the leader's m + c/√n above the bound.
    #[inline(always)]
    pub fn beaten(self, seen: ArmStats) -> Line {
        let line = Line::curve(Reason::Index, seen, self.steps, self.c, self.now);
        Line { slope: line.slope + self.rise * (seen.n + self.steps as i64 as f64), ..line }
    }

    /// The same, but only for as long as the bound is below `level`.
    #[inline(always)]
    pub fn beaten_below(self, seen: ArmStats, level: f64) -> Option<Line> {
        let steps = self.steps_below(level)?;
        Some(Line { steps, ..self.beaten(seen) })
    }

    #[inline(always)]
    pub fn steps_below(self, level: f64) -> Option<u64> {
        let room = level - self.now - slack(level.abs() + self.now.abs());
        let steps = (room / self.rise).min(self.steps as i64 as f64) as i64;
        (steps > 0).then_some(steps as u64)
    }
}
