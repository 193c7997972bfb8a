//! A compiled index for eight runs at once, with a group for each arm and a lane for each run.

use super::group::IndexGroup;
use crate::memory::{Knowledge, LANES};
use crate::{bits::Bits, math::whole};
use fearless_simd::{f64x8, mask64x8, prelude::*};

/// Copies every run's counts and means.
#[inline(always)]
pub fn show<S: Simd>(simd: S, knowledge: &Knowledge, groups: &mut [IndexGroup]) {
    for (group, (n, mean)) in groups.iter_mut().zip(knowledge.counts_and_means()) {
        // The score of an arm without rewards is not used.
        let n = f64x8::load_array_ref(simd, n);
        (group.n, group.mean) = (n.simd_eq(0.0).select(f64x8::splat(simd, 1.0), n).to_array(), *mean);
    }
}

/// An arm with the best score in each run, and as bits the runs in which it is alone there and no score is NaN.
#[inline(always)]
pub fn winners<S: Simd>(simd: S, groups: &[IndexGroup]) -> ([usize; LANES], u64) {
    let none = f64x8::splat(simd, f64::NEG_INFINITY);
    let (mut top, mut second, mut arms, mut nans) =
        (none, none, f64x8::splat(simd, 0.0), mask64x8::splat(simd, false));
    for group in groups {
        let scores = f64x8::load_array_ref(simd, &group.score);
        arms = scores.simd_gt(top).select(f64x8::load_array_ref(simd, &group.arm), arms);
        (top, second, nans) = (top.max(scores), second.max(top.min(scores)), nans | scores.is_nan());
    }
    (arms.to_array().map(whole), (top.simd_gt(second) & !nans).bits())
}

/// Copies one run's statistics and scores into groups of eight arms.
pub fn copy_run(groups: &[IndexGroup], lane: usize, run: &mut [IndexGroup]) {
    for (arm, group) in groups.iter().enumerate() {
        run[arm / 8].show(arm % 8, group.n[lane], group.mean[lane]);
        (run[arm / 8].score[arm % 8], run[arm / 8].variance[arm % 8]) =
            (group.score[lane], group.variance[lane]);
    }
    // A spare lane is never scored here.
    run[(groups.len() - 1) / 8].score[(groups.len() - 1) % 8 + 1..].fill(f64::NEG_INFINITY);
}
