//! Plays policies against arms.

mod fast;
mod guided;
mod job;
mod ledger;
mod moments;
mod outcome;
mod pool;
mod run;
mod tape;

pub use guided::Guided;
pub use job::{Job, MEASURES};
pub use ledger::Stretch;
pub use moments::{Moments, Tree};
pub use outcome::Outcome;
pub use pool::Watch;

use crate::policies::{Policy, Spec, Visitor};
use crate::{Result, cpu::on_cpu, table::TABLE_CAP};
use pool::Control;
use std::ops::Range;

/// Plays a range of runs on the calling thread.
type Player<'a> = Box<dyn Fn(Range<u64>, &Control) -> Result<Outcome> + Sync + 'a>;

struct Prepare<'a> {
    job: &'a Job,
    entries: usize,
}

impl<'a> Visitor for Prepare<'a> {
    type Output = Player<'a>;

    fn visit<P: Policy>(self, policy: P) -> Player<'a> {
        let (job, widths) = (self.job, policy.widths(self.entries));
        Box::new(
            move |runs, control| on_cpu!(job.cpu, simd => fast::play(simd, job, &policy, &widths, runs, control)),
        )
    }
}

/// Plays `runs` of one policy. `watch` is called about ten times a second, and can stop the work.
pub fn simulate(job: &Job, spec: &Spec, runs: Range<u64>, threads: usize, watch: Watch) -> Result<Outcome> {
    crate::require(!runs.is_empty(), "there must be at least one run")?;
    // A table pays only if its entries are read more than once.
    let entries =
        if runs.end - runs.start > 2 { (job.horizon() + 2).min(TABLE_CAP as u64) as usize } else { 0 };
    pool::share(job, runs, threads, &spec.build(entries, Prepare { job, entries }), watch)
}
