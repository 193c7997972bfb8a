//! A compiled rule's fields in one run, as the arms that it is shown change.

use super::{chooser::Chooser, code::CompiledRule};
use crate::learner::{heap::Heap, observed::Observed};
use crate::memory::Aim;

#[derive(Clone)]
pub struct RuleInstance {
    pub chooser: Chooser,
    /// The heap of the copy that was last shown all arms, and how many those were.
    pub waiting: Option<(Heap, usize)>,
    /// For each `per_arm` list, the entries of all arms as they were when the shown arms last changed.
    pub entries: Vec<Vec<Vec<u64>>>,
    pub observed: Observed,
}

impl RuleInstance {
    pub fn new(code: &impl CompiledRule, run: u64) -> Self {
        let (chooser, entries) =
            (Chooser::new(code, Aim::default(), run), vec![Vec::new(); code.facts().rows.len()]);
        RuleInstance { chooser, waiting: None, entries, observed: Observed::new(code.facts().reads.news) }
    }

    /// Copies the entries of the `shown` arms out of the heap. There are at least so many `arms`.
    pub fn store_entries(&mut self, code: &impl CompiledRule, shown: &[usize], arms: usize) {
        let (first, heap) = (&code.facts().first, &self.chooser.heap);
        for (&row, entries) in code.facts().rows.iter().zip(&mut self.entries) {
            let (entry, starts) = first.entries(first.words[row]);
            let count = arms.max(shown[shown.len() - 1] + 1).max(entries.len());
            entries.resize(count, starts[..entry.width].to_vec());
            let kept = heap.entries(heap.words[row]).1.chunks(entry.width);
            shown.iter().zip(kept).for_each(|(&arm, words)| entries[arm].copy_from_slice(words));
        }
    }

    /// Gives `heap` new lists, with the stored entries of these arms.
    pub fn with_entries(&self, code: &impl CompiledRule, mut heap: Heap, shown: &[usize]) -> Heap {
        for (&row, entries) in code.facts().rows.iter().zip(&self.entries) {
            let (old, words) = (heap.words[row], shown.iter().flat_map(|&arm| &entries[arm]).copied());
            let new = heap.add(heap.entries(old).0, shown.len(), words.collect(), false);
            heap.swap(old, new);
            heap.words[row] = new;
        }
        heap
    }

    /// Changes to the copy for the `shown` ones of so many `arms`. `store_entries` must come first.
    pub fn switch(&mut self, code: &impl CompiledRule, shown: &[usize], arms: usize) {
        let old = (std::mem::take(&mut self.chooser.heap), self.chooser.stats.counts.len());
        let resumed = self.waiting.take_if(|waiting| waiting.1 == arms && shown.len() == arms);
        if old.1 == arms {
            self.waiting = Some(old);
        }
        self.resume(code, resumed.map_or_else(|| code.facts().first.clone(), |waiting| waiting.0), shown);
    }

    pub fn resume(&mut self, code: &impl CompiledRule, heap: Heap, shown: &[usize]) {
        self.chooser.heap = self.with_entries(code, heap, shown);
        self.chooser.stats.clear(shown.len(), code.facts().reads);
    }
}
