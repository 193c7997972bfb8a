//! A policy's stream of normal draws, which it takes whole, roughly or as a sketch.

use super::box_muller::{BATCH, direction, fill, fill_ceilings, fill_roughly, half_square};
use super::{Key, Lanes};
use crate::cpu::each;
use fearless_simd::{f32x4, f32x8, f32x16, mask32x16, prelude::*, u32x16};
use serde::{Deserialize, Serialize};

/// The most draws that one request can ask for.
pub const MOST_NORMALS: usize = 1 << 20;

/// `used` of the `drawn` numbers that follow `start` are spent. The numbers themselves need not be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Normals {
    start: Lanes,
    drawn: usize,
    used: usize,
    #[serde(skip)]
    cache: Cache,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Form {
    #[default]
    Blank,
    Whole,
    Rough,
    Sketch,
}

#[derive(Clone, Debug, Default)]
struct Cache {
    form: Form,
    /// With room to read beyond them.
    numbers: Vec<f32>,
    /// In a sketch: for each 32 numbers, the 16 words a and the 16 words b.
    words: Vec<[u32; 32]>,
    /// The generator after them, unless it is blank.
    after: Option<Lanes>,
}

/// Draws that are worked out only on demand.
pub struct Sketch<'a> {
    /// At least the draws, and close to those near 3. Then at least 64 numbers that are not to be used.
    pub ceilings: &'a [f32],
    words: &'a [[u32; 32]],
    first: usize,
}

impl Sketch<'_> {
    /// The draws with these indices, of which there are 16 at most.
    #[inline(always)]
    pub fn draws<S: Simd>(&self, simd: S, indices: &[usize]) -> f32x16<S> {
        let (mut a, mut b, mut second) = ([0; 16], [0; 16], 0);
        for (lane, index) in indices.iter().enumerate().take(16) {
            let (words, place) = (&self.words[(self.first + index) / 32], (self.first + index) % 32);
            (a[lane], b[lane]) = (words[place % 16], words[16 + place % 16]);
            second |= (place as u64 / 16) << lane;
        }
        let (a, b) = (u32x16::load_array(simd, a), u32x16::load_array(simd, b));
        let (x, y) = direction(b);
        mask32x16::from_bitmask(simd, second).select(y, x) * half_square(a, b).sqrt()
    }
}

/// The draws of eight runs, in fours.
#[derive(Clone, Copy)]
pub struct RoughDraws<'a>(pub(super) [&'a [[f32; 4]]; 8]);

impl RoughDraws<'_> {
    /// The four draws from number `4 * four` on, each with a lane for each run.
    #[inline(always)]
    pub fn four<S: Simd>(self, simd: S, four: usize) -> [f32x8<S>; 4] {
        let load = each!(|run: usize| f32x4::load_array_ref(simd, &self.0[run][four]));
        let two = each!(|run| load(run).combine(load(run + 4)));
        let ((ac, ac2), (bd, bd2)) = (zip_halves(two(0), two(2)), zip_halves(two(1), two(3)));
        let ((zero, one), (two, three)) = (zip_halves(ac, bd), zip_halves(ac2, bd2));
        [zero, one, two, three]
    }
}

/// Interleaves each half by itself, which takes one instruction for each result.
#[inline(always)]
fn zip_halves<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        use std::arch::x86_64::*;
        fearless_simd::kernel!(
            #[inline(always)]
            fn unpack(avx2: Avx2, a: __m256, b: __m256) -> (__m256, __m256) {
                (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b))
            }
        );
        let raw = each!(|x: f32x8<S>| f32x8::load_array(avx2, x.to_array()).into());
        let wrapped = each!(|x: __m256| f32x8::load_array(a.simd, f32x8::simd_from(avx2, x).to_array()));
        let (low, high) = unpack(avx2, raw(a), raw(b));
        return (wrapped(low), wrapped(high));
    }
    let ((a, a2), (b, b2)) = (a.split(), b.split());
    let ((low, high), (low2, high2)) = (a.interleave(b), a2.interleave(b2));
    (low.combine(low2), high.combine(high2))
}

impl Normals {
    #[inline(always)]
    pub fn new(key: Key) -> Self {
        Normals { start: Lanes::new(key), drawn: 0, used: 0, cache: Cache::default() }
    }

    pub fn is_valid(&self) -> bool {
        self.used <= self.drawn && self.drawn <= MOST_NORMALS && self.drawn.is_multiple_of(BATCH)
    }

    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, count: usize) -> &[f32] {
        let (cache, first) = self.spend(simd, count, Form::Whole);
        &cache.numbers[first..]
    }

    /// They come in fours, of which the last may have some that are not to be used.
    #[inline(always)]
    pub fn take_roughly<S: Simd>(&mut self, simd: S, count: usize) -> &[[f32; 4]] {
        let (cache, first) = self.spend(simd, count, Form::Rough);
        &cache.numbers[first..].as_chunks().0[..count.div_ceil(4)]
    }

    pub fn put_back(&mut self, count: usize) {
        self.used -= count;
    }

    #[inline(always)]
    pub fn sketch<S: Simd>(&mut self, simd: S, count: usize) -> Sketch<'_> {
        let (cache, first) = self.spend(simd, count, Form::Sketch);
        Sketch { ceilings: &cache.numbers[first..], words: &cache.words, first }
    }

    /// Returns where the numbers start. If too few are left, they are dropped.
    #[inline(always)]
    fn spend<S: Simd>(&mut self, simd: S, count: usize, form: Form) -> (&Cache, usize) {
        if self.used + count > self.drawn || !self.cache.serves(form) {
            self.make_ready(simd, count, form);
        }
        self.used += count;
        (&self.cache, self.used - count)
    }

    #[cold]
    #[inline(never)]
    fn make_ready<S: Simd>(&mut self, simd: S, count: usize, form: Form) {
        let Normals { start, drawn, used, cache } = self;
        let is_short = *used + count > *drawn;
        if !is_short || cache.after.is_none() {
            cache.draw(simd, start, *drawn, form);
        }
        if is_short && let Some(after) = cache.after.take() {
            (*start, *drawn, *used) = (after, count.max(4 * BATCH).next_multiple_of(BATCH), 0);
            cache.draw(simd, start, *drawn, form);
        }
    }
}

impl Cache {
    /// Whole draws serve as rough ones.
    #[inline(always)]
    fn serves(&self, form: Form) -> bool {
        self.form == form || (self.form, form) == (Form::Whole, Form::Rough)
    }

    /// Holds the `count` numbers that follow `start`.
    fn draw<S: Simd>(&mut self, simd: S, start: &Lanes, count: usize, form: Form) {
        let after = self.after.insert(start.clone());
        self.form = form;
        self.numbers.resize(count + 64, 0.0);
        match form {
            Form::Blank => {}
            Form::Whole => fill(simd, after, &mut self.numbers),
            Form::Rough => fill_roughly(simd, after, &mut self.numbers),
            Form::Sketch => {
                self.words.resize(count / 32, [0; 32]);
                fill_ceilings(simd, after, &mut self.numbers, &mut self.words);
            }
        }
    }
}
