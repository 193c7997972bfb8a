//! The fast engine: every reward is drawn, but the policy is asked only when its barrier gives way.

use super::{
    Job, Outcome,
    measures::Stretch,
    pool::Control,
    run::Run,
    tape::{Corridor, Tape},
};
use crate::random::{Key, Purpose};
use crate::{
    Result,
    cpu::vectorized,
    policies::{Line, Opening, Policy},
    stats::Seen,
    table::Table,
    view::View,
};
use fearless_simd::Simd;
use std::ops::Range;

/// A choice is one long chain of dependent instructions. Runs take turns, so that their chains overlap.
const INTERLEAVED: usize = 4;

struct Runner<P> {
    run: Run,
    policy: P,
    tapes: Vec<Tape>,
    row: usize,
    /// The turn under way: the choice, and its barrier for so many steps.
    arm: usize,
    floor: Option<Line>,
    steps: u64,
}

impl<P: Policy> Runner<P> {
    #[inline(always)]
    fn start<S: Simd>(simd: S, job: &Job, policy: &P, widths: &Table, run: u64, row: usize) -> Self {
        let (run, tapes) = open(simd, job, policy.opening(), widths, run);
        Runner { run, policy: policy.clone(), tapes, row, arm: 0, floor: None, steps: 0 }
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S) {
        self.arm = self.policy.choose(View { simd, stats: &self.run.stats }, &mut self.run.rng);
    }

    #[inline(always)]
    fn plan<S: Simd>(&mut self, simd: S) {
        let (arm, view) = (self.arm, View { simd, stats: &self.run.stats });
        if !P::BARRIER {
            return;
        }
        self.floor = None;
        if !self.run.rng.take_used() {
            self.steps = window(self.tapes[arm].pulls);
            self.floor = self.policy.barrier(view, arm, self.steps);
        }
    }

    /// Pulls the chosen arm for as long as it is sure to be chosen again.
    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S, job: &Job, widths: &Table, horizon: u64) {
        let (arm, view) = (self.arm, View { simd, stats: &self.run.stats });
        let tape = &mut self.tapes[arm];
        let (count, sum, reason) = match self.floor {
            Some(floor) if P::BARRIER => {
                let corridor = Corridor { floor, ceiling: self.policy.ceiling(view, arm, self.steps) };
                let limit = self.steps.min(floor.steps).min(horizon - view.t()) + 1;
                let (count, sum) = tape.pull_while(simd, &job.arms, corridor, limit);
                (count, sum, Some(floor.reason))
            }
            _ => (1, tape.pull(simd, &job.arms), None),
        };
        let seen = tape.seen(sum, widths);
        let seen = if P::ROOTS { seen } else { Seen { root: f64::NAN, ..seen } };
        self.run.record(simd, job, Stretch { arm, count, reason }, seen);
    }
}

/// A run that has played its opening.
#[inline(never)]
pub fn open<S: Simd>(simd: S, job: &Job, opening: Opening, widths: &Table, run: u64) -> (Run, Vec<Tape>) {
    vectorized!(simd, {
        let key = Key::new(job.seed, run, Purpose::Rewards);
        let (mut run, mut tapes) = (Run::new(job, run), Vec::with_capacity(job.arms.len()));
        for arm in 0..job.arms.len() {
            tapes.push(Tape::new(key, &job.arms, arm));
        }
        while run.stats.t <= job.horizon()
            && let Some(arm) = run.open(simd, opening)
        {
            let sum = tapes[arm].pull(simd, &job.arms);
            run.record(simd, job, Stretch { arm, count: 1, reason: None }, tapes[arm].seen(sum, widths));
        }
        (run, tapes)
    })
}

/// How far ahead a barrier should hold. A longer one is asked for less often, but is more cautious.
#[inline(always)]
fn window(pulls: u64) -> u64 {
    (3 + pulls / 8).min(1024)
}

#[inline(always)]
pub fn play<S: Simd, P: Policy>(
    simd: S,
    job: &Job,
    policy: &P,
    widths: &Table,
    runs: Range<u64>,
    control: &Control,
) -> Result<Outcome> {
    let (horizon, count) = (job.horizon(), (runs.end - runs.start) as usize);
    let mut outcome = Outcome::new(job, count)?;
    // With very many arms, one run fills the cache and has enough independent work of its own.
    let slots = if job.arms.len() <= 2000 { INTERLEAVED } else { 1 };
    let turns = super::turns_between_reports(job.arms.len());
    let (mut runners, mut waiting) = (Vec::<Runner<P>>::with_capacity(slots), runs.enumerate());
    let (mut finished, mut reported) = (0, 0);
    loop {
        while runners.len() < slots
            && let Some((row, run)) = waiting.next()
        {
            runners.push(Runner::start(simd, job, policy, widths, run, row));
        }
        if runners.is_empty() {
            return Ok(outcome);
        }
        let mut going = runners.iter().all(|runner| runner.run.stats.t <= horizon);
        for _ in 0..turns {
            if !going {
                break;
            }
            for Runner { policy, run, .. } in &mut runners {
                policy.prepare(View { simd, stats: &run.stats }, &mut run.rng);
            }
            for runner in &mut runners {
                runner.choose(simd);
            }
            for runner in &mut runners {
                runner.plan(simd);
            }
            for runner in &mut runners {
                runner.pull(simd, job, widths, horizon);
                going &= runner.run.stats.t <= horizon;
            }
        }
        for mut runner in runners.extract_if(.., |runner| runner.run.stats.t > horizon) {
            outcome.add_run(simd, runner.row, &runner.run.stats, &mut runner.run.ledger);
            finished += horizon;
        }
        let played = finished + runners.iter().map(|runner| runner.run.stats.t - 1).sum::<u64>();
        control.report(played - std::mem::replace(&mut reported, played))?;
    }
}
