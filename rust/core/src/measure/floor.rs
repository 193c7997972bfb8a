//! How far the sum of the means that a run has played ever falls below a floor that rises with each step.

use super::costs::counts_after;
use crate::{cpu::Row, math::total_of_lanes, memory::stats::Stats, target::sign, world::World};
use fearless_simd::{f64x8, prelude::*};

/// Each step is to earn a share 1 − `alpha` of a baseline, which by default is the first arm's mean at step 1.
#[derive(Clone, Copy)]
pub struct Floor {
    /// The baseline is in the user's units.
    pub baseline: Option<f64>,
    pub alpha: f64,
}

#[derive(Clone)]
pub struct Deficit {
    floor: f64,
    /// How far each arm's mean is below the floor.
    debts: Vec<Row>,
    /// The deficit now, which is kept only if the arms change.
    owed: f64,
    worst: f64,
}

impl Deficit {
    pub fn new(Floor { baseline, alpha }: Floor, world: &World, run: u64) -> Self {
        let means = world.means(run, 0);
        let baseline = baseline.map_or(means[0], |baseline| sign(world.minimize) * baseline);
        // When lower is better, the share is of 1 − the mean.
        let floor = baseline - alpha * (baseline + f64::from(world.minimize));
        let mut debts = vec![Row([0.0; 8]); means.len().div_ceil(8)];
        means.iter().enumerate().for_each(|(arm, mean)| debts[arm / 8].0[arm % 8] = floor - mean);
        Deficit { floor, debts, owed: 0.0, worst: 0.0 }
    }

    /// After `more` pulls of `arm`. It depends on the counts alone, and is at its worst at the end of a stretch.
    #[inline(always)]
    pub fn add_stretch<S: Simd>(&mut self, simd: S, stats: &Stats, arm: usize, more: u64) {
        if self.debts[arm / 8].0[arm % 8] <= 0.0 {
            return;
        }
        let mut owed = f64x8::splat(simd, 0.0);
        for (group, debts) in self.debts.iter().enumerate() {
            owed += counts_after(simd, stats, group, (arm, more)) * f64x8::load_array_ref(simd, &debts.0);
        }
        self.worst = self.worst.max(total_of_lanes(owed));
    }

    /// This takes the place of `add_stretch` if the arms change.
    pub fn add_step(&mut self, mean: f64) {
        self.owed += self.floor - mean;
        self.worst = self.worst.max(self.owed);
    }

    pub fn worst(&self, steps: u64) -> f64 {
        beyond_rounding(self.worst, self.floor, steps)
    }
}

/// A deficit that the rounding of so many steps could explain counts as 0.
pub(crate) fn beyond_rounding(deficit: f64, floor: f64, steps: u64) -> f64 {
    if deficit > 4.0 * f64::EPSILON * floor.abs() * steps as f64 { deficit } else { 0.0 }
}
