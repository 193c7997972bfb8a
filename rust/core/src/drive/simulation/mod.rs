//! Plays policies against arms.

mod built_in;
pub(crate) mod cohort;
pub(crate) mod compiled;
mod guided;

pub use guided::{Guided, Shown};

use crate::job::{Control, Feedback, Job, Watch, pool};
use crate::measure::Outcome;
use crate::policies::{Build, Maker, Spec, Visitor};
use crate::skip::{barrier, leap};
use crate::table::Table;
use crate::{Result, cpu::on_cpu, require};
use std::ops::Range;

/// The engines, compiled for one policy. rustc puts a method's code with that of its `Self`, so each policy
/// is a unit of its own: the units build in parallel, and an edit rebuilds only those that it touches.
trait Engines: Build {
    #[inline(never)]
    fn fast(
        maker: &Maker<Self>,
        job: &Job,
        widths: &Table,
        runs: Range<u64>,
        control: &Control,
    ) -> Result<Outcome> {
        on_cpu!(job.cpu, simd => barrier::play(simd, job, maker, widths, runs, control))
    }

    #[inline(never)]
    fn leap(
        maker: &Maker<Self>,
        job: &Job,
        widths: &Table,
        runs: Range<u64>,
        control: &Control,
    ) -> Result<Outcome> {
        on_cpu!(job.cpu, simd => leap::play(simd, job, maker, widths, runs, control))
    }
}

impl<P: Build> Engines for P {}

struct Prepare<'a> {
    job: &'a Job,
    entries: usize,
}

impl<'a> Visitor for Prepare<'a> {
    type Output = Result<Box<pool::Play<'a, Outcome>>>;

    fn visit<P: Build>(self, maker: Maker<P>) -> Self::Output {
        let job = self.job;
        let widths = maker.make(job.aim(0)).widths(if P::WIDTHS || job.leap { self.entries } else { 0 });
        require(!job.leap || (P::LEAPS && !job.is_plain()), "the leap engine cannot play this")?;
        require(P::LIVE || job.options.is_steady(), "this policy cannot forget, or estimate the noise")?;
        require(P::LATE || job.feedback == Feedback::AT_ONCE, "this policy cannot take late feedback")?;
        Ok(Box::new(move |runs, control| {
            if P::FORGETS || job.is_plain() {
                cohort::play(job, runs, control, &|runs| {
                    Box::new(built_in::BuiltIn::new(job, &maker, &widths, runs))
                })
            } else if P::LEAPS && job.leap {
                P::leap(&maker, job, &widths, runs, control)
            } else {
                P::fast(&maker, job, &widths, runs, control)
            }
        }))
    }
}

/// Plays `runs` of one policy. `watch` is called about ten times a second, and can stop the work.
pub fn simulate(job: &Job, spec: &Spec, runs: Range<u64>, threads: usize, watch: Watch) -> Result<Outcome> {
    // A table pays only if its entries are read more than once.
    let entries = if runs.end.saturating_sub(runs.start) > 2 { job.table_entries() } else { 0 };
    pool::share(
        job,
        runs,
        threads,
        &*spec.build(job.options.noise, entries, Prepare { job, entries })?,
        watch,
    )
}
