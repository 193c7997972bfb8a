//! The largest of a slice of scores, such as an index function gives.

use crate::random::PolicyRng;
use fearless_simd::{f64x8, prelude::*};

/// Ties fall as they do for a built-in policy. `None` if a score is NaN.
#[inline(always)]
pub fn argmax<S: Simd>(simd: S, scores: &[f64], rng: &mut PolicyRng) -> Option<usize> {
    let Some(last) = scores.last_chunk::<8>() else { return scalar_argmax(scores.iter().copied(), rng) };
    // The last eight overlap the groups before them, which changes no maximum.
    let (groups, last) = (scores[..scores.len() - 1].as_chunks::<8>().0, f64x8::load_array_ref(simd, last));
    let (mut tops, mut nans) = (last, last.is_nan());
    for group in groups {
        let group = f64x8::load_array_ref(simd, group);
        (tops, nans) = (tops.max(group), nans | group.is_nan());
    }
    if scores.len() > 64 || nans.any_true() {
        return scalar_argmax(scores.iter().copied(), rng);
    }
    let top = tops.reduce_max();
    let mut bits = last.simd_eq(top).to_bitmask() << (scores.len() - 8);
    for (index, group) in groups.iter().enumerate() {
        bits |= f64x8::load_array_ref(simd, group).simd_eq(top).to_bitmask() << (8 * index);
    }
    if bits.is_power_of_two() {
        Some(bits.trailing_zeros() as usize)
    } else {
        scalar_argmax(scores.iter().copied(), rng)
    }
}

/// The place of the largest of any number of scores. It is `None` too if there are none.
#[inline(always)]
pub fn scalar_argmax(scores: impl Iterator<Item = f64> + Clone, rng: &mut PolicyRng) -> Option<usize> {
    let (mut top, mut first, mut ties) = (f64::NEG_INFINITY, 0, 0);
    for (place, score) in scores.clone().enumerate() {
        if score > top {
            (top, first, ties) = (score, place, 1);
        } else if score == top {
            ties += 1;
        } else if score.is_nan() {
            return None;
        }
    }
    if ties == 1 && top > f64::NEG_INFINITY {
        return Some(first);
    }
    scores
        .enumerate()
        .skip(first)
        .filter(|&(_, score)| score == top)
        .nth(rng.index(ties))
        .map(|(place, _)| place)
}
