//! What the leap engine asks of a policy.

use crate::memory::{Opening, view::View};
use crate::policies::{Change, Corridor};
use crate::{Result, random::PolicyRng};
use fearless_simd::Simd;

/// A promise as that of `Policy::barrier`, for as many steps as the corridor's floor has.
#[derive(Clone, Copy)]
pub struct Leap {
    pub corridor: Corridor,
    /// Whether asking again would give the same corridor, so that it is no use to stop before its end.
    pub is_firm: bool,
}

/// A policy in one run.
pub trait Leaper {
    /// Whether it reads the order of the arms' first pulls.
    const ARRIVALS: bool = false;

    fn opening(&self) -> Opening;

    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Result<usize>;

    /// Asked after `choose` gave `arm`, unless it left `rng` marked as used. A leap of so many `steps` looks possible.
    fn leap<S: Simd>(&mut self, view: View<S>, arm: usize, steps: u64) -> Option<Leap>;

    /// Hears of every stretch, those of the opening too.
    fn note<S: Simd>(&mut self, view: View<S>, change: Change);
}
