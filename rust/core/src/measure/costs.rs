//! The measures that add up what each pull costs.

use crate::world::{Standing, World, arms::Arm};
use crate::{math::total_of_lanes, memory::stats::Stats};
use fearless_simd::{f64x8, mask64x8, prelude::*};
use std::sync::Arc;

pub type Column<Of, T> = (&'static str, fn(&Of) -> T);

/// Sums over the steps of what a pull of each arm costs. They have a value at each checkpoint.
/// No cost may be negative, since [`crate::sum::add_repeatedly`] counts on totals that only rise.
pub(crate) const COSTS: &[Column<Standing, f64>] = &[
    ("regret", |arm| arm.gap),
    ("satisficing_regret", |arm| arm.shortfall),
    ("lenient_regret", |arm| (arm.gap - arm.lenience).max(0.0)),
    ("avoidable_regret", |arm| if arm.realizable { arm.shortfall } else { arm.gap }),
];

/// At a checkpoint: the costs, and 1 if the arm played was satisficing.
pub(crate) const MEASURES: usize = COSTS.len() + 1;

pub type Costs = [f64; COSTS.len()];

/// What a pull of an arm costs under one bar.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Charge {
    pub costs: Costs,
    pub mean: f64,
    pub is_miss: bool,
}

/// One run's arms, and what a pull of each costs for as long as they stand still.
pub struct Instance {
    pub arms: Arc<[Arm]>,
    /// Each entry has the costs of eight arms.
    costs: Vec<[[f64; 8]; COSTS.len()]>,
    /// Phases × arms, if there is a bar for each step.
    pub by_bar: Arc<[Charge]>,
    /// If the means change, the misses are found step by step, and all pass here.
    pub satisficing: Vec<bool>,
    pub changes: bool,
}

impl Instance {
    pub fn new(world: &World, run: u64, lenience: f64) -> Self {
        let (means, level, changes) = (world.means(run, 0), world.level(run), world.changes_in(run));
        let best = means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let (mut costs, mut satisficing) =
            (vec![[[0.0; 8]; COSTS.len()]; means.len().div_ceil(8)], Vec::with_capacity(means.len()));
        for (arm, &mean) in means.iter().enumerate() {
            let standing = Standing::new(mean, best, level, lenience);
            for (column, (_, cost)) in costs[arm / 8].iter_mut().zip(COSTS) {
                column[arm % 8] = cost(&standing);
            }
            satisficing.push(standing.is_satisficing() || changes);
        }
        let phases = 0..world.bars().map_or(0, |bars| bars.distinct().len());
        let by_bar = phases.flat_map(|phase| charges(world.means(run, phase), level, lenience)).collect();
        Instance { arms: world.arms_of(run), costs, by_bar, satisficing, changes }
    }
}

fn charges(means: &[f64], level: f64, lenience: f64) -> impl Iterator<Item = Charge> {
    let best = means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    means.iter().map(move |&mean| {
        let standing = Standing::new(mean, best, level, lenience);
        Charge {
            costs: std::array::from_fn(|column| COSTS[column].1(&standing)),
            mean,
            is_miss: !standing.is_satisficing(),
        }
    })
}

/// The measures after `more` pulls of `arm`. They depend on the counts alone, not on how stretches fell.
#[inline(always)]
pub fn measure<S: Simd>(
    simd: S,
    instance: &Instance,
    stats: &Stats,
    arm: usize,
    more: u64,
) -> [f64; MEASURES] {
    let mut totals = [f64x8::splat(simd, 0.0); COSTS.len()];
    for index in 0..stats.groups().len() {
        let n = counts_after(simd, stats, index, (arm, more));
        for (total, costs) in totals.iter_mut().zip(&instance.costs[index]) {
            *total += n * f64x8::load_array_ref(simd, costs);
        }
    }
    let mut row = [f64::from(instance.satisficing[arm]); MEASURES];
    for (value, total) in row.iter_mut().zip(totals) {
        *value = total_of_lanes(total);
    }
    row
}

/// A group's counts after `more` pulls of `arm`.
#[inline(always)]
pub(crate) fn counts_after<S: Simd>(
    simd: S,
    stats: &Stats,
    group: usize,
    (arm, more): (usize, u64),
) -> f64x8<S> {
    let n = f64x8::load_array_ref(simd, &stats.groups()[group].n);
    mask64x8::from_bitmask(simd, u64::from(group == arm / 8) << (arm % 8)).select(n + more as i64 as f64, n)
}
