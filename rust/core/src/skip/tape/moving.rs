//! The tape of an arm that changes. Its rewards depend on when it is pulled, so they are made of its draws again
//! whenever that turns out otherwise.

use super::{SPAN, Tape};
use crate::cpu::{each, vectorized};
use crate::world::arms::{BLOCK, Shape};
use crate::world::motion::Pace;
use fearless_simd::{f64x8, prelude::*};

impl Tape {
    /// It takes the place of `ready` for a pull at step `t`, and returns for how many steps in a row the sums are right.
    /// If they must be made again, `pace` gives the arm's, and for how many steps that holds.
    #[inline(always)]
    pub fn ready_at<S: Simd>(&mut self, simd: S, t: u64, pace: impl FnOnce() -> (Pace, u64)) -> u64 {
        let Some(moving) = self.moving.as_deref_mut().filter(|_| t >= self.holds_until) else {
            self.ready(simd);
            return self.holds_until - t;
        };
        let (pace, steps) = pace();
        moving.pace = Pace { age: pace.age - self.pulls as i64 as f64, ..pace };
        let lasts = pace.is_still() && steps >= BLOCK as u64;
        if self.pulls.is_multiple_of(BLOCK as u64) {
            self.refill(simd);
        } else if lasts {
            self.pay_rest(simd);
        } else {
            self.pay::<S, SPAN>(simd, self.pulls as usize % BLOCK, self.sum());
        }
        self.holds_until = if lasts { t + steps } else { 0 };
        steps
    }

    /// Whether `ready_at` would leave the sums of this block as they are.
    #[inline(always)]
    pub fn holds_at(&self, t: u64) -> bool {
        t < self.holds_until
    }

    /// Makes sure that the sums reach the end of the block.
    #[inline(always)]
    pub fn finish_block<S: Simd>(&mut self, simd: S) {
        if self.moving.as_ref().is_some_and(|moving| !moving.is_whole) {
            self.pay_rest(simd);
        }
    }

    #[inline(never)]
    pub(super) fn refill_moving<S: Simd>(&mut self, simd: S) {
        let (before, is_kept) = (self.sum(), self.rewards.is_some() || self.streak.covers(self.pulls));
        let Tape { moving: Some(moving), arm, lanes, sums, pulls, .. } = self else { return };
        let Some(draws) = moving.draws.first_chunk_mut() else { return };
        if is_kept || !matches!(arm.shape, Shape::Gaussian) {
            vectorized!(simd, arm.draw(simd, lanes, draws, |draw| draw));
            return self.pay_rest(simd);
        }
        // Each sum waits for the last, which leaves time to draw.
        vectorized!(simd, {
            let (mut means, mut sum, mut place) = ([[0.0; 8]; BLOCK / 8], before, 0);
            for (means, later) in means.iter_mut().zip((*pulls..).step_by(8)) {
                *means = moving.pace.means(simd, later).to_array();
            }
            let means = std::hint::black_box(&means).as_flattened();
            arm.draw(
                simd,
                lanes,
                draws,
                each!(move |draw| {
                    sum += means[place % BLOCK] + draw;
                    (sums[place % BLOCK], place) = (sum, place + 1);
                    draw
                }),
            );
        });
        moving.is_whole = true;
    }

    #[inline(never)]
    fn pay_rest<S: Simd>(&mut self, simd: S) {
        vectorized!(simd, self.pay::<S, BLOCK>(simd, self.pulls as usize % BLOCK, self.sum()));
    }

    /// Makes the next `MOST` sums, or those up to the end of the block.
    #[inline(always)]
    fn pay<S: Simd, const MOST: usize>(&mut self, simd: S, position: usize, before: f64) {
        let Some(moving) = self.moving.as_deref_mut() else { return };
        let (mut rewards, mut sum, count) = ([0.0; MOST], before, MOST.min(BLOCK - position));
        let groups = if MOST == BLOCK { count.div_ceil(8) } else { MOST / 8 };
        for (group, rewards) in rewards.as_chunks_mut::<8>().0[..groups].iter_mut().enumerate() {
            let draws = f64x8::from_slice(simd, &moving.draws[position + 8 * group..][..8]);
            let means = moving.pace.means(simd, self.pulls + 8 * group as u64);
            *rewards = moving.arm.rewards(draws, means).to_array();
        }
        moving.is_whole = MOST == BLOCK;
        // Loads are quicker than taking the vectors apart.
        for (group, rewards) in std::hint::black_box(&rewards).as_chunks::<8>().0[..groups].iter().enumerate()
        {
            // A vector that is loaded soon after must have been stored whole, or it waits for all earlier work.
            let sums = f64x8::from_fn(
                simd,
                each!(|lane| {
                    sum += rewards[lane];
                    sum
                }),
            );
            sums.store_slice(&mut self.sums[position + 8 * group..][..8]);
        }
        if self.rewards.is_some() || self.streak.covers(self.pulls) {
            self.keep(simd, before, &rewards[..count]);
        }
    }
}
