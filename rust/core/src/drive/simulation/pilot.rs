//! Decides between the two loops that can play a built-in policy. Both give the same bits.
//!
//! Barriers pay for each turn, and cohorts for each step. How many turns a policy takes depends on the problem, so the
//! start of one run is played to count them. Runs differ, so the count goes on while barriers play.

use crate::job::{Control, Job, Order, Skipping};
use crate::policies::{MANY_ARMS, Spec};
use crate::{Result, learner::BuiltInPolicy, memory::LANES, skip::built_in};

/// The pilot has this share of the job's steps, but enough to get past the start. It ends within a fraction of a second.
const SHARE: u64 = 256;
const SHORTEST: u64 = 1 << 11;
const LONGEST: u64 = 1 << 16;
const MOST_WORK: u64 = 1 << 26;

/// Barriers give up only when they take this many times the turns that would pay, since those of each start count too.
const PATIENCE: f64 = 1.4;

/// The share of steps with a turn at which the two loops cost the same: ∞ if barriers always win, and 0 if cohorts do.
pub fn most_turns(job: &Job, policy: &BuiltInPolicy, order: &Order) -> f64 {
    let runs = order.runs.end.saturating_sub(order.runs.start) / order.threads.max(1) as u64;
    let (is_abreast, fewest) =
        (policy.is_abreast(&job.options, job.arms), if job.is_plain() { LANES } else { LANES / 2 });
    match (is_abreast, job.options.forgets()) {
        _ if job.skipping != Skipping::Exact => f64::INFINITY,
        _ if runs < fewest as u64 => f64::INFINITY,
        (true, _) if !policy.barrier => 0.0,
        _ if job.is_plain() || job.is_large() => f64::INFINITY,
        // Such a policy is asked at every step of a batch.
        _ if !policy.live && job.feedback.batch > 1 => 0.0,
        // Among many arms, a pilot would not get past the start.
        (false, false) if job.arms >= MANY_ARMS => f64::INFINITY,
        (false, true) if job.arms < MANY_ARMS && job.options.window.is_some() => 0.15,
        (false, _) => 0.35,
        // A cohort's step grows faster with the arms than a turn does.
        (true, false) if job.options.estimate_noise => (job.arms + 40) as f64 / 600.0,
        (true, false) => (job.arms + 40) as f64 / if job.world.drifts() { 500.0 } else { 400.0 },
        (true, true) => (job.arms + 40).min(375) as f64 / 750.0,
    }
}

/// Whether barriers would take more than `most_turns` in the run with this `number`, which is one of so many `runs`.
pub fn is_too_many(job: &Job, spec: &Spec, most_turns: f64, (number, runs): (u64, u64)) -> Result<bool> {
    if most_turns == 0.0 || most_turns.is_infinite() {
        return Ok(most_turns == 0.0);
    }
    let longest = job.horizon().min(LONGEST).min(1 + MOST_WORK / job.arms as u64);
    let steps = (runs.saturating_mul(job.horizon()) / SHARE).max(SHORTEST + 2 * job.held()).min(longest);
    let pilot = Job { measures: job.measures.of_stretches(steps), ..job.clone() };
    let Some(play) = built_in::find(&pilot, spec, 0) else { return Ok(true) };
    let stretches = play(number..number + 1, &Control::default())?.stretches;
    // Any policy changes its arm often at first, so only the second half counts.
    let mut played = 0;
    let late = stretches.iter().filter(|stretch| {
        played += stretch.count;
        2 * played > steps
    });
    Ok(late.count() as f64 > most_turns * 0.5 * steps as f64)
}

/// The same, by the runs that barriers have finished.
pub fn has_been_too_many(control: &Control, most_turns: f64) -> bool {
    control.share_of_turns() > PATIENCE * most_turns
}
