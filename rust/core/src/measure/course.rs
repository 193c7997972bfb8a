//! Measures a run whose arms change, so that its counts do not give its costs.
//!
//! The mean that was played is written down for each step, and a whole span of steps is measured at once.

use super::costs::{COSTS, MEASURES};
use super::{floor::Deficit, measures::Measures};
use crate::world::motion::{Motion, Pace, SPAN, Steps, place_in_span};
use crate::{bits::Bits, cpu::each, cpu::for_lanes, cpu::vectorized, world::Standing};
use fearless_simd::{f64x8, prelude::*};

/// It must hear of every step, in order.
#[derive(Clone)]
pub struct Course {
    motion: Motion,
    played: Steps,
    level: f64,
    /// How many steps have been measured, and what they came to.
    measured: u64,
    totals: [f64; COSTS.len()],
    pub(super) curve: Vec<[f64; MEASURES]>,
    pub(super) last_miss: u64,
    pub(super) deficit: Option<Box<Deficit>>,
}

impl Course {
    pub fn new(measures: &Measures, run: u64) -> Self {
        Course {
            motion: Motion::new(run),
            played: [0.0; _],
            level: measures.world.level(run),
            measured: 0,
            totals: [0.0; _],
            curve: Vec::with_capacity(measures.checkpoints.len()),
            last_miss: 0,
            deficit: measures.deficit(run),
        }
    }

    /// Plays the arm at step `t`, and returns its mean.
    #[inline(always)]
    pub fn mean<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> f64 {
        if t >= self.motion.until {
            self.advance(simd, measures);
        }
        self.played[place_in_span(t)] = self.motion.mean(arm, t);
        self.played[place_in_span(t)]
    }

    /// The arm's pace from step `t` on, and for how many steps it holds.
    #[inline(always)]
    pub fn pace<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> (Pace, u64) {
        if t >= self.motion.until {
            self.advance(simd, measures);
        }
        self.motion.pace(arm, t)
    }

    /// The arm was played at so many steps from `t` on.
    #[inline(always)]
    pub fn play<S: Simd>(&mut self, simd: S, measures: &Measures, (arm, count): (usize, u64), mut t: u64) {
        let end = t + count;
        loop {
            if t >= self.motion.until {
                self.advance(simd, measures);
            }
            let [first, second] = self.motion.means(simd, arm, t);
            first.store_slice(&mut self.played[place_in_span(t)..][..8]);
            second.store_slice(&mut self.played[place_in_span(t) + 8..][..8]);
            t = self.motion.until.min(t + 16);
            if t >= end {
                return;
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn advance<S: Simd>(&mut self, simd: S, measures: &Measures) {
        if self.motion.until > self.measured + SPAN as u64 {
            self.measure(simd, measures, self.motion.until - 1);
        }
        vectorized!(simd, self.motion.advance(simd, &measures.world));
    }

    /// Measures the present span as far as step `end`.
    #[inline(never)]
    pub(super) fn measure<S: Simd>(&mut self, simd: S, measures: &Measures, end: u64) {
        vectorized!(simd, {
            let (mut totals, mut measured) = (self.totals, self.measured);
            while measured < end {
                let due = measures.checkpoints[self.curve.len()];
                let (place, count) = (place_in_span(measured + 1), (end.min(due) - measured).min(8) as usize);
                let (costs, shortfalls) = match self.motion.steady_best(self.measured + 1) {
                    Some(best) => self.costs(place, measures.lenience, |_| best),
                    None => self.costs(place, measures.lenience, |place| self.motion.best[place]),
                };
                // They are added one step after another, so that their bits do not depend on how the steps are grouped.
                for_lanes(
                    count,
                    each!(|lane| totals
                        .iter_mut()
                        .zip(&costs)
                        .for_each(|(total, column)| *total += column[lane])),
                );
                let misses = f64x8::load_array(simd, shortfalls).simd_gt(0.0).bits() & ((1 << count) - 1);
                let last_miss = measured + u64::from(u64::BITS - misses.leading_zeros());
                self.last_miss = std::hint::select_unpredictable(misses == 0, self.last_miss, last_miss);
                measured += count as u64;
                if measured == due {
                    let mut row = [f64::from(self.last_miss != due); MEASURES];
                    row[..COSTS.len()].copy_from_slice(&totals);
                    self.curve.push(row);
                }
            }
            if let Some(deficit) = &mut self.deficit {
                self.played[..(end - self.measured) as usize].iter().for_each(|&mean| deficit.add_step(mean));
            }
            (self.totals, self.measured) = (totals, end);
        });
    }

    /// Each cost, and the shortfall, at eight places of the span. The compiler turns this loop into vectors.
    #[inline(always)]
    fn costs(
        &self,
        first: usize,
        lenience: f64,
        best: impl Fn(usize) -> f64,
    ) -> ([[f64; 8]; COSTS.len()], [f64; 8]) {
        let (mut costs, mut shortfalls) = ([[0.0; 8]; COSTS.len()], [0.0; 8]);
        for (lane, shortfall) in shortfalls.iter_mut().enumerate() {
            let standing = Standing::new(self.played[first + lane], best(first + lane), self.level, lenience);
            for (column, (_, cost)) in costs.iter_mut().zip(COSTS) {
                column[lane] = cost(&standing);
            }
            *shortfall = standing.shortfall;
        }
        (costs, shortfalls)
    }
}
