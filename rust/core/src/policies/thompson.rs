//! Thompson sampling (Thompson, 1933), with a Gaussian or a Beta posterior.

use super::unit::{Model, Unit};
use super::{Build, Notes, Opening, Policy, Sampling, Setting, draws::Draws, notes::Shapes};
use crate::memory::Width;
use crate::{memory::view::View, random::PolicyRng};
use fearless_simd::Simd;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    pub(super) model: Model,
}

pub struct Thompson {
    model: Model,
    noise: f64,
    shapes: Shapes,
    pub(super) draws: Draws,
}

impl Build for Thompson {
    type Options = Options;

    fn new(setting: Setting, Options { model }: Options) -> Self {
        Thompson {
            model,
            noise: setting.noise,
            shapes: Shapes::new(Unit::new(setting.minimize), None),
            draws: Draws::default(),
        }
    }
}

impl Thompson {
    /// One draw from each arm's posterior. For `reach`, see `Draws::gaussian`.
    #[inline(always)]
    pub(super) fn draw<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng, reach: Option<f64>) {
        match self.model {
            Model::Gaussian => self.draws.gaussian(view, rng, reach),
            Model::Bernoulli => self.draws.beta(view, rng, &mut self.shapes, reach),
        }
    }
}

impl Policy for Thompson {
    const SAMPLES: bool = true;
    const BARRIER: bool = false;
    /// A choice is so quick that this saves a third, where `sure` is not used.
    const OWN_LOOP: bool = true;
    const SURE: bool = true;
    const NORMALS: bool = true;

    fn opening(&self) -> Opening {
        Opening::Rounds(u64::from(self.model == Model::Gaussian))
    }

    fn width(&self) -> Width {
        Width::InverseRoot { prior: 0.0, scale: self.noise }
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (&mut self.shapes, &mut self.draws.sieve)
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) {
        self.draw(view, rng, None);
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.draws.winner(view, rng)
    }

    #[inline(always)]
    fn sampling<S: Simd>(&mut self, _view: View<S>) -> Option<Sampling<'_>> {
        Some(Sampling { shapes: (self.model == Model::Bernoulli).then_some(&self.shapes), tolerance: None })
    }

    fn has_sure(&self) -> bool {
        self.model == Model::Gaussian
    }
}
