//! What is known of the arms. The caller of a policy owns it.

use super::{overall::Overall, width::Width};
use crate::{cpu::Row, cpu::each, table::Table, world::Streak};
use fearless_simd::{f64x8, prelude::*};

/// Eight arms, laid out for vector loads.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Group {
    pub n: [f64; 8],
    pub sum: [f64; 8],
    pub mean: [f64; 8],
    pub root: [f64; 8],
    pub width: [f64; 8],
}

const UNPLAYED: Group = Group { n: [0.0; 8], sum: [0.0; 8], mean: [0.0; 8], root: [0.0; 8], width: [0.0; 8] };

/// Spare lanes have a mean of −∞, so they lose under every index and pass no test.
const SPARE: Group =
    Group { n: [1.0; 8], sum: [0.0; 8], mean: [f64::NEG_INFINITY; 8], root: [1.0; 8], width: [0.0; 8] };

/// What eight arms cost, and how many of their pulls are still unanswered.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Traffic {
    pub price: [f64; 8],
    pub pending: [f64; 8],
}

const FREE_AND_IDLE: Traffic = Traffic { price: [0.0; 8], pending: [0.0; 8] };

/// One arm's statistics.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArmStats {
    pub n: f64,
    pub sum: f64,
    pub mean: f64,
    /// √n.
    pub root: f64,
    /// The policy's own function of n: 1/√n unless it says otherwise.
    pub width: f64,
}

impl ArmStats {
    #[inline(always)]
    pub fn new(n: f64, sum: f64, width: f64) -> Self {
        ArmStats { n, sum, mean: sum / n, root: n.sqrt(), width }
    }

    /// The statistics after all of an arm's `pulls`, which began with `streak`.
    #[inline(always)]
    pub fn after(pulls: u64, sum: f64, streak: Streak, width: f64) -> Self {
        let n = pulls as i64 as f64;
        ArmStats { n, sum, mean: streak.mean(pulls, sum), root: n.sqrt(), width }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// The step about to be played, from 1.
    pub t: u64,
    /// Pulls that were made, and whose rewards have not arrived. `t` does not count them.
    pub unseen: u64,
    /// Each arm's sum of squared deviations, and all rewards together. Both are only for a policy that asks.
    pub squares: Vec<f64>,
    pub overall: Overall,
    arms: usize,
    groups: Vec<Group>,
    /// Ranks the arms by when they were first played. Empty until one has a rank.
    arrivals: Vec<Row>,
    /// Each arm's standard deviation, taken over n. Empty until one is set.
    deviations: Vec<Row>,
    /// This is empty until an arm has a price or a pending pull.
    traffic: Vec<Traffic>,
}

impl Stats {
    pub fn new(arms: usize) -> Self {
        let mut stats = Stats::default();
        stats.reset(arms);
        stats
    }

    pub fn reset(&mut self, arms: usize) {
        self.t = 1;
        self.arms = arms;
        self.arrivals.clear();
        self.deviations.clear();
        self.traffic.clear();
        self.groups.clear();
        self.groups.resize(arms / 8, UNPLAYED);
        self.groups.resize(arms.div_ceil(8), SPARE);
        (arms / 8 * 8..arms).for_each(|arm| self.set(arm, ArmStats::default()));
    }

    /// Adds an arm at the end.
    pub fn push(&mut self, seen: ArmStats) {
        self.arms += 1;
        self.groups.resize(self.arms().div_ceil(8), SPARE);
        self.set(self.arms() - 1, seen);
    }

    #[inline(always)]
    pub fn arms(&self) -> usize {
        self.arms
    }

    #[inline(always)]
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    #[inline(always)]
    pub fn groups_mut(&mut self) -> &mut [Group] {
        &mut self.groups
    }

    /// The group's ranks by first pull: ∞ for an arm that has none.
    #[inline(always)]
    pub fn arrivals(&self, group: usize) -> &[f64; 8] {
        self.arrivals.get(group).map_or(&[f64::INFINITY; 8], |row| &row.0)
    }

    #[inline(always)]
    pub fn arrival(&self, arm: usize) -> f64 {
        self.arrivals(arm / 8)[arm % 8]
    }

    /// `step` is that of the arm's first pull, or 0 before it.
    #[inline(always)]
    pub fn set_arrival(&mut self, arm: usize, step: u64) {
        if self.arrivals.len() != self.groups.len() {
            self.arrivals.resize(self.groups.len(), Row([f64::INFINITY; 8]));
        }
        self.arrivals[arm / 8].0[arm % 8] = if step > 0 { step as i64 as f64 } else { f64::INFINITY };
    }

    #[inline(always)]
    pub fn deviations(&self, group: usize) -> &[f64; 8] {
        self.deviations.get(group).map_or(&[0.0; 8], |row| &row.0)
    }

    #[inline(always)]
    pub fn set_variance(&mut self, arm: usize, variance: f64) {
        if self.deviations.len() != self.groups.len() {
            self.deviations.resize(self.groups.len(), Row([0.0; 8]));
        }
        self.deviations[arm / 8].0[arm % 8] = variance.sqrt();
    }

    #[inline(always)]
    pub fn traffic(&self, group: usize) -> &Traffic {
        self.traffic.get(group).unwrap_or(&FREE_AND_IDLE)
    }

    #[inline(always)]
    pub fn traffic_mut(&mut self) -> &mut [Traffic] {
        if self.traffic.len() != self.groups.len() {
            self.traffic.resize(self.groups.len(), FREE_AND_IDLE);
        }
        &mut self.traffic
    }

    /// The prices come in the arms' order.
    pub fn set_prices(&mut self, prices: impl Iterator<Item = f64>) {
        prices.enumerate().for_each(|(arm, price)| self.traffic_mut()[arm / 8].price[arm % 8] = price);
    }

    #[inline(always)]
    pub fn get(&self, arm: usize) -> ArmStats {
        let (g, i) = (&self.groups[arm / 8], arm % 8);
        ArmStats { n: g.n[i], sum: g.sum[i], mean: g.mean[i], root: g.root[i], width: g.width[i] }
    }

    #[inline(always)]
    pub fn set(&mut self, arm: usize, seen: ArmStats) {
        self.set_some(arm, seen, true, true);
    }

    /// Leaves out the columns that nobody reads.
    #[inline(always)]
    pub fn set_some(&mut self, arm: usize, seen: ArmStats, root: bool, width: bool) {
        let (g, i) = (&mut self.groups[arm / 8], arm % 8);
        (g.n[i], g.sum[i], g.mean[i]) = (seen.n, seen.sum, seen.mean);
        if root {
            g.root[i] = seen.root;
        }
        if width {
            g.width[i] = seen.width;
        }
    }

    #[inline(always)]
    pub fn set_totals(&mut self, arm: usize, n: f64, sum: f64) {
        let (g, i) = (&mut self.groups[arm / 8], arm % 8);
        (g.n[i], g.sum[i]) = (n, sum);
    }

    /// Sets each arm's root if the `roots` are wanted, and its `width` if there is one. A `table` has that for whole n.
    #[inline(always)]
    pub fn fill_functions<S: Simd>(
        &mut self,
        simd: S,
        roots: bool,
        width: Option<Width>,
        table: Option<&Table>,
    ) {
        for group in &mut self.groups {
            let n = f64x8::load_array_ref(simd, &group.n);
            if roots {
                group.root = n.sqrt().to_array();
            }
            let widths = match (width, table) {
                (None, _) => continue,
                (_, Some(table)) => f64x8::from_fn(simd, each!(|lane| table.at(group.n[lane] as i64 as u64))),
                (Some(width), None) => width.of_eight(n),
            };
            let is_spare = f64x8::load_array_ref(simd, &group.mean).simd_eq(f64::NEG_INFINITY);
            group.width = is_spare.select(f64x8::splat(simd, 0.0), widths).to_array();
        }
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = ArmStats> {
        (0..self.arms()).map(|arm| self.get(arm))
    }
}
