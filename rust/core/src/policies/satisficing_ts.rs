//! Satisficing Thompson sampling (Russo and Van Roy, 2018).

use super::thompson::{self, Thompson};
use super::{Build, Opening, Policy, Setting, unit::Model};
use crate::{random::PolicyRng, table::Table, view::View};
use fearless_simd::Simd;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    tolerance: f64,
    model: Model,
}

#[derive(Clone)]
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
    fn opening(&self) -> Opening {
        Opening::Shuffled
    }

    fn widths(&self, entries: usize) -> Table {
        self.thompson.widths(entries)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.thompson.prepare(view, rng);
        let (top, draws) = (self.thompson.top, &self.thompson.draws);
        let near = (0..view.stats.arms()).filter(|&arm| draws[arm] + self.tolerance >= top);
        near.min_by_key(|&arm| view.stats.arrival[arm]).unwrap_or(0)
    }
}
