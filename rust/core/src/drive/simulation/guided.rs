//! Runs whose arms are chosen from outside: the same rewards and measures, for policies written in Python.

use super::cohort::Cohort;
use crate::memory::{LANES, Needs, News};
use crate::policies::Opening;
use crate::{Error, Result, cpu::on_cpu, require};
use crate::{job::Job, learner::argmax::argmax, measure::Outcome};
use std::ops::Range;

/// What an index function is shown: a row of means and of counts for each run, and each run's noise.
pub struct Shown<'a> {
    pub means: &'a mut [f64],
    pub counts: &'a mut [f64],
    pub noises: &'a mut [f64],
}

pub struct Guided {
    job: Job,
    cohorts: Vec<Cohort>,
}

impl Guided {
    pub fn new(job: Job, runs: Range<u64>) -> Result<Self> {
        let cohort = |first| {
            Cohort::new(&job, first..runs.end.min(first + LANES as u64), Opening::Rounds(1), Needs::default())
        };
        Ok(Guided { cohorts: runs.clone().step_by(LANES).map(cohort).collect::<Result<_>>()?, job })
    }

    fn runs(&self) -> usize {
        self.cohorts.iter().map(|cohort| cohort.environments.len()).sum()
    }

    /// Pulls `arm` in the first run, and returns the reward. The caller sees to what the policy knows.
    pub fn pull(&mut self, arm: usize) -> Result<f64> {
        require(!self.cohorts.is_empty() && arm < self.job.arms, "no such run or arm")?;
        Ok(on_cpu!(self.job.cpu, simd => self.cohorts[0].environments[0].pull(simd, &self.job, arm)))
    }

    /// One step of every run: the engine's choice, or else the arm with the largest entry in the run's row of `index`.
    /// Brings `shown` up to date, and returns the policy's next t, if the next step needs an index.
    pub fn step(&mut self, index: &[f64], shown: Shown) -> Result<Option<u64>> {
        let (arms, size) = (self.job.arms, self.runs() * self.job.arms);
        require(
            [shown.means.len(), shown.counts.len(), shown.noises.len() * arms] == [size; 3],
            "wrong shape",
        )?;
        require(index.len() == size || self.cohorts.iter().all(|cohort| cohort.asked == 0), "wrong shape")?;
        // All choices first, so that a NaN leaves every run where it was.
        on_cpu!(self.job.cpu, simd => {
            for (cohort, rows) in self.cohorts.iter_mut().zip(index.chunks(LANES * arms)) {
                for (lane, scores) in rows.chunks_exact(arms).enumerate() {
                    if cohort.is_asked(lane) {
                        let arm = argmax(simd, scores, &mut cohort.environments[lane].run.rng);
                        cohort.arms[lane] = arm.ok_or_else(|| Error::Invalid("an index is NaN".into()))?;
                    }
                }
            }
            Ok::<_, Error>(())
        })?;
        for (place, cohort) in self.cohorts.iter_mut().enumerate() {
            cohort.advance(&self.job, None, 1)?;
            for (lane, row) in (0..cohort.environments.len()).zip(place * LANES..) {
                cohort.knowledge.for_changed(lane, |arm, tally| {
                    shown.counts[row * arms + arm] = tally.shown_count();
                    shown.means[row * arms + arm] = tally.mean;
                });
                shown.noises[row] = cohort.knowledge.noise[lane];
            }
            cohort.knowledge.news = News::Nothing;
        }
        Ok(self.cohorts.iter().find(|cohort| cohort.asked != 0).map(|cohort| cohort.knowledge.t))
    }

    /// Whether each run's next arm is the policy's to choose.
    pub fn asked(&self) -> Vec<bool> {
        self.cohorts
            .iter()
            .flat_map(|cohort| (0..cohort.environments.len()).map(|lane| cohort.is_asked(lane)))
            .collect()
    }

    pub fn finish(&mut self) -> Result<Outcome> {
        let mut outcome = Outcome::new(&self.job, self.runs())?;
        for (place, mut cohort) in self.cohorts.drain(..).enumerate() {
            require(
                cohort.environments[0].run.stats.t == self.job.horizon() + 1,
                "a run did not end at the horizon",
            )?;
            cohort.add_to(&self.job, &mut outcome, place * LANES);
        }
        Ok(outcome)
    }
}
