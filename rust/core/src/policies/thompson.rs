//! Thompson sampling (Thompson, 1933), with a Gaussian or a Beta posterior.

use super::unit::{Model, Unit};
use super::{Build, Opening, Policy, Setting, scores::Scores};
use crate::random::{PolicyRng, beta};
use crate::{cpu::each, table::Table, view::View};
use fearless_simd::{f32x8, f64x8, prelude::*};

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    pub(super) model: Model,
}

#[derive(Clone)]
pub struct Thompson {
    model: Model,
    noise: f64,
    unit: Unit,
    pub(super) draws: Scores,
    pub(super) top: f64,
}

impl Build for Thompson {
    type Options = Options;

    fn new(setting: Setting, Options { model }: Options) -> Self {
        Thompson { model, noise: setting.noise, unit: Unit::new(setting), draws: Scores::default(), top: 0.0 }
    }
}

pub(super) fn posterior_sd(noise: f64, n: f64) -> f64 {
    1.0 / n.sqrt() * noise
}

#[inline(always)]
fn widen<S: Simd>(simd: S, draws: &[f32; 8]) -> f64x8<S> {
    let (low, high) = f32x8::load_array_ref(simd, draws).widen();
    low.combine(high)
}

impl Policy for Thompson {
    const BARRIER: bool = false;

    fn opening(&self) -> Opening {
        Opening::Rounds(u64::from(self.model == Model::Gaussian))
    }

    fn widths(&self, entries: usize) -> Table {
        let noise = self.noise;
        Table::new(entries, move |n| posterior_sd(noise, n))
    }

    /// One draw from each arm's posterior.
    #[inline(always)]
    fn prepare<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) {
        let (unit, count) = (self.unit, view.stats.arms());
        if self.model == Model::Bernoulli {
            self.draws
                .fill(view.stats, |seen| beta(1.0 + unit.wins(seen), 1.0 + (seen.n - unit.wins(seen)), rng));
            self.top = view.max(each!(|arms| self.draws.of(arms)));
            return;
        }
        let normals = rng.normals(view.simd, count).as_chunks::<8>().0;
        self.top = self
            .draws
            .store(view, each!(|arms| arms.mean + arms.width * widen(view.simd, &normals[arms.group()])));
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        view.pick_at(rng, self.top, each!(|arms| self.draws.of(arms)))
    }
}
