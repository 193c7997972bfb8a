//! Eight interleaved xoshiro256++ generators (Blackman and Vigna, 2021): word j comes from lane j mod 8.

use super::{Key, Words};
use fearless_simd::{prelude::*, u64x8};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(align(64))]
pub struct Lanes([[u64; 8]; 4]);

impl Lanes {
    #[inline(always)]
    pub fn new(key: Key) -> Self {
        let mut words = key.words();
        let mut state = [[0; 8]; 4];
        for word in state.as_flattened_mut() {
            *word = words.word();
        }
        Lanes(state)
    }

    /// The next 64 words.
    #[inline(always)]
    pub fn block<S: Simd>(&mut self, simd: S) -> [u64x8<S>; 8] {
        // A copy stays in registers.
        let mut lanes = self.clone();
        let mut words = [u64x8::splat(simd, 0); 8];
        for group in &mut words {
            *group = lanes.next(simd);
        }
        *self = lanes;
        words
    }

    #[inline(always)]
    pub fn next<S: Simd>(&mut self, simd: S) -> u64x8<S> {
        let [a, b, c, d] = &self.0;
        let (s0, s1) = (u64x8::load_array_ref(simd, a), u64x8::load_array_ref(simd, b));
        let (s2, s3) = (u64x8::load_array_ref(simd, c), u64x8::load_array_ref(simd, d));
        let word = rotate_left(s0 + s3, 23) + s0;
        let (s2, s3) = (s2 ^ s0, s3 ^ s1);
        self.0 = [
            (s0 ^ s3).to_array(),
            (s1 ^ s2).to_array(),
            (s2 ^ (s1 << 17)).to_array(),
            rotate_left(s3, 45).to_array(),
        ];
        word
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(x: u64x8<S>, bits: u32) -> u64x8<S> {
    (x << bits) | (x >> (64 - bits))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};
    use crate::random::Purpose;
    use rand_xoshiro::Xoshiro256PlusPlus;
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    #[test]
    fn each_lane_is_xoshiro256_plus_plus() {
        for (_, cpu) in Cpu::available() {
            let mut lanes = Lanes::new(Key::new(1, 2, Purpose::Rewards));
            let mut published: [_; 8] = std::array::from_fn(|lane| {
                let bytes = lanes.0.map(|row| row[lane].to_le_bytes());
                Xoshiro256PlusPlus::from_seed(bytes.as_flattened().try_into().unwrap())
            });
            for _ in 0..100 {
                let ours = on_cpu!(cpu, simd => lanes.next(simd).to_array());
                assert_eq!(ours, published.each_mut().map(Rng::next_u64));
            }
        }
    }
}
