//! A built-in policy leaps by its barrier.

use super::leaper::{Leap, Leaper};
use crate::job::{Control, Job, Run};
use crate::memory::{Opening, view::View};
use crate::policies::{Build, Change, Corridor, Line, Maker, Notes, Policy};
use crate::{Result, measure::Outcome, random::PolicyRng, table::Table};
use fearless_simd::Simd;
use std::ops::Range;

pub struct PolicyLeaper<P> {
    policy: P,
}

impl<P: Policy> Leaper for PolicyLeaper<P> {
    const ARRIVALS: bool = P::ARRIVALS;

    fn opening(&self) -> Opening {
        self.policy.opening()
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Result<usize> {
        Ok(self.policy.decide(view, rng))
    }

    #[inline(always)]
    fn leap<S: Simd>(&mut self, view: View<S>, arm: usize, steps: u64) -> Option<Leap> {
        let line = self.policy.barrier(view, arm, steps)?;
        let floor = Line { steps: line.steps.min(steps), ..line };
        Some(Leap { corridor: Corridor { floor, ceiling: None }, is_firm: false })
    }

    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, change: Change) {
        self.policy.notes().note(view, change);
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
    let start = |_: &Run, number| PolicyLeaper { policy: maker.make(job.aim(number)) };
    super::play(simd, job, (start, widths), runs, control)
}
