//! Threshold bandits with a bar for each step (Abernethy, Amin and Zhu, 2016). A pull pays 1 if its draw reaches the bar.

use crate::{Result, require};
use fearless_simd::{f64x8, prelude::*};

#[derive(Clone, Copy)]
pub struct Bar {
    /// In the core's units, as the draws are.
    pub height: f64,
    /// Its place among the distinct bars: from the lowest, and in the order of their first steps. The world has a phase
    /// for each, whose means are the chances of reaching it.
    pub rank: usize,
    pub phase: usize,
    /// Where that phase starts in a table of phases × arms.
    pub row: usize,
}

impl Bar {
    #[inline(always)]
    pub fn pays(self, draw: f64) -> f64 {
        f64::from(draw >= self.height)
    }
}

pub struct Bars {
    distinct: Vec<Bar>,
    /// The phase of each step.
    cycle: Vec<u16>,
    /// Whether a draw that reaches its bar is hidden.
    pub censored: bool,
}

impl Bars {
    /// `heights` has one for each phase.
    pub fn new(arms: usize, heights: &[f64], cycle: Vec<u16>, censored: bool) -> Result<Self> {
        let is_sound = !cycle.is_empty() && cycle.iter().all(|&phase| usize::from(phase) < heights.len());
        require(is_sound, "each step needs a bar")?;
        let mut rising = heights.to_vec();
        rising.sort_by(f64::total_cmp);
        require(rising.is_sorted_by(|a, b| a < b), "the bars must differ")?;
        let rank = |height| rising.partition_point(|&other| other < height);
        let bar = |(phase, &height)| Bar { height, rank: rank(height), phase, row: phase * arms };
        Ok(Bars { distinct: heights.iter().enumerate().map(bar).collect(), cycle, censored })
    }

    /// The distinct bars, by their phases.
    pub fn distinct(&self) -> &[Bar] {
        &self.distinct
    }

    /// After so many steps they start again.
    #[inline(always)]
    pub fn period(&self) -> usize {
        self.cycle.len()
    }

    /// The bar of step `turn` + 1, within the first period.
    #[inline(always)]
    pub fn in_turn(&self, turn: usize) -> &Bar {
        &self.distinct[usize::from(self.cycle[turn])]
    }

    #[inline(always)]
    pub fn at(&self, t: u64) -> Bar {
        *self.in_turn(((t - 1) % self.period() as u64) as usize)
    }

    /// What a policy is shown of these draws: NaN for one that is hidden.
    #[inline(always)]
    pub fn shown<S: Simd>(&self, bar: Bar, draws: f64x8<S>) -> f64x8<S> {
        let least_hidden = if self.censored { bar.height } else { f64::INFINITY };
        draws.simd_lt(least_hidden).select(draws, f64x8::splat(draws.simd, f64::NAN))
    }
}

/// One step's pulls under a bar, with an arm and its reward for each run, and what is shown of each draw.
#[derive(Clone, Copy)]
pub struct Draws<'a> {
    pub bar: &'a Bar,
    pub pulls: &'a [(usize, f64)],
    pub shown: &'a [f64; 8],
}

impl Draws<'_> {
    /// How far each censored draw is known to have got. A hidden one reached its bar.
    #[inline(always)]
    pub fn known<S: Simd>(self, simd: S) -> f64x8<S> {
        let (shown, bar) = (f64x8::load_array_ref(simd, self.shown), f64x8::splat(simd, self.bar.height));
        shown.simd_lt(bar).select(shown, bar)
    }
}
