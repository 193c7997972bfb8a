//! Runs whose arms are chosen from outside: the same rewards and measures, for policies written in Python.

use super::{Cohort, Course, Pupil};
use crate::engine::{Job, Outcome};
use crate::memory::Needs;
use crate::policies::Opening;
use crate::random::PolicyRng;
use crate::{Error, Result, cpu::on_cpu, require};
use fearless_simd::{f64x8, prelude::*};
use std::ops::Range;

/// What an index function is shown: a row of means and of counts for each run, and each run's noise.
pub struct Shown<'a> {
    pub means: &'a mut [f64],
    pub counts: &'a mut [f64],
    pub noises: &'a mut [f64],
}

pub struct Guided {
    job: Job,
    cohort: Cohort,
}

impl Guided {
    pub fn new(job: Job, runs: Range<u64>) -> Result<Self> {
        require(!runs.is_empty(), "there must be at least one run")?;
        Ok(Guided { cohort: Cohort::new(&job, runs, Opening::Rounds(1), &Needs::NONE)?, job })
    }

    /// Pulls `arm` in the run at `row`, and returns the reward. The caller sees to what the policy knows.
    pub fn pull(&mut self, row: usize, arm: usize) -> Result<f64> {
        require(row < self.cohort.pupils.len() && arm < self.job.arms, "no such run or arm")?;
        Ok(on_cpu!(self.job.cpu, simd => self.cohort.pupils[row].course.pull(simd, &self.job, arm)))
    }

    /// One step of every run: the engine's choice, or else the arm with the largest entry in the run's row of `index`.
    /// Brings `shown` up to date, and returns the policy's next t, if the next step needs an index.
    pub fn step(&mut self, index: &[f64], mut shown: Shown) -> Result<Option<u64>> {
        let (arms, pupils) = (self.job.arms, &mut self.cohort.pupils);
        let size = pupils.len() * arms;
        require(
            [shown.means.len(), shown.counts.len(), shown.noises.len() * arms] == [size; 3],
            "wrong shape",
        )?;
        require(index.len() == size || pupils.iter().all(|pupil| !pupil.is_asked), "wrong shape")?;
        on_cpu!(self.job.cpu, simd => {
            for (pupil, scores) in pupils.iter_mut().zip(index.chunks_exact(arms)) {
                if pupil.is_asked {
                    let arm = argmax(simd, scores, &mut pupil.course.run.rng);
                    pupil.arm = arm.ok_or_else(|| Error::Invalid("an index is NaN".into()))?;
                }
            }
            Ok::<_, Error>(())
        })?;
        self.cohort.advance(&self.job);
        self.show(&mut shown);
        let pupils = &self.cohort.pupils;
        Ok(pupils.iter().find(|pupil| pupil.is_asked).map(|pupil| pupil.memory.stats.t))
    }

    /// Whether each run's next arm is the policy's to choose.
    pub fn asked(&self) -> Vec<bool> {
        self.cohort.pupils.iter().map(|pupil| pupil.is_asked).collect()
    }

    fn show(&mut self, shown: &mut Shown) {
        let arms = self.job.arms;
        for (row, Pupil { memory, .. }) in self.cohort.pupils.iter_mut().enumerate() {
            let copy = |arm: usize| {
                let seen = memory.stats.get(arm);
                // The run's scores are not used then, and a count of 0 would only make NumPy warn.
                let n = if seen.n == 0.0 { 1.0 } else { seen.n };
                (shown.means[row * arms + arm], shown.counts[row * arms + arm]) = (seen.mean, n);
            };
            match memory.news.changes().filter(|_| !memory.news.faded) {
                Some(changes) => changes.iter().map(|change| change.arm).for_each(copy),
                None => (0..arms).for_each(copy),
            }
            memory.news.clear();
            shown.noises[row] = memory.noise;
        }
    }

    pub fn finish(&mut self) -> Result<Outcome> {
        let mut outcome = Outcome::new(&self.job, self.cohort.pupils.len())?;
        for (row, Pupil { course: Course { mut run, .. }, .. }) in self.cohort.pupils.drain(..).enumerate() {
            if run.stats.t != self.job.horizon() + 1 {
                return Err(Error::Invalid("a run did not end at the horizon".into()));
            }
            on_cpu!(self.job.cpu, simd => outcome.add_run(simd, row, &run.stats, &mut run.ledger));
        }
        Ok(outcome)
    }
}

/// Ties fall as they do for a built-in policy. `None` if a score is NaN.
#[inline(always)]
fn argmax<S: Simd>(simd: S, scores: &[f64], rng: &mut PolicyRng) -> Option<usize> {
    let Some(last) = scores.last_chunk::<8>() else { return plain_argmax(scores, rng) };
    // The last eight overlap the groups before them, which changes no maximum.
    let (groups, last) = (scores[..scores.len() - 1].as_chunks::<8>().0, f64x8::load_array_ref(simd, last));
    let (mut tops, mut nans) = (last, last.is_nan());
    for group in groups {
        let group = f64x8::load_array_ref(simd, group);
        (tops, nans) = (tops.max(group), nans | group.is_nan());
    }
    if scores.len() > 64 || nans.any_true() {
        return plain_argmax(scores, rng);
    }
    let top = tops.reduce_max();
    let mut bits = last.simd_eq(top).to_bitmask() << (scores.len() - 8);
    for (index, group) in groups.iter().enumerate() {
        bits |= f64x8::load_array_ref(simd, group).simd_eq(top).to_bitmask() << (8 * index);
    }
    if bits.is_power_of_two() { Some(bits.trailing_zeros() as usize) } else { plain_argmax(scores, rng) }
}

#[inline(always)]
fn plain_argmax(scores: &[f64], rng: &mut PolicyRng) -> Option<usize> {
    let (mut top, mut first, mut ties) = (f64::NEG_INFINITY, 0, 0);
    for (arm, &score) in scores.iter().enumerate() {
        if score > top {
            (top, first, ties) = (score, arm, 1);
        } else if score == top {
            ties += 1;
        } else if score.is_nan() {
            return None;
        }
    }
    (first..scores.len()).filter(|&arm| scores[arm] == top).nth(rng.index(ties))
}
