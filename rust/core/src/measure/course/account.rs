//! What the steps of a run have come to so far.

use crate::measure::costs::{COSTS, Costs, MEASURES};
use crate::measure::{floor::Deficit, measures::Measures};

#[derive(Clone)]
pub struct Account {
    pub totals: Costs,
    /// The next checkpoint.
    pub due: u64,
    pub curve: Vec<[f64; MEASURES]>,
    pub last_miss: u64,
    pub deficit: Option<Box<Deficit>>,
}

impl Account {
    pub fn new(measures: &Measures, run: u64) -> Self {
        Account {
            totals: [0.0; _],
            due: measures.checkpoints[0],
            curve: Vec::with_capacity(measures.checkpoints.len()),
            last_miss: 0,
            deficit: measures.deficit(run),
        }
    }

    /// Adds a row to the curve, once step `due` is in the totals.
    #[inline(never)]
    pub fn reach_checkpoint(&mut self, measures: &Measures) {
        let mut row = [f64::from(self.last_miss != self.due); MEASURES];
        row[..COSTS.len()].copy_from_slice(&self.totals);
        self.curve.push(row);
        self.due = measures.checkpoints.get(self.curve.len()).copied().unwrap_or(u64::MAX);
    }
}
