//! What an estimate of the noise needs of an arm besides its sums.

use crate::{memory::Tally, world::arms::BLOCK};

/// After each reward of a block: the arm's squares, and whether all its rewards have been 0 or a `success`.
pub struct Spread {
    squares: [f64; BLOCK],
    binary: [bool; BLOCK],
    success: f64,
}

impl Spread {
    pub fn new(success: f64) -> Box<Self> {
        Box::new(Spread { squares: [0.0; _], binary: [true; _], success })
    }

    pub fn rewind(&mut self) {
        (self.squares[BLOCK - 1], self.binary[BLOCK - 1]) = (0.0, true);
    }

    /// Both, after so many pulls.
    #[inline(always)]
    pub fn after(&self, pulls: u64) -> (f64, bool) {
        let last = (pulls as usize).wrapping_sub(1) % BLOCK;
        (self.squares[last], self.binary[last])
    }

    /// Takes in the `rewards` that follow so many `pulls`, which had this `sum` and `mean`.
    pub fn follow(&mut self, (pulls, sum, mean): (u64, f64, f64), rewards: &[f64]) {
        let (squares, mut is_binary) = self.after(pulls);
        let mut tally = Tally { n: pulls as i64 as f64, sum, mean, squares };
        let position = pulls as usize % BLOCK;
        for (slot, &reward) in self.squares[position..].iter_mut().zip(rewards) {
            tally = tally.plus(reward);
            *slot = tally.squares;
        }
        if is_binary {
            for (slot, &reward) in self.binary[position..].iter_mut().zip(rewards) {
                is_binary &= (reward == 0.0) | (reward == self.success);
                *slot = is_binary;
            }
        } else {
            self.binary = [false; _];
        }
    }
}
