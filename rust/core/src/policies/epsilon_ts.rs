//! ε-Thompson sampling, for lenient regret (Merlis and Mannor, 2021).

use super::{
    Build, Fence, Leeway, Line, Notes, Opening, Policy, Reason, Sampling, Setting,
    draws::Draws,
    notes::{Race, Shapes},
    unit::Unit,
};
use crate::memory::view::{Arms, View};
use crate::{cpu::each, random::PolicyRng};
use fearless_simd::{f64x8, prelude::*};

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    epsilon: Option<f64>,
}

pub struct EpsilonTs {
    /// 1 − ε, as a mean.
    threshold: f64,
    means: Race,
    /// Whether the last choice went by the means.
    content: bool,
    shapes: Shapes,
    draws: Draws,
}

impl Build for EpsilonTs {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        let unit = Unit::new(setting.minimize);
        let (cap, threshold) = match options.epsilon {
            None => (unit.rate(setting.level), setting.level),
            Some(epsilon) => (1.0 - epsilon, (1.0 - unit.shift) - epsilon),
        };
        EpsilonTs {
            threshold,
            shapes: Shapes::new(unit, Some(cap)),
            means: Race::new(1.0),
            content: false,
            draws: Draws::default(),
        }
    }
}

impl EpsilonTs {
    /// What the best mean must stay above.
    #[inline(always)]
    fn rival(&self) -> f64 {
        self.means.rival().max(self.threshold)
    }
}

/// Below any threshold for an arm that was never played.
#[inline(always)]
fn played_mean<S: Simd>(arms: Arms<S>) -> f64x8<S> {
    arms.n.simd_gt(0.0).select(arms.mean, f64x8::splat(arms.n.simd, -2.0))
}

impl Policy for EpsilonTs {
    const SAMPLES: bool = true;
    const WIDTHS: bool = false;

    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        (&mut self.means, &mut self.shapes)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if self.sampling(view).is_none() {
            return self.means.winner(view, rng, each!(|arms| played_mean(arms)));
        }
        self.draws.beta(view, rng, &mut self.shapes, None);
        self.draws.winner(view, rng)
    }

    #[inline(always)]
    fn sampling<S: Simd>(&mut self, view: View<S>) -> Option<Sampling<'_>> {
        // A mean above the threshold beats every draw.
        self.content = self.means.top(view, each!(|arms| played_mean(arms))) > self.threshold;
        (!self.content).then_some(Sampling { shapes: Some(&self.shapes), tolerance: None })
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        self.content.then(|| Line::flat(Reason::Mean, view.stats.get(arm), self.rival()))
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, _view: View<S>, _arm: usize, leeway: Leeway) -> Option<Fence> {
        let bar = leeway.bar(self.rival(), self.means.best());
        self.content.then(|| Fence::at(bar, 0.0))
    }
}
