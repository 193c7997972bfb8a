//! SELECT (Feng, Ma and Zhu, 2025), with Gaussian Thompson sampling as its oracle.

use super::thompson::{self, Thompson};
use super::{
    Build, Change, Line, NoOptions, Notes, Opening, Policy, Reason, Setting, known_level::allowance,
    line::slack, unit::Model,
};
use crate::memory::stats::{ArmStats, Stats};
use crate::{cpu::each, memory::view::LOWEST, memory::view::View, random::PolicyRng};
use fearless_simd::prelude::*;

pub struct Select {
    level: f64,
    noise: f64,
    oracle: Thompson,
    /// 4ⁱ in round i.
    length: u64,
    /// The statistics when this phase of the round began, and those of the phase alone.
    start: Stats,
    phase: Stats,
    last: usize,
    testing: bool,
}

impl Build for Select {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        let oracle = Thompson::new(setting, thompson::Options { model: Model::Gaussian });
        let (start, phase) = Default::default();
        Select {
            level: setting.level,
            noise: setting.noise,
            oracle,
            length: 1,
            start,
            phase,
            last: 0,
            testing: true,
        }
    }
}

impl Select {
    fn begin_phase(&mut self, stats: &Stats) {
        self.start.clone_from(stats);
        self.phase.reset(stats.arms());
        self.oracle.notes().forget();
        self.testing = !self.testing;
    }

    /// The arm of one of the phase's steps, uniformly.
    fn candidate(&self, rng: &mut PolicyRng) -> usize {
        let mut step = rng.index(self.length as usize) as f64;
        let passed = |seen: ArmStats| {
            step -= seen.n;
            step < 0.0
        };
        self.phase.iter().position(passed).unwrap_or(0)
    }
}

impl Policy for Select {
    const LIVE: bool = false;
    const LATE: bool = false;
    const WIDTHS: bool = false;

    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if view.t() > 1 {
            let (now, then) = (view.stats.get(self.last), self.start.get(self.last));
            let seen =
                ArmStats::new(now.n - then.n, now.sum - then.sum, self.oracle.width().of(now.n - then.n));
            let change = Change { arm: self.last, was: self.phase.get(self.last).mean, is: seen.mean };
            self.phase.set_some(self.last, seen, false, true);
            self.phase.t = view.t();
            self.oracle.notes().note(View { stats: &self.phase, ..view }, change);
            let done = view.t() - self.start.t >= self.length;
            if self.testing && (!done || seen.mean - allowance(self.noise, seen.n) >= self.level) {
                return self.last;
            }
            if !self.testing && done {
                self.last = self.candidate(rng);
                self.begin_phase(view.stats);
                return self.last;
            }
        }
        if self.testing {
            self.length *= 4;
            self.begin_phase(view.stats);
        }
        let (phase, opened) =
            (View { stats: &self.phase, ..view }, view.t() - self.start.t >= view.stats.arms() as u64);
        self.last = match opened {
            true => self.oracle.decide(phase, rng),
            false => phase.pick(rng, each!(|arms| arms.n.simd_eq(0.0))).unwrap_or(0),
        };
        self.last
    }

    /// The candidate stays for the round's length, and then while its sum in the phase is above kS + σ√(4k ln k).
    /// That is concave in k, and so below its tangent.
    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        let played = view.t() - self.start.t;
        if !self.testing {
            return None;
        } else if played + 1 < self.length {
            return Some(Line {
                base: LOWEST,
                slope: 0.0,
                steps: self.length - played - 1,
                reason: Reason::Round,
            });
        }
        let (level, noise, before, k) =
            (self.level, self.noise, self.start.get(arm).sum, played as i64 as f64);
        let (toll, rise) = (k * allowance(noise, k), 0.5 * allowance(noise, k) * (1.0 + 1.0 / libm::log(k)));
        let line = Line { base: before + k * level + toll, slope: level + rise, steps, reason: Reason::Good };
        Some(line.raised(slack(before.abs() + (k + steps as i64 as f64) * (level.abs() + 2.0 * rise))))
    }
}
