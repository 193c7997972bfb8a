//! A policy's own randomness, apart from the rewards.

use super::{Key, Purpose, Words, posterior::Normals};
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
