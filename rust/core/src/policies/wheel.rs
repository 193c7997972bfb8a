//! Picks an arm in proportion to its weight, while the weights change one at a time.
//!
//! It adds up in another order than the rule does. So a spin that lands within rounding of an edge gives no
//! answer, and the caller then works out the rule's own totals.

use crate::cpu::each;
use fearless_simd::{f32x8, prelude::*};

const FEW: usize = 32;
/// Below this total, weights may have lost digits to underflow.
const TINY: f32 = 1e-30;

#[derive(Clone)]
#[repr(C, align(32))]
pub struct Wheel {
    /// For few arms. Arm i is in row i mod 4, so that running totals take few additions.
    rows: [[f32; 8]; 4],
    /// For many: entry i is the sum of entries 2i and 2i + 1, and the second half has the weights.
    tree: Vec<f64>,
    /// The share of the total by which an edge may be off.
    rounding: f32,
}

/// A wheel that never gives an answer.
impl Default for Wheel {
    fn default() -> Self {
        Wheel { rows: [[0.0; 8]; 4], tree: Vec::new(), rounding: f32::INFINITY }
    }
}

impl Wheel {
    /// A weight may differ from the rule's by `roundings` units in the last place.
    pub fn new(weights: &[f64], roundings: f64) -> Self {
        let rounding = (4.0 * f64::EPSILON * (weights.len() as f64 + roundings)) as f32;
        let mut wheel = Wheel { rounding, ..Wheel::default() };
        if weights.len() <= FEW {
            wheel.rounding += 16.0 * f32::EPSILON;
            weights.iter().enumerate().for_each(|(arm, &weight)| wheel.set(arm, weight));
        } else {
            let (leaves, tree) = (weights.len().next_power_of_two(), &mut wheel.tree);
            tree.resize(2 * leaves, 0.0);
            tree[leaves..][..weights.len()].copy_from_slice(weights);
            (1..leaves).rev().for_each(|node| tree[node] = tree[2 * node] + tree[2 * node + 1]);
        }
        wheel
    }

    #[inline(always)]
    pub fn set(&mut self, arm: usize, mut weight: f64) {
        if self.tree.is_empty() {
            self.rows[arm % 4][arm / 4 % 8] = weight as f32;
            return;
        }
        let mut node = self.tree.len() / 2 + arm;
        while node > 0 {
            self.tree[node] = weight;
            (weight, node) = (weight + self.tree[node ^ 1], node / 2);
        }
    }

    /// The arm whose part of the total holds the share `u` of it, if that is beyond doubt.
    #[inline(always)]
    pub fn spin<S: Simd>(&self, simd: S, u: f64) -> Option<usize> {
        if !self.tree.is_empty() {
            return self.descend(u);
        }
        let row = each!(|row| f32x8::load_array_ref(simd, row));
        let (a, b) = (row(&self.rows[0]), row(&self.rows[0]) + row(&self.rows[1]));
        let (c, d) = (b + row(&self.rows[2]), b + (row(&self.rows[2]) + row(&self.rows[3])));
        let zero = f32x8::splat(simd, 0.0);
        let ends = d + zero.slide_within_blocks::<3>(d);
        let ends = ends + zero.slide_within_blocks::<2>(ends);
        let own = f32x8::from_fn(simd, |lane| ends[lane | 3]);
        let (low, high) = own.split();
        let total = own + high.combine(low);
        let ends = ends + zero.split().0.combine(low);
        let point = total * u as f32 - (ends - d);
        let (a, b, c, d) = (a - point, b - point, c - point, d - point);
        let nearest = a.abs().min(b.abs()).min(c.abs().min(d.abs()));
        let passed = each!(|x| f32x8::is_sign_negative(x).to_bitmask().count_ones());
        let passed = (passed(a) + passed(b)) + (passed(c) + passed(d));
        nearest.simd_gt(total * self.rounding + TINY).all_true().then_some(passed as usize)
    }

    #[inline(never)]
    fn descend(&self, u: f64) -> Option<usize> {
        let (mut node, mut point, leaves) = (1, u * self.tree[1], self.tree.len() / 2);
        while node < leaves {
            let right = point >= self.tree[2 * node];
            point -= self.tree[2 * node] * f64::from(right);
            node = 2 * node + usize::from(right);
        }
        let doubt = f64::from(self.rounding) * self.tree[1] + f64::from(TINY);
        (doubt < point && point + doubt < self.tree[node]).then_some(node - leaves)
    }
}
