//! One run in the barrier loop, and the phases of its turn: prepare, choose and pull.

use super::feed::Feed;
use crate::cpu::{each, vectorized};
use crate::job::{Job, Run};
use crate::measure::{Outcome, Stretch};
use crate::memory::{Opener, Opening, view::View};
use crate::policies::{Build, Change, Corridor, Maker, Notes, Reason};
use crate::{Result, random::PolicyRng, skip::tape::Tape, table::Table, world::arms::BLOCK};
use fearless_simd::Simd;

pub struct BarrierRun<'a, P> {
    pub run: Run,
    pub rng: PolicyRng,
    pub policy: P,
    pub tapes: Vec<Tape>,
    row: usize,
    /// Whether the policy chooses in this turn, and its last choice.
    pub is_asked: bool,
    pub arm: usize,
    /// A classical job needs none.
    pub feed: Option<Box<Feed<'a>>>,
}

impl<'a, P: Build> BarrierRun<'a, P> {
    #[inline(always)]
    pub fn start<S: Simd>(
        simd: S,
        (job, maker, widths): (&Job, &Maker<P>, &'a Table),
        (row, number): (usize, u64),
        mut tapes: Vec<Tape>,
    ) -> Result<Self> {
        let mut policy = maker.make(job.aim(number));
        let feed =
            if job.is_classical() { None } else { Some(Feed::new(job, &policy, job.aim(number), widths)?) };
        let opening = if feed.is_none() { policy.opening() } else { Opening::Rounds(0) };
        let (run, rng) = open(simd, job, opening, widths, number, &mut tapes);
        if P::HEARS {
            // No such policy opens with more than one round.
            let opened = run.stats.iter().enumerate().filter(|(_, seen)| seen.n > 0.0);
            opened.for_each(|(arm, seen)| policy.hear(arm, seen.sum));
        }
        Ok(BarrierRun { run, rng, policy, tapes, row, is_asked: feed.is_none(), arm: 0, feed })
    }

    /// How many steps it has played.
    #[inline(always)]
    pub fn played(&self) -> u64 {
        self.feed.as_ref().map_or(self.run.stats.t - 1, |feed| feed.queue.played)
    }

    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S) {
        if self.is_asked {
            self.policy.prepare(View { simd, stats: &self.run.stats }, &mut self.rng);
        }
    }

    #[inline(always)]
    pub fn choose<S: Simd>(&mut self, simd: S) {
        if self.is_asked {
            self.arm = self.policy.choose(View { simd, stats: &self.run.stats }, &mut self.rng);
        }
    }

    /// In a classical job: pulls the chosen arm for as long as it is sure to be chosen again. Returns the last step.
    #[inline(always)]
    pub fn pull<S: Simd>(&mut self, simd: S, job: &Job, widths: &Table, horizon: u64) -> u64 {
        if P::HEARS {
            return self.pull_and_tell(simd, job, horizon);
        }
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
            && let steps = steps_ahead(tape.pulls)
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
        let end = ledger.count(simd, &job.measures, stats, stretch);
        let width = if P::WIDTHS { widths.at(tape.pulls) } else { f64::NAN };
        let (was, seen) = (stats.get(arm).mean, tape.seen(tape.sum(), width));
        stats.set_some(arm, seen, P::ROOTS, P::WIDTHS);
        if P::VARIANCES {
            stats.set_variance(arm, tape.tally(0).0.variance());
        }
        (tape.latest, stats.t) = (end, end + 1);
        policy.notes().note(View { simd, stats }, Change { arm, was, is: seen.mean });
        end
    }

    /// `pull` for a policy that hears its rewards, and so says itself how long it stays.
    #[inline(always)]
    fn pull_and_tell<S: Simd>(&mut self, simd: S, job: &Job, horizon: u64) -> u64 {
        let BarrierRun { run: Run { stats, ledger }, rng, policy, arm, .. } = self;
        let (arm, tape) = (*arm, &mut self.tapes[*arm]);
        let most = (BLOCK - tape.ready(simd)).min((horizon + 1 - stats.t) as usize);
        let count = policy.hear_stretch(arm, tape.rewards(most), rng) as u64;
        tape.pulls += count;
        let end =
            ledger.count(simd, &job.measures, stats, Stretch { arm, count, reason: Some(Reason::Heard) });
        stats.set_totals(arm, tape.pulls as i64 as f64, tape.sum());
        (tape.latest, stats.t) = (end, end + 1);
        end
    }

    /// Once it has reached the horizon.
    #[inline(always)]
    pub fn add_to<S: Simd>(&mut self, simd: S, outcome: &mut Outcome) {
        let Run { stats, ledger } = &mut self.run;
        ledger.note_misses(self.tapes.iter().map(|tape| tape.latest));
        let forgetful = self.feed.as_ref().and_then(|feed| feed.forgetful.as_ref());
        outcome.add_run(simd, self.row, forgetful.map_or(stats, |forgetful| &forgetful.truth), ledger, &[]);
    }
}

/// A run that has played its opening on new `tapes`, and its generator.
#[inline(never)]
fn open<S: Simd>(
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
        Tape::start_all(simd, job, (number, run.arms()), tapes);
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
pub fn steps_ahead(pulls: u64) -> u64 {
    (3 + pulls / 8).min(1024)
}
