//! Picks an arm in proportion to its weight, while the weights change one at a time.
//!
//! It rounds otherwise than the rule does. So a spin that lands within rounding of an edge gives no answer, and
//! the caller then works out the rule's own totals, and makes a new wheel.

use crate::random::unit;
use fearless_simd::{i32x16, prelude::*};

#[allow(clippy::large_enum_variant, reason = "a box would add a load to every step")]
// A tag of its own is quicker to read than one packed into the tree's fields.
#[repr(u8)]
pub enum Wheel {
    Few(Notches),
    Many(SumTree),
}

/// A wheel that never gives an answer.
impl Default for Wheel {
    fn default() -> Self {
        Wheel::Few(Notches::default())
    }
}

impl Wheel {
    /// A weight may differ from the rule's by `roundings` units in the last place. The largest must be 1.
    pub fn new(weights: &[f64], roundings: f64) -> Self {
        let rounding = 4.0 * f64::EPSILON * (weights.len() as f64 + roundings);
        if weights.len() <= FEW {
            Wheel::Few(Notches::new(weights, rounding))
        } else {
            Wheel::Many(SumTree::new(weights, rounding))
        }
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, arm: usize, weight: f64) {
        match self {
            Wheel::Few(notches) => notches.set(simd, arm, weight),
            Wheel::Many(tree) => tree.set(arm, weight),
        }
    }

    /// The arm whose part of the total holds the share `unit(word)` of it, if that is beyond doubt.
    #[inline(always)]
    pub fn spin<S: Simd>(&self, simd: S, word: u64) -> Option<usize> {
        match self {
            Wheel::Few(notches) => notches.spin(simd, word),
            Wheel::Many(tree) => tree.spin(unit(word)),
        }
    }
}

const FEW: usize = 32;
/// A new wheel's notches. Its total can then rise 256-fold, and the further it falls, the more spins fail.
const NOTCHES: f64 = (1 << 23) as f64;
const TOO_MANY: i64 = 1 << 31;
/// From entry `FEW - arm` on, it selects the lanes from `arm` on.
static ONWARD: [[i32; FEW]; 2] = [[0; FEW], [-1; FEW]];

/// Weights as whole numbers, whose running totals can be kept up for ever without drifting.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Notches {
    /// The running totals. They wrap around while `total` is too large for them.
    ends: [[i32; 16]; 2],
    sizes: [u32; FEW],
    total: i64,
    /// Notches for a weight of 1.
    scale: f64,
    /// By how many notches an edge may be off.
    doubt: i64,
}

impl Notches {
    fn new(weights: &[f64], rounding: f64) -> Self {
        // Each size is off by up to half a notch, and a spin's point by up to two.
        let doubt = (weights.len() as f64 + 2.0 + rounding.min(1.0) * TOO_MANY as f64) as i64;
        let mut notches = Notches { scale: NOTCHES / weights.iter().sum::<f64>(), doubt, ..Self::default() };
        for (arm, &weight) in weights.iter().enumerate() {
            notches.set(fearless_simd::Fallback::new(), arm, weight);
        }
        notches
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, simd: S, arm: usize, weight: f64) {
        let (arm, size) = (arm % FEW, weight * self.scale);
        let size = if size < TOO_MANY as f64 { size } else { TOO_MANY as f64 };
        // Adding 2⁵² leaves the nearest whole number in the low bits, sooner than a cast would.
        let size = (size + (1u64 << 52) as f64).to_bits() as u32;
        let change = i64::from(size) - i64::from(std::mem::replace(&mut self.sizes[arm], size));
        self.total += change;
        let onward = &ONWARD.as_flattened()[FEW - arm..][..FEW];
        for (ends, onward) in self.ends.iter_mut().zip(onward.as_chunks().0) {
            let changes = i32x16::load_array_ref(simd, onward) & change as i32;
            *ends = (i32x16::load_array_ref(simd, ends) + changes).to_array();
        }
    }

    #[inline(always)]
    fn spin<S: Simd>(&self, simd: S, word: u64) -> Option<usize> {
        let point = ((word >> 32).wrapping_mul(self.total as u64) >> 32) as i64;
        let [low, high] = &self.ends;
        let (low, high) = (i32x16::load_array_ref(simd, low), i32x16::load_array_ref(simd, high));
        let beyond = low.simd_gt(point as i32).to_bitmask() | high.simd_gt(point as i32).to_bitmask() << 16;
        let arm = beyond.trailing_zeros() as usize % FEW;
        let left = i64::from(self.ends.as_flattened()[arm]) - point;
        (self.total < TOO_MANY && self.doubt < left && left + self.doubt < i64::from(self.sizes[arm]))
            .then_some(arm)
    }
}

/// Below this total, weights may have lost digits to underflow.
const TINY: f64 = 1e-30;

pub struct SumTree {
    /// Entry i is the sum of entries 2i and 2i + 1, and the second half has the weights.
    sums: Vec<f64>,
    /// The share of the total by which an edge may be off.
    rounding: f64,
}

impl SumTree {
    fn new(weights: &[f64], rounding: f64) -> Self {
        let leaves = weights.len().next_power_of_two();
        let mut sums = vec![0.0; 2 * leaves];
        sums[leaves..][..weights.len()].copy_from_slice(weights);
        (1..leaves).rev().for_each(|node| sums[node] = sums[2 * node] + sums[2 * node + 1]);
        SumTree { sums, rounding }
    }

    #[inline(always)]
    fn set(&mut self, arm: usize, mut weight: f64) {
        let mut node = self.sums.len() / 2 + arm;
        while node > 0 {
            self.sums[node] = weight;
            (weight, node) = (weight + self.sums[node ^ 1], node / 2);
        }
    }

    #[inline(never)]
    fn spin(&self, u: f64) -> Option<usize> {
        let (mut node, mut point, leaves) = (1, u * self.sums[1], self.sums.len() / 2);
        while node < leaves {
            let right = point >= self.sums[2 * node];
            point -= self.sums[2 * node] * f64::from(right);
            node = 2 * node + usize::from(right);
        }
        let doubt = self.rounding * self.sums[1] + TINY;
        (doubt < point && point + doubt < self.sums[node]).then_some(node - leaves)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};
    use crate::random::{SplitMix, Words};

    /// Whole runs seldom have a spin this close to an edge, or a weight this far from its start.
    #[test]
    fn an_answer_is_the_rules_even_beside_an_edge_and_after_weights_swing() {
        for ((_, cpu), arms) in
            Cpu::available().into_iter().flat_map(|cpu| [2, 7, 32, 33].map(|arms| (cpu, arms)))
        {
            let (mut words, mut answers) = (SplitMix(arms), 0);
            let mut weights: Vec<f64> = (0..arms).map(|arm| 1.0 / (1 + arm) as f64).collect();
            let mut wheel = Wheel::new(&weights, 8.0);
            for _ in 0..50_000 {
                let arm = words.below(arms) as usize;
                // Now and then a weight is up to 10⁶ times larger or smaller than usual.
                let swing = if words.below(4 * arms) == 0 { 12.0 } else { 1.0 };
                weights[arm] = libm::pow(10.0, swing * (words.uniform() - 0.5)) / arms as f64;
                on_cpu!(cpu, simd => wheel.set(simd, arm, weights[arm]));
                let ends: Vec<f64> = (1..=weights.len()).map(|end| weights[..end].iter().sum()).collect();
                let total = ends[ends.len() - 1];
                let edge = ends[words.below(arms) as usize] / total;
                let beside = edge + (words.uniform() - 0.5) * libm::pow(10.0, -16.0 * words.uniform());
                for word in [words.word(), (beside * 2f64.powi(64)) as u64] {
                    if let Some(arm) = on_cpu!(cpu, simd => wheel.spin(simd, word)) {
                        assert_eq!(arm, ends.partition_point(|&end| end <= unit(word) * total));
                        answers += 1;
                    }
                }
            }
            assert!(answers > 40_000, "{answers} answers among {arms} arms");
        }
    }
}
