//! SELECT (Feng, Ma and Zhu, 2025), with Gaussian Thompson sampling as its oracle.

use super::thompson::{self, Thompson, posterior_sd};
use super::{Build, NoOptions, Opening, Policy, Setting, known_level::allowance, unit::Model};
use crate::stats::{Seen, Stats};
use crate::{cpu::each, random::PolicyRng, view::View};
use fearless_simd::prelude::*;

#[derive(Clone)]
pub struct Select {
    setting: Setting,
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
        Select { setting, oracle, length: 1, start, phase, last: 0, testing: true }
    }
}

impl Select {
    fn begin_phase(&mut self, stats: &Stats) {
        self.start.clone_from(stats);
        self.phase.reset(stats.arms());
        self.testing = !self.testing;
    }

    /// The arm of one of the phase's steps, uniformly.
    fn candidate(&self, rng: &mut PolicyRng) -> usize {
        let mut step = rng.index(self.length as usize) as f64;
        let passed = |seen: Seen| {
            step -= seen.n;
            step < 0.0
        };
        self.phase.iter().position(passed).unwrap_or(0)
    }
}

impl Policy for Select {
    const LIVE: bool = false;

    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if view.t() > 1 {
            let (now, then) = (view.stats.get(self.last), self.start.get(self.last));
            let seen = Seen::new(
                now.n - then.n,
                now.sum - then.sum,
                posterior_sd(self.setting.noise, now.n - then.n),
            );
            self.phase.set(self.last, seen);
            let done = view.t() - self.start.t >= self.length;
            if self.testing
                && (!done || seen.mean - allowance(self.setting.noise, seen.n) >= self.setting.level)
            {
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
        let phase = View { stats: &self.phase, ..view };
        self.last = match phase.pick(rng, each!(|arms| arms.n.simd_eq(0.0))) {
            Some(unplayed) => unplayed,
            None => self.oracle.decide(phase, rng),
        };
        self.last
    }
}
