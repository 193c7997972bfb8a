//! Measures a run whose arms change, so that its counts do not give its costs.
//!
//! The mean that was played is written down for each step, and a whole span of steps is measured at once.

use super::costs::{COSTS, MEASURES};
use super::{floor::Deficit, measures::Measures};
use crate::world::motion::{Motion, SPAN, Steps, place_in_span};
use crate::{bits::Bits, cpu::vectorized, world::Standing};
use fearless_simd::{f64x8, prelude::*};

/// Steps must come in order, and the last arm whose mean is asked for at a step is the one that was played there.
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

    /// The arm's mean at step `t`.
    #[inline(always)]
    pub fn mean<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> f64 {
        if t >= self.motion.until {
            self.advance(simd, measures);
        }
        self.played[place_in_span(t)] = self.motion.mean(arm, t);
        self.played[place_in_span(t)]
    }

    /// The arm's means at the eight steps from `t`, and how many of them are to be used.
    #[inline(always)]
    pub fn means<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> (f64x8<S>, usize) {
        if t >= self.motion.until {
            self.advance(simd, measures);
        }
        let means = self.motion.means(simd, arm, t);
        means.store_slice(&mut self.played[place_in_span(t)..][..8]);
        (means, (self.motion.until - t).min(8) as usize)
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
            let (mut costs, mut shortfalls) = ([[0.0; SPAN]; COSTS.len()], [0.0; SPAN]);
            for (place, shortfall) in shortfalls.iter_mut().enumerate() {
                let (mean, best) = (self.played[place], self.motion.best[place]);
                let standing = Standing::new(mean, best, self.level, measures.lenience);
                for (column, (_, cost)) in costs.iter_mut().zip(COSTS) {
                    column[place] = cost(&standing);
                }
                *shortfall = standing.shortfall;
            }
            let (count, mut misses) = ((end - self.measured) as usize, 0);
            for shortfalls in shortfalls.as_chunks::<8>().0.iter().rev() {
                misses = misses << 8 | f64x8::load_array_ref(simd, shortfalls).simd_gt(0.0).bits();
            }
            if let Some(place) = (misses & u64::MAX >> (SPAN - count)).checked_ilog2() {
                self.last_miss = self.measured + 1 + u64::from(place);
            }
            if let Some(deficit) = &mut self.deficit {
                self.played[..count].iter().for_each(|&mean| deficit.add_step(mean));
            }
            self.add_up(measures, &costs, misses, end);
        });
    }

    /// The costs are added one step after another, so that their bits do not depend on how the spans fall.
    #[inline(always)]
    fn add_up(&mut self, measures: &Measures, costs: &[[f64; SPAN]; COSTS.len()], misses: u64, end: u64) {
        let mut totals = self.totals;
        while self.measured < end {
            let checkpoint = measures.checkpoints.get(self.curve.len()).copied().filter(|&step| step <= end);
            let (first, last) = (place_in_span(self.measured + 1), place_in_span(checkpoint.unwrap_or(end)));
            for place in first..last + 1 {
                totals.iter_mut().zip(costs).for_each(|(total, column)| *total += column[place]);
            }
            if checkpoint.is_some() {
                let mut row = [f64::from(misses >> last & 1 == 0); MEASURES];
                row[..COSTS.len()].copy_from_slice(&totals);
                self.curve.push(row);
            }
            self.measured = checkpoint.unwrap_or(end);
        }
        self.totals = totals;
    }
}
