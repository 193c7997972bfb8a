//! The share of each arm's draws that reach each bar, where all draws are seen.
//!
//! The bars are parted into a few blocks, and each block is a Fenwick tree that a draw enters on the way of its binary
//! search. So a step's time grows only with the logarithm of their number.

use super::lanes::{count, for_each_arm, rough_widths};
use crate::cpu::{Row, each, for_lanes};
use crate::memory::abreast::{Across, LANES};
use crate::world::{Bar, Draws};
use fearless_simd::{f64x8, prelude::*, u64x8};

const MOST_BLOCKS: usize = 16;

#[derive(Clone)]
pub struct Empirical {
    /// Node j has the j-th lowest bar. No draw reaches a spare one.
    heights: Vec<f64>,
    /// The nodes in a block, which is a power of two, and the bar that ends each block.
    block: usize,
    ends: Vec<f64>,
    /// Arms × blocks: the draws that reach the block's end.
    beyond: Vec<Row>,
    /// Nodes × arms, unless a block has only its end. With i the lowest bit of j, node j counts the draws that reach its
    /// bar, and not that of node j + i.
    inside: Vec<Row>,
    /// 1/n for each arm.
    inverses: Vec<Row>,
}

impl Empirical {
    pub fn new(rising: &[f64], arms: usize) -> Self {
        let block = rising.len().div_ceil(MOST_BLOCKS).next_power_of_two();
        let blocks = rising.len().div_ceil(block);
        let mut heights = vec![f64::INFINITY; (blocks + 1) * block];
        heights[1..=rising.len()].copy_from_slice(rising);
        let zeros = |count| vec![Row([0.0; LANES]); count];
        Empirical {
            block,
            ends: (1..=blocks).map(|end| heights[end * block]).collect(),
            beyond: zeros(arms * blocks),
            inside: zeros(if block > 1 { heights.len() * arms } else { 0 }),
            heights,
            inverses: zeros(arms),
        }
    }

    /// The counts and widths are the same at all bars, and are kept in `arms`.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, Draws { pulls, shown, .. }: Draws, arms: &mut [Across]) {
        let (ends, beyond, inverses) = (&self.ends[..], &mut self.beyond[..], &mut self.inverses[..]);
        let draws = f64x8::load_array_ref(simd, shown);
        for_each_arm(
            simd,
            pulls,
            #[inline(always)]
            |arm, runs| {
                let n = count(&mut arms[arm].n, runs);
                (inverses[arm].0, arms[arm].width) = ((1.0 / n).to_array(), rough_widths(n).to_array());
                for (beyond, &end) in beyond[arm * ends.len()..][..ends.len()].iter_mut().zip(ends) {
                    count(&mut beyond.0, runs & draws.simd_ge(end));
                }
            },
        );
        if self.block > 1 {
            self.enter_blocks(draws, pulls, arms.len());
        }
    }

    #[inline(always)]
    fn enter_blocks<S: Simd>(&mut self, draws: f64x8<S>, pulls: &[(usize, f64)], arms: usize) {
        let (heights, inside, mut step) = (&self.heights[..], &mut self.inside[..], self.block / 2);
        let mut below = u64x8::splat(draws.simd, 0);
        for &end in &self.ends {
            below = draws.simd_ge(end).select(below + self.block as u64, below);
        }
        while step > 0 {
            let nodes = below + step as u64;
            let places = nodes.to_array().map(|node| node as usize);
            // In vectors, the search cannot be made a branch, which would be guessed wrong half of the time.
            let bars = f64x8::from_fn(draws.simd, each!(|lane| heights[places[lane]]));
            let reached = draws.simd_ge(bars);
            let ones = count(&mut [0.0; LANES], reached).to_array();
            for_lanes(
                pulls.len(),
                each!(|lane| inside[places[lane] * arms + pulls[lane].0].0[lane] += ones[lane]),
            );
            below = reached.select(nodes, below);
            step /= 2;
        }
    }

    #[inline(always)]
    pub fn show<S: Simd>(&self, simd: S, bar: Bar, arms: &mut [Across]) {
        let load = each!(|row: &Row| f64x8::load_array_ref(simd, &row.0));
        let (count, blocks, block) = (arms.len(), self.ends.len(), self.block);
        let (beyond, inside) = (&self.beyond[bar.rank >> block.trailing_zeros()..], &self.inside[..]);
        for (number, (arm, inverse)) in arms.iter_mut().zip(&self.inverses).enumerate() {
            let (mut reached, mut node) = (load(&beyond[number * blocks]), bar.rank + 1);
            while node & (block - 1) != 0 {
                reached += load(&inside[node * count + number]);
                node += node & node.wrapping_neg();
            }
            arm.mean = (reached * load(inverse)).to_array();
        }
    }
}
