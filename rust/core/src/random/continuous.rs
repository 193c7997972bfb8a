//! Exponential, Beta and heavy-tailed draws.

use super::{SplitMix, Words, Ziggurat, unit};
use crate::{cpu::vectorized, math::eight_exps};
use fearless_simd::{f64x8, prelude::*, u64x8};
use libm::{cos, exp, expm1, log, sqrt};

/// With mean 1.
#[inline(always)]
pub fn exponential(word: u64) -> f64 {
    -log(1.0 - unit(word))
}

/// A block of them with mean 1, and a logarithm whose standard deviation is `sigma`. That is at most 20.
#[inline(never)]
pub fn log_normals<S: Simd>(simd: S, sigma: f64, words: &[u64x8<S>; 8]) -> [[f64; 8]; 8] {
    vectorized!(simd, {
        let (ziggurat, mut draws) = (Ziggurat::get(), [[0.0; 8]; 8]);
        ziggurat.heights(words, 1.0, &mut draws);
        for (draws, words) in draws.iter_mut().zip(std::hint::black_box(words)) {
            let normals =
                f64x8::load_array_ref(simd, draws) * f64x8::from_fn(simd, |lane| ziggurat.width(words[lane]));
            *draws = eight_exps((normals - 0.5 * sigma) * sigma).to_array();
        }
        draws
    })
}

/// With mean 1, for a shape above 1.
#[inline(never)]
pub fn pareto(shape: f64, word: u64) -> f64 {
    (shape - 1.0) / shape * exp(exponential(word) / shape)
}

/// A radius and an angle, as in Bailey (1994), "Polar generation of random variates with the t-distribution".
#[inline(never)]
pub fn student_t(df: f64, word: u64) -> f64 {
    sqrt(df * expm1(2.0 * exponential(word) / df)) * cos(std::f64::consts::PI * SplitMix(word).uniform())
}

/// Marsaglia and Tsang (2000), "A simple method for generating gamma variables". For a shape of 1 or more.
pub(super) fn gamma(shape: f64, words: &mut impl Words) -> f64 {
    let ziggurat = Ziggurat::get();
    let d = shape - 1.0 / 3.0;
    let c = 1.0 / sqrt(9.0 * d);
    loop {
        let x = ziggurat.sample(words.word());
        let root = 1.0 + c * x;
        if root <= 0.0 {
            continue;
        }
        let (v, u, square) = (root * root * root, words.positive(), x * x);
        if u < 1.0 - 0.0331 * square * square || log(u) < 0.5 * square + d * (1.0 - v + log(v)) {
            return d * v;
        }
    }
}

pub(super) fn log_gamma_draw(shape: f64, words: &mut impl Words) -> f64 {
    log(gamma(shape + 1.0, words)) + log(words.positive()) / shape
}

pub fn beta(a: f64, b: f64, words: &mut impl Words) -> f64 {
    if a >= 1.0 && b >= 1.0 {
        let x = gamma(a, words);
        return x / (x + gamma(b, words));
    }
    // With a small shape both gamma draws can underflow, and their logarithms cannot.
    let x = log_gamma_draw(a, words);
    1.0 / (1.0 + exp(log_gamma_draw(b, words) - x))
}
