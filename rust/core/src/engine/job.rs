//! What all the runs of a simulation have in common.

use super::measures::{COSTS, MEASURES, Standing};
use crate::{Result, arms::Arm, cpu::Cpu, require};
use std::sync::Arc;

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
    /// What a pull adds to each of the costs, for eight arms at a time.
    pub(super) costs: Vec<[[f64; 8]; COSTS.len()]>,
    pub(super) satisficing: Vec<bool>,
}

impl Job {
    /// The last checkpoint is the horizon.
    pub fn new(arms: Arc<[Arm]>, standings: &[Standing], checkpoints: Vec<u64>, seed: u64) -> Result<Self> {
        require(!arms.is_empty() && standings.len() == arms.len(), "each arm needs a standing")?;
        require(
            checkpoints.first() > Some(&0) && checkpoints.is_sorted_by(|a, b| a < b && *b < 1 << 52),
            "checkpoints must be increasing steps",
        )?;
        let mut costs = vec![[[0.0; 8]; COSTS.len()]; arms.len().div_ceil(8)];
        for (arm, standing) in standings.iter().enumerate() {
            for (column, (_, cost)) in costs[arm / 8].iter_mut().zip(COSTS) {
                column[arm % 8] = cost(standing);
            }
        }
        Ok(Job {
            satisficing: standings.iter().map(|standing| standing.shortfall == 0.0).collect(),
            costs,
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
