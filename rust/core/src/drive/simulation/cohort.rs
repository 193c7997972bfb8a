//! The plain engine's loop. Eight runs go in step, so that their chains of instructions overlap, and so that the
//! policy is called once for them all. It is compiled once, whatever the policy.

use crate::cpu::{apart, on_cpu};
use crate::job::{Control, Feedback, Job, environment::Environment};
use crate::measure::{Outcome, outcome::zeros};
use crate::memory::{Knowledge, LANES, Needs, News};
use crate::{Result, policies::Opening};
use fearless_simd::Simd;
use std::ops::Range;

/// A policy, with its state in each run of a cohort.
pub trait Team {
    fn opening(&self) -> Opening;

    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Takes in the news, and sets the arm of each run that is asked. A failure, or a reason to stop, ends them all.
    fn choose(&mut self, job: &Job, cohort: &mut Cohort) -> Result<()>;

    /// At the horizon.
    fn finish(&mut self, _cohort: &mut Cohort, _outcome: &mut Outcome) {}
}

pub struct Cohort {
    /// The number of the run in lane 0.
    pub first: u64,
    pub environments: Vec<Environment>,
    pub knowledge: Knowledge,
    /// How many pulls each run has made.
    pub played: u64,
    /// The next pulls, and as bits the lanes in which those are the policy's to choose. The engine has chosen the others.
    pub arms: [usize; LANES],
    pub asked: u64,
    opening: Opening,
    /// How many rewards the policy must have seen before it is asked.
    opening_length: u64,
    /// A ring with a row for each pull that may be unseen, and an arm and a reward for each run.
    late: Vec<(usize, f64)>,
    /// How many of those are of each arm. Empty unless they are late, and the policy needs to know.
    pub pending: Vec<[f64; LANES]>,
    /// Where the next row goes, and where the oldest is.
    head: usize,
    tail: usize,
    /// Pulls before this step need not be told to the ledgers one by one.
    due: u64,
    /// The last pulls; and the switches that the ledgers have not heard of, if they are behind at all.
    before: [usize; LANES],
    switches: [i64; LANES],
    is_behind: bool,
}

impl Cohort {
    /// For at most `LANES` runs.
    pub fn new(job: &Job, runs: Range<u64>, opening: Opening, needs: Needs) -> Result<Self> {
        let environments: Vec<_> = runs.clone().map(|run| Environment::new(job, run)).collect();
        let rows = (job.feedback.delay + job.feedback.batch).min(job.horizon());
        let mut cohort = Cohort {
            first: runs.start,
            pending: vec![[0.0; LANES]; if needs.pending && rows > 1 { job.arms } else { 0 }],
            knowledge: Knowledge::new(
                (environments.len(), job.arms),
                &job.options,
                job.world.minimize,
                needs,
            ),
            late: zeros(rows as usize, environments.len())?,
            environments,
            played: 0,
            arms: [0; LANES],
            asked: 0,
            opening,
            opening_length: opening.rounds().saturating_mul(job.arms as u64),
            head: 0,
            tail: 0,
            due: 0,
            before: [0; LANES],
            switches: [0; LANES],
            is_behind: false,
        };
        cohort.direct(job);
        Ok(cohort)
    }

    #[inline(always)]
    pub fn is_asked(&self, lane: usize) -> bool {
        self.asked >> lane & 1 == 1
    }

    #[inline(always)]
    pub fn are_all_asked(&self) -> bool {
        self.asked == (1 << self.environments.len()) - 1
    }

    /// Whether the opening has been seen.
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.knowledge.rewards >= self.opening_length
    }

    /// Without a team, the caller has made the choices. The loop is in here, so that a step pays for one call only.
    #[inline(never)]
    pub fn advance(&mut self, job: &Job, mut team: Option<&mut dyn Team>, steps: u64) -> Result<()> {
        on_cpu!(job.cpu, simd => {
            for _ in 0..steps {
                if let Some(team) = team.as_mut().filter(|_| self.is_open()) {
                    team.choose(job, self)?;
                    self.knowledge.news = News::Nothing;
                }
                self.step(simd, job);
            }
            Ok(())
        })
    }

    /// Pulls each run's arm, shows the policy what is due, and makes the next choices that are not the policy's.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, job: &Job) {
        let newest = self.head;
        self.pull(simd, job);
        self.count_pending(newest, 1.0);
        let Feedback { delay, batch } = job.feedback;
        if self.played == self.knowledge.rewards + delay + batch {
            for _ in 0..batch {
                self.knowledge.learn(simd, &self.late[self.tail..][..self.environments.len()]);
                self.count_pending(self.tail, -1.0);
                self.tail = self.after(self.tail);
            }
        }
        if self.knowledge.may_be_emptied || !self.are_all_asked() {
            self.direct(job);
        }
    }

    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S, job: &Job) {
        let (t, arms) = (self.played + 1, self.arms);
        if t < self.due {
            let row = &mut self.late[self.head..];
            // With a full cohort, the loop is written out.
            match (self.environments.first_chunk_mut::<LANES>(), row.first_chunk_mut::<LANES>()) {
                (Some(environments), Some(row)) => pull_quietly(simd, t, environments, &self.arms, row),
                _ => pull_quietly(simd, t, &mut self.environments, &self.arms, row),
            }
            for ((switches, before), arm) in self.switches.iter_mut().zip(self.before).zip(arms) {
                *switches += i64::from(arm != before);
            }
            self.is_behind = true;
        } else {
            let this = &mut *self;
            apart!(simd, this.pull_and_measure(simd, job, t));
        }
        (self.played, self.before, self.head) = (t, arms, self.after(self.head));
    }

    #[inline(always)]
    fn pull_and_measure<S: Simd>(&mut self, simd: S, job: &Job, t: u64) {
        for (lane, (environment, slot)) in
            self.environments.iter_mut().zip(&mut self.late[self.head..]).enumerate()
        {
            if self.is_behind {
                environment.catch_up(t, std::mem::take(&mut self.switches[lane]), self.before[lane]);
            }
            *slot = (self.arms[lane], environment.pull(simd, job, self.arms[lane]));
        }
        // The opening goes by the true counts.
        let is_quiet = t >= self.opening_length && !job.world.changes();
        (self.due, self.is_behind) =
            (if is_quiet { self.environments[0].run.ledger.due() } else { 0 }, false);
    }

    #[inline(always)]
    fn count_pending(&mut self, row: usize, change: f64) {
        if !self.pending.is_empty() {
            for (lane, &(arm, _)) in self.late[row..][..self.environments.len()].iter().enumerate() {
                self.pending[arm][lane] += change;
            }
        }
    }

    #[inline(always)]
    fn after(&self, row: usize) -> usize {
        if row + self.environments.len() == self.late.len() { 0 } else { row + self.environments.len() }
    }

    #[inline(never)]
    fn direct(&mut self, job: &Job) {
        let is_open = self.is_open();
        self.asked = 0;
        for (lane, (environment, arm)) in self.environments.iter_mut().zip(&mut self.arms).enumerate() {
            let forced = if !is_open {
                // The opening goes on, round after round, until it has been seen.
                let is_first = self.played < self.opening_length;
                let first = if is_first {
                    on_cpu!(job.cpu, simd => environment.run.open(simd, self.opening))
                } else {
                    None
                };
                Some(first.unwrap_or((self.played % job.arms as u64) as usize))
            } else if self.knowledge.may_be_emptied {
                // Emptied arms take turns, since late feedback leaves each empty for some steps.
                (*arm + 1..job.arms).chain(0..=*arm).find(|&other| self.knowledge.is_emptied(lane, other))
            } else {
                None
            };
            (*arm, self.asked) = (forced.unwrap_or(*arm), self.asked | u64::from(forced.is_none()) << lane);
        }
        self.knowledge.may_be_emptied &= !self.are_all_asked();
    }

    pub fn add_to(&mut self, job: &Job, outcome: &mut Outcome, first_row: usize) {
        for (lane, Environment { run, sources, .. }) in self.environments.iter_mut().enumerate() {
            run.ledger.note_misses(sources.iter().map(|source| source.latest));
            on_cpu!(job.cpu, simd => outcome.add_run(simd, first_row + lane, &run.stats, &mut run.ledger));
        }
    }
}

#[inline(always)]
fn pull_quietly<S: Simd>(
    simd: S,
    t: u64,
    environments: &mut [Environment],
    arms: &[usize],
    row: &mut [(usize, f64)],
) {
    for ((environment, slot), &arm) in environments.iter_mut().zip(row).zip(arms) {
        *slot = (arm, environment.pull_quietly(simd, t, arm));
    }
}

/// Plays `runs` on the calling thread, a cohort at a time. `team` makes the policy for a cohort's runs.
pub fn play<'a>(
    job: &Job,
    runs: Range<u64>,
    control: &Control,
    team: &dyn Fn(Range<u64>) -> Box<dyn Team + 'a>,
) -> Result<Outcome> {
    let mut outcome = Outcome::new(job, (runs.end - runs.start) as usize)?;
    let (size, turns) = (job.cohort_size(), crate::job::turns_between_reports(job.arms) as u64);
    for first in runs.clone().step_by(size) {
        let some = first..runs.end.min(first + size as u64);
        let mut team = team(some.clone());
        let mut cohort = Cohort::new(job, some, team.opening(), team.needs())?;
        while let steps @ 1.. = turns.min(job.horizon() - cohort.played) {
            cohort.advance(job, Some(&mut *team), steps)?;
            control.report(steps * cohort.environments.len() as u64)?;
        }
        team.finish(&mut cohort, &mut outcome);
        cohort.add_to(job, &mut outcome, (first - runs.start) as usize);
    }
    Ok(outcome)
}
