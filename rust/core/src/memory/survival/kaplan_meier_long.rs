//! Kaplan and Meier's estimate over many bars. Each run has counts of its own, with eight bars in a vector.

use super::lanes::{count, ratio, rough_widths};
use crate::cpu::{Row, each, for_lanes};
use crate::memory::abreast::{Across, LANES};
use crate::world::{Bar, Draws};
use fearless_simd::{f64x8, prelude::*};

/// One arm of one run at eight bars: how many of its pulls reached the bar before, and this one.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct RiskSet {
    at_risk: [f64; 8],
    reached: [f64; 8],
}

#[derive(Clone)]
pub struct KaplanMeierLong {
    /// For each group of eight: its bars, and the bar before each. No draw reaches a spare one.
    heights: Vec<[Row; 2]>,
    runs: usize,
    /// These are all arms × runs × groups.
    sets: Vec<RiskSet>,
    pulls: Vec<Row>,
    ratios: Vec<Row>,
    shares: Vec<Row>,
}

impl KaplanMeierLong {
    pub fn new(rising: &[f64], runs: usize, arms: usize) -> Self {
        let height = |place: usize| {
            place.checked_sub(1).map_or(f64::NEG_INFINITY, |rank| *rising.get(rank).unwrap_or(&f64::INFINITY))
        };
        let row = |first: usize| Row(std::array::from_fn(|place| height(first + place)));
        let heights: Vec<_> =
            (0..rising.len()).step_by(8).map(|first| [row(first + 1), row(first)]).collect();
        let size = arms * runs * heights.len();
        KaplanMeierLong {
            heights,
            runs,
            sets: vec![RiskSet { at_risk: [0.0; 8], reached: [0.0; 8] }; size],
            pulls: vec![Row([0.0; 8]); size],
            ratios: vec![Row([1.0; 8]); size],
            shares: vec![Row([1.0; 8]); size],
        }
    }

    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, draws: Draws) {
        let (groups, runs, Bar { height, rank, .. }) = (self.heights.len(), self.runs, *draws.bar);
        let load = each!(|row: &Row| f64x8::load_array_ref(simd, &row.0));
        let (known, mut firsts) = (draws.known(simd).to_array(), [0; LANES]);
        for (lane, (&(arm, _), first)) in draws.pulls.iter().zip(&mut firsts).enumerate() {
            *first = (arm * runs + lane) * groups;
            let counts =
                self.sets[*first..].iter_mut().zip(&mut self.pulls[*first..]).zip(&mut self.ratios[*first..]);
            for (((sets, pulls), ratios), [heights, lower]) in counts.zip(&self.heights[..=rank / 8]) {
                let counted = load(heights).simd_le(height);
                count(&mut pulls.0, counted);
                let at_risk = count(&mut sets.at_risk, counted & load(lower).simd_le(known[lane]));
                ratios.0 =
                    ratio(count(&mut sets.reached, load(heights).simd_le(known[lane])), at_risk).to_array();
            }
        }
        // Each product waits for the last, so the runs take turns.
        let (ratios, shares, mut products) = (&self.ratios[..], &mut self.shares[..], [1.0; LANES]);
        for group in 0..groups {
            for_lanes(
                runs,
                each!(|lane| {
                    for (share, ratio) in
                        shares[firsts[lane] + group].0.iter_mut().zip(&ratios[firsts[lane] + group].0)
                    {
                        products[lane] *= ratio;
                        *share = products[lane];
                    }
                }),
            );
        }
    }

    #[inline(always)]
    pub fn show<S: Simd>(&self, simd: S, bar: Bar, arms: &mut [Across]) {
        let (groups, runs, place) = (self.heights.len(), self.runs, bar.rank % 8);
        let offsets: [_; LANES] = std::array::from_fn(|lane| lane.min(runs - 1) * groups + bar.rank / 8);
        let gather = each!(|rows: &[Row]| f64x8::from_fn(simd, each!(|lane| rows[offsets[lane]].0[place])));
        let tables = self.pulls.chunks_exact(runs * groups).zip(self.shares.chunks_exact(runs * groups));
        for (arm, (pulls, shares)) in arms.iter_mut().zip(tables) {
            let pulls = gather(pulls);
            (arm.n, arm.mean, arm.width) =
                (pulls.to_array(), gather(shares).to_array(), rough_widths(pulls).to_array());
        }
    }
}
