//! How large each arm's normal draw must be for its posterior draw to pass a bar that the top draw seldom misses.

use super::{Change, Notes};
use crate::{cpu::each, memory::view::View};
use fearless_simd::{f32x16, f64x8, prelude::*};

/// The bar is the lowest top of so many steps, and stands for as many more.
const PERIOD: u32 = 48;
/// More than single precision takes from a number that a normal draw can reach.
const MARGIN: f64 = 1e-5;

#[derive(Default)]
pub struct Sieve {
    /// Empty while there is no bar.
    needs: Vec<f32>,
    bar: f64,
    lowest: f64,
    heard: u32,
}

impl Sieve {
    /// Replaces `list` by the arms whose `ceilings` are enough. Returns a bar that no other arm's draw is above.
    #[inline(always)]
    pub fn list<S: Simd>(&self, simd: S, list: &mut Vec<usize>, ceilings: &[f32]) -> f64 {
        list.clear();
        for (first, (needs, ceilings)) in
            (0..).step_by(64 * 64).zip(self.needs.chunks(64 * 64).zip(ceilings.chunks(64 * 64)))
        {
            let (mut words, mut any) = ([0; 64], 0u64);
            for (word, (needs, ceilings)) in
                needs.as_chunks::<64>().0.iter().zip(ceilings.as_chunks::<64>().0).enumerate()
            {
                let mut bits = 0;
                for at in [0, 16, 32, 48] {
                    let ceilings = f32x16::from_slice(simd, &ceilings[at..][..16]);
                    bits |= ceilings.simd_ge(f32x16::from_slice(simd, &needs[at..][..16])).to_bitmask() << at;
                }
                (words[word % 64], any) = (bits, any | u64::from(bits != 0) << word);
            }
            // A loop for each word would end unforeseen each time, and this one does so only once.
            while any != 0 {
                let word = any.trailing_zeros() as usize % 64;
                list.push(first + 64 * word + words[word].trailing_zeros() as usize);
                words[word] &= words[word] - 1;
                any ^= u64::from(words[word] == 0) << word;
            }
        }
        if self.needs.is_empty() { f64::INFINITY } else { self.bar }
    }

    /// Takes in how low a draw could be and matter at this step.
    #[inline(always)]
    pub fn hear<S: Simd>(&mut self, view: View<S>, least: f64) {
        self.lowest = if self.heard == 0 { least } else { self.lowest.min(least) };
        self.heard += 1;
        if self.heard == PERIOD {
            (self.bar, self.heard) = (self.lowest, 0);
            self.needs.resize(view.stats.arms().next_multiple_of(64), f32::INFINITY);
            let (bar, needs) = (f64x8::splat(view.simd, self.bar), self.needs.as_chunks_mut::<8>().0);
            view.for_each(each!(|arms| {
                let (low, high) = ((bar - arms.mean) / arms.width - MARGIN).split();
                low.narrow(high).store_array(&mut needs[arms.group()]);
            }));
        }
    }
}

impl Notes for Sieve {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, Change { arm, is, .. }: Change) {
        if let Some(need) = self.needs.get_mut(arm) {
            *need = ((self.bar - is) / view.stats.get(arm).width - MARGIN) as f32;
        }
    }

    fn forget(&mut self) {
        self.needs.clear();
        self.heard = 0;
    }
}
