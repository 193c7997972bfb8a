//! The leap engine: a block of pulls that all but surely stays above the policy's barrier is taken whole.
//!
//! Only this loop reaches 10¹² steps, since its time can grow with the logarithm of the horizon.

mod path;

pub use path::Path;

use crate::job::{Control, Job, Run};
use crate::measure::{Outcome, Stretch};
use crate::policies::{Build, Change, Line, Maker, Notes};
use crate::{Result, memory::Opener, memory::view::View, random::PolicyRng, table::Table};
use fearless_simd::Simd;
use std::ops::Range;

/// A line for a long window is cautious. Where blocks shrink to this share of it, a closer line is asked for.
const CRAMPED: u64 = 4096;
const SHORTEST_WINDOW: u64 = 64;

/// Follows the path while it is above the line, for `limit` pulls at most. Returns the count.
#[inline(always)]
fn follow(path: &mut Path, line: Line, limit: u64) -> u64 {
    let (mut count, mut clearance) = (0, path.sum() - line.base);
    loop {
        let (length, end) = path.block();
        let later = end - line.at(count + length);
        if length == 1 || (count + length <= limit && path.stays_above(clearance, later)) {
            path.take();
            (count, clearance) = (count + length, later);
            if count == limit || clearance <= 0.0 {
                return count;
            }
        } else if count > 0 && length <= limit / CRAMPED {
            return count;
        } else {
            path.halve();
        }
    }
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
    let (horizon, arms) = (job.horizon(), job.arms);
    let mut outcome = Outcome::new(&job.measures, (runs.end - runs.start) as usize)?;
    for (row, number) in runs.enumerate() {
        let (mut run, mut policy) = (Run::new(job, number), maker.make(job.aim(number)));
        let mut paths =
            (0..arms).map(|arm| Path::new(run.arms(), arm, job.seed, number)).collect::<Result<Vec<_>>>()?;
        let (mut opener, mut rng) = (Opener::new(policy.opening(), arms), PolicyRng::new(job.seed, number));
        let mut windows = vec![SHORTEST_WINDOW; arms];
        while run.stats.t <= horizon {
            let start = run.stats.t;
            for _ in 0..job.turns_between_reports() {
                let opening = opener.next(&mut rng);
                let view = View { simd, stats: &run.stats };
                let arm = match opening {
                    Some(arm) => arm,
                    None => policy.decide(view, &mut rng),
                };
                let (path, steps) = (&mut paths[arm], windows[arm].min(3 + run.stats.get(arm).n as u64 / 2));
                let is_single = rng.take_used() || opening.is_some();
                let line = if is_single { None } else { policy.barrier(view, arm, steps) };
                let count = match line {
                    Some(line) => follow(path, line, steps.min(line.steps).min(horizon - view.t()) + 1),
                    None => {
                        path.step();
                        1
                    }
                };
                windows[arm] = if 2 * count > steps { 8 * steps } else { steps / 8 }.max(SHORTEST_WINDOW);
                let (was, seen) = (view.stats.get(arm).mean, path.seen(widths));
                run.record(simd, job, Stretch { arm, count, reason: line.map(|line| line.reason) }, seen);
                policy.notes().note(View { simd, stats: &run.stats }, Change { arm, was, is: seen.mean });
                if run.stats.t > horizon {
                    break;
                }
            }
            control.report(run.stats.t - start)?;
        }
        outcome.add_run(simd, row, &run.stats, &mut run.ledger, &[]);
    }
    Ok(outcome)
}
