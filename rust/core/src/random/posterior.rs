//! Normal draws for posteriors, by Box and Muller (1958) in single precision.
//!
//! Thompson sampling needs a draw for every arm at every step, and this method needs no look-up, so it is
//! all vector arithmetic. A draw is good to about 10⁻⁶, and the tails reach 7.5 standard deviations.

use super::{Key, Lanes};
use crate::cpu::vectorized;
use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};
use serde::{Deserialize, Serialize};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

const BATCH: usize = 256;

/// The most draws that one request can ask for.
pub const MOST_NORMALS: usize = 1 << 20;

/// `used` of the `drawn` numbers that follow `start` are spent. The numbers themselves need not be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Normals {
    start: Lanes,
    drawn: usize,
    used: usize,
    /// The numbers, with room to read beyond them, and the generator after them.
    #[serde(skip)]
    cache: Option<(Vec<f32>, Lanes)>,
}

impl Normals {
    pub fn new(key: Key) -> Self {
        Normals { start: Lanes::new(key), drawn: 0, used: 0, cache: None }
    }

    pub fn is_valid(&self) -> bool {
        self.used <= self.drawn && self.drawn <= MOST_NORMALS && self.drawn.is_multiple_of(BATCH)
    }

    /// If too few numbers are left, they are dropped.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, count: usize) -> &[f32] {
        if self.used + count > self.drawn || self.cache.is_none() {
            self.refill(simd, count);
        }
        self.used += count;
        self.cache.as_ref().map_or(&[], |(draws, _)| &draws[self.used - count..])
    }

    #[inline(never)]
    fn refill<S: Simd>(&mut self, simd: S, count: usize) {
        let (draws, after) = self.cache.get_or_insert_with(|| {
            let (mut draws, mut after) = (Vec::new(), self.start.clone());
            fill(simd, &mut after, &mut draws, self.drawn);
            (draws, after)
        });
        if self.used + count > self.drawn {
            (self.start, self.drawn, self.used) =
                (after.clone(), count.max(4 * BATCH).next_multiple_of(BATCH), 0);
            fill(simd, after, draws, self.drawn);
        }
    }
}

/// Each stage runs over a whole batch, because one draw is a chain too long for the processor to overlap.
#[inline(never)]
fn fill<S: Simd>(simd: S, lanes: &mut Lanes, draws: &mut Vec<f32>, count: usize) {
    draws.resize(count + 8, 0.0);
    vectorized!(simd, {
        for batch in draws.as_chunks_mut::<BATCH>().0 {
            let (a, b) = (lanes.block(simd), lanes.block(simd));
            let mut radii = [f32x16::splat(simd, 0.0); 8];
            for (i, radius) in radii.iter_mut().enumerate() {
                *radius = half_square(a[i].bitcast(), b[i].bitcast());
            }
            for radius in std::hint::black_box(&mut radii) {
                *radius = radius.sqrt();
            }
            for (i, draws) in batch.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                let (x, y) = direction(b[i].bitcast());
                (x * radii[i]).store_slice(&mut draws[..16]);
                (y * radii[i]).store_slice(&mut draws[16..]);
            }
        }
    });
}

/// Half of the radius's square, from the 31 high bits of `a` and the 9 low bits of `b`.
#[inline(always)]
fn half_square<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> f32x16<S> {
    0.0 - ln((float(a >> 1) + (float(b & 511) + 0.5) * (1.0 / 512.0)) * (1.0 / (1u32 << 31) as f32))
}

/// A vector of length √2. Its angle within a quadrant takes 21 bits of `b`, and its signs the top 2.
#[inline(always)]
fn direction<S: Simd>(b: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
    let angle =
        (float((b >> 9) & ((1 << 21) - 1)) + (0.5 - (1 << 20) as f32)) * (FRAC_PI_2 / (1 << 21) as f32);
    let square = angle * angle;
    let sin = angle * series(square, [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0]);
    let cos = series(square, [1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]);
    (signed(cos - sin, b), signed(cos + sin, b << 1))
}

#[inline(always)]
fn float<S: Simd>(small: u32x16<S>) -> f32x16<S> {
    small.cast_signed().to_float()
}

#[inline(always)]
fn signed<S: Simd>(x: f32x16<S>, top_bit: u32x16<S>) -> f32x16<S> {
    f32x16::from_bits(x.to_bits() ^ (top_bit & (1 << 31)))
}

#[inline(always)]
fn series<S: Simd>(x: f32x16<S>, [a, b, c, d, e]: [f32; 5]) -> f32x16<S> {
    let square = x * x;
    (x * d + e) + square * ((x * b + c) + square * a)
}

/// Splits x into 2ᵉ m with m within a factor √2 of 1, and sums ln m = 2 artanh((m − 1)/(m + 1)).
#[inline(always)]
fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m: f32x16<S> = (bits - (exponent << 23)).bitcast();
    let s = (m - 1.0) / (m + 1.0);
    exponent.to_float::<f32x16<S>>() * LN_2 + s * series(s * s, [2.0 / 9.0, 2.0 / 7.0, 0.4, 2.0 / 3.0, 2.0])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{SplitMix, Words};
    use fearless_simd::Fallback;

    #[test]
    fn a_pair_is_box_muller_to_single_precision() {
        let (simd, mut words) = (Fallback::new(), SplitMix(1));
        for shift in (0..32).cycle().take(10_000) {
            let (a, b) = ((words.word() as u32 >> 1) >> shift, words.word() as u32 >> 2);
            let size = half_square(u32x16::splat(simd, a), u32x16::splat(simd, b)).sqrt();
            let (x, y) = direction(u32x16::splat(simd, b));
            let (x, y) = (x * size, y * size);
            let u = (f64::from(a >> 1) + (f64::from(b & 511) + 0.5) / 512.0) / 2f64.powi(31);
            let angle = (f64::from(b >> 9) + 0.5) / 2f64.powi(21) * std::f64::consts::FRAC_PI_2;
            let radius = (-2.0 * u.ln()).sqrt();
            assert!(
                (f64::from(x[0]) - radius * angle.cos()).hypot(f64::from(y[0]) - radius * angle.sin()) < 2e-6
            );
        }
    }
}
