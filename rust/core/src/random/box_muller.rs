//! Normal draws for posteriors, by Box and Muller (1958) in single precision.
//!
//! Thompson sampling needs a draw for every arm at every step, and this method needs no look-up, so it is
//! all vector arithmetic. A draw is good to about 10⁻⁶, and the tails reach 7.5 standard deviations.

use super::Lanes;
use crate::cpu::{each, vectorized};
use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

pub(super) const BATCH: usize = 256;

/// How far a rough draw may be above the true one.
pub const SLOP: f32 = 2.5e-4;

/// Beyond this half square, the uniform number is so small that its low bits count. Its batch is then drawn whole.
const MOST_ROUGH: f32 = 11.0;

/// Each stage runs over a whole batch, because one draw is a chain too long for the processor to overlap.
#[inline(never)]
pub(super) fn fill<S: Simd>(simd: S, lanes: &mut Lanes, draws: &mut [f32]) {
    vectorized!(simd, {
        for batch in draws.as_chunks_mut::<BATCH>().0 {
            let (a, b) = (lanes.block(simd), lanes.block(simd));
            let mut radii = half_squares(simd, each!(|i| (a[i].bitcast(), b[i].bitcast())));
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

/// Numbers that are at least the draws of `fill`, and within [`SLOP`] of them. They are quicker to work out.
#[inline(never)]
pub(super) fn fill_roughly<S: Simd>(simd: S, lanes: &mut Lanes, draws: &mut [f32]) {
    vectorized!(simd, {
        let (mut words, mut halves) = ([u32x16::splat(simd, 0); 8], [f32x16::splat(simd, 0.0); 8]);
        // If the compiler knew their lengths, it would write the loops out and run out of registers.
        let (words, halves) = std::hint::black_box((&mut words[..], &mut halves[..]));
        for batch in draws.as_chunks_mut::<BATCH>().0 {
            let (mut after, mut most) = (lanes.clone(), f32x16::splat(simd, 0.0));
            for word in &mut *words {
                *word = scaled(float(after.next(simd).bitcast::<u32x16<S>>() >> 1)).cast_unsigned();
            }
            for (word, half) in words.iter_mut().zip(&mut *halves) {
                (*half, *word) = (rough_half_square(word.cast_signed()), after.next(simd).bitcast());
            }
            for ((&word, &half), draws) in words.iter().zip(&*halves).zip(batch.as_chunks_mut::<32>().0) {
                let (x, y) = rough_pair(half.sqrt(), word);
                x.store_slice(&mut draws[..16]);
                y.store_slice(&mut draws[16..]);
                most = most.max(half);
            }
            if most.simd_gt(MOST_ROUGH).any_true() {
                fill(simd, lanes, batch);
            }
            *lanes = after;
        }
    });
}

/// `half_square` for the `scaled` high bits alone, with a cubic in place of the logarithm's series and its division.
#[inline(always)]
fn rough_half_square<S: Simd>(bits: i32x16<S>) -> f32x16<S> {
    let f = fraction(bits) - 1.0;
    let rest = f.mul_add(0.2309618, -0.35957113).mul_add(f, 0.50223315).mul_add(f, -0.999286);
    rest.mul_add(f, (bits >> 23).to_float::<f32x16<S>>() * -LN_2)
}

#[inline(always)]
fn rough_pair<S: Simd>(radius: f32x16<S>, b: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
    // The angle, from −1 to 1.
    let t = f32x16::from_bits((b >> 7) & ((1 << 23) - 1) | 2f32.to_bits()) - 3.0;
    let square = t * t;
    let sin_over_t = square.mul_add(0.002427103, -0.080713995).mul_add(square, 0.78539425);
    let cos = square.mul_add(0.015371783, -0.3082451).mul_add(square, 0.99999005);
    let (x, y) = ((-t).mul_add(sin_over_t, cos), t.mul_add(sin_over_t, cos));
    (x.mul_add(signed(radius, b), 0.5 * SLOP), y.mul_add(signed(radius, b << 1), 0.5 * SLOP))
}

#[inline(never)]
pub(super) fn fill_ceilings<S: Simd>(
    simd: S,
    lanes: &mut Lanes,
    ceilings: &mut [f32],
    words: &mut [[u32; 32]],
) {
    vectorized!(simd, {
        let mut copy = lanes.clone();
        for batch in words.as_chunks_mut::<8>().0 {
            for half in [0, 16] {
                for words in batch.iter_mut() {
                    copy.next(simd).bitcast::<u32x16<S>>().store_slice(&mut words[half..][..16]);
                }
            }
        }
        *lanes = copy;
        for (ceilings, words) in ceilings.as_chunks_mut::<32>().0.iter_mut().zip(words) {
            let (x, y) =
                ceiling(u32x16::from_slice(simd, &words[..16]), u32x16::from_slice(simd, &words[16..]));
            x.store_slice(&mut ceilings[..16]);
            y.store_slice(&mut ceilings[16..]);
        }
    });
}

/// At least the pair of draws from these words.
#[inline(always)]
fn ceiling<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
    // A number's bits, read as a whole number, bound its logarithm from below, and r is at most (r² + 9)/6.
    const PER_BIT: f32 = LN_2 / 3.0 / (1 << 23) as f32;
    let radius = float(float(a >> 1).to_bits()).mul_add(-PER_BIT, 1.501 + 158.0 * LN_2 / 3.0);
    // For a share s of a right angle, the cosine is at most 1 − s², and the sine at most 1 − (1 − s)².
    let s = f32x16::from_bits((b >> 7) & ((1 << 23) - 1) | 1f32.to_bits());
    let (s, rest) = (s - 1.0, s - 2.0);
    let (cos, sin) = ((-s).mul_add(s, 1.0001), (-rest).mul_add(rest, 1.0001));
    let if_positive = each!(|size, top_bit| {
        let zero = f32x16::splat(a.simd, 0.0);
        u32x16::cast_signed(top_bit).simd_lt(0).select(zero, size)
    });
    (if_positive(radius * cos, b), if_positive(radius * sin, b << 1))
}

/// Draws with mean 1, half a batch at a time.
#[inline(never)]
pub(super) fn fill_exponentials<S: Simd>(simd: S, lanes: &mut Lanes, draws: &mut [f32]) {
    vectorized!(simd, {
        for draws in draws.as_chunks_mut::<{ BATCH / 2 }>().0 {
            let words = lanes.block(simd);
            let halves =
                half_squares(simd, each!(|i| (words[i].bitcast(), words[i].bitcast::<u32x16<S>>() << 8)));
            for (sixteen, half) in draws.as_chunks_mut::<16>().0.iter_mut().zip(&halves) {
                half.store_array(sixteen);
            }
        }
    });
}

/// Half of the radius's square, from the 31 high bits of `a` and the 9 low bits of `b`.
#[inline(always)]
pub(super) fn half_square<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> f32x16<S> {
    0.0 - ln(split(a, b))
}

/// The same for eight pairs of words, in two stages.
#[inline(always)]
fn half_squares<S: Simd>(simd: S, words: impl Fn(usize) -> (u32x16<S>, u32x16<S>)) -> [f32x16<S>; 8] {
    let mut halves = [f32x16::splat(simd, 0.0); 8];
    let mut parts = [(halves[0], halves[0]); 8];
    for (i, parts) in parts.iter_mut().enumerate() {
        let (a, b) = words(i);
        *parts = split(a, b);
    }
    for (half, &parts) in halves.iter_mut().zip(std::hint::black_box(&parts)) {
        *half = 0.0 - ln(parts);
    }
    halves
}

/// A vector of length √2. Its angle within a quadrant takes 21 bits of `b`, and its signs the top 2.
#[inline(always)]
pub(super) fn direction<S: Simd>(b: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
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

/// Splits the words' uniform number into 2ᵉ m with m within a factor √2 of 1. Gives e, and s = (m − 1)/(m + 1).
#[inline(always)]
fn split<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
    // The last bits of 2¹⁴ count in 512ths.
    let low = f32x16::from_bits((b & 511) | 16384f32.to_bits()) - (16384.0 - 1.0 / 1024.0);
    let bits = scaled(float(a >> 1) + low);
    ((bits >> 23).to_float(), (fraction(bits) - 1.0) / (fraction(bits) + 1.0))
}

/// The bits of that number less those of 1/√2, given its 2³¹-fold.
#[inline(always)]
fn scaled<S: Simd>(uniform: f32x16<S>) -> i32x16<S> {
    uniform.bitcast::<i32x16<S>>() - (FRAC_1_SQRT_2.to_bits() as i32 + (31 << 23))
}

/// Its m, given those bits.
#[inline(always)]
fn fraction<S: Simd>(bits: i32x16<S>) -> f32x16<S> {
    ((bits & ((1 << 23) - 1)) + FRAC_1_SQRT_2.to_bits() as i32).bitcast()
}

/// Its logarithm, with ln m = 2 artanh s.
#[inline(always)]
fn ln<S: Simd>((exponent, s): (f32x16<S>, f32x16<S>)) -> f32x16<S> {
    exponent * LN_2 + s * series(s * s, [2.0 / 9.0, 2.0 / 7.0, 0.4, 2.0 / 3.0, 2.0])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};
    use crate::random::{Key, Purpose, SplitMix, Words};
    use fearless_simd::Fallback;

    #[test]
    fn a_ceiling_is_never_below_its_draw_and_a_rough_draw_is_just_above_it() {
        let (simd, mut words) = (Fallback::new(), SplitMix(1));
        for shifts in 0..32 * 32 * 100 {
            // Small words give large radii, and angles near either end of their range.
            let a = u32x16::from_fn(simd, |_| words.word() as u32 >> (shifts % 32));
            let b = u32x16::from_fn(simd, |_| {
                (words.word() as i32 >> (shifts / 32 % 32)) as u32 ^ (words.word() as u32) << 30
            });
            let (size, (x, y), (most_x, most_y)) = (half_square(a, b).sqrt(), direction(b), ceiling(a, b));
            assert!((most_x.simd_ge(x * size) & most_y.simd_ge(y * size)).all_true(), "{a:?} {b:?}");
            for (_, cpu) in Cpu::available() {
                let rough = on_cpu!(cpu, simd => {
                    let (a, b) = (u32x16::load_array(simd, a.to_array()), u32x16::load_array(simd, b.to_array()));
                    let half = rough_half_square(scaled(float(a >> 1)));
                    let (x, y) = rough_pair(half.sqrt(), b);
                    [half.to_array(), x.to_array(), y.to_array()]
                });
                for lane in (0..16).filter(|&lane| rough[0][lane] <= MOST_ROUGH) {
                    for (rough, exact) in
                        [(rough[1][lane], x[lane] * size[lane]), (rough[2][lane], y[lane] * size[lane])]
                    {
                        assert!((0.05 * SLOP..0.95 * SLOP).contains(&(rough - exact)), "{rough} for {exact}");
                    }
                }
            }
        }
    }

    /// About one batch in 500 is drawn whole.
    #[test]
    fn rough_batches_keep_in_step_with_whole_ones() {
        for (_, cpu) in Cpu::available() {
            let mut lanes = [0, 1].map(|_| Lanes::new(Key::new(1, 2, Purpose::Posteriors)));
            let (mut rough, mut exact) = (vec![0.0; 4000 * BATCH], vec![0.0; 4000 * BATCH]);
            on_cpu!(cpu, simd => (fill_roughly(simd, &mut lanes[0], &mut rough), fill(simd, &mut lanes[1], &mut exact)));
            assert!(rough.iter().zip(&exact).all(|(rough, exact)| (0.0..SLOP).contains(&(rough - exact))));
            assert!(rough.chunks(BATCH).zip(exact.chunks(BATCH)).any(|(rough, exact)| rough == exact));
        }
    }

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
