//! One arm's rewards, as a compiled rule reads them: a stretch of a block in its heap.
//!
//! No reward in a block is ever overwritten, so an array that the rule has kept stays as it was.

use super::heap::{EntryLayout, Heap};

const WORD: EntryLayout = EntryLayout { width: 1, links: 0 };

/// It holds a reference to its block.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct History {
    handle: u64,
    start: usize,
    count: usize,
}

impl History {
    /// The rewards are given by their bits.
    pub fn new(heap: &mut Heap, mut rewards: Vec<u64>) -> Self {
        let count = rewards.len();
        // With a word to spare, an empty array has an address too.
        rewards.push(0);
        let handle = heap.add(WORD, 0, rewards, false);
        heap.swap(0, handle);
        History { handle, start: 0, count }
    }

    pub fn rewards(self, heap: &Heap) -> &[u64] {
        &heap.block(self.handle)[self.start..][..self.count]
    }

    pub fn release(self, heap: &mut Heap) {
        heap.swap(self.handle, 0);
    }

    /// Says whether there was memory for it.
    #[inline(always)]
    pub fn push(&mut self, heap: &mut Heap, reward: f64) -> bool {
        let fits = self.write_ahead(heap, &[reward]);
        self.count += usize::from(fits);
        fits
    }

    /// Stores the rewards that come next, without showing them. Says whether there was memory for them.
    #[inline(always)]
    pub fn write_ahead(&mut self, heap: &mut Heap, rewards: &[f64]) -> bool {
        let fits = self.start + self.count + rewards.len() <= heap.block(self.handle).len()
            || self.grow(heap, rewards.len());
        if fits {
            let words = &mut heap.block_mut(self.handle)[self.start + self.count..];
            words.iter_mut().zip(rewards).for_each(|(word, reward)| *word = reward.to_bits());
        }
        fits
    }

    /// Shows one that was written ahead. The machine code does the same for a reward that it was lent.
    #[inline(always)]
    pub fn show_next(&mut self) {
        self.count += 1;
    }

    /// Forgets all but so many.
    #[inline(always)]
    pub fn keep_last(&mut self, count: usize) {
        (self.start, self.count) = (self.start + self.count.saturating_sub(count), self.count.min(count));
    }

    /// Moves to a new block, and leaves behind what has been forgotten.
    #[cold]
    fn grow(&mut self, heap: &mut Heap, more: usize) -> bool {
        let handle = heap.renew(0, WORD, self.count + self.count / 2 + more.max(32));
        if handle != 0 {
            heap.copy(self.handle, self.start..self.start + self.count, handle);
            std::mem::replace(self, History { handle, start: 0, count: self.count }).release(heap);
        }
        handle != 0
    }
}
