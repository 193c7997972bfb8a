//! What an estimate of the noise needs of an arm besides its sums.

use crate::{memory::Tally, world::arms::BLOCK};

pub struct Spread {
    /// The arm's squares after each reward of a block.
    squares: [f64; BLOCK],
    /// How many of its first rewards are 0 or a `success`, as far as they are known.
    binary: u64,
    success: f64,
}

impl Spread {
    pub fn new(success: f64) -> Box<Self> {
        Box::new(Spread { squares: [0.0; _], binary: 0, success })
    }

    pub fn rewind(&mut self) {
        self.squares[BLOCK - 1] = 0.0;
    }

    /// After so many pulls: the squares, and whether all rewards were binary.
    #[inline(always)]
    pub fn after(&self, pulls: u64) -> (f64, bool) {
        (self.squares[(pulls as usize).wrapping_sub(1) % BLOCK], pulls <= self.binary)
    }

    /// Takes in the `rewards` that follow so many `pulls`, which had this `sum` and `mean`.
    pub fn follow(&mut self, (pulls, sum, mean): (u64, f64, f64), rewards: &[f64]) {
        let (squares, is_binary) = self.after(pulls);
        let mut tally = Tally { n: pulls as i64 as f64, sum, mean, squares };
        for (slot, &reward) in self.squares[pulls as usize % BLOCK..].iter_mut().zip(rewards) {
            tally = tally.plus(reward);
            *slot = tally.squares;
        }
        if is_binary {
            let is_binary = |reward: &&f64| (**reward == 0.0) | (**reward == self.success);
            self.binary = pulls + rewards.iter().take_while(is_binary).count() as u64;
        }
    }
}
