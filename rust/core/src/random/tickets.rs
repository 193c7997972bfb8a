//! Beta draws for posteriors, eight at a time or one at a time, with the same bits either way.
//!
//! A draw is X/(X + Y) for two gamma draws, each d(1 + z)³ with z = x/√(9d), x normal and d the shape less a third:
//! Marsaglia and Tsang (2000), "A simple method for generating gamma variables". It spends one ticket, of two normal
//! numbers and one exponential number that accepts or rejects both. A rejected draw is made by the plain sampler.

use super::{Key, Lanes, box_muller};
use fearless_simd::{f32x8, f32x16, f64x8, prelude::*, u32x8};
use serde::{Deserialize, Serialize};
use std::ops::{Add, Div, Mul};

const BATCH: usize = 2 * box_muller::BATCH;
/// The most tickets that are spent at once.
pub const MOST: usize = 64;

/// Each batch follows from the key and its number, so the tickets themselves need not be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tickets {
    key: u64,
    spent: u64,
    /// How many tickets there are up to the end of the batch at hand.
    #[serde(skip)]
    end: u64,
    /// Its x, y and e, each after the end of the batch before, and with room to read beyond it.
    #[serde(skip, default = "blank")]
    columns: Box<Columns>,
}

type Columns = [[f32; MOST + BATCH + MOST]; 3];

fn blank() -> Box<Columns> {
    Box::new([[0.0; _]; 3])
}

impl Tickets {
    pub fn new(key: u64) -> Self {
        Tickets { key, spent: 0, end: 0, columns: blank() }
    }

    pub fn is_valid(&self) -> bool {
        self.spent < 1 << 63
    }

    /// Spends `count` tickets. Each slice has those, and then numbers that are not to be used.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, count: usize) -> [&[f32]; 3] {
        while self.spent + count as u64 > self.end {
            self.refill(simd);
        }
        let ([x, y, e], place) = (&*self.columns, MOST + BATCH - (self.end - self.spent) as usize);
        self.spent += count as u64;
        [&x[place..][..MOST], &y[place..][..MOST], &e[place..][..MOST]]
    }

    pub fn put_back(&mut self, count: usize) {
        self.spent -= count as u64;
    }

    #[cold]
    fn refill<S: Simd>(&mut self, simd: S) {
        let batch = self.spent.max(self.end) / BATCH as u64;
        let mut lanes = Lanes::new(Key(self.key).child(batch));
        self.end = (batch + 1) * BATCH as u64;
        for column in &mut *self.columns {
            column.copy_within(BATCH..BATCH + MOST, 0);
        }
        for column in &mut self.columns[..2] {
            box_muller::fill(simd, &mut lanes, &mut column[MOST..][..BATCH]);
        }
        box_muller::fill_exponentials(simd, &mut lanes, &mut self.columns[2][MOST..][..BATCH]);
    }
}

/// Eight pairs of shapes, with what follows from them alone.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Pairs {
    d: [[f64; 8]; 2],
    c: [f32; 16],
    rough_d: [f32; 16],
    pub(super) shapes: [(f64, f64); 8],
}

impl Pairs {
    /// A lane that was never set draws −∞.
    pub const SPARE: Pairs = Pairs {
        d: [[-1.0; 8], [1.0; 8]],
        c: [0.0; 16],
        rough_d: [-1., -1., -1., -1., -1., -1., -1., -1., 1., 1., 1., 1., 1., 1., 1., 1.],
        shapes: [(1.0, 1.0); 8],
    };

    /// What `set` gives for each of the first `count` lanes, in loops that the compiler turns into vectors.
    #[inline(always)]
    pub fn new(shapes: [(f64, f64); 8], count: usize) -> Self {
        let mut pairs = Pairs { shapes, ..Pairs::SPARE };
        for (lane, (a, b)) in shapes.into_iter().enumerate() {
            (pairs.d[0][lane], pairs.d[1][lane]) = (a - THIRD, b - THIRD);
        }
        pairs.c.iter_mut().zip(pairs.d.as_flattened()).for_each(|(c, &d)| *c = spread(d));
        let Pairs { d, c, .. } = Pairs::SPARE;
        for lane in count..8 {
            (pairs.d[0][lane], pairs.d[1][lane]) = (d[0][lane], d[1][lane]);
            (pairs.c[lane], pairs.c[8 + lane]) = (c[lane], c[8 + lane]);
        }
        pairs.rough_d.iter_mut().zip(pairs.d.as_flattened()).for_each(|(rough, &d)| *rough = d as f32);
        pairs
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, a: f64, b: f64) {
        ((self.d[0][lane], self.c[lane]), (self.d[1][lane], self.c[8 + lane])) = (constants(a), constants(b));
        (self.rough_d[lane], self.rough_d[8 + lane]) = (self.d[0][lane] as f32, self.d[1][lane] as f32);
        self.shapes[lane] = (a, b);
    }

    /// Each gamma draw's z, and as bits the pairs whose acceptance only the scalar `draw` can decide on.
    #[inline(always)]
    fn deviations<S: Simd>(&self, simd: S, [x, y, e]: [&[f32]; 3]) -> (f32x16<S>, u64) {
        let x = f32x8::from_slice(simd, x).combine(f32x8::from_slice(simd, y));
        let z = x * f32x16::load_array_ref(simd, &self.c);
        let (most_a, most_b) = ((x * z) * (x * z) * (z + 5.0) / ((z + 1.0).max(0.0) * 60.0)).split();
        (z, !f32x8::from_slice(simd, e).simd_gt(most_a + most_b).to_bitmask() & 0xff)
    }

    /// The draws, and those bits.
    #[inline(always)]
    pub(super) fn draw<S: Simd>(&self, simd: S, tickets: [&[f32]; 3]) -> (f64x8<S>, u64) {
        let (z, doubtful) = self.deviations(simd, tickets);
        let ((za, zb), [da, db]) = (z.widen(), &self.d);
        (
            ratio(f64x8::load_array_ref(simd, da), za + 1.0, f64x8::load_array_ref(simd, db), zb + 1.0),
            doubtful,
        )
    }

    /// One of those that only the scalar `draw` can decide on.
    #[inline(always)]
    pub(super) fn draw_one(&self, lane: usize, ticket: [f32; 3]) -> Option<f64> {
        draw_with(ticket, (self.d[0][lane], self.c[lane]), (self.d[1][lane], self.c[8 + lane]))
    }

    /// What `draw` gives, with each draw's odds in single precision.
    #[inline(always)]
    fn odds<S: Simd>(&self, simd: S, tickets: [&[f32]; 3]) -> (f32x8<S>, u64) {
        let (z, doubtful) = self.deviations(simd, tickets);
        let (x, y) =
            ((f32x16::load_array_ref(simd, &self.rough_d) * (z + 1.0)) * ((z + 1.0) * (z + 1.0))).split();
        (x / y, doubtful)
    }
}

/// Which of up to [`MOST`] pairs has the highest draw, if no ticket is rejected and single precision can tell.
#[inline(always)]
pub fn sole_winner<S: Simd>(simd: S, pairs: &[Pairs], count: usize, [x, y, e]: [&[f32]; 3]) -> Option<usize> {
    let (mut tops, mut doubtful) = (f32x8::splat(simd, 0.0), 0);
    let (mut seconds, mut starts) = (tops, u32x8::splat(simd, 0));
    for (pairs, at) in pairs.iter().zip((0..MOST).step_by(8)) {
        let (odds, bits) = pairs.odds(simd, [&x[at..][..8], &y[at..][..8], &e[at..][..8]]);
        starts = odds.simd_gt(tops).select(u32x8::splat(simd, at as u32), starts);
        (tops, seconds, doubtful) = (tops.max(odds), seconds.max(tops.min(odds)), doubtful | bits << at);
    }
    while let i = doubtful.trailing_zeros() as usize
        && i < count
    {
        pairs[i / 8].draw_one(i % 8, [x[i], y[i], e[i]])?;
        doubtful &= doubtful - 1;
    }
    // Beyond these odds, draws that differ could be rounded alike.
    let top = tops.reduce_max();
    let (lanes, bar) = (tops.simd_ge(top * (1.0 - ODDS_MARGIN)).to_bitmask(), top * (1.0 - ODDS_MARGIN));
    let is_clear = lanes.is_power_of_two() & !seconds.simd_ge(bar).any_true() & (1e-20..1e9).contains(&top);
    let lane = lanes.trailing_zeros() as usize % 8;
    is_clear.then_some(starts[lane] as usize + lane)
}

/// Several times what single precision can do to the odds.
const ODDS_MARGIN: f32 = 5e-6;

const THIRD: f64 = 1.0 / 3.0;

#[inline(always)]
fn spread(d: f64) -> f32 {
    1.0 / (9.0 * d as f32).sqrt()
}

/// d and 1/√(9d).
#[inline(always)]
fn constants(shape: f64) -> (f64, f32) {
    (shape - THIRD, spread(shape - THIRD))
}

/// `None` for a rejection, which is certain for a shape of a third or less.
#[inline(always)]
pub fn draw(ticket: [f32; 3], a: f64, b: f64) -> Option<f64> {
    draw_with(ticket, constants(a), constants(b))
}

#[inline(always)]
fn draw_with([x, y, e]: [f32; 3], (da, ca): (f64, f32), (db, cb): (f64, f32)) -> Option<f64> {
    let (za, zb) = (x * ca, y * cb);
    // e must exceed the sum of 3d·remainder(z). That is (xz)²/3 times the integral of t³/(1 + zt) from 0 to 1,
    // and 1/(1 + zt) is convex in t, so its chord and its value at the weighted centre bound it.
    let most = |x: f32, z: f32| (x * z) * (x * z) * (z + 5.0) / ((z + 1.0) * 60.0);
    let least = |x: f32, z: f32| (x * z) * (x * z) / (12.0 + 9.6 * z);
    let exact = |d: f64, z: f32| 3.0 * d * remainder(z.into());
    let accepted = (za > -1.0 && zb > -1.0)
        && (e > most(x, za) + most(y, zb)
            || (e > least(x, za) + least(y, zb) && f64::from(e) > exact(da, za) + exact(db, zb)));
    accepted.then(|| ratio(da, f64::from(za) + 1.0, db, f64::from(zb) + 1.0))
}

#[inline(always)]
fn ratio<T: Copy + Add<Output = T> + Mul<Output = T> + Div<Output = T>>(da: T, ra: T, db: T, rb: T) -> T {
    let (x, y) = ((da * ra) * (ra * ra), (db * rb) * (rb * rb));
    x / (x + y)
}

/// What the first three terms of the series for ln(1 + z) have too much.
fn remainder(z: f64) -> f64 {
    // Near 0 the difference would be all rounding.
    if z.abs() < 0.01 {
        return (z * z) * (z * z) * (0.25 - z * (0.2 - z / 6.0));
    }
    z * (1.0 - z * (0.5 - z / 3.0)) - libm::log(1.0 + z)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};
    use crate::{cpu::Row, random::PolicyRng};

    /// Draws alone would show an error in a far tail only after billions.
    #[test]
    fn a_draw_is_accepted_with_the_published_chance() {
        for shape in [0.5f64, 1.0, 2.0, 7.5, 100.0, 1e4, 1e6, 1e9] {
            for x in (-75..=75).map(|tenths| tenths as f32 / 10.0) {
                let (d, wide) = (shape - 1.0 / 3.0, f64::from(x));
                let z = wide / (9.0 * d).sqrt();
                let needed = -(0.5 * wide * wide + d * (3.0 * z.ln_1p() - z * (3.0 + z * (3.0 + z))));
                let accepts = |e: f64| draw([x, 0.0, e as f32], shape, 1.0).is_some();
                assert_eq!(accepts(needed.abs() * 1.0001 + 1e-9), z > -1.0, "{shape} {x}");
                assert!(!accepts(needed * 0.9999 - 1e-9), "{shape} {x}");
            }
        }
    }

    /// With shapes this large and this alike, the best two draws often agree to single precision.
    #[test]
    fn a_winner_in_single_precision_is_that_of_the_draws() {
        for (size, count) in [(1.0, 3), (1e4, 64), (1e10, 11), (1e12, 11), (1e14, 2)] {
            let (mut pairs, mut out) = (vec![Pairs::SPARE; usize::div_ceil(count, 8)], [Row([0.0; 8]); 8]);
            (0..count).for_each(|i| pairs[i / 8].set(i % 8, size + i as f64, 3.0 * size));
            let (simd, mut rng, mut answers) = (fearless_simd::Fallback::new(), PolicyRng::new(1, 2), 0);
            for _ in 0..5000 {
                let winner = rng.clone().highest_beta(simd, &pairs, count);
                rng.betas(simd, &pairs, count, &mut out);
                let draws: Vec<_> = out.iter().flat_map(|row| row.0).take(count).collect();
                assert!(winner.is_none_or(|arm| (0..count).all(|i| i == arm || draws[i] < draws[arm])));
                answers += usize::from(winner.is_some());
            }
            assert!(answers > 1000 || size > 1e10, "{answers} answers for {size}");
        }
    }

    #[test]
    fn eight_at_a_time_gives_the_same_bits() {
        let sizes = [0.2, 0.5, 1.0, 1.5, 3.0, 1e3, 1e9, 1e50];
        let shapes: Vec<_> = (0..75).map(|i| (sizes[i % 8], sizes[i / 8 % 8])).collect();
        let (mut pairs, mut out) = (vec![Pairs::SPARE; 10], [Row([0.0; 8]); 10]);
        shapes.iter().enumerate().for_each(|(i, &(a, b))| pairs[i / 8].set(i % 8, a, b));
        for (_, cpu) in Cpu::available() {
            let (mut together, mut alone) = (PolicyRng::new(1, 2), PolicyRng::new(1, 2));
            for _ in 0..300 {
                on_cpu!(cpu, simd => together.betas(simd, &pairs, shapes.len(), &mut out));
                let expected = shapes.iter().map(|&(a, b)| alone.beta(a, b)).chain([f64::NEG_INFINITY; 5]);
                assert!(out.iter().flat_map(|row| row.0).eq(expected));
            }
        }
    }
}
