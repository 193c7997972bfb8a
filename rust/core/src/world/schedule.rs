//! When the means change: at the same steps in all instances, or at each one's own.

use crate::{Result, require};

pub struct Schedule {
    /// The step at which each phase starts. Each 1 begins a list of them.
    starts: Vec<u64>,
    /// Where each instance's list begins, and where the last ends. It is empty if all share one list.
    firsts: Vec<usize>,
    /// Each mean moves in a straight line to that of the next phase.
    pub drift: bool,
}

impl Schedule {
    pub fn new(starts: Vec<u64>, drift: bool) -> Result<Self> {
        require(
            starts.first() == Some(&1) && starts.is_sorted_by(|a, b| a < b || *b == 1),
            "phases must start in order, from 1",
        )?;
        let mut firsts: Vec<_> = (0..starts.len()).filter(|&place| starts[place] == 1).collect();
        if firsts.len() == 1 {
            firsts.clear();
        } else {
            firsts.push(starts.len());
        }
        Ok(Schedule { starts, firsts, drift })
    }

    pub fn fits(&self, instances: usize) -> bool {
        self.firsts.is_empty() || self.firsts.len() == instances + 1
    }

    /// Whether the means change in any instance.
    pub fn changes(&self) -> bool {
        self.starts.iter().any(|&start| start > 1)
    }

    /// How many phases the instances before this one have in all.
    #[inline(always)]
    pub fn phases_before(&self, row: usize) -> usize {
        self.firsts.get(row).copied().unwrap_or(row * self.starts.len())
    }

    /// The first step after a phase, unless it is the last. The `row` is worked out only if it matters.
    #[inline(always)]
    pub fn end_of(&self, row: impl FnOnce() -> usize, phase: usize) -> Option<u64> {
        let first = if self.firsts.is_empty() { 0 } else { self.firsts[row()] };
        self.starts.get(first + phase + 1).copied().filter(|&start| start > 1)
    }
}
