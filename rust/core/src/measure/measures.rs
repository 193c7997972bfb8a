//! What is to be measured, in all runs alike.

use super::costs::{Instance, MEASURES};
use super::floor::{Deficit, Floor};
use super::on_request::Requested;
use crate::{Result, require, world::World};
use std::sync::Arc;

#[derive(Clone)]
pub struct Measures {
    /// Keep each run's curves, besides their moments.
    pub keep_curves: bool,
    /// Keep every stretch. They carry no run's number, so it is for a single run.
    pub keep_stretches: bool,
    /// How many numbers a rule reports at each checkpoint. They follow the other measures in its row of the curves.
    pub fields: usize,
    /// Measure how far each run falls below it.
    pub floor: Option<Floor>,
    /// Further regrets. They follow the usual measures in the rows of the curves and of the finals.
    pub requested: Option<Arc<Requested>>,
    pub(crate) world: Arc<World>,
    /// The last one is the horizon.
    pub(crate) checkpoints: Vec<u64>,
    pub(crate) lenience: f64,
    first: Arc<Instance>,
}

pub(crate) fn check_checkpoints(checkpoints: &[u64]) -> Result<()> {
    require(
        checkpoints.first() > Some(&0) && checkpoints.is_sorted_by(|a, b| a < b && *b < 1 << 52),
        "checkpoints must be increasing steps",
    )
}

impl Measures {
    pub fn new(world: Arc<World>, checkpoints: Vec<u64>, lenience: f64) -> Result<Self> {
        check_checkpoints(&checkpoints)?;
        let first = Arc::new(Instance::new(&world, 0, lenience));
        Ok(Measures {
            keep_curves: false,
            keep_stretches: false,
            fields: 0,
            floor: None,
            requested: None,
            world,
            checkpoints,
            lenience,
            first,
        })
    }

    /// The least that can be measured of so many `steps`.
    pub(crate) fn until(&self, steps: u64) -> Self {
        let (world, first, checkpoints) = (self.world.clone(), self.first.clone(), vec![steps]);
        Measures {
            keep_curves: false,
            keep_stretches: false,
            fields: 0,
            floor: None,
            requested: None,
            world,
            checkpoints,
            first,
            ..*self
        }
    }

    #[inline(always)]
    pub fn horizon(&self) -> u64 {
        self.checkpoints[self.checkpoints.len() - 1]
    }

    pub(super) fn requested(&self) -> usize {
        self.requested.as_ref().map_or(0, |requested| requested.regrets.len())
    }

    pub(super) fn curve_len(&self) -> usize {
        (MEASURES + self.requested() + self.fields) * self.checkpoints.len()
    }

    /// The step after which a rule next reports its fields, given the numbers that it has `reported`.
    pub(crate) fn next_report(&self, reported: &[f64]) -> u64 {
        let next = reported.len().checked_div(self.fields).and_then(|done| self.checkpoints.get(done));
        next.copied().unwrap_or(u64::MAX)
    }

    pub(super) fn deficit(&self, run: u64) -> Option<Box<Deficit>> {
        self.floor.map(|floor| Box::new(Deficit::new(floor, &self.world, run)))
    }

    pub(super) fn instance(&self, run: u64) -> Arc<Instance> {
        match self.world.instances() {
            1 => self.first.clone(),
            _ => Arc::new(Instance::new(&self.world, run, self.lenience)),
        }
    }
}
