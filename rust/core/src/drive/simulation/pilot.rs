//! Decides between the two loops that can play a built-in policy. Both give the same bits.
//!
//! Barriers pay for each turn, and cohorts for each step. How many turns a policy takes depends on the problem, so the
//! start of one run is played to count them. Runs differ, so the count goes on while barriers play.

use crate::job::{Control, Job, Order, Skipping, pool::Turns};
use crate::policies::{MANY_ARMS, Spec};
use crate::{Result, learner::BuiltInPolicy, memory::LANES, skip::built_in, table::Entries};

/// The pilot plays one in so many of the job's steps, or up to one in the second number to get past the `START`.
const ONE_IN: (u64, u64) = (512, 64);
const START: u64 = 1 << 11;

/// These make it end within a fraction of a second.
const LONGEST: u64 = 1 << 16;
const MOST_WORK: u64 = 1 << 26;

/// How much of a turn one with a random choice counts as. A cohort that is abreast pays dearly for such a choice, since it
/// must leave it to the policy's own rule. For any other cohort it is among the cheapest.
const RANDOM_IF_ABREAST: f64 = 0.4;
const RANDOM_OTHERWISE: f64 = 1.8;

/// Unless the policy forgets, its turns get rarer. The rest of a run is taken to have this share of the pilot's pace.
const SETTLING: f64 = 0.7;

pub struct Pilot {
    /// The share of steps with a turn at which the two loops cost the same: ∞ if barriers always win, and 0 if cohorts do.
    most_turns: f64,
    is_abreast: bool,
}

impl Pilot {
    pub fn new(job: &Job, policy: &BuiltInPolicy, order: &Order) -> Self {
        let runs = order.runs.end.saturating_sub(order.runs.start).div_ceil(order.threads.max(1) as u64);
        let (is_abreast, forgets) =
            (policy.is_abreast(&job.options, job.arms, runs as usize), job.options.forgets());
        // A cohort's step grows faster with the arms than a turn does.
        let size = (job.arms + 40) as f64;
        let when_full = match (is_abreast, forgets) {
            _ if job.skipping != Skipping::Exact => f64::INFINITY,
            (true, _) if !policy.barrier && runs >= LANES as u64 => 0.0,
            _ if job.is_large() => f64::INFINITY,
            // A tape that keeps squares makes each turn dear.
            (true, _) if job.options.variances => size / 450.0,
            _ if job.is_classical() => f64::INFINITY,
            // Such a policy is asked at every step of a batch.
            _ if !policy.live && job.feedback.batch > 1 => 0.0,
            (false, false) => 0.65,
            (false, true) => 0.4,
            (true, false) => size / if job.options.estimate_noise { 450.0 } else { 300.0 },
            (true, true) => size.min(375.0) / 750.0,
        };
        // A turn is dearer if it makes rewards anew, and more so if they are kept.
        let dearness = match (job.world.drifts(), job.world.changes() && !job.options.is_steady()) {
            (false, false) => 1.0,
            (true, false) | (false, true) => 1.4,
            (true, true) => 3.0,
        };
        // A cohort costs no less than one of so many runs.
        let least: f64 = if is_abreast { 6.0 } else { 1.5 };
        Pilot { most_turns: when_full / dearness * (least / runs.max(1) as f64).max(1.0), is_abreast }
    }

    /// No policy takes more than about one turn in a step.
    pub fn always_skips(&self) -> bool {
        self.most_turns > 1.0
    }

    /// Whether barriers would take too many turns in the run with this `number`, which is one of so many `runs`.
    pub fn foresees_too_many(&self, job: &Job, spec: &Spec, (number, runs): (u64, u64)) -> Result<bool> {
        // Each step of the opening is a turn. Among many arms that is all we know, since a pilot would not get past the start.
        let allowed = self.most_turns * job.horizon() as f64;
        let opening = (job.arms as u64 + job.feedback.delay + job.feedback.batch).min(job.horizon()) as f64;
        if opening > allowed || self.always_skips() || (job.arms >= MANY_ARMS && !job.options.forgets()) {
            return Ok(opening > allowed);
        }
        let longest = job.horizon().min(LONGEST).min(1 + MOST_WORK / job.arms as u64);
        let all = runs.saturating_mul(job.horizon());
        let steps = (START + 2 * job.held()).clamp(all / ONE_IN.0, all / ONE_IN.1).clamp(1, longest);
        let start = steps.div_ceil(4);
        let turns_until = |steps: u64| -> Result<f64> {
            let (pilot, control) =
                (Job { measures: job.measures.until(steps), ..job.clone() }, Control::default());
            let Some(play) = built_in::find(&pilot, spec, Entries::NONE) else { return Ok(f64::INFINITY) };
            play(number..number + 1, &control).map(|_| self.weigh(control.turns()))
        };
        let early = turns_until(start)?;
        if early > allowed || start == steps {
            return Ok(early > allowed);
        }
        // Any policy changes its arm often at first, so the rest of the run goes by the later turns.
        let pace = (turns_until(steps)? - early) / (steps - start) as f64;
        let rest = (job.horizon() - steps) as f64 * if job.options.forgets() { 1.0 } else { SETTLING };
        Ok(early + pace * ((steps - start) as f64 + rest) > allowed)
    }

    /// Whether barriers have taken too many turns in the runs that they have finished.
    pub fn has_seen_too_many(&self, control: &Control) -> bool {
        let turns = control.turns();
        self.weigh(turns) > self.most_turns * turns.steps as f64
    }

    fn weigh(&self, Turns { all, random, .. }: Turns) -> f64 {
        (all - random) as f64
            + random as f64 * if self.is_abreast { RANDOM_IF_ABREAST } else { RANDOM_OTHERWISE }
    }
}
