//! A built-in policy leaps by its barrier, or by thinning while it draws from posteriors.

use super::leaper::{Leap, Leaper};
use super::thinning::Thinning;
use crate::job::{Control, Job, Run};
use crate::memory::{Opening, view::View};
use crate::policies::{Build, Change, Corridor, Line, Maker, Notes, Policy};
use crate::{Result, measure::Outcome, random::PolicyRng, table::Table};
use fearless_simd::Simd;
use std::ops::Range;

pub struct PolicyLeaper<P> {
    pub(super) policy: P,
    pub(super) thinning: Thinning,
}

impl<P: Policy> PolicyLeaper<P> {
    pub fn new(policy: P) -> Self {
        PolicyLeaper { policy, thinning: Thinning::default() }
    }

    #[inline(always)]
    fn thin<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Option<usize> {
        let PolicyLeaper { policy, thinning } = self;
        if !P::SAMPLES || thinning.is_resting(view.t()) {
            return None;
        } else if let Some(leader) = thinning.quiet_choice(view.stats) {
            return Some(leader);
        }
        let Some(sampling) = policy.sampling(view) else {
            thinning.drop_bar(0);
            return None;
        };
        let chosen = thinning.choose(view.stats, sampling, rng);
        // These draws do not keep a stretch from following.
        rng.take_used();
        chosen
    }
}

impl<P: Policy> Leaper for PolicyLeaper<P> {
    const ARRIVALS: bool = P::ARRIVALS;

    fn opening(&self) -> Opening {
        self.policy.opening()
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Result<usize> {
        Ok(match self.thin(view, rng) {
            Some(arm) => arm,
            None => self.policy.decide(view, rng),
        })
    }

    #[inline(always)]
    fn leap<S: Simd>(&mut self, view: View<S>, arm: usize, steps: u64) -> Option<Leap> {
        let is_firm = P::SAMPLES && self.thinning.has_bar();
        let floor = if is_firm {
            self.thinning.line(view.stats, arm)?
        } else {
            let line = self.policy.barrier(view, arm, steps)?;
            Line { steps: line.steps.min(steps), ..line }
        };
        Some(Leap { corridor: Corridor { floor, ceiling: None }, is_firm })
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
    let start = |_: &Run, number| PolicyLeaper::new(maker.make(job.aim(number)));
    super::play(simd, job, (start, widths), runs, control)
}
