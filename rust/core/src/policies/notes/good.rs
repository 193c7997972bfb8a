//! How many arms have a mean that reaches the level.

use super::{Change, Notes};
use crate::memory::stats::Stats;
use crate::memory::view::View;
use fearless_simd::Simd;

pub struct Good {
    level: f64,
    known: bool,
    count: usize,
    /// The exclusive or of their numbers.
    numbers: usize,
}

impl Good {
    pub fn new(level: f64) -> Self {
        Good { level, known: false, count: 0, numbers: 0 }
    }

    #[inline(always)]
    pub fn update(&mut self, stats: &Stats) -> usize {
        if !self.known {
            self.recount(stats);
        }
        self.count
    }

    /// As of the last `update`.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The good arm, if the count is 1.
    #[inline(always)]
    pub fn only(&self) -> usize {
        self.numbers
    }

    #[cold]
    fn recount(&mut self, stats: &Stats) {
        (self.known, self.count, self.numbers) = (true, 0, 0);
        for (arm, _) in stats.iter().enumerate().filter(|(_, seen)| seen.mean >= self.level) {
            (self.count, self.numbers) = (self.count + 1, self.numbers ^ arm);
        }
    }
}

impl Notes for Good {
    #[inline(always)]
    fn note<S: Simd>(&mut self, _: View<S>, Change { arm, was, is }: Change) {
        let (was, is) = (was >= self.level, is >= self.level);
        if was != is {
            self.count = self.count.wrapping_add_signed(if is { 1 } else { -1 });
            self.numbers ^= arm;
        }
    }

    fn forget(&mut self) {
        self.known = false;
    }

    fn fade(&mut self) {}
}
