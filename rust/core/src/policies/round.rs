//! A set of arms to be played once each, in order.

use crate::memory::view::{Arms, View};
use fearless_simd::{Simd, mask64x8};

#[derive(Default)]
pub struct Round {
    waiting: Vec<u64>,
    word: usize,
    left: usize,
}

impl Round {
    /// Queues the arms that pass, and counts them.
    #[inline(always)]
    pub fn start<S: Simd>(&mut self, view: View<S>, test: impl Fn(Arms<S>) -> mask64x8<S>) -> usize {
        view.collect(&mut self.waiting, test);
        (self.word, self.left) = (0, 0);
        for bits in &self.waiting {
            self.left += bits.count_ones() as usize;
        }
        self.left
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<usize> {
        self.left = self.left.checked_sub(1)?;
        while self.waiting[self.word] == 0 {
            self.word += 1;
        }
        let bits = self.waiting[self.word];
        self.waiting[self.word] = bits & (bits - 1);
        Some(64 * self.word + bits.trailing_zeros() as usize)
    }
}
