//! Finds the loop that skips steps for a built-in policy.

use super::{barrier, leap};
use crate::job::{Control, Job, Skipping, pool::Play};
use crate::policies::{Build, Maker, Spec, Visitor};
use crate::{Result, cpu::on_cpu, measure::Outcome, table::Entries, table::Table};
use std::ops::Range;

/// `None` if the policy must be asked at every step of this job. Tables get so many `entries`.
pub fn find<'a>(job: &'a Job, spec: &Spec, entries: Entries) -> Option<Box<Play<'a, Outcome>>> {
    spec.build(entries, Find { job, entries })
}

struct Find<'a> {
    job: &'a Job,
    entries: Entries,
}

impl<'a> Visitor for Find<'a> {
    type Output = Option<Box<Play<'a, Outcome>>>;

    fn visit<P: Build>(self, maker: Maker<P>) -> Self::Output {
        let (job, leaps) = (self.job, self.job.skipping == Skipping::Leap);
        let suits = if leaps {
            P::LEAPS && job.is_classical()
        } else {
            job.is_classical() || barrier::takes_any_job::<P>()
        };
        // The constant comes first, so that nothing below is compiled for any other policy.
        if !P::OWN_LOOP || !job.may_skip() || !suits {
            return None;
        }
        let widths =
            maker.make(job.aim(0)).widths(if P::WIDTHS || leaps { self.entries } else { Entries::NONE });
        Some(Box::new(move |runs, control| {
            if P::LEAPS && leaps {
                P::leap(&maker, job, &widths, runs, control)
            } else {
                P::barrier_loop(&maker, job, &widths, runs, control)
            }
        }))
    }
}

/// These are methods so that rustc builds their code in one unit with the policy's own.
trait Loops: Build {
    #[inline(never)]
    fn barrier_loop(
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
        on_cpu!(job.cpu, simd => leap::built_in::play(simd, job, maker, widths, runs, control))
    }
}

impl<P: Build> Loops for P {}
