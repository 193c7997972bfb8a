//! One MDP to plan in: the empirical one, a draw from the posterior, or the true one.

use super::planning::{BLOCK, Layout, Model};
use super::scatter::{Rows, Scatter, dot};
use super::{counts::Counts, process::Mdp};
use crate::cpu::Row;
use crate::random::{PolicyRng, Words, exactly_below, standard_exponential, standard_gamma};
use fearless_simd::{f64x8, prelude::*};

/// Up to so many states, whole vectors with their zeros are quicker than sparse rows. Both give the same bits.
const DENSE: usize = 64;
/// A drawn row gives a rest below this to a single state, and does not split it further.
const CRUMB: f64 = 1e-6;

enum Chances {
    /// For each block of pairs, their chances of each successor.
    Dense(Vec<[Row; BLOCK]>),
    /// An empty row leads to all states alike.
    Sparse(Rows, Scatter),
}

pub(super) struct TabularModel {
    layout: Layout,
    rewards: Vec<Row>,
    chances: Chances,
}

impl TabularModel {
    pub fn new(layout: Layout) -> Self {
        let (rewards, mut scatter) = (layout.table(), Scatter::default());
        let chances = if layout.states <= DENSE {
            Chances::Dense(vec![[Row([0.0; 8]); BLOCK]; rewards.len() / BLOCK * layout.states])
        } else {
            scatter.resize(layout.states);
            Chances::Sparse(Rows::default(), scatter)
        };
        TabularModel { layout, rewards, chances }
    }

    /// For each pair in turn, `describe` returns its reward and lists its successors, or none if all are equally likely.
    #[inline(always)]
    fn fill(&mut self, mut describe: impl FnMut(usize, &mut Vec<(usize, f64)>) -> f64) {
        let (Layout { states, actions }, mut row) = (self.layout, Vec::new());
        match &mut self.chances {
            Chances::Dense(blocks) => blocks.fill([Row([0.0; 8]); BLOCK]),
            Chances::Sparse(rows, _) => rows.clear(),
        }
        for state in 0..states {
            for action in 0..actions {
                let (at, lane) = (self.layout.vector(state, action), state % 8);
                row.clear();
                self.rewards[at].0[lane] = describe(state * actions + action, &mut row);
                match &mut self.chances {
                    Chances::Dense(blocks) => {
                        if row.is_empty() {
                            row.extend((0..states).map(|to| (to, 1.0 / states as f64)));
                        }
                        let block = &mut blocks[at / BLOCK * states..][..states];
                        row.iter().for_each(|&(to, chance)| block[to][at % BLOCK].0[lane] += chance);
                    }
                    Chances::Sparse(rows, scatter) => {
                        row.iter().for_each(|&(to, chance)| scatter.add(to, chance));
                        scatter.drain_into(&mut rows.entries);
                        rows.end_row();
                    }
                }
            }
        }
    }

    pub fn copy(&mut self, mdp: &Mdp) {
        self.fill(|pair, row| {
            row.extend(mdp.row(pair));
            mdp.means[pair]
        });
    }

    pub fn estimate(&mut self, counts: &Counts) {
        self.fill(|pair, row| empirical(counts, pair, row));
    }

    /// Rewards come from Beta(1 + sum, 1 + plays − sum), and rows from Dirichlet(1/n + counts).
    ///
    /// That prior is a Dirichlet process of mass 1. So its share of a row can be broken off in pieces that each go to a random
    /// state (Sethuraman, 1994), and a row has a dozen entries beyond those seen, however many states there are.
    pub fn draw(&mut self, counts: &Counts, rng: &mut PolicyRng) {
        let states = self.layout.states as u64;
        self.fill(|pair, row| {
            let (plays, sum) = (counts.plays[pair], counts.sums[pair]);
            let (hits, misses) = (standard_gamma(rng, 1.0 + sum), standard_gamma(rng, 1.0 + (plays - sum)));
            row.extend(counts.successors(pair).iter().map(|&(to, count)| (to, standard_gamma(rng, count))));
            let prior = standard_exponential(rng);
            let scale = 1.0 / row.iter().fold(prior, |total, entry| total + entry.1);
            row.iter_mut().for_each(|entry| entry.1 *= scale);
            let mut rest = prior * scale;
            while rest > 0.0 {
                let kept = if rest < CRUMB { 0.0 } else { rest * rng.uniform() };
                row.push((exactly_below(rng, states) as usize, rest - kept));
                rest = kept;
            }
            hits / (hits + misses)
        });
    }
}

/// Returns a pair's mean reward so far, and lists the shares of its successors. An unplayed pair pays 0, and has none.
pub(super) fn empirical(counts: &Counts, pair: usize, row: &mut Vec<(usize, f64)>) -> f64 {
    let plays = counts.plays[pair].max(1.0);
    row.extend(counts.successors(pair).iter().map(|&(to, count)| (to, count / plays)));
    counts.sums[pair] / plays
}

impl Model for TabularModel {
    #[inline(always)]
    fn look_ahead<S: Simd>(&mut self, simd: S, values: &[f64], ahead: &mut [Row]) {
        let Layout { states, actions } = self.layout;
        match &self.chances {
            Chances::Dense(blocks) => {
                for (block, ahead) in blocks.chunks_exact(states).zip(ahead.as_chunks_mut::<BLOCK>().0) {
                    let mut sums = [f64x8::splat(simd, 0.0); BLOCK];
                    for (chances, &value) in block.iter().zip(values) {
                        for (sum, chances) in sums.iter_mut().zip(chances) {
                            *sum += f64x8::load_array_ref(simd, &chances.0) * value;
                        }
                    }
                    for (ahead, sum) in ahead.iter_mut().zip(sums) {
                        ahead.0 = sum.to_array();
                    }
                }
            }
            Chances::Sparse(rows, _) => {
                let anywhere = values.iter().fold(0.0, |sum, value| sum + 1.0 / states as f64 * value);
                for state in 0..states {
                    for action in 0..actions {
                        ahead[self.layout.vector(state, action)].0[state % 8] =
                            match rows.row(state * actions + action) {
                                [] => anywhere,
                                row => dot(row, values),
                            };
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn rewards(&self) -> &[Row] {
        &self.rewards
    }
}
