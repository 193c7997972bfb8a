//! The tape of an arm that changes. Its rewards depend on when it is pulled, so they are made of its draws only a span ahead.

use super::{SPAN, Tape};
use crate::world::arms::BLOCK;
use crate::{cpu::apart, cpu::each, job::Job, measure::Course, policies::Corridor};
use fearless_simd::{f64x8, prelude::*};

/// An arm that is about to be pulled at step `t`, and again at each step that follows.
pub struct Timing<'a> {
    pub job: &'a Job,
    pub course: &'a mut Course,
    pub arm: usize,
    pub t: u64,
}

impl Tape {
    /// It takes the place of `ready`, once `done` of those pulls are made. Returns how many of the next sums are known.
    #[inline(always)]
    pub fn time<S: Simd>(&mut self, simd: S, timing: &mut Timing, done: u64) -> u64 {
        let (position, before) = (self.pulls as usize % BLOCK, self.sum());
        if position == 0 {
            self.refill_draws(simd);
        }
        let Some(draws) = self.draws.as_deref() else { return 0 };
        let (means, known) = timing.course.means(simd, &timing.job.measures, timing.arm, timing.t + done);
        let (arm, mut rewards) = (timing.job.world.arm(timing.arm), [0.0; SPAN]);
        for (half, means) in means.into_iter().enumerate() {
            let draws = f64x8::from_slice(simd, &draws[position + 8 * half..][..8]);
            arm.rewards(draws, means).store_slice(&mut rewards[8 * half..][..8]);
        }
        let mut sum = before;
        // Loads are quicker than taking the vectors apart.
        let groups = std::hint::black_box(&rewards).as_chunks::<8>().0;
        for (slots, rewards) in self.sums[position..][..SPAN].as_chunks_mut::<8>().0.iter_mut().zip(groups) {
            // A vector that is loaded soon after must have been stored whole, or it waits for all earlier work.
            let sums = f64x8::from_fn(
                simd,
                each!(|lane| {
                    sum += rewards[lane];
                    sum
                }),
            );
            sums.store_array(slots);
        }
        let known = known.min(BLOCK - position);
        if self.rewards.is_some() || self.streak.covers(self.pulls) {
            self.keep(before, &rewards[..known]);
        }
        known as u64
    }

    #[cold]
    #[inline(never)]
    fn refill_draws<S: Simd>(&mut self, simd: S) {
        if let Some(block) = self.draws.as_mut().and_then(|draws| draws.first_chunk_mut()) {
            crate::cpu::vectorized!(simd, self.arm.draw(simd, &mut self.lanes, block, |draw| draw));
        }
    }

    /// What `pull_while` does, after `time` has made so many sums `known`.
    #[inline(always)]
    pub fn pull_moving<S: Simd>(
        &mut self,
        simd: S,
        mut timing: Timing,
        known: u64,
        corridor: Corridor,
        limit: u64,
    ) -> u64 {
        let count = limit.min(self.span(simd, self.pulls as usize % BLOCK, corridor).0 + 1);
        if count <= known && !self.streak.covers(self.pulls) {
            self.pulls += count;
            return count;
        }
        apart!(simd, {
            let (mut count, mut known) = (0, known);
            loop {
                let mut ahead = corridor.after(count);
                if self.streak.covers(self.pulls) {
                    ahead = ahead.narrowed(self.streak.drift(self.pulls + known));
                }
                let sure = (limit - count).min(self.span(simd, self.pulls as usize % BLOCK, ahead).0 + 1);
                if sure <= known {
                    self.pulls += sure;
                    return count + sure;
                }
                (self.pulls, count) = (self.pulls + known, count + known);
                known = self.time(simd, &mut timing, count);
            }
        })
    }
}
