//! Uniform play.

use super::{Build, NoOptions, Opening, Policy, Setting};
use crate::{memory::view::View, random::PolicyRng};
use fearless_simd::Simd;

pub struct Uniform;

impl Build for Uniform {
    type Options = NoOptions;

    fn new(_: Setting, _: NoOptions) -> Self {
        Uniform
    }
}

impl Policy for Uniform {
    const BARRIER: bool = false;
    /// A choice is so quick that this saves a third, as `python -m benches skipping` shows.
    const OWN_LOOP: bool = true;
    const WIDTHS: bool = false;

    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        rng.index(view.stats.arms())
    }
}
