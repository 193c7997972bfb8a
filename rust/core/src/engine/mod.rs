//! Plays policies against arms.

mod fast;
mod guided;
mod job;
mod leap;
mod measures;
mod moments;
mod outcome;
mod own;
mod path;
mod plain;
mod pool;
mod run;
mod tape;

pub use guided::Guided;
pub use job::Job;
pub use measures::{Standing, Stretch, columns};
pub use moments::{Moments, Tree};
pub use outcome::Outcome;
pub use own::{Batch, Chooser, Eight, Formula, Known, Now, Scene, play_index, play_rule};
pub use path::Path;
pub use pool::{Control, Watch};

use crate::policies::{Policy, Spec, Visitor};
use crate::table::{TABLE_CAP, Table};
use crate::{Result, cpu::on_cpu};
use std::ops::Range;

/// Plays a range of runs on the calling thread.
type Player<'a> = dyn Fn(Range<u64>, &Control) -> Result<Outcome> + Sync + 'a;

/// Even the slowest policy gets through this many in a few milliseconds.
fn turns_between_reports(arms: usize) -> usize {
    (16_384 / arms).max(1)
}

/// The engines, compiled for one policy. rustc puts a method's code with that of its `Self`, so each policy
/// is a unit of its own: the units build in parallel, and an edit rebuilds only those that it touches.
trait Engines: Policy {
    #[inline(never)]
    fn fast(&self, job: &Job, widths: &Table, runs: Range<u64>, control: &Control) -> Result<Outcome> {
        on_cpu!(job.cpu, simd => fast::play(simd, job, self, widths, runs, control))
    }

    #[inline(never)]
    fn leap(&self, job: &Job, widths: &Table, runs: Range<u64>, control: &Control) -> Result<Outcome> {
        on_cpu!(job.cpu, simd => leap::play(simd, job, self, widths, runs, control))
    }
}

impl<P: Policy> Engines for P {}

struct Prepare<'a> {
    job: &'a Job,
    entries: usize,
}

impl<'a> Visitor for Prepare<'a> {
    type Output = Result<Box<Player<'a>>>;

    fn visit<P: Policy>(self, policy: P) -> Self::Output {
        let (job, widths) =
            (self.job, policy.widths(if P::WIDTHS || self.job.leap { self.entries } else { 0 }));
        if P::LEAPS && job.leap {
            return Ok(Box::new(move |runs, control| policy.leap(job, &widths, runs, control)));
        }
        crate::require(!job.leap, "this policy has no barrier for the leap engine")?;
        Ok(Box::new(move |runs, control| policy.fast(job, &widths, runs, control)))
    }
}

/// Plays `runs` of one policy. `watch` is called about ten times a second, and can stop the work.
pub fn simulate(job: &Job, spec: &Spec, runs: Range<u64>, threads: usize, watch: Watch) -> Result<Outcome> {
    // A table pays only if its entries are read more than once.
    let entries = if runs.end.saturating_sub(runs.start) > 2 {
        (job.horizon() + 2).min(TABLE_CAP as u64) as usize
    } else {
        0
    };
    pool::share(job, runs, threads, &spec.build(entries, Prepare { job, entries })?, watch)
}
