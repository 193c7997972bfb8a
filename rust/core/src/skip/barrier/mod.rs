//! Barriers: every reward is drawn, but the policy is asked only when its barrier gives way.
//!
//! That is several times as fast as going step by step for a policy that seldom changes its arm, and a third faster for
//! UCB1. Some quick policies without a barrier gain as much from the tapes alone.

use super::tape::{Corridor, Tape};
use crate::cpu::{each, seldom, vectorized};
use crate::job::{Control, Job, Run};
use crate::measure::{Outcome, Stretch};
use crate::memory::{Opener, Opening, view::View};
use crate::policies::{Build, Change, Maker, Notes, Policy};
use crate::{Result, random::PolicyRng, table::Table, world::rewards::streams};
use fearless_simd::Simd;
use std::ops::Range;

/// A choice is one long chain of dependent instructions. Runs take turns, so that their chains overlap.
pub const INTERLEAVED: usize = 4;

struct BarrierRun<P> {
    run: Run,
    rng: PolicyRng,
    policy: P,
    tapes: Vec<Tape>,
    row: usize,
    /// The last choice.
    arm: usize,
}

impl<P: Policy> BarrierRun<P> {
    #[inline(always)]
    fn start<S: Simd>(
        simd: S,
        job: &Job,
        policy: P,
        widths: &Table,
        (row, run): (usize, u64),
        mut tapes: Vec<Tape>,
    ) -> Self {
        let (run, rng) = open(simd, job, policy.opening(), widths, run, &mut tapes);
        BarrierRun { run, rng, policy, tapes, row, arm: 0 }
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S) {
        self.arm = self.policy.choose(View { simd, stats: &self.run.stats }, &mut self.rng);
    }

    /// Pulls the chosen arm for as long as it is sure to be chosen again.
    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S, job: &Job, widths: &Table, horizon: u64) {
        let BarrierRun { run: Run { stats, ledger }, rng, policy, arm, .. } = self;
        let (arm, tape) = (*arm, &mut self.tapes[*arm]);
        if P::ARRIVALS && tape.pulls == 0 {
            stats.set_arrival(arm, stats.t);
        }
        let view = View { simd, stats };
        tape.ready(simd);
        let mut stretch = Stretch { arm, count: 1, reason: None };
        if P::BARRIER
            && !rng.take_used()
            && let steps = window(tape.pulls)
            && let Some(floor) = policy.barrier(view, arm, steps)
        {
            let corridor = Corridor { floor, ceiling: policy.ceiling(view, arm, steps) };
            let most = steps.min(floor.steps).min(horizon - view.t());
            let follow = each!(|most| tape.pull_while(simd, corridor, most + 1) - 1);
            stretch = Stretch {
                arm,
                count: 1 + rng.tossing(policy.coin(), most, follow),
                reason: Some(floor.reason),
            };
        } else {
            tape.pulls += 1;
        }
        // What may call out comes first, so that no number has to be put aside for it.
        tape.latest = ledger.count(simd, &job.measures, stats, stretch);
        let width = if P::WIDTHS { widths.at(tape.pulls) } else { f64::NAN };
        let (was, seen) = (stats.get(arm).mean, tape.seen(tape.sum(), width));
        stats.set_some(arm, seen, P::ROOTS, P::WIDTHS);
        stats.t = tape.latest + 1;
        policy.notes().note(View { simd, stats }, Change { arm, was, is: seen.mean });
    }
}

/// A run that has played its opening on new `tapes`, and its generator.
#[inline(never)]
pub fn open<S: Simd>(
    simd: S,
    job: &Job,
    opening: Opening,
    widths: &Table,
    number: u64,
    tapes: &mut Vec<Tape>,
) -> (Run, PolicyRng) {
    vectorized!(simd, {
        let (mut opener, mut rng) = (Opener::new(opening, job.arms), PolicyRng::new(job.seed, number));
        let mut run = Run::new(job, number);
        tapes.clear();
        tapes.reserve_exact(job.arms);
        let stream = streams(job.seed, number);
        for (place, arm) in run.arms().iter().enumerate() {
            tapes.push(Tape::new(stream(place), arm));
        }
        while run.stats.t <= job.horizon()
            && let Some(arm) = opener.next(&mut rng)
        {
            if opening == Opening::Shuffled {
                run.stats.set_arrival(arm, run.stats.t);
            }
            let sum = tapes[arm].pull(simd);
            let seen = tapes[arm].seen(sum, widths.at(tapes[arm].pulls));
            run.record(simd, job, Stretch { arm, count: 1, reason: None }, seen);
        }
        (run, rng)
    })
}

/// How far ahead a barrier should hold. A longer one is asked for less often, but is more cautious.
#[inline(always)]
fn window(pulls: u64) -> u64 {
    (3 + pulls / 8).min(1024)
}

#[inline(always)]
pub fn play<S: Simd, P: Build>(
    simd: S,
    job: &Job,
    maker: &Maker<P>,
    widths: &Table,
    runs: Range<u64>,
    control: &Control,
) -> Result<Outcome> {
    let (horizon, count) = (job.horizon(), (runs.end - runs.start) as usize);
    let mut outcome = Outcome::new(&job.measures, count)?;
    // With many arms, one run fills the cache and has enough independent work of its own.
    // A policy with a coin chooses quickly, and the processor guesses its branches better in one run.
    let slots = if job.arms < 300 && maker.make(job.aim(0)).coin().is_none() { INTERLEAVED } else { 1 };
    let turns = job.turns_between_reports();
    let (mut runners, mut waiting) = (Vec::<BarrierRun<P>>::with_capacity(slots), runs.enumerate());
    // Fresh memory for each run's tapes would cost more than a short run does.
    let (mut finished, mut reported, mut spare) = (0, 0, Vec::new());
    loop {
        while runners.len() < slots
            && let Some(next) = waiting.next()
        {
            let policy = maker.make(job.aim(next.1));
            runners.push(BarrierRun::start(simd, job, policy, widths, next, spare.pop().unwrap_or_default()));
        }
        if runners.is_empty() {
            return Ok(outcome);
        }
        let mut going = runners.iter().all(|runner| runner.run.stats.t <= horizon);
        for _ in 0..turns {
            if !going {
                break;
            }
            for BarrierRun { policy, run, rng, .. } in &mut runners {
                policy.prepare(View { simd, stats: &run.stats }, rng);
            }
            for runner in &mut runners {
                runner.choose(simd);
            }
            for runner in &mut runners {
                runner.pull(simd, job, widths, horizon);
                if runner.run.stats.t > horizon {
                    going = seldom(|| false);
                }
            }
        }
        for mut runner in runners.extract_if(.., |runner| runner.run.stats.t > horizon) {
            runner.run.ledger.note_misses(runner.tapes.iter().map(|tape| tape.latest));
            outcome.add_run(simd, runner.row, &runner.run.stats, &mut runner.run.ledger);
            finished += horizon;
            spare.push(runner.tapes);
        }
        let played = finished + runners.iter().map(|runner| runner.run.stats.t - 1).sum::<u64>();
        control.report(played - std::mem::replace(&mut reported, played))?;
    }
}
