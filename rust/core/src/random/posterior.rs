//! A policy's stream of normal draws, which it takes whole, roughly or as a sketch.

use super::box_muller::{BATCH, direction, fill, fill_ceilings, fill_roughly, half_square};
use super::{Key, Lanes};
use crate::cpu::seldom;
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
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
    cache: Option<Cache>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Whole,
    Rough,
    Sketch,
}

#[derive(Clone, Debug)]
struct Cache {
    form: Form,
    /// With room to read beyond them.
    numbers: Vec<f32>,
    /// In a sketch: for each 32 numbers, the 16 words a and the 16 words b.
    words: Vec<[u32; 32]>,
    /// The generator after them.
    after: Lanes,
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

impl Normals {
    #[inline(always)]
    pub fn new(key: Key) -> Self {
        Normals { start: Lanes::new(key), drawn: 0, used: 0, cache: None }
    }

    pub fn is_valid(&self) -> bool {
        self.used <= self.drawn && self.drawn <= MOST_NORMALS && self.drawn.is_multiple_of(BATCH)
    }

    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, count: usize) -> &[f32] {
        let (cache, first) = self.spend(simd, count, Form::Whole);
        &cache.numbers[first..]
    }

    #[inline(always)]
    pub fn take_roughly<S: Simd>(&mut self, simd: S, count: usize) -> &[f32] {
        let (cache, first) = self.spend(simd, count, Form::Rough);
        &cache.numbers[first..]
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
        // Whole draws serve as rough ones.
        if self
            .cache
            .as_ref()
            .is_some_and(|cache| cache.form != form && (cache.form, form) != (Form::Whole, Form::Rough))
        {
            seldom(|| self.cache = None);
        }
        let Normals { start, drawn, used, cache } = self;
        let cache = cache.get_or_insert_with(|| Cache::new(simd, start, *drawn, form));
        if *used + count > *drawn {
            (*drawn, *used) = (count.max(4 * BATCH).next_multiple_of(BATCH), 0);
            cache.advance(simd, start, *drawn, form);
        }
        *used += count;
        (cache, *used - count)
    }
}

impl Cache {
    #[cold]
    fn new<S: Simd>(simd: S, start: &mut Lanes, count: usize, form: Form) -> Self {
        let mut cache = Cache { form, numbers: Vec::new(), words: Vec::new(), after: start.clone() };
        cache.advance(simd, start, count, form);
        cache
    }

    /// Goes on to the next `count` numbers, and tells where they `start`.
    #[inline(never)]
    fn advance<S: Simd>(&mut self, simd: S, start: &mut Lanes, count: usize, form: Form) {
        start.clone_from(&self.after);
        self.form = form;
        self.numbers.resize(count + 64, 0.0);
        match form {
            Form::Whole => fill(simd, &mut self.after, &mut self.numbers),
            Form::Rough => fill_roughly(simd, &mut self.after, &mut self.numbers),
            Form::Sketch => {
                self.words.resize(count / 32, [0; 32]);
                fill_ceilings(simd, &mut self.after, &mut self.numbers, &mut self.words);
            }
        }
    }
}
