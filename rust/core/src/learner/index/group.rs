//! What a compiled formula reads and writes, and questions about all arms in that form.

use crate::random::PolicyRng;
use fearless_simd::{f64x8, mask64x8, prelude::*};

/// Eight states of arms, and what the formula makes of them.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct IndexGroup {
    pub(crate) arm: [f64; 8],
    pub(crate) n: [f64; 8],
    pub(crate) mean: [f64; 8],
    pub(crate) low: [f64; 8],
    pub(crate) high: [f64; 8],
    pub(crate) score: [f64; 8],
    pub(crate) variance: [f64; 8],
}

impl IndexGroup {
    /// A negative number marks a lane that holds no arm.
    pub(crate) const SPARE: Self = IndexGroup {
        arm: [-1.0; 8],
        n: [1.0; 8],
        mean: [0.0; 8],
        low: [0.0; 8],
        high: [0.0; 8],
        score: [0.0; 8],
        variance: [0.0; 8],
    };

    /// Room for so many arms.
    pub fn numbered(arms: usize) -> Vec<Self> {
        let mut groups = vec![IndexGroup::SPARE; arms.div_ceil(8)];
        (0..arms).for_each(|arm| groups[arm / 8].arm[arm % 8] = arm as f64);
        groups
    }

    #[inline(always)]
    pub fn show(&mut self, lane: usize, n: f64, mean: f64) {
        (self.n[lane], self.mean[lane]) = (n, mean);
    }
}

/// An arm with the highest entry in `row`, that entry, and the highest of all other arms.
#[inline(always)]
pub fn top_two<'a, S: Simd>(
    simd: S,
    groups: impl Iterator<Item = &'a IndexGroup>,
    row: impl Fn(&IndexGroup) -> &[f64; 8],
) -> (usize, f64, f64) {
    let none = f64x8::splat(simd, f64::NEG_INFINITY);
    let (mut tops, mut seconds, mut arms) = (none, none, f64x8::splat(simd, 0.0));
    for group in groups {
        let high = f64x8::load_array_ref(simd, row(group));
        arms = high.simd_gt(tops).select(f64x8::load_array_ref(simd, &group.arm), arms);
        (tops, seconds) = (tops.max(high), seconds.max(tops.min(high)));
    }
    let top = tops.reduce_max();
    let lane = tops.simd_eq(top).to_bitmask().trailing_zeros() as usize % 8;
    let second = mask64x8::from_bitmask(simd, 1 << lane).select(seconds, tops).reduce_max();
    // The sum has the whole number in its last bits, which is cheaper than a cast that saturates.
    ((arms.to_array()[lane] + (1u64 << 52) as f64).to_bits() as u32 as usize, top, second)
}

/// The arm with the best score, and the second best score. `None` if a score is NaN.
#[inline(always)]
pub fn best<'a, S: Simd>(
    simd: S,
    groups: impl Iterator<Item = &'a IndexGroup> + Clone,
    rng: &mut PolicyRng,
) -> Option<(usize, f64)> {
    let mut nans = mask64x8::splat(simd, false);
    let watched = groups.clone().inspect(
        #[inline(always)]
        |group| nans |= f64x8::load_array_ref(simd, &group.score).is_nan(),
    );
    let (arm, top, second) = top_two(simd, watched, |group| &group.score);
    if nans.any_true() {
        return None;
    }
    Some((if top > second { arm } else { break_tie(simd, groups, top, rng) }, second))
}

/// One of the arms whose score is `top`, drawn as for a built-in policy.
#[inline(always)]
fn break_tie<'a, S: Simd>(
    simd: S,
    groups: impl Iterator<Item = &'a IndexGroup> + Clone,
    top: f64,
    rng: &mut PolicyRng,
) -> usize {
    let mut ties = 0;
    for group in groups.clone() {
        ties += tied(simd, group, top).count_ones();
    }
    let mut skip = rng.index(ties as usize) as u32;
    for group in groups {
        let mut lanes = tied(simd, group, top);
        if skip < lanes.count_ones() {
            (0..skip).for_each(|_| lanes &= lanes - 1);
            return group.arm[lanes.trailing_zeros() as usize] as usize;
        }
        skip -= lanes.count_ones();
    }
    unreachable!("the draw is below the number of ties")
}

#[inline(always)]
fn tied<S: Simd>(simd: S, group: &IndexGroup, top: f64) -> u64 {
    let (scores, arms) = (f64x8::load_array_ref(simd, &group.score), f64x8::load_array_ref(simd, &group.arm));
    (scores.simd_eq(top) & arms.simd_ge(0.0)).to_bitmask()
}
