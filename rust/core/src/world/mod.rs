//! The arms that a run meets: one problem for all runs or an instance for each, standing still or changing.

pub mod arms;
mod feedback;
pub mod motion;
pub mod rewards;
mod standing;
mod streak;

pub use feedback::Feedback;
pub use standing::Standing;
pub use streak::Streak;

use crate::{Result, require, target::sign, world::arms::Arm};
use fearless_simd::{f64x8, prelude::*};
use std::sync::Arc;

/// When the means change.
pub struct Schedule {
    /// The step at which each phase starts. The first is 1.
    pub starts: Vec<u64>,
    /// Each mean moves in a straight line to that of the next phase.
    pub drift: bool,
}

pub struct World {
    /// Where there are several instances or phases, only the means differ from these.
    arms: Arc<[Arm]>,
    /// Instances × phases × arms.
    means: Vec<f64>,
    /// Each instance has its own level.
    levels: Vec<f64>,
    schedule: Schedule,
    pub minimize: bool,
    /// There is a price for each arm, or for none.
    prices: Vec<f64>,
}

impl World {
    /// `means` and `levels` are in the user's units.
    pub fn new(
        arms: Vec<Arm>,
        means: &[f64],
        levels: &[f64],
        schedule: Schedule,
        minimize: bool,
    ) -> Result<Self> {
        let starts = &schedule.starts;
        require(
            starts.first() == Some(&1) && starts.is_sorted_by(|a, b| a < b),
            "phases must start in order, from 1",
        )?;
        require(
            !means.is_empty() && means.len() == levels.len() * starts.len() * arms.len(),
            "each arm needs a mean in each instance and phase",
        )?;
        require(
            means.len() == arms.len() || arms.iter().all(Arm::can_move),
            "these arms have no mean to set",
        )?;
        let signed = |values: &[f64]| values.iter().map(|value| sign(minimize) * value).collect();
        let (means, levels) = (signed(means), signed(levels));
        Ok(World { arms: arms.into(), means, levels, schedule, minimize, prices: Vec::new() })
    }

    pub fn priced(self, prices: Vec<f64>) -> Result<Self> {
        require(prices.is_empty() || prices.len() == self.arms(), "each arm needs a price")?;
        Ok(World { prices, ..self })
    }

    pub fn prices(&self) -> &[f64] {
        &self.prices
    }

    #[inline(always)]
    pub fn arms(&self) -> usize {
        self.arms.len()
    }

    pub fn instances(&self) -> usize {
        self.levels.len()
    }

    pub fn changes(&self) -> bool {
        self.schedule.starts.len() > 1
    }

    pub fn drifts(&self) -> bool {
        self.schedule.drift && self.changes()
    }

    /// The run's instance.
    pub fn row(&self, run: u64) -> usize {
        (run % self.instances() as u64) as usize
    }

    pub fn level(&self, run: u64) -> f64 {
        self.levels[self.row(run)]
    }

    /// The run's means at the start of a phase.
    pub fn means(&self, run: u64, phase: usize) -> &[f64] {
        &self.means[(self.row(run) * self.schedule.starts.len() + phase) * self.arms()..][..self.arms()]
    }

    /// The best of them.
    #[inline(always)]
    pub fn best_mean<S: Simd>(&self, simd: S, run: u64, phase: usize) -> f64 {
        let means = self.means(run, phase);
        let Some(last) = means.last_chunk() else {
            return means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        };
        let mut best = f64x8::load_array_ref(simd, last);
        for eight in means.as_chunks().0 {
            best = best.max(f64x8::load_array_ref(simd, eight));
        }
        best.reduce_max()
    }

    /// The first step after a phase, unless it is the last.
    #[inline(always)]
    pub fn end_of(&self, phase: usize) -> Option<u64> {
        self.schedule.starts.get(phase + 1).copied()
    }

    /// The arm as it is at the start.
    #[inline(always)]
    pub fn arm(&self, arm: usize) -> &Arm {
        &self.arms[arm]
    }

    /// What the run draws from. A changing arm's draws are not yet rewards: see [`Arm::standard`].
    pub fn arms_of(&self, run: u64) -> Arc<[Arm]> {
        if self.changes() {
            self.arms.iter().map(Arm::standard).collect()
        } else if self.instances() > 1 {
            self.arms.iter().zip(self.means(run, 0)).map(|(arm, &mean)| arm.with_mean(mean)).collect()
        } else {
            self.arms.clone()
        }
    }
}
