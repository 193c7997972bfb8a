//! [`super::Tally::faded`] for eight runs at a time.
//!
//! A square root and a division for every arm at every step would cost more than all the rest. So roots and widths are
//! only scaled, which leaves them rough. A policy that is not sure of its choice by those is given exact ones.

use super::abreast::{Across, WIDEST};
use super::tally::{LEAST_N, fading_factor};
use fearless_simd::{f64x8, prelude::*};

/// Each step adds less than 2⁻⁵¹ to the roughness, so roots and widths are made exact after so many.
const MOST_ROUGH_STEPS: u64 = 1024;

/// The columns that are kept up besides n and the mean.
#[derive(Clone, Copy, PartialEq)]
pub struct Kept {
    pub roots: bool,
    pub widths: bool,
    pub squares: bool,
}

#[derive(Clone)]
pub struct Fading {
    factor: f64,
    root_factor: f64,
    width_factor: f64,
    /// What the stored widths are to be multiplied by.
    pub width_scale: f64,
    /// Whether no n can fall to its least before the next exact step. All widths then grow alike, so only the scale does.
    is_even: bool,
}

impl Fading {
    pub fn new(half_life: f64) -> Self {
        let factor = fading_factor(half_life);
        Fading {
            factor,
            root_factor: factor.sqrt(),
            width_factor: 1.0 / factor.sqrt(),
            width_scale: 1.0,
            is_even: false,
        }
    }

    /// Before reward number `count`. It leaves the sums, which are now the means times n.
    #[inline(always)]
    pub fn apply<S: Simd>(&mut self, simd: S, arms: &mut [Across], kept: Kept, count: u64) {
        let is_exact = count.is_multiple_of(MOST_ROUGH_STEPS);
        let Fading { factor, root_factor, width_factor, is_even, .. } = *self;
        for arm in &mut *arms {
            let before = f64x8::load_array_ref(simd, &arm.n);
            // An unplayed arm stays at 0.
            let n = (before * factor).max(before.min(LEAST_N));
            arm.n = n.to_array();
            if kept.squares {
                arm.squares =
                    (f64x8::load_array_ref(simd, &arm.squares) * (n / before.max(LEAST_N))).to_array();
            }
            if is_exact {
                (arm.root, arm.width) = (n.sqrt().to_array(), (1.0 / n.sqrt()).to_array());
                continue;
            }
            if kept.roots {
                arm.root =
                    (f64x8::load_array_ref(simd, &arm.root) * root_factor).max(1.0 / WIDEST).to_array();
            }
            if kept.widths && !is_even {
                arm.width = (f64x8::load_array_ref(simd, &arm.width) * width_factor).min(WIDEST).to_array();
            }
        }
        if is_exact {
            self.restart(arms);
        } else if is_even {
            self.width_scale *= width_factor;
        }
    }

    #[cold]
    fn restart(&mut self, arms: &[Across]) {
        let safe = 2.0 * LEAST_N / self.factor.powi(MOST_ROUGH_STEPS as i32);
        (self.width_scale, self.is_even) = (1.0, arms.iter().flat_map(|arm| arm.n).all(|n| n > safe));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::ROUGHNESS;

    #[test]
    fn rough_roots_and_widths_stay_well_within_their_bound() {
        let cases =
            [1.0, 3.7, 50.0, 100.0, 1e3, 1e4, 1e9, 1e17].into_iter().flat_map(|h| [(h, 1e-6), (h, 0.5)]);
        for (half_life, least) in cases {
            let (n, mut fading) =
                ([1.0, 1.7, 10.0 * least, least, 1e12, 333.3, 2.0, 1e3], Fading::new(half_life));
            let root = n.map(f64::sqrt);
            let mut arms = [Across { n, root, width: root.map(f64::recip), ..Across::default() }];
            let kept = Kept { roots: true, widths: true, squares: false };
            for count in 1..100_000 {
                fading.apply(fearless_simd::Fallback::new(), &mut arms, kept, count);
                for ((n, root), width) in arms[0].n.into_iter().zip(arms[0].root).zip(arms[0].width) {
                    let width = width * fading.width_scale;
                    assert!(
                        (root / n.sqrt() - 1.0).abs().max((width * n.sqrt() - 1.0).abs()) < ROUGHNESS / 10.0
                    );
                }
            }
        }
    }
}
