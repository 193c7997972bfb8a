//! What all the runs of a simulation have in common.

use crate::{Result, arms::Arm, cpu::Cpu, require};
use std::sync::Arc;

/// A checkpoint holds regret, satisficing regret, lenient regret, and 1 if the arm played was satisficing.
pub const MEASURES: usize = 4;

#[derive(Clone)]
pub struct Job {
    pub arms: Arc<[Arm]>,
    pub seed: u64,
    pub cpu: Cpu,
    /// Keep each run's curves, besides their moments.
    pub keep_curves: bool,
    /// Keep each run's every stretch.
    pub keep_stretches: bool,
    /// Use the leap engine.
    pub leap: bool,
    pub(super) checkpoints: Vec<u64>,
    /// What a pull adds to each kind of regret, for eight arms at a time.
    pub(super) costs: Vec<[[f64; 8]; 3]>,
    pub(super) satisficing: Vec<bool>,
}

impl Job {
    /// `costs` has the three kinds of regret for each arm in turn. The last checkpoint is the horizon.
    pub fn new(arms: Arc<[Arm]>, costs: &[f64], checkpoints: Vec<u64>, seed: u64) -> Result<Self> {
        require(!arms.is_empty() && costs.len() == 3 * arms.len(), "each arm needs three costs")?;
        require(
            checkpoints.first() > Some(&0) && checkpoints.is_sorted_by(|a, b| a < b && *b < 1 << 52),
            "checkpoints must be increasing steps",
        )?;
        let mut grouped = vec![[[0.0; 8]; 3]; arms.len().div_ceil(8)];
        for (i, &cost) in costs.iter().enumerate() {
            grouped[i / 24][i % 3][i / 3 % 8] = cost;
        }
        Ok(Job {
            satisficing: costs.chunks(3).map(|cost| cost[1] == 0.0).collect(),
            costs: grouped,
            cpu: Cpu::select()?,
            keep_curves: false,
            keep_stretches: false,
            leap: false,
            arms,
            seed,
            checkpoints,
        })
    }

    #[inline(always)]
    pub fn horizon(&self) -> u64 {
        self.checkpoints[self.checkpoints.len() - 1]
    }

    pub fn curve_len(&self) -> usize {
        MEASURES * self.checkpoints.len()
    }
}
