//! Kaplan and Meier's (1958) estimate of each arm's chance of reaching each bar, where a draw that reaches its own is hidden.
//!
//! A pull changes its arm's estimate at every bar. At each, only the pulls under a bar that is at least as high count.

use super::lanes::{count, for_each_arm, ratio, rough_widths};
use crate::memory::abreast::{Across, LANES};
use crate::world::{Bar, Draws};
use fearless_simd::{f64x8, prelude::*};

/// One arm's counts at one bar, in all runs.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct RiskSet {
    pulls: [f64; LANES],
    share: [f64; LANES],
    /// How many of the pulls reached the bar, and how many of those had it for their own, and so were hidden.
    reached: [f64; LANES],
    hidden: [f64; LANES],
}

#[derive(Clone)]
pub struct KaplanMeier {
    rising: Vec<f64>,
    /// Arms × bars.
    sets: Vec<RiskSet>,
}

impl KaplanMeier {
    pub fn new(rising: Vec<f64>, arms: usize) -> Self {
        KaplanMeier { sets: vec![RiskSet::default(); arms * rising.len()], rising }
    }

    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, draws: Draws) {
        let (rising, all) = (&self.rising[..], &mut self.sets[..]);
        let (own, known) = (f64x8::splat(simd, draws.bar.height), draws.known(simd));
        for_each_arm(
            simd,
            draws.pulls,
            #[inline(always)]
            |arm, runs| {
                let sets = &mut all[arm * rising.len()..][..rising.len()];
                count(&mut sets[draws.bar.rank].hidden, runs & known.simd_ge(own));
                // Every pull is at risk at the lowest bar.
                let (mut at_risk, mut share) = (count(&mut { sets[0].pulls }, runs), f64x8::splat(simd, 1.0));
                for (sets, &height) in sets.iter_mut().zip(rising) {
                    count(&mut sets.pulls, runs & own.simd_ge(height));
                    let reached = count(&mut sets.reached, runs & known.simd_ge(height));
                    share *= ratio(reached, at_risk);
                    sets.share = share.to_array();
                    at_risk = reached - f64x8::load_array_ref(simd, &sets.hidden);
                }
            },
        );
    }

    #[inline(always)]
    pub fn show<S: Simd>(&self, simd: S, bar: Bar, arms: &mut [Across]) {
        let (bars, all) = (self.rising.len(), &self.sets[bar.rank..]);
        for (number, arm) in arms.iter_mut().enumerate() {
            let RiskSet { pulls, share, .. } = all[number * bars];
            (arm.n, arm.mean, arm.width) =
                (pulls, share, rough_widths(f64x8::load_array(simd, pulls)).to_array());
        }
    }
}
