//! Bounds on a compiled index function.
//!
//! An arm's index depends on its own pulls and on t. So it is bounded over a window of steps, for the arm's next
//! eight pulls at once, and the leader is played for as long as its low bound beats every rival's high one.
//! Only a choice that the bounds leave open takes the exact scores. That is three to ten times as fast as going step by
//! step.

mod ahead;
mod run;

use super::{barrier::INTERLEAVED, progress::Progress};
use crate::job::{Control, Job};
use crate::learner::{CompiledIndex, index::terms::TermWindow};
use crate::{Result, cpu::on_cpu, measure::Outcome};
use fearless_simd::Simd;
use run::IndexRun;
use std::ops::Range;

/// Takes the runs up to the step `end` of the window, by scoring every arm at every step. This saves up to a
/// third where the bounds are loose, as for a formula with a cap or a table.
#[inline(always)]
fn score_window<S: Simd, F: CompiledIndex>(
    simd: S,
    runners: &mut [IndexRun<F>],
    (window, end): (&TermWindow, u64),
    progress: &mut Progress,
) -> Result<()> {
    for t in runners[0].run.stats.t..end {
        for runner in &mut *runners {
            runner.score_all(window);
        }
        for runner in &mut *runners {
            if !runner.step(simd) {
                return Err(runner.failure());
            }
        }
        progress.reach(t * runners.len() as u64)?;
    }
    Ok(())
}

/// Takes the runs up to the step `end` of the window, and scores arms only where their bounds leave the choice open.
#[inline(always)]
fn bound_window<S: Simd, F: CompiledIndex>(
    simd: S,
    runners: &mut [IndexRun<F>],
    (window, end): (&TermWindow, u64),
    progress: &mut Progress,
) -> Result<()> {
    let mut steps = (runners[0].run.stats.t - 1) * runners.len() as u64;
    let mut all: Vec<_> = runners.iter_mut().collect();
    let mut going = &mut all[..];
    going.iter_mut().for_each(|runner| runner.enter(window));
    while !going.is_empty() {
        for runner in &mut *going {
            runner.rank(simd);
        }
        // Listed without a branch, which could not be foreseen.
        let (mut unsure, mut count) = ([0; INTERLEAVED + 1], 0);
        for (index, runner) in going.iter().enumerate() {
            (unsure[count], count) = (index, count + usize::from(!runner.is_sure()));
        }
        for &index in &unsure[..count] {
            going[index].score(simd, window);
        }
        for &index in &unsure[..count] {
            if !going[index].settle(simd) {
                return Err(going[index].failure());
            }
        }
        for runner in &mut *going {
            runner.look_ahead(simd, window);
        }
        let mut kept = 0;
        for index in 0..going.len() {
            let runner = &mut going[index];
            let t = runner.run.stats.t;
            runner.pull(simd, window, (end - t).min(Progress::EVERY));
            let goes_on = runner.run.stats.t < end;
            steps += runner.run.stats.t - t;
            going.swap(kept, index);
            kept += usize::from(goes_on);
        }
        going = &mut going[..kept];
        progress.reach(steps)?;
    }
    Ok(())
}

#[inline(always)]
fn play_on<S: Simd>(
    simd: S,
    job: &Job,
    formula: &impl CompiledIndex,
    shared: &[TermWindow],
    runs: Range<u64>,
    control: &Control,
) -> Result<Outcome> {
    let mut outcome = Outcome::new(&job.measures, (runs.end - runs.start) as usize)?;
    // The choices for the last steps are made before their t is reached.
    let (last, mut late) = (job.horizon().saturating_sub(job.feedback.delay), TermWindow::default());
    // With very many arms, one run fills the cache and has enough independent work of its own.
    let slots = if job.arms <= 2000 { INTERLEAVED } else { 1 };
    for first in runs.clone().step_by(slots) {
        let mut runners = Vec::with_capacity(slots);
        for run in first..runs.end.min(first + slots as u64) {
            runners.push(IndexRun::start(simd, job, formula, run)?);
        }
        let (mut shared, mut progress, mut scored_until) = (shared.iter(), Progress::new(control), 0);
        while let start = runners[0].run.stats.t
            && start <= last
        {
            let window = match shared.next() {
                Some(window) => window,
                None => {
                    late.open(formula, start);
                    &late
                }
            };
            let (end, mut work) = (window.end.min(last + 1), 0);
            // The runs pause before and after a step that is on the audit's schedule.
            while let t = runners[0].run.stats.t
                && t < end
            {
                let due = runners.iter().map(IndexRun::due).fold(end, u64::min);
                if due <= t {
                    runners.iter_mut().for_each(|runner| runner.hold_scene(window));
                }
                if start < scored_until {
                    score_window(simd, &mut runners, (window, due.max(t + 1)), &mut progress)?;
                } else {
                    bound_window(simd, &mut runners, (window, due.max(t + 1)), &mut progress)?;
                    work += runners.iter().map(|runner| runner.work as u64).sum::<u64>();
                }
                if due <= t {
                    runners.iter_mut().for_each(|runner| runner.hand_in(formula.audit()));
                }
            }
            // Bounds do not pay early on, while the lead changes at every step, or where they are loose.
            if work > (end - start) * (runners.len() * (job.arms.div_ceil(8) + 1)) as u64 {
                scored_until = window.end.saturating_add(start / 2);
            }
        }
        for runner in &mut runners {
            while runner.run.stats.t <= job.horizon() {
                runner.play(simd, 0);
            }
        }
        progress.report(job.horizon() * runners.len() as u64)?;
        for IndexRun { run, schedule, .. } in &mut runners {
            outcome.add_run(simd, (schedule.run - runs.start) as usize, &run.stats, &mut run.ledger, &[]);
        }
    }
    Ok(outcome)
}

/// Whether it can play this job.
pub fn suits(job: &Job) -> bool {
    job.may_skip() && job.options.is_steady() && job.feedback.batch == 1 && !job.is_large()
}

/// `shared` has the first windows of terms. A failure says only where it was.
pub fn play(
    job: &Job,
    formula: &impl CompiledIndex,
    shared: &[TermWindow],
    runs: Range<u64>,
    control: &Control,
) -> Result<Outcome> {
    on_cpu!(job.cpu, simd => play_on(simd, job, formula, shared, runs, control))
}
