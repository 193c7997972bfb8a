//! What all the runs in an MDP have in common.

use super::process::Mdp;
use crate::job::pool::Whole;
use crate::measure::{Outcome, check_checkpoints, costs::MEASURES};
use crate::{Result, cpu::Cpu, require};
use serde::Deserialize;
use std::sync::Arc;

/// Its rewards and gains are on the scale from 0 to 1.
#[derive(Deserialize)]
pub(super) struct Settings {
    pub start: usize,
    pub level: f64,
    pub best_gain: f64,
    pub floor: f64,
    pub lenience: f64,
    /// The user's rewards that 0 and 1 stand for. Measures come back in those units.
    pub reward_range: (f64, f64),
    pub seed: u64,
    /// The last one is the horizon.
    pub checkpoints: Vec<u64>,
    pub keep_curves: bool,
    /// Keep each step's transition, as the arm of a stretch.
    pub keep_steps: bool,
}

pub struct MdpJob {
    pub(super) mdp: Arc<Mdp>,
    pub(super) gaps: Vec<f64>,
    pub(super) settings: Settings,
    pub(super) cpu: Cpu,
}

impl MdpJob {
    pub fn new(mdp: Arc<Mdp>, gaps: Vec<f64>, settings: &str) -> Result<Self> {
        let settings: Settings = crate::parse(settings)?;
        check_checkpoints(&settings.checkpoints)?;
        require(gaps.len() == mdp.pairs() && settings.start < mdp.states, "not a valid MDP")?;
        Ok(MdpJob { mdp, gaps, settings, cpu: Cpu::select()? })
    }
}

impl Whole<MdpJob> for Outcome {
    fn new(job: &MdpJob, runs: usize) -> Result<Self> {
        let kept = MEASURES * job.settings.checkpoints.len() * usize::from(job.settings.keep_curves);
        Outcome::sized(runs, job.mdp.pairs(), 0, kept)
    }

    fn add_piece(&mut self, row: usize, piece: Self) -> Result<()> {
        self.add_outcome(row, piece)
    }
}
