//! A compiled rule's fields in one run, as the arms that it is shown change.

use super::code::CompiledRule;
use crate::learner::{observed::Observed, scene::RuleStats};
use crate::memory::Aim;

pub struct RuleInstance {
    pub stats: RuleStats,
    /// The rule's fields, as words. It is empty once the run has ended.
    pub state: Vec<u64>,
    /// The state of the copy that was last shown all arms, and how many those were.
    pub waiting: Option<(Vec<u64>, usize)>,
    /// For each `per_arm` list, the entries of all arms as they were when the shown arms last changed.
    pub entries: Vec<Vec<u64>>,
    pub observed: Observed,
}

impl RuleInstance {
    pub fn new(code: &impl CompiledRule) -> Self {
        let (first, arms) = code.first_state();
        let (stats, entries) = (RuleStats::new(Aim::default(), arms), vec![Vec::new(); code.rows().len()]);
        RuleInstance { stats, state: first.to_vec(), waiting: None, entries, observed: Observed::default() }
    }

    /// Copies the entries of the `shown` arms out of the state. There are at least so many `arms`.
    pub fn store_entries(&mut self, code: &impl CompiledRule, shown: &[usize], arms: usize) {
        let (first, arms) = (code.first_state().0, arms.max(shown[shown.len() - 1] + 1));
        for (&row, entries) in code.rows().iter().zip(&mut self.entries) {
            entries.resize(arms.max(entries.len()), first[first[row] as usize]);
            let kept = &self.state[self.state[row] as usize..];
            shown.iter().zip(kept).for_each(|(&arm, &entry)| entries[arm] = entry);
        }
    }

    /// Gives `state` the stored entries of these arms. A list of another length moves to the state's end.
    pub fn with_entries(&self, code: &impl CompiledRule, mut state: Vec<u64>, shown: &[usize]) -> Vec<u64> {
        for (&row, entries) in code.rows().iter().zip(&self.entries) {
            if state[row + 1] != shown.len() as u64 {
                (state[row], state[row + 1]) = (state.len() as u64, shown.len() as u64);
                state.resize(state.len() + shown.len(), 0);
            }
            let place = state[row] as usize;
            state[place..].iter_mut().zip(shown).for_each(|(slot, &arm)| *slot = entries[arm]);
        }
        state
    }

    /// Changes to the copy for the `shown` ones of so many `arms`. `store_entries` must come first.
    pub fn switch(&mut self, code: &impl CompiledRule, shown: &[usize], arms: usize) {
        let mut old = (std::mem::take(&mut self.state), self.stats.counts.len());
        let resumed = self.waiting.take_if(|waiting| waiting.1 == arms && shown.len() == arms);
        if old.1 == arms {
            self.end_waiting(code);
            self.waiting = Some(old);
        } else {
            code.finish(&mut self.stats, &mut old.0);
        }
        let state = resumed.map_or_else(|| code.first_state().0.to_vec(), |waiting| waiting.0);
        self.resume(code, state, shown);
    }

    pub fn resume(&mut self, code: &impl CompiledRule, state: Vec<u64>, shown: &[usize]) {
        (self.state, self.stats) =
            (self.with_entries(code, state, shown), RuleStats::new(self.stats.aim, shown.len()));
    }

    /// Frees the lists of any copy that waits.
    pub fn end_waiting(&mut self, code: &impl CompiledRule) {
        if let Some((mut state, _)) = self.waiting.take() {
            code.finish(&mut self.stats, &mut state);
        }
    }
}
