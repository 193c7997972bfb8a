//! The machine code of a user's index function, which the bindings hold.

use super::group::IndexGroup;
use crate::{learner::audit::Audit, memory::Aim};

pub trait CompiledIndex: Send + Sync {
    fn audit(&self) -> &Audit;

    /// How many of its parts depend on t alone.
    fn terms(&self) -> usize;

    fn reads_variances(&self) -> bool;

    /// Whether an arm's score reads nothing but its own count and mean, so that `bound` holds while other arms are pulled.
    fn has_bounds(&self) -> bool;

    /// Writes each term for the eight steps from `start`.
    fn fill_terms(&self, start: u64, terms: &mut [[f64; 8]]);

    /// Sets `score`, given the terms for each lane. A spare lane gets −∞, here and in `bound`.
    fn score(&self, aim: &Aim, terms: &[[f64; 8]], groups: &mut [IndexGroup]);

    /// Sets `low` and `high`, given the span of each term. They are −∞ and ∞ where the score may be NaN.
    fn bound(&self, aim: &Aim, spans: &[[f64; 3]], groups: &mut [IndexGroup]);

    /// Whether it has the next two functions, which only the leap engine asks for.
    fn leaps(&self) -> bool;

    /// Writes each term's span over these steps, without going through them.
    fn span_terms(&self, steps: [u64; 2], spans: &mut [[f64; 3]]);

    /// Sets `low` and `high` of the first group, for any count and mean from its own to those of the second.
    fn enclose(&self, aim: &Aim, spans: &[[f64; 3]], corners: &mut [IndexGroup; 2]);
}
