//! One arm in one search: its means up to the end of a block of rewards, and the pull at which the test will settle it.

use super::stopping::{Evidence, StoppingRule, Wealth};
use crate::cpu::vectorized;
use crate::{world::arms::BLOCK, world::rewards::Rewards};
use fearless_simd::{f64x8, prelude::*};

/// How many indices are compared at once.
pub const SCAN: usize = 16;
/// A short search pulls most arms only a few times.
const GLIMPSE: usize = 16;
const ROW: usize = 1 + BLOCK + SCAN;

pub struct Lookahead {
    pub pulls: u64,
    /// How many pulls are drawn and judged. If there is a `verdict`, it falls at the last of them.
    pub known: u64,
    pub verdict: Option<bool>,
    /// The pulls before this block.
    start: u64,
    /// The mean before the block, and after each of its rewards. The rest let any of those start a scan.
    pub means: [f64; ROW],
    /// The sampler may keep a number of its own beside each of the means.
    pub marks: [f64; ROW],
    wealth: Wealth,
}

impl Lookahead {
    pub const NEW: Self = Lookahead {
        pulls: 0,
        known: 0,
        verdict: None,
        start: 0,
        means: [0.0; ROW],
        marks: [0.0; ROW],
        wealth: Wealth::FIRST,
    };

    /// No more of the rows is read before it is written.
    pub fn restart(&mut self) {
        (self.pulls, self.known, self.verdict, self.start) = (0, 0, None, 0);
        (self.means[0], self.marks[0], self.wealth) = (0.0, 0.0, Wealth::FIRST);
    }

    /// The mean is 0 before the first pull.
    #[inline(always)]
    pub fn mean(&self) -> f64 {
        self.means[self.place()]
    }

    #[inline(always)]
    pub fn mark(&self) -> f64 {
        self.marks[self.place()]
    }

    /// How many of this block's rewards are pulled.
    #[inline(always)]
    pub fn place(&self) -> usize {
        (self.pulls - self.start) as usize
    }

    /// The reward of the last pull.
    #[inline(always)]
    pub fn reward(&self, source: &Rewards) -> f64 {
        source.block()[(self.pulls - 1) as usize % BLOCK]
    }

    /// The pulls before this block.
    #[inline(always)]
    pub fn start(&self) -> u64 {
        self.start
    }

    /// Draws and judges more, once what is known is used up. That is a block, but at first only a glimpse of a coin's.
    #[inline(never)]
    pub fn extend<S: Simd>(&mut self, simd: S, source: &mut Rewards, stopping: &StoppingRule, level: f64) {
        vectorized!(
            simd,
            if self.pulls == 0 && source.is_coin() {
                let mut sums = [0.0; GLIMPSE];
                source.peek_sums(simd, &mut sums);
                self.divide(simd, &sums);
                self.judge(simd, &source.block()[..GLIMPSE], (stopping, level));
                self.wealth = Wealth::FIRST;
            } else {
                if self.place() == BLOCK {
                    (self.means[0], self.start) = (self.mean(), self.pulls);
                }
                let mut sums = [0.0; BLOCK];
                source.next_sums(simd, &mut sums);
                self.divide(simd, &sums);
                // A coin's equal rewards add up exactly, so their mean is right as it is.
                if source.streak.covers(self.start) && !source.is_coin() {
                    self.follow_streak(source, &sums);
                }
                self.judge(simd, source.block(), (stopping, level));
            }
        );
    }

    #[inline(always)]
    fn divide<S: Simd>(&mut self, simd: S, sums: &[f64]) {
        let mut n = f64x8::from_fn(simd, |lane| (lane + 1) as f64) + self.start as i64 as f64;
        for (means, sums) in self.means[1..].as_chunks_mut::<8>().0.iter_mut().zip(sums.as_chunks::<8>().0) {
            (*means, n) = ((f64x8::load_array_ref(simd, sums) / n).to_array(), n + 8.0);
        }
    }

    #[inline(always)]
    fn follow_streak(&mut self, source: &mut Rewards, sums: &[f64; BLOCK]) {
        for (place, pulls) in (0..BLOCK).zip(self.start..) {
            source.streak.note(pulls, source.block()[place]);
            if !source.streak.covers(pulls + 1) {
                break;
            }
            self.means[1 + place] = source.streak.mean(pulls + 1, sums[place]);
        }
    }

    #[inline(always)]
    fn judge<S: Simd>(&mut self, simd: S, rewards: &[f64], (stopping, level): (&StoppingRule, f64)) {
        let seen = Evidence { pulls: self.start, rewards, means: &self.means[..rewards.len() + 1] };
        let found = stopping.verdict(simd, level, &mut self.wealth, seen);
        self.known = self.start + found.map_or(rewards.len(), |(place, _)| place + 1) as u64;
        self.verdict = found.map(|(_, is_good)| is_good);
    }
}
