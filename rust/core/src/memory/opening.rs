//! The pulls that are made before a policy is first asked.

use crate::random::PolicyRng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opening {
    /// Every arm in order, this many times.
    Rounds(u64),
    /// Every arm once, in random order.
    Shuffled,
}

impl Opening {
    #[inline(always)]
    pub fn rounds(self) -> u64 {
        if let Opening::Rounds(rounds) = self { rounds } else { 1 }
    }

    /// How many pulls it has among so many arms. A policy is asked only once it has seen as many rewards.
    pub fn length(self, arms: usize) -> u64 {
        self.rounds().saturating_mul(arms as u64)
    }

    /// The next arm of those that are still `waiting` for their pull of this round, which come in order.
    #[inline(always)]
    pub fn pick(
        self,
        mut waiting: impl Iterator<Item = usize> + Clone,
        rng: &mut PolicyRng,
    ) -> Option<usize> {
        if self == Opening::Shuffled { rng.pick(waiting) } else { waiting.next() }
    }
}

/// Goes through the opening of one run.
#[derive(Clone)]
pub struct Opener {
    opening: Opening,
    arms: usize,
    rounds_left: u64,
    /// How many pulls of this round are made.
    made: usize,
    /// The arms that a shuffled opening has yet to pull.
    untried: Vec<usize>,
}

impl Opener {
    pub fn new(opening: Opening, arms: usize) -> Self {
        let untried = if opening == Opening::Shuffled { (0..arms).collect() } else { Vec::new() };
        Opener { opening, arms, rounds_left: opening.rounds(), made: 0, untried }
    }

    /// The arm to pull, while the opening lasts.
    #[inline(always)]
    pub fn next(&mut self, rng: &mut PolicyRng) -> Option<usize> {
        if self.rounds_left == 0 { None } else { self.advance(rng) }
    }

    /// The arm to pull after so many `pulls`, for as long as the opening's rewards are late: it goes on, round after round.
    #[inline(always)]
    pub fn next_until_seen(&mut self, pulls: u64, rng: &mut PolicyRng) -> usize {
        self.next(rng).unwrap_or_else(|| (pulls % self.arms as u64) as usize)
    }

    #[inline]
    fn advance(&mut self, rng: &mut PolicyRng) -> Option<usize> {
        let arm = match self.opening {
            Opening::Rounds(_) => self.made,
            Opening::Shuffled => self.untried.remove(self.opening.pick(0..self.untried.len(), rng)?),
        };
        self.made += 1;
        if self.made == self.arms {
            (self.made, self.rounds_left) = (0, self.rounds_left - 1);
        }
        Some(arm)
    }
}
