//! What the estimates do with vectors.

use crate::{bits::Bits, cpu::each, memory::abreast::LANES};
use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

/// Calls `visit` once for each arm that was pulled, with the runs that pulled it.
#[inline(always)]
pub fn for_each_arm<S: Simd>(simd: S, pulls: &[(usize, f64)], mut visit: impl FnMut(usize, mask64x8<S>)) {
    let arms = match pulls.first_chunk::<LANES>() {
        Some(pulls) => u64x8::from_fn(simd, each!(|lane| pulls[lane].0 as u64)),
        None => u64x8::from_fn(simd, each!(|lane| pulls.get(lane).map_or(u64::MAX, |pull| pull.0 as u64))),
    };
    let mut left = (1u64 << pulls.len()) - 1;
    while left != 0 {
        let arm = pulls[left.trailing_zeros() as usize].0;
        let runs = arms.simd_eq(arm as u64);
        visit(arm, runs);
        left &= !runs.bits();
    }
}

/// Adds 1 in the lanes that are `counted`, and returns the new counts.
#[inline(always)]
pub fn count<S: Simd>(counts: &mut [f64; 8], counted: mask64x8<S>) -> f64x8<S> {
    let before = f64x8::load_array_ref(counted.token(), counts);
    let after = counted.select(before + 1.0, before);
    *counts = after.to_array();
    after
}

/// A factor of Kaplan and Meier's product. It is 1 where nothing was at risk.
#[inline(always)]
pub fn ratio<S: Simd>(reached: f64x8<S>, at_risk: f64x8<S>) -> f64x8<S> {
    // A select would become part of the product's chain of instructions.
    let one = f64x8::splat(reached.simd, 1.0);
    reached.max(one - at_risk) / at_risk.max(one)
}

/// 1/√n to within 4·10⁻¹¹ of its size, which the margin of `winner_by_ucb` covers a thousand times. Newton's method gets
/// there in half the time of a root and a division. For an n of 0 it is finite, and so large that all such arms tie.
#[inline(always)]
pub fn rough_widths<S: Simd>(n: f64x8<S>) -> f64x8<S> {
    // Halving the bits about halves the exponent.
    let guess = u64x8::splat(n.simd, 0x5fe6_eb50_c7b5_37a9) - (n.bitcast::<u64x8<S>>() >> 1);
    let (half, more) = (n * -0.5, f64x8::splat(n.simd, 1.5));
    let improve = each!(|width: f64x8<S>| width * (half * width).mul_add(width, more));
    improve(improve(improve(guess.bitcast())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};

    #[test]
    fn rough_widths_are_as_near_as_they_say() {
        for (_, cpu) in Cpu::available() {
            let width = |n: f64| on_cpu!(cpu, simd => rough_widths(f64x8::splat(simd, n))[0]);
            for n in (1..40_000).map(f64::from).flat_map(|n| [n, n * 25_000_001.0]) {
                assert!((width(n) * n.sqrt() - 1.0).abs() < 4e-11, "{n}");
            }
            assert!((1e100..1e200).contains(&width(0.0)));
        }
    }
}
