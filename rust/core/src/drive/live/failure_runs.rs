//! An arm's runs of failures, in the order of sending. In the order of replies, quick failures would bunch up.

use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Calls `first` to `last` have all ended, and none was a hit. Those that were withdrawn count as neither kind.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FailureRun {
    first: u64,
    last: u64,
    pub failures: u64,
    pub misses: u64,
    /// How many of the failures and of the misses were other agents'.
    #[serde(skip)]
    elsewhere: (u64, u64),
}

impl FailureRun {
    pub fn of_one(call: u64, failures: u64, misses: u64) -> Self {
        FailureRun { first: call, last: call, failures, misses, elsewhere: (0, 0) }
    }

    pub fn elsewhere(self) -> Self {
        FailureRun { elsewhere: (self.failures, self.misses), ..self }
    }

    /// The agent's own calls among these, which are a run too.
    pub fn own(self) -> Self {
        let (failures, misses) = (self.failures - self.elsewhere.0, self.misses - self.elsewhere.1);
        FailureRun { failures, misses, elsewhere: (0, 0), ..self }
    }

    pub fn length(self) -> u64 {
        self.failures + self.misses
    }

    fn then(self, next: FailureRun) -> Self {
        FailureRun {
            first: self.first,
            last: next.last,
            failures: self.failures + next.failures,
            misses: self.misses + next.misses,
            elsewhere: (self.elsewhere.0 + next.elsewhere.0, self.elsewhere.1 + next.elsewhere.1),
        }
    }
}

/// A call in flight lies between any two runs, so they are never more than one beyond those calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FailureRuns {
    /// The arm's calls are numbered from 1.
    sent: u64,
    /// The latest call that was a hit. The runs before it are over.
    ended: u64,
    open: VecDeque<FailureRun>,
}

impl FailureRuns {
    #[inline]
    pub fn number_a_call(&mut self) -> u64 {
        self.sent += 1;
        self.sent
    }

    #[inline]
    pub fn end_before(&mut self, call: u64) {
        self.ended = self.ended.max(call);
        if !self.open.is_empty() {
            self.open.drain(..self.open.partition_point(|run| run.last <= call));
        }
    }

    /// Returns the number of the latest call.
    pub fn end_all(&mut self) -> u64 {
        self.end_before(self.sent);
        self.sent
    }

    /// Those after the latest call that was a hit.
    pub fn open(&self) -> impl Iterator<Item = FailureRun> {
        self.open.iter().copied()
    }

    /// Joins it to its neighbours, and returns the whole, unless a later hit has ended it.
    pub fn add(&mut self, mut run: FailureRun) -> Option<FailureRun> {
        if run.last <= self.ended {
            return None;
        }
        let mut place = self.open.partition_point(|other| other.last < run.first);
        if let Some(&next) = self.open.get(place).filter(|next| next.first == run.last + 1) {
            run = run.then(next);
            self.open.remove(place);
        }
        if place > 0 && self.open[place - 1].last + 1 == run.first {
            place -= 1;
            run = self.open[place].then(run);
            self.open.remove(place);
        }
        self.open.insert(place, run);
        Some(run)
    }

    pub fn is_valid(&self, changed: u64) -> bool {
        let fits = |run: &FailureRun| {
            (self.ended < run.first && run.first <= run.last && run.last <= self.sent)
                && run.failures.saturating_add(run.misses) <= run.last - run.first + 1
        };
        (changed <= self.ended && self.ended <= self.sent && self.sent < 1 << 62)
            && self.open.iter().all(fits)
            && self.open.iter().is_sorted_by(|a, b| a.last < b.first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{SplitMix, Words};

    #[test]
    fn a_run_is_the_same_in_whatever_order_its_calls_end() {
        let mut words = SplitMix(1);
        for _ in 0..2000 {
            let (mut runs, mut hits) = (FailureRuns::default(), [None; 13]);
            let mut waiting: Vec<_> = (0..12).map(|_| runs.number_a_call() as usize).collect();
            while !waiting.is_empty() {
                let call = waiting.swap_remove(words.below(waiting.len() as u64) as usize);
                if *hits[call].insert(words.below(5) == 0) {
                    runs.end_before(call as u64);
                    continue;
                }
                let failed = |hit: &&Option<bool>| **hit == Some(false);
                let length = hits[..call].iter().rev().take_while(failed).count()
                    + hits[call..].iter().take_while(failed).count();
                let expected = (!hits[call..].contains(&Some(true))).then_some(length as u64);
                assert_eq!(runs.add(FailureRun::of_one(call as u64, 1, 0)).map(|run| run.failures), expected);
                assert!(runs.is_valid(0) && runs.open.len() <= waiting.len() + 1);
            }
        }
    }
}
