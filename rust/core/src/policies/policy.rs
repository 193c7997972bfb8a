//! What a policy is to the engines that play it.

use super::{Line, Notes};
use crate::random::{Coin, PolicyRng};
use crate::table::Table;
use crate::view::View;
use fearless_simd::Simd;
use serde::{Deserialize, de::DeserializeOwned};

/// What a policy is built from, besides its options.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub level: f64,
    pub noise: f64,
    /// Rewards arrive negated.
    pub minimize: bool,
    /// How many values of t or n are worth tabulating.
    pub entries: usize,
}

/// A policy that the registry can build.
pub trait Build: Policy {
    type Options: DeserializeOwned + Copy;

    fn new(setting: Setting, options: Self::Options) -> Self;
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct NoOptions {}

/// What the caller plays before it first asks the policy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opening {
    /// Every arm in order, this many times.
    Rounds(u64),
    /// Every arm once, in random order.
    Shuffled,
}

pub trait Policy: Clone + Send + Sync + 'static {
    /// Whether the leap engine is compiled for it. That needs a barrier with no ceiling.
    const LEAPS: bool = false;
    /// Clear it to save a policy without a barrier the cost of being asked for one.
    const BARRIER: bool = true;
    /// Whether it reads `root`. The fast engine saves the square root for a policy that does not.
    const ROOTS: bool = false;
    /// The same for `width`.
    const WIDTHS: bool = true;
    /// The same for the `arrivals`.
    const ARRIVALS: bool = false;
    /// Whether each choice follows from the statistics alone, so that arms can come and go between choices.
    const LIVE: bool = true;

    fn opening(&self) -> Opening {
        Opening::Rounds(1)
    }

    /// The function of n that the caller keeps as each arm's `width`.
    fn widths(&self, entries: usize) -> Table {
        Table::new(entries, |n| 1.0 / n.sqrt())
    }

    /// What it remembers of the arms between choices, for the caller to keep up.
    #[inline(always)]
    fn notes(&mut self) -> impl Notes {}

    /// The first half of a long rule, apart so that the fast engine can overlap it with other runs' work.
    #[inline(always)]
    fn prepare<S: Simd>(&mut self, _view: View<S>, _rng: &mut PolicyRng) {}

    /// The plain rule, after `prepare`.
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize;

    #[inline(always)]
    fn decide<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.prepare(view, rng);
        self.choose(view, rng)
    }

    /// Asked after `choose` gave `arm`. Promises, for each k from 1 to the line's `steps`: if `arm` alone is
    /// pulled k more times and its sum is then above the line,
    /// `choose` would give it again, without a random draw.
    #[inline(always)]
    fn barrier<S: Simd>(&self, _view: View<S>, _arm: usize, _steps: u64) -> Option<Line> {
        None
    }

    /// For a rule that first tosses a coin: the barrier holds only while it comes up false,
    /// and each step that it vouches for takes one toss.
    #[inline(always)]
    fn coin(&self) -> Option<Coin> {
        None
    }

    /// For a barrier that also needs the sum to stay low: a line that the negated sum must clear.
    #[inline(always)]
    fn ceiling<S: Simd>(&self, _view: View<S>, _arm: usize, _steps: u64) -> Option<Line> {
        None
    }
}
