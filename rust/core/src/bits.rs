//! Sets of arms or of pulls, as the bits of a word.

use fearless_simd::{mask64x8, prelude::*};

pub trait Bits {
    /// Lane i is bit i.
    fn bits(self) -> u64;
}

impl<S: Simd> Bits for mask64x8<S> {
    #[inline(always)]
    fn bits(self) -> u64 {
        // With AVX2 the compiler makes a dozen instructions of the library's method, where three will do.
        #[cfg(target_arch = "x86_64")]
        if let (None, Some(avx2)) = (self.token().level().as_avx512(), self.token().level().as_avx2()) {
            use std::arch::x86_64::*;
            fearless_simd::kernel!(
                #[inline(always)]
                fn pack(avx2: Avx2, low: __m256, high: __m256) -> i32 {
                    let halves = _mm256_castps_pd(_mm256_shuffle_ps::<0xdd>(low, high));
                    _mm256_movemask_ps(_mm256_castpd_ps(_mm256_permute4x64_pd::<0xd8>(halves)))
                }
            );
            let lanes = fearless_simd::i64x8::load_array(avx2, self.to_vector().to_array());
            let (low, high) = lanes.bitcast::<fearless_simd::f32x16<_>>().split();
            return pack(avx2, low.into(), high.into()) as u8 as u64;
        }
        self.to_bitmask()
    }
}

/// The position of the set bit with `rank` set bits below it.
#[inline(always)]
pub fn nth_bit<S: Simd>(#[allow(unused_variables)] simd: S, bits: u64, rank: usize) -> usize {
    // Some processors with AVX2 take hundreds of cycles for this instruction. None with AVX-512 does.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn deposit(avx512: Avx512, bit: u64, bits: u64) -> u64 {
                std::arch::x86_64::_pdep_u64(bit, bits)
            }
        );
        return deposit(avx512, 1 << rank, bits).trailing_zeros() as usize;
    }
    let (mut position, mut rank) = (0, rank as u32);
    let mut halve = {
        #[inline(always)]
        |half: u32| {
            let below = (bits >> position & ((1 << half) - 1)).count_ones();
            let pass = 0u32.wrapping_sub(u32::from(rank >= below));
            (rank, position) = (rank - (below & pass), position + (half & pass));
        }
    };
    if bits >> 16 != 0 {
        halve(32);
        halve(16);
    }
    halve(8);
    position as usize + usize::from(PLACES[(bits >> position) as u8 as usize][rank as usize % 8])
}

/// The positions of each byte's set bits.
static PLACES: [[u8; 8]; 256] = {
    let (mut table, mut cell) = ([[0; 8]; 256], 0usize);
    while cell < 256 * 8 {
        let (byte, place) = (cell / 8, cell % 8);
        if byte >> place & 1 == 1 {
            table[byte][(byte % (1 << place)).count_ones() as usize] = place as u8;
        }
        cell += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};
    use crate::random::{SplitMix, Words};

    #[test]
    fn nth_bit_counts_set_bits_from_the_lowest() {
        let mut words = SplitMix(0);
        for bits in (0..200).map(|_| words.word()).chain([1, 1 << 63, u64::MAX]) {
            for (rank, position) in (0..64).filter(|position| bits >> position & 1 == 1).enumerate() {
                for (_, cpu) in Cpu::available() {
                    assert_eq!(on_cpu!(cpu, simd => nth_bit(simd, bits, rank)), position);
                }
            }
        }
    }
}
