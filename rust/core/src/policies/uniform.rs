//! Uniform play.

use super::{Opening, Policy};
use crate::{random::PolicyRng, view::View};
use fearless_simd::Simd;

#[derive(Clone)]
pub struct Uniform;

impl Policy for Uniform {
    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        rng.index(view.stats.arms())
    }
}
