//! A policy's own randomness, apart from the rewards.

use super::{Key, Purpose, Words, posterior::Normals, unit};
use fearless_simd::{Fallback, prelude::*};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PolicyRng {
    scalar: Xoshiro256PlusPlus,
    normals: Normals,
    #[serde(skip)]
    used: bool,
}

impl PolicyRng {
    pub fn new(seed: u64, run: u64) -> Self {
        PolicyRng {
            scalar: Xoshiro256PlusPlus::seed_from_u64(Key::new(seed, run, Purpose::Choices).words().word()),
            normals: Normals::new(Key::new(seed, run, Purpose::Posteriors)),
            used: false,
        }
    }

    /// For a state that was read from a file. A generator of all zeros would never end a rejection loop.
    pub fn is_valid(&self) -> bool {
        let mut copy = self.scalar.clone();
        self.normals.is_valid() && (0..4).any(|_| copy.next_u64() != 0)
    }

    /// Uniform on `0..count`. Draws nothing unless there is a real choice.
    #[inline(always)]
    pub fn index(&mut self, count: usize) -> usize {
        if count > 1 { self.below(count as u64) as usize } else { 0 }
    }

    /// Whether a uniform draw is below `chance`. Only then does it count as a random choice.
    #[inline(always)]
    pub fn toss(&mut self, chance: f64) -> bool {
        unit(self.scalar.next_u64()) < chance
    }

    /// For steps that each take a toss, if there is a `chance` at all. `play` is told how many of the next `most`
    /// tosses come before a true one, and returns how many steps it played. That many are spent.
    #[inline(always)]
    pub fn tossing(&mut self, chance: f64, most: u64, play: impl FnOnce(u64) -> u64) -> u64 {
        let (mut ahead, mut count) = (self.scalar.clone(), most);
        if chance > 0.0 {
            // The same test as `toss`, on the word itself.
            let last_true = ((chance * (1u64 << 53) as f64).ceil() as i64 as u64 - 1) << 11 | 0x7ff;
            count = 0;
            while count < most && ahead.clone().next_u64() > last_true {
                ahead.next_u64();
                count += 1;
            }
        }
        let played = play(count);
        if chance > 0.0 && played == count {
            self.scalar = ahead;
        } else if chance > 0.0 {
            (0..played).for_each(|_| _ = self.scalar.next_u64());
        }
        played
    }

    /// `count` standard normal draws, and then at least eight finite numbers that are not to be used.
    #[inline(always)]
    pub fn normals<S: Simd>(&mut self, simd: S, count: usize) -> &[f32] {
        self.normals.take(simd, count)
    }

    /// The same draws, for a caller without a CPU level.
    pub fn fill_normals(&mut self, out: &mut [f64]) {
        let draws = self.normals(Fallback::new(), out.len());
        out.iter_mut().zip(draws).for_each(|(slot, &draw)| *slot = draw.into());
    }

    /// Whether a word was drawn since the last call. A random choice seldom starts a stretch.
    #[inline(always)]
    pub fn take_used(&mut self) -> bool {
        std::mem::take(&mut self.used)
    }
}

impl Words for PolicyRng {
    #[inline(always)]
    fn word(&mut self) -> u64 {
        self.used = true;
        self.scalar.next_u64()
    }
}
