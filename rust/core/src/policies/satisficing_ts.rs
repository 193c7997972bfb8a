//! Satisficing Thompson sampling (Russo and Van Roy, 2018).

use super::thompson::{self, Thompson};
use super::{Build, Notes, Opening, Policy, Sampling, Setting, unit::Model};
use crate::memory::Width;
use crate::{memory::view::View, random::PolicyRng};
use fearless_simd::Simd;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    tolerance: f64,
    model: Model,
}

pub struct SatisficingTs {
    thompson: Thompson,
    tolerance: f64,
}

impl Build for SatisficingTs {
    type Options = Options;

    fn new(setting: Setting, Options { tolerance, model }: Options) -> Self {
        SatisficingTs { thompson: Thompson::new(setting, thompson::Options { model }), tolerance }
    }
}

impl Policy for SatisficingTs {
    const SAMPLES: bool = true;
    const BARRIER: bool = false;
    /// A choice is so quick that this saves a third, as `python -m benches skipping` shows.
    const OWN_LOOP: bool = true;
    const ARRIVALS: bool = true;

    /// Its point is not to try every arm, but the Gaussian model has no prior to draw from.
    fn opening(&self) -> Opening {
        if self.thompson.opening() == Opening::Rounds(0) { Opening::Rounds(0) } else { Opening::Shuffled }
    }

    fn width(&self) -> Width {
        self.thompson.width()
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        self.thompson.notes()
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) {
        self.thompson.draw(view, rng, Some(self.tolerance));
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        match self.thompson.draws.earliest(view, self.tolerance) {
            Some(arm) => arm,
            None => self.thompson.choose(view, rng),
        }
    }

    #[inline(always)]
    fn sampling<S: Simd>(&mut self, view: View<S>) -> Option<Sampling<'_>> {
        Some(Sampling { tolerance: Some(self.tolerance), ..self.thompson.sampling(view)? })
    }
}
