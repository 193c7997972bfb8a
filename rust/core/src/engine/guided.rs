//! Runs whose arms are chosen from outside: the same rewards and measures, for policies written in Python.

use super::{Job, Outcome, plain::Course};
use crate::policies::Opening;
use crate::random::PolicyRng;
use crate::{Error, Result, cpu::on_cpu, require};
use fearless_simd::{f64x8, prelude::*};
use std::ops::Range;

pub struct Guided {
    job: Job,
    runs: Vec<Course>,
    chosen: Vec<usize>,
}

impl Guided {
    pub fn new(job: Job, runs: Range<u64>) -> Self {
        Guided { runs: runs.map(|run| Course::new(&job, run)).collect(), job, chosen: Vec::new() }
    }

    /// Pulls `arm` in the run at `row`, and returns the reward.
    pub fn pull(&mut self, row: usize, arm: usize) -> Result<f64> {
        require(row < self.runs.len() && arm < self.job.arms.len(), "no such run or arm")?;
        Ok(on_cpu!(self.job.cpu, simd => self.runs[row].pull(simd, &self.job, arm)))
    }

    /// One step of every run: the opening, or else the arm with the largest entry in the run's row of `index`.
    /// The pulled arms' entries in `means` and `counts`, which have the same shape, are brought up to date.
    pub fn step(&mut self, index: Option<&[f64]>, means: &mut [f64], counts: &mut [f64]) -> Result<()> {
        let arms = self.job.arms.len();
        let size = self.runs.len() * arms;
        require([index.map_or(size, <[f64]>::len), means.len(), counts.len()] == [size; 3], "wrong shape")?;
        on_cpu!(self.job.cpu, simd => {
            // All choices first, so that the pulls' cache misses overlap.
            self.chosen.clear();
            for (row, Course { run, .. }) in self.runs.iter_mut().enumerate() {
                let arm = match index {
                    Some(index) => argmax(simd, &index[row * arms..][..arms], &mut run.rng),
                    None => run.open(simd, Opening::Rounds(1)),
                };
                self.chosen.push(arm.ok_or_else(|| Error::Invalid("an index is NaN".into()))?);
            }
            for (course, &arm) in self.runs.iter_mut().zip(&self.chosen) {
                course.pull(simd, &self.job, arm);
            }
            for (row, (&arm, Course { run, sources })) in self.chosen.iter().zip(&self.runs).enumerate() {
                let seen = run.stats.get(arm);
                let mean = sources[arm].streak.mean(seen.n as i64 as u64, seen.sum);
                (means[row * arms + arm], counts[row * arms + arm]) = (mean, seen.n);
            }
            Ok(())
        })
    }

    pub fn finish(&mut self) -> Result<Outcome> {
        let mut outcome = Outcome::new(&self.job, self.runs.len())?;
        for (row, Course { mut run, .. }) in self.runs.drain(..).enumerate() {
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
