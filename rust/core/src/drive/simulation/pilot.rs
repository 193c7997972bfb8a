//! Decides between the two loops that can play a built-in policy. Both give the same bits.
//!
//! Barriers pay for each turn, and cohorts for each step. How many turns a policy takes depends on the problem, so the
//! start of one run is played to count them.

use crate::job::{Control, Job, Order};
use crate::{
    Result, learner::BuiltInPolicy, memory::LANES, policies::MANY_ARMS, policies::Spec, skip::built_in,
};

/// The pilot has this share of the job's steps, but enough to get past the start, and it ends within a fraction of a second.
const SHARE: u64 = 256;
const SHORTEST: u64 = 1 << 11;
const LONGEST: u64 = 1 << 16;
const MOST_WORK: u64 = 1 << 26;

/// The answer is of no account for a policy that only cohorts can play.
pub fn prefers_cohorts(job: &Job, (spec, policy): (&Spec, &BuiltInPolicy), order: &Order) -> Result<bool> {
    let (runs, is_abreast) =
        (order.runs.end.saturating_sub(order.runs.start), policy.is_abreast(&job.options, job.arms));
    let fewest = if job.is_plain() { LANES } else { LANES / 2 };
    // The share of steps with a turn at which the two cost the same. A cohort's step grows faster with the arms.
    let most_turns = match (is_abreast, job.options.forgets()) {
        _ if runs / (order.threads.max(1) as u64) < fewest as u64 => return Ok(false),
        _ if !policy.barrier => return Ok(is_abreast),
        _ if job.is_plain() || job.is_large() => return Ok(false),
        // Such a policy is asked at every step of a batch.
        _ if !policy.live && job.feedback.batch > 1 => return Ok(true),
        // Among many arms, a pilot would not get past the start.
        (false, false) if job.arms >= MANY_ARMS => return Ok(false),
        (false, _) => 0.4,
        (true, false) => (job.arms + 40) as f64 / if job.world.drifts() { 500.0 } else { 400.0 },
        (true, true) => (job.arms + 40).min(375) as f64 / 750.0,
    };
    let longest = job.horizon().min(LONGEST).min(1 + MOST_WORK / job.arms as u64);
    let steps = (runs.saturating_mul(job.horizon()) / SHARE).max(SHORTEST + 2 * job.held()).min(longest);
    let pilot = Job { measures: job.measures.of_stretches(steps), ..job.clone() };
    let Some(play) = built_in::find(&pilot, spec, 0) else { return Ok(true) };
    let stretches = play(order.runs.start..order.runs.start + 1, &Control::default())?.stretches;
    // Any policy changes its arm often at first, so only the second half counts.
    let mut played = 0;
    let late = stretches.iter().filter(|stretch| {
        played += stretch.count;
        2 * played > steps
    });
    Ok(late.count() as f64 > most_turns * 0.5 * steps as f64)
}
