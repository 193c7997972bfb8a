//! One arm in eight runs at once, and the question that a policy can ask of all runs together.
//!
//! With the runs in the lanes, an argmax needs no pass across a vector, and no lane is spare however few the arms.

use crate::{cpu::each, random::RoughDraws, random::SLOP};
use fearless_simd::{f32x8, f64x8, mask64x8, prelude::*, u16x32, u64x8};

/// How many runs go in step.
pub const LANES: usize = 8;

/// A rough width is well within this share of the exact one, and a rough logarithm within this of the exact one.
pub const ROUGHNESS: f64 = 1e-11;

/// Each score carries its arm's number in its last 16 bits, which makes it only a little rougher.
pub const MOST_ABREAST: usize = 1 << 16;

/// 1/√n at the least n.
pub const WIDEST: f64 = 1e3;

/// One arm's statistics in eight runs. Under a window, the window has the sum.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Across {
    pub n: [f64; LANES],
    pub sum: [f64; LANES],
    pub mean: [f64; LANES],
    /// Unless the noise or a variance is wanted, these only tell whether they are 0.
    pub squares: [f64; LANES],
    /// 1/√n or ln n, for a policy that wants it. Under a half-life it is rough, and leaves out what all arms share.
    pub width: [f64; LANES],
    /// The arm's number, in every lane.
    pub number: [u64; LANES],
}

/// What a score may read of an arm.
#[derive(Clone, Copy)]
pub struct Rough<S: Simd> {
    pub n: f64x8<S>,
    pub mean: f64x8<S>,
    pub squares: f64x8<S>,
    /// 1/√n over the `width_scale`, or ln n less a number that is the same for all arms.
    pub width: f64x8<S>,
}

/// An arm for each run, and the runs in which it is surely the policy's choice.
#[derive(Clone, Copy)]
pub struct Sure<S: Simd> {
    pub arms: u64x8<S>,
    pub holds: mask64x8<S>,
}

impl<S: Simd> Sure<S> {
    #[inline(always)]
    pub fn never(simd: S) -> Self {
        Sure { arms: u64x8::splat(simd, 0), holds: mask64x8::splat(simd, false) }
    }

    #[inline(always)]
    pub fn only_if(self, test: mask64x8<S>) -> Self {
        Sure { holds: self.holds & test, ..self }
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Sure { arms: self.holds.select(self.arms, other.arms), holds: self.holds | other.holds }
    }
}

#[derive(Clone, Copy)]
pub struct Abreast<'a, S: Simd> {
    pub simd: S,
    pub t: u64,
    /// Each run has its own level and noise.
    pub level: f64x8<S>,
    pub noise: f64x8<S>,
    pub(super) arms: &'a [Across],
    pub(super) width_scale: f64,
    pub(super) fades: bool,
}

impl<S: Simd> Abreast<'_, S> {
    /// Gives what `winner` does when the score is the mean plus c/√n.
    #[inline(always)]
    pub fn winner_by_ucb(self, c: f64x8<S>) -> (Sure<S>, f64x8<S>, f64x8<S>) {
        let scaled = c * self.width_scale;
        self.winner(c * WIDEST, each!(|arm| arm.width.mul_add(scaled, arm.mean)))
    }

    /// The arm with the largest m + (c·√squares + toll)/n. A window keeps no squares here.
    #[inline(always)]
    pub fn winner_by_variances(self, c: f64, toll: f64x8<S>) -> Sure<S> {
        let scale = self.width_scale * self.width_scale;
        let (c, toll) = (f64x8::splat(self.simd, c * scale), toll * scale);
        // No bonus is larger than the sizes of its score and its mean together.
        let mut size = f64x8::splat(self.simd, 0.0);
        for arm in self.arms {
            size = size.max(f64x8::load_array_ref(self.simd, &arm.mean).abs());
        }
        let score = each!(|arm: Rough<S>| arm
            .squares
            .sqrt()
            .mul_add(c, toll)
            .mul_add(arm.width * arm.width, arm.mean));
        self.winner(size, score).0
    }

    /// The arm with the highest draw from a normal posterior, whose deviation is the noise over √n.
    #[inline(always)]
    pub fn winner_by_draws(self, normals: RoughDraws) -> Sure<S> {
        let scale = self.noise * self.width_scale;
        let draw = each!(|arm: Rough<S>, normals: f32x8<S>| {
            let (low, high) = normals.widen();
            (arm.width * scale).mul_add(low.combine(high), arm.mean)
        });
        // No normal draw is as large as 8.
        let (arms, second, low, _) =
            self.podium(self.noise * (8.0 * WIDEST), each!(|four| normals.four(self.simd, four)), draw);
        // No whole count has a width above 1, which mostly saves looking up the winner's.
        let holds = second.simd_lt(low - scale * f64::from(SLOP));
        if !self.fades && holds.all_true() {
            return Sure { arms, holds };
        }
        let places = arms.to_array();
        let widths = f64x8::from_fn(self.simd, |lane| self.arms[places[lane] as usize].width[lane]);
        Sure { arms, holds: second.simd_lt(low - widths * scale * f64::from(SLOP)) }
    }

    #[inline(always)]
    pub fn best_mean(self) -> f64x8<S> {
        let mean = {
            #[inline(always)]
            |arm: &Across| f64x8::load_array_ref(self.simd, &arm.mean)
        };
        let (pairs, odd) = self.arms.as_chunks::<2>();
        let mut best = mean(odd.first().unwrap_or(&self.arms[0]));
        for [a, b] in pairs {
            best = best.max(mean(a).max(mean(b)));
        }
        best
    }

    /// The arm whose score beats all others by more than roughness could make up, and a bound below and above that
    /// score. A score may be off by a share of its own size plus `size`.
    #[inline(always)]
    pub fn winner(
        self,
        size: f64x8<S>,
        score: impl Fn(Rough<S>) -> f64x8<S>,
    ) -> (Sure<S>, f64x8<S>, f64x8<S>) {
        let (arms, second, low, high) = self.podium(size, |_| [(); 4], each!(|arm, _nothing| score(arm)));
        (Sure { arms, holds: second.simd_lt(low) }, low, high)
    }

    /// The arm with the best score, the second best score, and those two bounds. `extras` gives what else the scores of
    /// each four arms read.
    #[inline(always)]
    fn podium<T: Copy>(
        self,
        size: f64x8<S>,
        extras: impl Fn(usize) -> [T; 4],
        score: impl Fn(Rough<S>, T) -> f64x8<S>,
    ) -> (u64x8<S>, f64x8<S>, f64x8<S>, f64x8<S>) {
        let simd = self.simd;
        let is_last = u16x32::from_fn(simd, |part| part as u16 % 4).simd_eq(0);
        let tagged = each!(|arm: &Across, extra| {
            let load = each!(|row| f64x8::load_array_ref(simd, row));
            let (n, mean, squares, width) =
                (load(&arm.n), load(&arm.mean), load(&arm.squares), load(&arm.width));
            let score = score(Rough { n, mean, squares, width }, extra);
            let number = u64x8::load_array_ref(simd, &arm.number).bitcast::<u16x32<S>>();
            is_last.select(number, score.bitcast()).bitcast::<f64x8<S>>()
        });
        let (mut top, mut second) =
            (f64x8::splat(simd, f64::NEG_INFINITY), f64x8::splat(simd, f64::NEG_INFINITY));
        // Two at a time, so that the maxima wait for each other half as often.
        let mut enter = each!(|a: f64x8<S>, b| {
            (top, second) = (top.max(a.max(b)), second.max(a.min(b).max(top.min(a.max(b)))))
        });
        let (fours, rest) = self.arms.as_chunks::<4>();
        for (four, [a, b, c, d]) in fours.iter().enumerate() {
            let extras = extras(four);
            enter(tagged(a, extras[0]), tagged(b, extras[1]));
            enter(tagged(c, extras[2]), tagged(d, extras[3]));
        }
        if !rest.is_empty() {
            for (arm, extra) in rest.iter().zip(extras(fours.len())) {
                let score = tagged(arm, extra);
                (top, second) = (top.max(score), second.max(top.min(score)));
            }
        }
        let margin = (top.abs() + size) * (ROUGHNESS + 4.0 * f64::EPSILON * MOST_ABREAST as f64);
        (top.bitcast::<u64x8<S>>() & (MOST_ABREAST as u64 - 1), second, top - margin, top + margin)
    }
}
