//! Sat-Route, which is our own. It meets a target at the least price, with a rule for a share and one for a mean.

mod mean;
mod share;

use super::{Build, Notes, Opening, Policy, Setting};
use crate::{memory::view::View, random::PolicyRng};
use fearless_simd::Simd;
use {mean::ForMean, share::ForShare};

/// Python has settled which it is.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Target {
    Share,
    Mean,
}

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    target: Target,
}

pub struct SatRoute {
    target: Target,
    share: ForShare,
    mean: ForMean,
}

impl Build for SatRoute {
    type Options = Options;

    fn new(setting: Setting, Options { target }: Options) -> Self {
        SatRoute { target, share: ForShare::new(setting), mean: ForMean::new(setting) }
    }
}

impl Policy for SatRoute {
    const BARRIER: bool = false;
    const WIDTHS: bool = false;
    const TRAFFIC: bool = true;
    const FORGETS: bool = true;
    const LIMITS: bool = true;

    fn opening(&self) -> Opening {
        Opening::Rounds(u64::from(self.target == Target::Mean))
    }

    #[inline(always)]
    fn reads_overall(&self) -> bool {
        self.target == Target::Mean
    }

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.share.shapes
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        match self.target {
            Target::Share => self.share.choose(view, rng),
            Target::Mean => self.mean.choose(view, rng),
        }
    }
}
