//! The runs of a search that are not being played: those to come, those that wait to go on, and the findings of the rest.

use super::{findings::Findings, run::Search, setup::SearchSetup};
use crate::{Result, job::pool::Whole};
use std::ops::Range;

#[expect(clippy::vec_box, reason = "a search is large, and moves often")]
pub struct Lineup<'a> {
    setup: &'a SearchSetup,
    first: u64,
    pub to_come: Range<u64>,
    pub waiting: Vec<Box<Search<'a>>>,
    /// Fresh memory for each run would cost more than a short search does.
    spare: Vec<Box<Search<'a>>>,
    pub findings: Findings,
    /// How many have ended since the caller last took the count.
    pub ended: u64,
}

impl<'a> Lineup<'a> {
    pub fn new(setup: &'a SearchSetup, runs: Range<u64>) -> Result<Self> {
        let (first, findings) = (runs.start, Findings::new(&setup.job, (runs.end - runs.start) as usize)?);
        Ok(Lineup { setup, first, to_come: runs, waiting: Vec::new(), spare: Vec::new(), findings, ended: 0 })
    }

    /// The next run, before its first step.
    pub fn start(&mut self) -> Option<Box<Search<'a>>> {
        let run = self.to_come.next()?;
        let Some(mut search) = self.spare.pop() else { return Some(Box::new(Search::new(self.setup, run))) };
        search.restart(run);
        Some(search)
    }

    pub fn give_back(&mut self, search: Box<Search<'a>>) {
        if !search.is_over {
            return self.waiting.push(search);
        }
        self.findings.add_run((search.run - self.first) as usize, &search);
        self.spare.push(search);
        self.ended += 1;
    }
}
