//! What all the runs of a simulation have in common.

pub(crate) mod environment;
pub(crate) mod pool;
pub(crate) mod run;

pub use pool::{Control, Watch};

use crate::measure::ledger::{Instance, MEASURES};
use crate::{Result, cpu::Cpu, memory::LANES, memory::PolicyOptions, require, target::sign, world::World};
use std::sync::Arc;

/// Even the slowest policy gets through this many in a few milliseconds.
pub(crate) fn turns_between_reports(arms: usize) -> usize {
    (16_384 / arms).max(1)
}

/// A reward is due `delay` steps late, and is then held back until `batch` of them are due.
#[derive(Clone, Copy, PartialEq)]
pub struct Feedback {
    pub delay: u64,
    pub batch: u64,
}

impl Feedback {
    pub const AT_ONCE: Feedback = Feedback { delay: 0, batch: 1 };
}

#[derive(Clone)]
pub struct Job {
    pub world: Arc<World>,
    /// How many there are.
    pub arms: usize,
    pub options: PolicyOptions,
    pub seed: u64,
    pub cpu: Cpu,
    /// Keep each run's curves, besides their moments.
    pub keep_curves: bool,
    /// Keep every stretch. They carry no run's number, so it is for a single run.
    pub keep_stretches: bool,
    /// Use the leap engine.
    pub leap: bool,
    /// Measure how far each run falls below it.
    pub floor: Option<crate::measure::Floor>,
    pub(crate) feedback: Feedback,
    pub(crate) checkpoints: Vec<u64>,
    pub(crate) lenience: f64,
    first: Arc<Instance>,
}

impl Job {
    /// The last checkpoint is the horizon.
    pub fn new(
        world: Arc<World>,
        (options, feedback): (PolicyOptions, Feedback),
        checkpoints: Vec<u64>,
        lenience: f64,
        seed: u64,
    ) -> Result<Self> {
        require(
            checkpoints.first() > Some(&0) && checkpoints.is_sorted_by(|a, b| a < b && *b < 1 << 52),
            "checkpoints must be increasing steps",
        )?;
        require(
            feedback.batch > 0 && feedback.delay.max(feedback.batch) < 1 << 52,
            "not a valid delay or batch",
        )?;
        Ok(Job {
            first: Arc::new(Instance::new(&world, 0, lenience)),
            arms: world.arms(),
            cpu: Cpu::select()?,
            keep_curves: false,
            keep_stretches: false,
            leap: false,
            floor: None,
            world,
            options,
            feedback,
            seed,
            checkpoints,
            lenience,
        })
    }

    /// How much of a function of t or n is worth tabulating.
    pub(crate) fn table_entries(&self) -> usize {
        (self.horizon() + 2).min(crate::table::TABLE_CAP as u64) as usize
    }

    #[inline(always)]
    pub fn horizon(&self) -> u64 {
        self.checkpoints[self.checkpoints.len() - 1]
    }

    pub fn curve_len(&self) -> usize {
        MEASURES * self.checkpoints.len()
    }

    pub(crate) fn instance(&self, run: u64) -> Arc<Instance> {
        match self.world.instances() {
            1 => self.first.clone(),
            _ => Arc::new(Instance::new(&self.world, run, self.lenience)),
        }
    }

    /// The level that the policy aims at in this run.
    pub(crate) fn aim(&self, run: u64) -> f64 {
        let usual =
            || if self.options.on_baseline { self.world.means(run, 0)[0] } else { self.world.level(run) };
        self.options.level.map_or_else(usual, |level| sign(self.world.minimize) * level)
    }

    /// Whether only the plain engine can play it.
    pub(crate) fn is_plain(&self) -> bool {
        self.world.changes() || self.feedback != Feedback::AT_ONCE || !self.options.is_steady()
    }

    /// How many runs the plain engine plays in step. Large ones go alone, to save memory.
    pub(crate) fn cohort_size(&self) -> usize {
        let held = self.feedback.delay + self.feedback.batch + self.options.window.unwrap_or(0) as u64;
        if self.arms <= 2000 && held.min(self.horizon()) <= 1 << 16 { LANES } else { 1 }
    }
}
