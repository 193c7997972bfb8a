//! Value iteration, and the greedy policy.

use super::{counts::Counts, process::TIE};
use crate::cpu::Row;
use crate::random::PolicyRng;
use fearless_simd::{f64x8, prelude::*};

/// Each sweep stays put with the chance `STAY`, which removes periodicity and keeps the gains.
pub(super) const MOVE: f64 = 0.9;
const STAY: f64 = 0.1;
const MOST_SWEEPS: usize = 1000;
/// So many vectors of sums are worked out side by side.
pub(super) const BLOCK: usize = 4;

/// Planning keeps a number for each pair action by action, with eight states to a vector.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub states: usize,
    pub actions: usize,
}

impl Layout {
    #[inline(always)]
    fn groups(self) -> usize {
        self.states.div_ceil(8)
    }

    /// The vector that holds a pair, in the lane `state % 8`.
    #[inline(always)]
    pub fn vector(self, state: usize, action: usize) -> usize {
        action * self.groups() + state / 8
    }

    pub fn table(self) -> Vec<Row> {
        vec![Row([0.0; 8]); (self.actions * self.groups()).next_multiple_of(BLOCK)]
    }
}

/// An MDP to plan in.
pub(super) trait Model {
    /// Sets each pair's mean of the `values` of its successors.
    fn look_ahead<S: Simd>(&mut self, simd: S, values: &[f64], ahead: &mut [Row]);

    fn rewards(&self) -> &[Row];
}

/// Its values carry over from one call to the next.
pub(super) struct Planner {
    layout: Layout,
    /// The least is 0. They are padded to whole vectors.
    pub values: Vec<f64>,
    /// Each pair's value in the last sweep, and each state's highest.
    qualities: Vec<Row>,
    best: Vec<Row>,
    /// It is 0 for a state, and infinite in the padding.
    padding: Vec<Row>,
}

impl Planner {
    pub fn new(layout: Layout) -> Self {
        let mut padding = vec![Row([0.0; 8]); layout.groups()];
        let best = padding.clone();
        padding[layout.groups() - 1].0[(layout.states - 1) % 8 + 1..].fill(f64::INFINITY);
        Planner { layout, values: vec![0.0; 8 * layout.groups()], qualities: layout.table(), best, padding }
    }

    /// Sweeps until the bounds on the best gain are within the `tolerance`, or the upper one is below the `floor`. It returns
    /// those bounds.
    #[inline(always)]
    pub fn iterate<S: Simd>(
        &mut self,
        simd: S,
        model: &mut impl Model,
        tolerance: f64,
        floor: f64,
    ) -> (f64, f64) {
        let mut bounds = (0.0, 0.0);
        for _ in 0..MOST_SWEEPS {
            model.look_ahead(simd, &self.values[..self.layout.states], &mut self.qualities);
            bounds = self.back_up(simd, model.rewards());
            if bounds.1 - bounds.0 < tolerance || bounds.1 < floor {
                break;
            }
        }
        bounds
    }

    #[inline(always)]
    fn back_up<S: Simd>(&mut self, simd: S, rewards: &[Row]) -> (f64, f64) {
        let far = f64x8::splat(simd, f64::INFINITY);
        let (mut low, mut high, mut least) = (far, -far, far);
        let values = self.values.as_chunks_mut::<8>().0;
        for (group, ((value, best), padding)) in
            values.iter().zip(&mut self.best).zip(&self.padding).enumerate()
        {
            let (value, mut top) = (f64x8::load_array_ref(simd, value), -far);
            for action in 0..self.layout.actions {
                let at = action * values.len() + group;
                let ahead = f64x8::load_array_ref(simd, &self.qualities[at].0);
                let quality = f64x8::load_array_ref(simd, &rewards[at].0) + ahead * MOVE + value * STAY;
                (self.qualities[at].0, top) = (quality.to_array(), top.max(quality));
            }
            let (rise, padding) = (top - value, f64x8::load_array_ref(simd, &padding.0));
            (low, high, least) =
                (low.min(rise + padding), high.max(rise - padding), least.min(top + padding));
            best.0 = top.to_array();
        }
        let least = least.reduce_min();
        for (value, best) in values.iter_mut().zip(&self.best) {
            *value = (f64x8::load_array_ref(simd, &best.0) - least).to_array();
        }
        (low.reduce_min(), high.reduce_max())
    }

    /// How far a pair was below its state's best in the last sweep.
    #[inline(always)]
    pub fn gap(&self, state: usize, action: usize) -> f64 {
        self.best[state / 8].0[state % 8] - self.qualities[self.layout.vector(state, action)].0[state % 8]
    }

    /// Among ties it takes the least played action, and then one at random.
    #[inline(always)]
    pub fn greedy(&self, counts: &Counts, rng: &mut PolicyRng, policy: &mut [usize]) {
        let (actions, mut ties) = (self.layout.actions, Vec::new());
        for (state, plays) in counts.plays.chunks_exact(actions).enumerate() {
            let mut fewest = f64::INFINITY;
            for action in (0..actions).filter(|&action| self.gap(state, action) <= TIE) {
                if plays[action] < fewest {
                    fewest = plays[action];
                    ties.clear();
                }
                if plays[action] == fewest {
                    ties.push(action);
                }
            }
            policy[state] = ties[rng.index(ties.len())];
        }
    }
}
