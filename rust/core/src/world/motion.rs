//! One run's means as they change, worked out a span of steps ahead.

use super::World;
use fearless_simd::{f64x8, prelude::*};

/// Step t has place (t − 1) mod this in its span.
pub const SPAN: usize = 256;

/// A number for each step of a span, and room to go on for 16 from the last.
pub type Steps = [f64; SPAN + 15];

/// Far more than rounding can move a drifting mean by, as a share of its ends.
const ROUNDING: f64 = 1e-14;

#[inline(always)]
pub fn place_in_span(t: u64) -> usize {
    (t - 1) as usize % SPAN
}

#[derive(Clone)]
pub struct Motion {
    run: u64,
    phase: usize,
    /// Each arm's mean at the start of the phase, and what it gains by the end.
    lines: Vec<(f64, f64)>,
    /// The lines of the only arms that can have the best mean before step `calm`.
    contenders: Vec<(f64, f64)>,
    calm: u64,
    /// The share of the phase that has gone by, and the best mean, at each step of the span before `until`.
    shares: Steps,
    pub best: Steps,
    pub until: u64,
}

impl Motion {
    pub fn new(run: u64) -> Self {
        let (lines, contenders) = Default::default();
        Motion { run, phase: 0, lines, contenders, calm: 1, shares: [0.0; _], best: [0.0; _], until: 1 }
    }

    #[inline(always)]
    pub fn mean(&self, arm: usize, t: u64) -> f64 {
        self.lines[arm].0 + self.lines[arm].1 * self.shares[place_in_span(t)]
    }

    /// The arm's means at the 16 steps from `t`. Those from `until` on are not to be used.
    #[inline(always)]
    pub fn means<S: Simd>(&self, simd: S, arm: usize, t: u64) -> [f64x8<S>; 2] {
        let ((from, gain), shares) = (self.lines[arm], &self.shares[place_in_span(t)..][..16]);
        [
            f64x8::from_slice(simd, &shares[..8]) * gain + from,
            f64x8::from_slice(simd, &shares[8..]) * gain + from,
        ]
    }

    /// Moves `until` on, at most to the end of its span.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, world: &World) {
        let t = self.until;
        if t >= self.calm {
            self.look_ahead(world, t);
        }
        let (first, (start, length)) = (place_in_span(t), self.extent(world));
        self.until = self.calm.min(t + (SPAN - first) as u64);
        let mut age = f64x8::from_fn(simd, |lane| lane as f64) + (t - start) as i64 as f64;
        for place in (first..=place_in_span(self.until - 1)).step_by(8) {
            let shares = if length.is_finite() { age / length } else { f64x8::splat(simd, 0.0) };
            let mut best = f64x8::splat(simd, f64::NEG_INFINITY);
            for &(from, gain) in &self.contenders {
                best = best.max(shares * gain + from);
            }
            shares.store_slice(&mut self.shares[place..][..8]);
            best.store_slice(&mut self.best[place..][..8]);
            age += 8.0;
        }
    }

    /// The phase's first step, and for how many steps its means drift. That is ∞ if they stand still.
    #[inline(always)]
    fn extent(&self, world: &World) -> (u64, f64) {
        let (start, end) = (world.schedule.starts[self.phase], world.schedule.starts.get(self.phase + 1));
        (start, end.filter(|_| world.schedule.drift).map_or(f64::INFINITY, |end| (end - start) as i64 as f64))
    }

    /// Finds the phase of step `t`, its best arm, and how long it is before another arm can catch up.
    #[inline(never)]
    fn look_ahead(&mut self, world: &World, t: u64) {
        let starts = &world.schedule.starts;
        self.phase += usize::from(starts.get(self.phase + 1) == Some(&t));
        let (start, length) = self.extent(world);
        if t == start {
            let to = world.means(self.run, self.phase + usize::from(length.is_finite()));
            self.lines.clear();
            self.lines.extend(
                world.means(self.run, self.phase).iter().zip(to).map(|(from, to)| (*from, to - from)),
            );
        }
        let share = (t - start) as i64 as f64 / length;
        let mean = |(from, gain): (f64, f64)| from + gain * share;
        let higher =
            |top: (f64, (f64, f64)), &line| if mean(line) > top.0 { (mean(line), line) } else { top };
        let (best, top) = self.lines.iter().fold((f64::NEG_INFINITY, (0.0, 0.0)), higher);
        self.contenders.clear();
        self.contenders.push(top);
        self.calm = starts.get(self.phase + 1).copied().unwrap_or(u64::MAX);
        if length.is_finite() && self.calm > t + 1 {
            let mut room = 1.0f64;
            for &line in self.lines.iter().filter(|&&line| line != top) {
                let size = line.0.abs() + line.1.abs() + top.0.abs() + top.1.abs();
                let lead = best - mean(line) - (ROUNDING * size + 1e-290);
                if lead <= 0.0 {
                    self.contenders.push(line);
                } else if lead < room * (line.1 - top.1) {
                    room = lead / (line.1 - top.1);
                }
            }
            self.calm = self.calm.min(t + 1 + (room * length) as u64);
        }
    }
}
