//! Barriers: every reward is drawn, but the policy is asked only when its barrier gives way.
//!
//! That is several times as fast as going step by step for a policy that seldom changes its arm. Some quick
//! policies without a barrier gain a third from the tapes alone.

mod columns;
mod feed;
mod forgetful;
mod run;
mod turn;

use crate::job::{Control, Job, pool::Turns};
use crate::policies::{Build, Maker};
use crate::{Result, cpu::seldom, cpu::vectorized, measure::Outcome, table::Table};
use fearless_simd::Simd;
use run::BarrierRun;
use std::ops::Range;

/// A choice is one long chain of dependent instructions. Runs take turns, so that their chains overlap.
pub const INTERLEAVED: usize = 4;

/// In a job that is not classical, a turn can take thousands of dear steps. A report after so many keeps Ctrl-C prompt.
const MOST_FED_TURNS: usize = 128;

/// Whether the loop plays the policy in any job, and not only in a classical one.
pub const fn takes_any_job<P: Build>() -> bool {
    P::BARRIER && !P::ARRIVALS && !P::VARIANCES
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
    // With many arms, fewer runs fill the cache, and each has more independent work of its own.
    // A policy with a coin chooses quickly, and the processor guesses its branches better in one run.
    let slots = match job.arms {
        _ if job.is_large() || (job.is_classical() && maker.make(job.aim(0)).coin().is_some()) => 1,
        ..300 => INTERLEAVED,
        ..2000 if P::BARRIER => 2,
        _ => 1,
    };
    let is_classical = job.is_classical();
    let turns = job.turns_between_reports().min(if is_classical { usize::MAX } else { MOST_FED_TURNS });
    let (mut runners, mut waiting) = (Vec::<BarrierRun<P>>::with_capacity(slots), runs.enumerate());
    let (mut finished, mut reported, mut spare, maker) = (0, 0, Vec::new(), &maker.clone());
    let mut taken = Turns::default();
    loop {
        while runners.len() < slots
            && let Some(next) = waiting.next()
        {
            runners.push(BarrierRun::start(
                simd,
                (job, maker, widths),
                next,
                spare.pop().unwrap_or_default(),
            )?);
        }
        if runners.is_empty() {
            control.report_turns(Turns { steps: finished, ..taken });
            return Ok(outcome);
        }
        let mut going = runners.iter().all(|runner| runner.played() < horizon);
        for _ in 0..turns {
            if !going {
                break;
            }
            for runner in &mut runners {
                runner.prepare(simd);
            }
            for runner in &mut runners {
                runner.choose(simd);
            }
            taken.all += runners.len() as u64;
            if takes_any_job::<P>() && !is_classical {
                going = P::feed_all(simd, job, maker, &mut runners);
                continue;
            }
            for runner in &mut runners {
                if runner.pull(simd, job, widths, horizon) >= horizon {
                    going = seldom(|| false);
                }
            }
        }
        for mut runner in runners.extract_if(.., |runner| runner.played() >= horizon) {
            runner.add_to(simd, &mut outcome);
            taken.random += runner.feed.as_ref().map_or(0, |feed| feed.random_choices);
            finished += horizon;
            spare.push(runner.tapes);
        }
        let played = finished + runners.iter().map(BarrierRun::played).sum::<u64>();
        control.report(played - std::mem::replace(&mut reported, played))?;
    }
}

/// This is a method so that rustc builds its code in one unit with the policy's own.
trait Fed: Build {
    /// Returns whether all runs go on. It is apart so that it takes no registers from the loop of a classical job.
    #[inline(never)]
    fn feed_all<S: Simd>(simd: S, job: &Job, maker: &Maker<Self>, runners: &mut [BarrierRun<Self>]) -> bool {
        vectorized!(simd, {
            for runner in &mut *runners {
                runner.send(simd, job);
            }
            for runner in &mut *runners {
                runner.take(simd);
            }
            let mut latest = 0;
            for runner in runners {
                latest = latest.max(runner.settle(simd, job, maker));
            }
            latest < job.horizon()
        })
    }
}

impl<P: Build> Fed for P {}
