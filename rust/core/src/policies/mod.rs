//! The policies. Each is written once, for every engine, reward family and CPU level.

mod line;
mod pot_sat;
mod registry;
mod rival;
mod round;
mod sat_ucb;
mod sat_ucb_plus;
mod sat_ucl;
mod simple_sat;
mod ucb1;
mod ucb_alpha;
mod ucl;

pub use line::{Line, Reason};
pub use registry::{Spec, Visitor};

use crate::random::PolicyRng;
use crate::table::Table;
use crate::view::View;
use fearless_simd::Simd;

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

/// What the caller plays before it first asks the policy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opening {
    /// Every arm in order, this many times.
    Rounds(u64),
    /// Every arm once, in random order.
    Shuffled,
}

pub trait Policy: Clone + Send + Sync + 'static {
    const OPENING: Opening = Opening::Rounds(1);

    /// The function of n that the caller keeps as each arm's `width`.
    fn widths(&self, entries: usize) -> Table {
        Table::new(entries, |n| 1.0 / n.sqrt())
    }

    /// The plain rule.
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize;

    /// Asked after `choose` gave `arm`. Promises, for each k from 1 to the line's `steps`: if `arm` alone is
    /// pulled k more times and its sum is then above the line,
    /// `choose` would give it again, without a random draw.
    #[inline(always)]
    fn barrier<S: Simd>(&self, _view: View<S>, _arm: usize, _steps: u64) -> Option<Line> {
        None
    }

    /// For a barrier that also needs the sum to stay low: a line that the negated sum must clear.
    #[inline(always)]
    fn ceiling<S: Simd>(&self, _view: View<S>, _arm: usize, _steps: u64) -> Option<Line> {
        None
    }
}
