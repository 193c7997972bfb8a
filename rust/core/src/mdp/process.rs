//! The true process. A pair is a state and an action, numbered state by state, and rewards lie in [0, 1].

use crate::{Result, require};
use std::ops::Range;

/// Gains or values that are this close count as equal, so that rounding decides nothing.
pub const TIE: f64 = 1e-9;

/// One way in which a pair can turn out.
#[derive(Clone, Copy)]
pub struct Transition {
    pub successor: usize,
    pub chance: f64,
    pub reward: f64,
}

pub struct Mdp {
    pub(super) states: usize,
    pub(super) actions: usize,
    /// Each pair's mean reward.
    pub(super) means: Vec<f64>,
    /// Those of a pair lie together, in the order of their successors.
    pub(super) transitions: Vec<Transition>,
    /// A transition is taken by the random words up to its edge that no earlier one of its pair has taken.
    pub(super) edges: Vec<u64>,
    starts: Vec<usize>,
}

impl Mdp {
    /// `starts` has each pair's first transition, and then their number.
    pub fn new(
        actions: usize,
        means: Vec<f64>,
        starts: Vec<usize>,
        mut transitions: Vec<Transition>,
    ) -> Result<Self> {
        let states = means.len().checked_div(actions).unwrap_or(0);
        require(
            (1..1 << 16).contains(&states)
                && starts.len() == states * actions + 1
                && starts.is_sorted_by(|a, b| a < b)
                && (starts[0], starts[states * actions]) == (0, transitions.len())
                && transitions.iter().all(|x| x.successor < states && (0.0..=1.0).contains(&x.reward)),
            "not a valid MDP",
        )?;
        let mut edges = Vec::with_capacity(transitions.len());
        for ends in starts.windows(2) {
            let row = &mut transitions[ends[0]..ends[1]];
            let (total, mut sum) = (row.iter().map(|x| x.chance).sum::<f64>(), 0.0);
            for transition in row {
                sum += transition.chance;
                // The cast saturates, so the last edge is the highest word.
                edges.push((sum / total * 2f64.powi(64)) as u64);
                transition.chance /= total;
            }
        }
        Ok(Mdp { states, actions, means, transitions, edges, starts })
    }

    #[inline(always)]
    pub(super) fn pairs(&self) -> usize {
        self.means.len()
    }

    /// The numbers of a pair's transitions.
    #[inline(always)]
    pub(super) fn span(&self, pair: usize) -> Range<usize> {
        self.starts[pair]..self.starts[pair + 1]
    }

    /// A pair's successors with their chances. One may occur several times.
    #[inline(always)]
    pub(super) fn row(&self, pair: usize) -> impl Iterator<Item = (usize, f64)> {
        self.transitions[self.span(pair)].iter().map(|x| (x.successor, x.chance))
    }
}
