//! What an estimate of the noise needs of an arm: its tally after each of its latest pulls.

use crate::memory::{Tally, added_square};
use crate::world::arms::BLOCK;

/// The block in hand and the one before it, since the noise may have been due some pulls ago.
const RING: usize = 2 * BLOCK;

pub struct Squares {
    sums: [f64; RING],
    squares: [f64; RING],
    /// How many of the arm's first rewards are 0 or a `success`, as far as they are known.
    binary: u64,
    success: f64,
}

impl Squares {
    pub fn new(success: f64) -> Box<Self> {
        Box::new(Squares { sums: [0.0; _], squares: [0.0; _], binary: 0, success })
    }

    pub fn rewind(&mut self) {
        self.squares[RING - 1] = 0.0;
    }

    /// After so many pulls: the sum, the squares, and whether all rewards were binary.
    #[inline(always)]
    pub fn after(&self, pulls: u64) -> (f64, f64, bool) {
        let place = (pulls as usize).wrapping_sub(1) % RING;
        (self.sums[place], self.squares[place], pulls <= self.binary)
    }

    /// Takes in the `rewards` that follow so many `pulls`, which had this `sum` and `mean`, and the `sums` after each.
    #[inline(always)]
    pub fn follow(&mut self, (pulls, sum, mean): (u64, f64, f64), rewards: &[f64], sums: &[f64]) {
        let ((_, squares, is_binary), place) = (self.after(pulls), pulls as usize % RING);
        let mut tally = Tally { n: pulls as i64 as f64, sum, mean, squares };
        self.sums[place..][..sums.len()].copy_from_slice(sums);
        let slots = &mut self.squares[place..][..rewards.len()];
        if squares > 0.0 {
            // Every mean is now a division, so only the last of these loops has to go in order.
            let mut means = [mean; 1 + BLOCK];
            for ((mean, sum), more) in means[1..].iter_mut().zip(sums).zip(1i32..) {
                *mean = sum / (tally.n + f64::from(more));
            }
            for ((slot, &reward), means) in slots.iter_mut().zip(rewards).zip(means.windows(2)) {
                *slot = added_square(reward, [means[0], means[1]]);
            }
            for slot in slots {
                tally.squares += *slot;
                *slot = tally.squares;
            }
        } else {
            for (slot, &reward) in slots.iter_mut().zip(rewards) {
                tally = tally.plus(reward);
                *slot = tally.squares;
            }
        }
        if is_binary {
            let is_binary = |reward: &&f64| (**reward == 0.0) | (**reward == self.success);
            self.binary = pulls + rewards.iter().take_while(is_binary).count() as u64;
        }
    }
}
