//! What a range of searches comes to.

use super::run::Search;
use crate::Result;
use crate::job::{Job, pool::Whole};
use crate::measure::outcome::{paste, zeros};

/// Each table has a row for each run: see [`Search`].
pub struct Findings {
    pub pulls: Vec<i64>,
    pub means: Vec<f64>,
    pub verdicts: Vec<i64>,
    /// All false, except under a budget.
    pub mistakes: Vec<bool>,
    pub decided: Vec<bool>,
}

impl Findings {
    pub(super) fn add_run(&mut self, row: usize, search: &Search) {
        for (cell, lookahead) in (row * search.lookaheads.len()..).zip(&search.lookaheads) {
            (self.pulls[cell], self.means[cell]) = (lookahead.pulls as i64, lookahead.mean());
        }
        paste(&mut self.verdicts, row, &search.verdicts, 1);
        paste(&mut self.mistakes, row, &search.mistakes, 1);
        self.decided[row] = search.is_decided;
    }
}

impl Whole for Findings {
    fn new(job: &Job, runs: usize) -> Result<Self> {
        Ok(Findings {
            pulls: zeros(runs, job.arms)?,
            means: zeros(runs, job.arms)?,
            verdicts: zeros(runs, job.arms)?,
            mistakes: zeros(runs, job.measures.checkpoints.len())?,
            decided: zeros(runs, 1)?,
        })
    }

    fn add_piece(&mut self, row: usize, piece: Self) -> Result<()> {
        let runs = piece.decided.len();
        paste(&mut self.pulls, row, &piece.pulls, runs);
        paste(&mut self.means, row, &piece.means, runs);
        paste(&mut self.verdicts, row, &piece.verdicts, runs);
        paste(&mut self.mistakes, row, &piece.mistakes, runs);
        paste(&mut self.decided, row, &piece.decided, runs);
        Ok(())
    }
}
