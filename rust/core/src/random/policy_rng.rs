//! A policy's own randomness, apart from the rewards.

use super::{Key, Lanes, Purpose, Words, Ziggurat};
use fearless_simd::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PolicyRng {
    scalar: Xoshiro256PlusPlus,
    bulk: Lanes,
    #[serde(skip)]
    used: bool,
}

impl PolicyRng {
    pub fn new(seed: u64, run: u64) -> Self {
        PolicyRng {
            scalar: Xoshiro256PlusPlus::seed_from_u64(Key::new(seed, run, Purpose::Choices).words().word()),
            bulk: Lanes::new(Key::new(seed, run, Purpose::Posteriors)),
            used: false,
        }
    }

    /// Uniform on `0..count`. Draws nothing unless there is a real choice.
    #[inline(always)]
    pub fn index(&mut self, count: usize) -> usize {
        if count > 1 { self.below(count as u64) as usize } else { 0 }
    }

    /// Fills `groups` with standard normal draws.
    #[inline(always)]
    pub fn normals<S: Simd>(&mut self, simd: S, groups: &mut [[f64; 8]]) {
        let ziggurat = Ziggurat::get();
        for group in groups {
            for (draw, word) in group.iter_mut().zip(self.bulk.next(simd).to_array()) {
                *draw = ziggurat.sample(word);
            }
        }
    }

    /// The same draws as [`Self::normals`], for a caller without a CPU level.
    pub fn normal_vec(&mut self, count: usize) -> Vec<f64> {
        let mut groups = vec![[0.0; 8]; count.div_ceil(8)];
        self.normals(fearless_simd::Fallback::new(), &mut groups);
        groups.as_flattened()[..count].to_vec()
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
