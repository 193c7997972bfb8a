//! Arms that drift. The mean that was played is written down for each step, and a whole span of steps is measured at once.

use super::account::Account;
use crate::measure::{costs::COSTS, measures::Measures};
use crate::world::motion::{Motion, Pace, SPAN, Steps, place_in_span};
use crate::{bits::Bits, cpu::each, cpu::for_lanes, cpu::vectorized, world::Standing};
use fearless_simd::{f64x8, prelude::*};

#[derive(Clone)]
pub struct Slopes {
    run: u64,
    motion: Motion,
    played: Steps,
    /// How many steps are in the account.
    measured: u64,
}

impl Slopes {
    pub fn new(run: u64) -> Self {
        Slopes { run, motion: Motion::new(run), played: [0.0; _], measured: 0 }
    }

    #[inline(always)]
    pub fn mean<S: Simd>(
        &mut self,
        simd: S,
        (measures, account): (&Measures, &mut Account),
        arm: usize,
        t: u64,
    ) -> f64 {
        if t >= self.motion.until {
            self.advance(simd, measures, account);
        }
        self.played[place_in_span(t)] = self.motion.mean(arm, t);
        self.played[place_in_span(t)]
    }

    #[inline(always)]
    pub fn pace<S: Simd>(
        &mut self,
        simd: S,
        (measures, account): (&Measures, &mut Account),
        arm: usize,
        t: u64,
    ) -> (Pace, u64) {
        if t >= self.motion.until {
            self.advance(simd, measures, account);
        }
        self.motion.pace(arm, t)
    }

    #[inline(always)]
    pub fn play<S: Simd>(
        &mut self,
        simd: S,
        (measures, account): (&Measures, &mut Account),
        (arm, count): (usize, u64),
        mut t: u64,
    ) {
        let end = t + count;
        loop {
            if t >= self.motion.until {
                self.advance(simd, measures, account);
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
    fn advance<S: Simd>(&mut self, simd: S, measures: &Measures, account: &mut Account) {
        if self.motion.until > self.measured + SPAN as u64 {
            self.measure(simd, (measures, account), self.motion.until - 1);
        }
        vectorized!(simd, self.motion.advance(simd, &measures.world));
    }

    /// Measures the present span as far as step `end`.
    #[inline(never)]
    pub fn measure<S: Simd>(&mut self, simd: S, (measures, account): (&Measures, &mut Account), end: u64) {
        vectorized!(simd, {
            let (mut totals, mut measured, level) =
                (account.totals, self.measured, measures.world.level(self.run));
            while measured < end {
                let (place, count) =
                    (place_in_span(measured + 1), (end.min(account.due) - measured).min(8) as usize);
                let (costs, shortfalls) = self.costs(place, level, measures.lenience);
                for_lanes(
                    count,
                    each!(|lane| totals
                        .iter_mut()
                        .zip(&costs)
                        .for_each(|(total, column)| *total += column[lane])),
                );
                let misses = f64x8::load_array(simd, shortfalls).simd_gt(0.0).bits() & ((1 << count) - 1);
                let last_miss = measured + u64::from(u64::BITS - misses.leading_zeros());
                account.last_miss =
                    std::hint::select_unpredictable(misses == 0, account.last_miss, last_miss);
                measured += count as u64;
                if measured == account.due {
                    account.totals = totals;
                    account.reach_checkpoint(measures);
                }
            }
            if let Some(deficit) = &mut account.deficit {
                self.played[..(end - self.measured) as usize].iter().for_each(|&mean| deficit.add_step(mean));
            }
            (account.totals, self.measured) = (totals, end);
        });
    }

    /// Each cost, and the shortfall, at eight places of the span. The compiler turns this loop into vectors.
    #[inline(always)]
    fn costs(&self, first: usize, level: f64, lenience: f64) -> ([[f64; 8]; COSTS.len()], [f64; 8]) {
        let (mut costs, mut shortfalls) = ([[0.0; 8]; COSTS.len()], [0.0; 8]);
        for (lane, shortfall) in shortfalls.iter_mut().enumerate() {
            let standing =
                Standing::new(self.played[first + lane], self.motion.best[first + lane], level, lenience);
            for (column, (_, cost)) in costs.iter_mut().zip(COSTS) {
                column[lane] = cost(&standing);
            }
            *shortfall = standing.shortfall;
        }
        (costs, shortfalls)
    }
}
