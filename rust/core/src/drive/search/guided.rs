//! Searches whose arms are scored from outside, a batch of runs in one call, for index functions in NumPy.

use super::samplers::Recall;
use super::{Findings, Search, SearchSetup};
use crate::{Error, Result, cpu::on_cpu, memory::News, require};
use crate::{drive::simulation::Shown, job::pool::Whole, learner::argmax::scalar_argmax};
use std::ops::Range;

/// Given the step, the policy's t and what each run knows, it gives a row of scores for each run.
pub type Scorer<'a> = &'a mut dyn FnMut(u64, u64, Shown) -> Result<Vec<f64>>;

/// The runs go in step. One that is over keeps its last row, whose scores are not used.
pub fn follow_scores(setup: &SearchSetup, runs: Range<u64>, scorer: Scorer) -> Result<Findings> {
    let (job, count) = (&setup.job, (runs.end - runs.start) as usize);
    let (mut means, mut counts) = (vec![0.0; count * job.arms], vec![1.0; count * job.arms]);
    let (mut noises, mut findings) = (vec![job.options.noise; count], Findings::new(job, count)?);
    let seat = |search| (Recall::new(&search), search);
    let mut going: Vec<_> = runs.map(|run| seat(Search::new(setup, run))).enumerate().collect();
    let mut own = Vec::new();
    while let Some((_, (recall, search))) = going.first() {
        let shown = Shown { means: &mut means, counts: &mut counts, noises: &mut noises };
        let is_open = search.played >= job.arms as u64;
        let scores = if is_open { scorer(search.played + 1, recall.knowledge.t, shown)? } else { Vec::new() };
        require(!is_open || scores.len() == means.len(), "wrong shape")?;
        for (row, (recall, search)) in &mut going {
            let (first, forced) = (*row * job.arms, search.open(1).or_else(|| recall.emptied(search)));
            let arm = match forced {
                Some(arm) => arm,
                None => {
                    own.clear();
                    own.extend(search.in_play.iter().map(|arm| scores[first + arm]));
                    search.in_play[scalar_argmax(&own, &mut search.rng).ok_or(Error::FailedIn(search.run))?]
                }
            };
            on_cpu!(job.cpu, simd => {
                search.ready(simd, arm);
                search.pull(arm, 1);
                recall.hear(simd, search, arm);
            });
            recall.knowledge.for_changed(0, |arm, tally| {
                (means[first + arm], counts[first + arm]) = (tally.mean, tally.shown_count());
            });
            (noises[*row], recall.knowledge.news) = (recall.knowledge.noise[0], News::Nothing);
        }
        for (row, (_, search)) in going.extract_if(.., |(_, (_, search))| search.is_over) {
            findings.add_run(row, &search);
        }
    }
    Ok(findings)
}
