//! Copies some choices of a compiled policy, for its twin to check: those at planned steps, and the first few in which
//! each branch of a rule is taken.
//!
//! A branch shows only once its choice has been made. So a driver plays that stretch again, to copy the scene before it.

use super::{heap::Heap, scene::Scene};
use crate::random::PolicyRng;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A choice, with what came before and after it.
pub struct Sample {
    pub before: Scene,
    /// Whether it took a branch for one of the first times.
    pub is_first: bool,
    /// The chosen arm's place among those that were shown. An index function has none if some could not be chosen.
    pub arm: Option<usize>,
    /// An index function's score for each arm.
    pub scores: Vec<f64>,
    /// A rule's fields and generator after the choice.
    pub after: Option<(Heap, PolicyRng)>,
}

#[derive(Default)]
pub struct AuditFindings {
    pub samples: Vec<Sample>,
    /// For each branch, how many more times it is to be checked.
    pub left: Vec<u8>,
    /// The run and the step of each choice that took an unseen branch, until it has been played again.
    firsts: Vec<(u64, u64)>,
    /// The words that the planned samples may still take, and those that the others may.
    room: [usize; 2],
}

pub struct Audit {
    /// The run and the step of each planned sample, in order.
    planned: Vec<(u64, u64)>,
    /// As bits, the branches that are still to be checked. The machine code reads them.
    pub unseen: Vec<AtomicU64>,
    has_firsts: AtomicBool,
    findings: Mutex<AuditFindings>,
}

/// The samples at a branch's first times take at most this many words, which are 512 MB.
const MOST_WORDS: usize = 1 << 26;

impl Audit {
    /// The planned samples take about `room` words at most.
    pub fn new(mut planned: Vec<(u64, u64)>, left: Vec<u8>, room: usize) -> Self {
        planned.sort_unstable();
        let bits = |some: &[u8]| some.iter().rev().fold(0, |bits, &left| bits << 1 | u64::from(left > 0));
        Audit {
            planned,
            unseen: left.chunks(64).map(bits).map(AtomicU64::new).collect(),
            has_firsts: AtomicBool::new(false),
            findings: Mutex::new(AuditFindings {
                left,
                room: [room, MOST_WORDS],
                ..AuditFindings::default()
            }),
        }
    }

    pub fn findings(&self) -> MutexGuard<'_, AuditFindings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn schedule(&self, run: u64) -> AuditSchedule {
        AuditSchedule::of(
            run,
            &self.planned[self.planned.partition_point(|&(other, _)| other < run)..],
            false,
        )
    }

    /// Whether a sample of so many words may be kept. The first that passes the room still may.
    pub fn has_room(&self, is_first: bool, words: usize) -> bool {
        let room = &mut self.findings().room[usize::from(is_first)];
        std::mem::replace(room, room.saturating_sub(words)) > 0
    }

    /// The choice at this step took these branches, which were unseen.
    #[cold]
    pub fn note(&self, run: u64, step: u64, taken: &[u64]) {
        let mut findings = self.findings();
        for (branch, left) in findings.left.iter_mut().enumerate() {
            *left = left.saturating_sub((taken[branch / 64] >> (branch % 64)) as u8 & 1);
            if *left == 0 {
                self.unseen[branch / 64].fetch_and(!(1 << (branch % 64)), Relaxed);
            }
        }
        findings.firsts.push((run, step));
        self.has_firsts.store(true, Relaxed);
    }

    /// The steps of these runs that must be played again, in order.
    pub fn take_firsts(&self, runs: &Range<u64>) -> Vec<(u64, u64)> {
        if !self.has_firsts.load(Relaxed) {
            return Vec::new();
        }
        let mut findings = self.findings();
        let mut firsts: Vec<_> = findings.firsts.extract_if(.., |(run, _)| runs.contains(run)).collect();
        self.has_firsts.store(!findings.firsts.is_empty(), Relaxed);
        firsts.sort_unstable();
        firsts
    }
}

/// The steps of one run that are to be copied. One at which the policy is not asked passes to its next choice.
#[derive(Clone)]
pub struct AuditSchedule {
    pub run: u64,
    pub next: u64,
    later: Vec<u64>,
    /// Whether these steps have been played before.
    pub is_replay: bool,
}

impl AuditSchedule {
    /// `steps` are in order, and start with those of this run if it has any.
    fn of(run: u64, steps: &[(u64, u64)], is_replay: bool) -> Self {
        let mut later: Vec<_> =
            steps.iter().map_while(|&(other, step)| (other == run).then_some(step)).collect();
        later.reverse();
        AuditSchedule { run, next: later.pop().unwrap_or(u64::MAX), later, is_replay }
    }

    /// From now on the run is played again, for its part of these runs and steps.
    pub fn replay(&mut self, steps: &[(u64, u64)]) {
        *self = AuditSchedule::of(
            self.run,
            &steps[steps.partition_point(|&(other, _)| other < self.run)..],
            true,
        );
    }

    pub fn pass(&mut self, step: u64) {
        while self.next <= step {
            self.next = self.later.pop().unwrap_or(u64::MAX);
        }
    }
}
