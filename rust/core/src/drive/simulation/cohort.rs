//! The loop that plays any learner in any world, one step at a time. Eight runs go in step, so that their chains of
//! instructions overlap, and so that the learner is called once for them all.

use super::environments::Environments;
use crate::learner::{Learner, Moment, Request};
use crate::memory::{Knowledge, LANES, Memory, News, Opener};
use crate::{Result, cpu::on_cpu, job::Job, measure::Outcome, random::PolicyRng, world::Feedback};
use fearless_simd::Simd;
use std::ops::Range;

/// Plays the cohorts in step to the end of step `until`. After so many `turns`, `report` hears how many more steps are done.
pub fn advance<L: Learner<Knowledge>>(
    job: &Job,
    cohorts: &mut [Cohort<L>],
    (until, turns): (u64, usize),
    report: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<()> {
    let runs = cohorts.iter().map(|cohort| cohort.rngs.len() as u64).sum::<u64>();
    let mut left = until - cohorts[0].knowledge.pulls;
    while let steps @ 1.. = left.min(turns as u64) {
        on_cpu!(job.cpu, simd => take_turns(simd, job, cohorts, steps))?;
        left -= steps;
        report(steps * runs)?;
    }
    Ok(())
}

#[inline(always)]
fn take_turns<S: Simd, L: Learner<Knowledge>>(
    simd: S,
    job: &Job,
    cohorts: &mut [Cohort<L>],
    steps: u64,
) -> Result<()> {
    for _ in 0..steps {
        for Cohort { learner, knowledge, asked, all_arms, opening_length, .. } in &mut *cohorts {
            if knowledge.rewards >= *opening_length {
                learner.prepare(
                    knowledge,
                    Request { asked: *asked, eligible: all_arms, knowledge: Some(knowledge) },
                );
            }
        }
        for cohort in &mut *cohorts {
            if cohort.is_open() {
                let Cohort { learner, knowledge, asked, all_arms, rngs, world, .. } = cohort;
                let request = Request { asked: *asked, eligible: all_arms, knowledge: Some(knowledge) };
                learner.choose(request, rngs, &mut world.arms)?;
                knowledge.news = News::Nothing;
            }
            cohort.step(simd, job);
        }
    }
    Ok(())
}

#[derive(Clone)]
pub struct Cohort<L> {
    pub learner: L,
    world: Environments,
    knowledge: Knowledge,
    rngs: Vec<PolicyRng>,
    openers: Vec<Opener>,
    /// How many rewards the learner must have seen before it is asked.
    opening_length: u64,
    all_arms: Vec<usize>,
    /// The lanes whose next arm is the learner's to choose, as bits. `force_arms` has chosen the others.
    asked: u64,
    /// The step after which a rule next reports its fields.
    next_report: u64,
    /// For each lane, those fields at each checkpoint so far.
    fields: [Vec<f64>; LANES],
}

impl<L: Learner<Knowledge>> Cohort<L> {
    /// A cohort has at most `LANES` runs.
    pub fn new(job: &Job, runs: Range<u64>, learner: L) -> Result<Self> {
        let opening = learner.opening();
        let mut cohort = Cohort {
            world: Environments::new(job, runs.clone())?,
            opening_length: opening.length(job.arms),
            knowledge: Knowledge::new(&job.world, &job.options, runs.clone(), learner.needs()),
            rngs: runs.clone().map(|run| PolicyRng::new(job.seed, run)).collect(),
            openers: runs.map(|_| Opener::new(opening, job.arms)).collect(),
            all_arms: (0..job.arms).collect(),
            asked: 0,
            next_report: job.measures.next_report(&[]),
            fields: Default::default(),
            learner,
        };
        cohort.force_arms();
        Ok(cohort)
    }

    /// Puts its runs into `outcome` from `row` on, once they have reached the horizon.
    pub fn add_to(mut self, job: &Job, outcome: &mut Outcome, row: usize) {
        for (lane, environment) in self.world.environments.iter_mut().enumerate() {
            self.learner.report(lane, Moment::End, &mut outcome.fields);
            environment.add_to(job, outcome, row + lane, &self.fields[lane]);
        }
    }

    #[inline(always)]
    fn are_all_asked(&self) -> bool {
        self.asked == (1 << self.rngs.len()) - 1
    }

    /// Whether the opening has been seen.
    #[inline(always)]
    fn is_open(&self) -> bool {
        self.knowledge.rewards >= self.opening_length
    }

    /// Pulls each run's arm, hands over the rewards that are due, and makes the next choices that are not the learner's.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, job: &Job) {
        let Cohort { learner, world, knowledge, .. } = self;
        knowledge.send(world.pull(simd, job, knowledge.pulls + 1));
        let Feedback { delay, batch } = job.feedback;
        let is_due = knowledge.pulls == knowledge.rewards + delay + batch;
        if let Some(bar) = world.bar() {
            for _ in 0..if is_due { batch } else { 0 } {
                let Some(draws) = world.take_oldest_draws() else { break };
                knowledge.learn_draws(simd, draws);
                learner.observe_draws(draws);
            }
            knowledge.face(simd, bar);
        } else if is_due {
            for _ in 0..batch {
                let pulls = world.take_oldest();
                knowledge.learn(simd, pulls);
                learner.observe(pulls);
            }
        }
        if self.knowledge.may_be_emptied || !self.are_all_asked() {
            self.force_arms();
        }
        if self.knowledge.pulls == self.next_report {
            self.report(job);
        }
    }

    #[inline(never)]
    fn report(&mut self, job: &Job) {
        for (lane, fields) in self.fields[..self.world.environments.len()].iter_mut().enumerate() {
            self.learner.report(lane, Moment::Checkpoint, fields);
            self.next_report = job.measures.next_report(fields);
        }
    }

    /// Chooses the arms that are not the learner's to choose: those of the opening, and those that a window has emptied.
    #[inline(never)]
    fn force_arms(&mut self) {
        let (is_open, knowledge) = (self.is_open(), &self.knowledge);
        self.asked = 0;
        for (lane, ((opener, rng), arm)) in
            self.openers.iter_mut().zip(&mut self.rngs).zip(&mut self.world.arms).enumerate()
        {
            let forced = if !is_open {
                Some(opener.next_until_seen(knowledge.pulls, rng))
            } else if knowledge.may_be_emptied {
                knowledge.window().and_then(|window| window.next_emptied(lane, *arm))
            } else {
                None
            };
            (*arm, self.asked) = (forced.unwrap_or(*arm), self.asked | u64::from(forced.is_none()) << lane);
        }
        self.knowledge.may_be_emptied &= !self.are_all_asked();
    }
}
