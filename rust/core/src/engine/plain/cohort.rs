//! The plain engine's loop. A few runs go in step, so that their chains of instructions overlap, and so that the
//! policy is called once for them all. It is compiled once, whatever the policy.

use super::Course;
use crate::engine::{Control, Job, Outcome, job::Feedback};
use crate::memory::{Memory, Needs};
use crate::{Result, cpu::on_cpu, policies::Opening};
use fearless_simd::Simd;
use std::ops::Range;

/// One run, and what its policy knows of it.
pub struct Pupil {
    pub number: u64,
    pub course: Course,
    pub memory: Memory,
    /// Whether the policy is to set `arm`. If not, the engine has.
    pub is_asked: bool,
    pub arm: usize,
}

/// A policy, with its state in each run of a cohort.
pub trait Team {
    fn opening(&self) -> Opening;

    fn needs(&self) -> Needs {
        Needs::NONE
    }

    /// Sets the arm of each pupil that is asked. A failure, or a reason to stop, ends all the runs.
    fn choose(&mut self, job: &Job, pupils: &mut [Pupil]) -> Result<()>;

    /// At the horizon.
    fn finish(&mut self, _pupils: &mut [Pupil], _outcome: &mut Outcome) {}
}

pub struct Cohort {
    pub pupils: Vec<Pupil>,
    opening: Opening,
    /// How many pulls each run has made, and how many of them its policy has seen.
    pub played: u64,
    seen: u64,
    /// A ring with a row for each pull that may be unseen, and an arm and a reward for each run.
    late: Vec<(usize, f64)>,
    /// Where the next row goes, and where the oldest is.
    head: usize,
    tail: usize,
}

impl Cohort {
    pub fn new(job: &Job, runs: Range<u64>, opening: Opening, needs: &Needs) -> Result<Self> {
        let pupil = |number| Pupil {
            number,
            course: Course::new(job, number),
            memory: Memory::new(job.arms, &job.outlook, job.world.minimize, needs.clone()),
            is_asked: false,
            arm: 0,
        };
        let pupils: Vec<_> = runs.map(pupil).collect();
        let rows = (job.feedback.delay + job.feedback.batch).min(job.horizon());
        let late = crate::engine::outcome::zeros(rows as usize, pupils.len())?;
        let mut cohort = Cohort { pupils, opening, played: 0, seen: 0, late, head: 0, tail: 0 };
        on_cpu!(job.cpu, simd => cohort.direct(simd, job));
        Ok(cohort)
    }

    /// Whether the opening has been seen.
    #[inline(always)]
    pub fn is_open(&self, job: &Job) -> bool {
        self.seen >= self.opening.rounds().saturating_mul(job.arms as u64)
    }

    /// Pulls each run's arm, shows the policy what is due, and makes the next choices that are not the policy's.
    #[inline(never)]
    pub fn advance(&mut self, job: &Job) {
        on_cpu!(job.cpu, simd => {
            self.pull(simd, job);
            let Feedback { delay, batch } = job.feedback;
            if self.played == self.seen + delay + batch && self.played < job.horizon() {
                for _ in 0..batch {
                    self.show(simd);
                }
            }
            self.direct(simd, job);
        });
    }

    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S, job: &Job) {
        for (pupil, slot) in self.pupils.iter_mut().zip(&mut self.late[self.head..]) {
            *slot = (pupil.arm, pupil.course.pull(simd, job, pupil.arm));
        }
        (self.head, self.played) = (self.after(self.head), self.played + 1);
    }

    #[inline(always)]
    fn show<S: Simd>(&mut self, simd: S) {
        for (pupil, &(arm, reward)) in self.pupils.iter_mut().zip(&self.late[self.tail..]) {
            pupil.memory.learn(simd, arm, reward);
        }
        (self.tail, self.seen) = (self.after(self.tail), self.seen + 1);
    }

    #[inline(always)]
    fn after(&self, row: usize) -> usize {
        if row + self.pupils.len() == self.late.len() { 0 } else { row + self.pupils.len() }
    }

    #[inline(always)]
    fn direct<S: Simd>(&mut self, simd: S, job: &Job) {
        let is_open = self.is_open(job);
        for pupil in &mut self.pupils {
            pupil.memory.stats.unseen = self.played - self.seen;
            pupil.is_asked = is_open && pupil.memory.emptied == 0;
            if !pupil.is_asked {
                pupil.arm = if is_open { pupil.next_emptied() } else { pupil.open(simd, self.opening) };
            }
        }
    }
}

impl Pupil {
    /// The opening goes on, round after round, until it has been seen.
    #[inline(never)]
    fn open<S: Simd>(&mut self, simd: S, opening: Opening) -> usize {
        let (run, stats) = (&mut self.course.run, &mut self.memory.stats);
        let arm = run.open(simd, opening).unwrap_or(((run.stats.t - 1) % stats.arms() as u64) as usize);
        if opening == Opening::Shuffled {
            stats.arrive(arm, run.stats.t);
        }
        arm
    }

    /// They take turns, since late feedback leaves each empty for some steps.
    #[inline(never)]
    fn next_emptied(&self) -> usize {
        let mut arms = (self.arm + 1..self.memory.stats.arms()).chain(0..self.arm);
        arms.find(|&arm| self.memory.is_emptied(arm)).unwrap_or(self.arm)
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
    let (size, turns) = (job.cohort_size(), crate::engine::turns_between_reports(job.arms) as u64);
    for first in runs.clone().step_by(size) {
        let some = first..runs.end.min(first + size as u64);
        let mut team = team(some.clone());
        let mut cohort = Cohort::new(job, some, team.opening(), &team.needs())?;
        while let steps @ 1.. = turns.min(job.horizon() - cohort.played) {
            for _ in 0..steps {
                if cohort.is_open(job) {
                    team.choose(job, &mut cohort.pupils)?;
                }
                cohort.advance(job);
            }
            control.report(steps * cohort.pupils.len() as u64)?;
        }
        team.finish(&mut cohort.pupils, &mut outcome);
        for Pupil { number, course: Course { run, .. }, .. } in &mut cohort.pupils {
            on_cpu!(job.cpu, simd => outcome.add_run(simd, (*number - runs.start) as usize, &run.stats, &mut run.ledger));
        }
    }
    Ok(outcome)
}
