//! [`super::Tally::faded`] for eight runs at a time.
//!
//! A root or a logarithm for every arm at every step would cost more than all the rest. So widths are only scaled or
//! shifted, which leaves them rough. A policy that is not sure of its choice by those is given exact ones.

use super::abreast::{Across, WIDEST};
use super::tally::{LEAST_N, fading_factor};
use super::width::Width;
use crate::cpu::apart;
use fearless_simd::{f64x8, prelude::*};

/// Each step adds to the roughness, so widths are made exact after so many.
const MOST_ROUGH_STEPS: u64 = 256;
const LEAST_LOG: f64 = -13.815510557964274;

/// Counts one step later. An unplayed arm stays at 0.
#[inline(always)]
pub fn faded<S: Simd>(n: f64x8<S>, factor: f64) -> f64x8<S> {
    (n * factor).max(n.min(LEAST_N))
}

/// The columns that are kept up besides n and the mean.
#[derive(Clone, Copy, PartialEq)]
pub struct Kept {
    pub width: Option<Width>,
    pub squares: bool,
}

#[derive(Clone)]
pub struct Fading {
    factor: f64,
    /// What a step multiplies 1/√n by, and adds to ln n.
    width_factor: f64,
    log_factor: f64,
    /// What the stored widths are to be multiplied by, or what is to be added to the stored logarithms.
    pub width_scale: f64,
    log_shift: f64,
    /// Whether no n can fall to its least before the next exact step. All widths then change alike, so only those two do.
    is_even: bool,
}

impl Fading {
    pub fn new(half_life: f64) -> Self {
        let factor = fading_factor(half_life);
        let (width_factor, log_factor) = (1.0 / factor.sqrt(), libm::log(factor));
        Fading { factor, width_factor, log_factor, width_scale: 1.0, log_shift: 0.0, is_even: false }
    }

    /// Before reward number `count`. It leaves the sums, which are now the means times n.
    #[inline(always)]
    pub fn apply<S: Simd>(&mut self, simd: S, arms: &mut [Across], kept: Kept, count: u64) {
        let Fading { factor, width_factor, log_factor, is_even, .. } = *self;
        if is_even && !kept.squares {
            for arm in &mut *arms {
                arm.n = (f64x8::load_array_ref(simd, &arm.n) * factor).to_array();
            }
        } else {
            for arm in &mut *arms {
                let (before, width) =
                    (f64x8::load_array_ref(simd, &arm.n), f64x8::load_array_ref(simd, &arm.width));
                let n = faded(before, factor);
                arm.n = n.to_array();
                if kept.squares {
                    arm.squares =
                        (f64x8::load_array_ref(simd, &arm.squares) * (n / before.max(LEAST_N))).to_array();
                }
                match kept.width.filter(|_| !is_even) {
                    Some(Width::Log) => arm.width = (width + log_factor).max(LEAST_LOG).to_array(),
                    Some(_) => arm.width = (width * width_factor).min(WIDEST).to_array(),
                    None => {}
                }
            }
        }
        if is_even {
            (self.width_scale, self.log_shift) =
                (self.width_scale * width_factor, self.log_shift + log_factor);
        }
        if count.is_multiple_of(MOST_ROUGH_STEPS) {
            apart!(simd, self.restart(simd, arms, kept));
        }
    }

    /// What is stored as the width for these counts.
    #[inline(always)]
    pub fn stored<S: Simd>(&self, width: Width, n: f64x8<S>) -> f64x8<S> {
        match width {
            Width::Log => Width::Log.of_eight(n) - self.log_shift,
            _ => 1.0 / (n.sqrt() * self.width_scale),
        }
    }

    #[inline(always)]
    fn restart<S: Simd>(&mut self, simd: S, arms: &mut [Across], kept: Kept) {
        let safe = 2.0 * LEAST_N / self.factor.powi(MOST_ROUGH_STEPS as i32);
        (self.width_scale, self.log_shift) = (1.0, 0.0);
        self.is_even = arms.iter().flat_map(|arm| arm.n).all(|n| n > safe);
        let Some(width) = kept.width else { return };
        for arm in arms {
            arm.width = self.stored(width, f64x8::load_array_ref(simd, &arm.n).max(LEAST_N)).to_array();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::ROUGHNESS;

    #[test]
    fn rough_widths_and_logarithms_stay_well_within_their_bound() {
        let cases =
            [1.0, 3.7, 50.0, 100.0, 1e3, 1e4, 1e9, 1e17].into_iter().flat_map(|h| [(h, 1e-6), (h, 0.5)]);
        for ((half_life, least), width) in
            cases.flat_map(|case| [(case, Width::Log), (case, Width::INVERSE_ROOT)])
        {
            let (n, mut fading) =
                ([1.0, 1.7, 10.0 * least, least, 1e12, 333.3, 2.0, 1e3], Fading::new(half_life));
            let mut arms = [Across { n, width: n.map(|n| width.of(n)), ..Across::default() }];
            for count in 1..50_000 {
                fading.apply(
                    fearless_simd::Fallback::new(),
                    &mut arms,
                    Kept { width: Some(width), squares: false },
                    count,
                );
                for (n, stored) in arms[0].n.into_iter().zip(arms[0].width) {
                    let error = match width {
                        Width::Log => stored + fading.log_shift - n.ln(),
                        _ => stored * fading.width_scale * n.sqrt() - 1.0,
                    };
                    assert!(error.abs() < ROUGHNESS / 10.0, "{error} under {half_life}");
                }
            }
        }
    }
}
