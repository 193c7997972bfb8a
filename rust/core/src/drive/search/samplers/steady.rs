//! LUCB-G (Kano et al., 2019), APT (Locatelli et al., 2016) and APGAI (Jourdan and Réda).
//!
//! Each plays the largest of an index that moves only when its arm is pulled, so a knockout tree keeps the leader.

use super::ladder::Ladder;
use super::scan::{half, lead, mark_block};
use crate::drive::search::lazy_table::LazyTable;
use crate::drive::search::{
    lookahead::Lookahead, run::Search, sampler::Sampler, setup::SearchSetup, stopping::hoeffding_widths,
};
use crate::{Result, bits::Bits, cpu::apart, cpu::each, memory::stats::Stats, memory::view::View};
use fearless_simd::prelude::*;

#[derive(Clone, Copy)]
pub enum SteadyRule {
    LucbG,
    Apt(f64),
    Apgai,
}

pub struct SteadyIndex {
    kind: SteadyRule,
    /// The width for LUCB-G, and else √n.
    of_n: LazyTable,
}

impl SteadyIndex {
    pub fn new(SearchSetup { job, question, .. }: &SearchSetup, kind: SteadyRule) -> Self {
        let of_n = match kind {
            SteadyRule::LucbG => hoeffding_widths(job, job.options.noise, question.delta),
            _ => LazyTable::new(job.horizon(), f64::sqrt),
        };
        SteadyIndex { kind, of_n }
    }
}

/// Node i has the larger of nodes 2i and 2i + 1, and the second half of the nodes are the arms. A node is an index's
/// rank, with the arm's number in place of its last bits.
struct Knockout(Vec<i64>);

/// Whole numbers in the order of the floats, since they are quicker to choose between. Both zeros get one rank.
#[inline(always)]
fn rank(index: f64) -> i64 {
    let bits = (index + 0.0).to_bits() as i64;
    bits ^ (bits >> 63 & i64::MAX)
}

#[inline(always)]
fn index_of(rank: i64) -> f64 {
    f64::from_bits((rank ^ (rank >> 63 & i64::MAX)) as u64)
}

impl Knockout {
    fn new(arms: usize) -> Self {
        Knockout(vec![rank(f64::NEG_INFINITY); 2 * arms.next_power_of_two()])
    }

    #[inline(always)]
    fn enter(&mut self, arm: usize, index: f64) {
        let (last, nodes) = (self.0.len() - 1, &mut self.0[..]);
        let (mut node, mut best) = (nodes.len() / 2 + arm, rank(index) & !(last as i64 / 2) | arm as i64);
        while node > 1 {
            nodes[node & last] = best;
            (best, node) = (best.max(nodes[(node ^ 1) & last]), node / 2);
        }
        nodes[1] = best;
    }

    /// The arm with the largest index, unless the last bits would decide; and a bound above all others' indices.
    #[inline(always)]
    fn podium(&self) -> (Option<usize>, f64) {
        let (nodes, last) = (&self.0[..], self.0.len() - 1);
        let (top, tag, mut rival) = (nodes[1], last as i64 / 2, rank(f64::NEG_INFINITY));
        let mut node = nodes.len() / 2 + (top & tag) as usize;
        while node > 1 {
            (rival, node) = (rival.max(nodes[(node ^ 1) & last]), node / 2);
        }
        ((top > rival | tag).then_some((top & tag) as usize), index_of(rival | tag))
    }
}

/// A lookahead's marks are its indices. An arm that has left play has −∞.
pub struct Steady<'a, const MANY: bool> {
    formula: &'a SteadyIndex,
    level: f64,
    knockout: Knockout,
    /// This has the indices again as its means, to settle close calls.
    board: Stats,
    /// Among many arms this settles them instead, once they have proved to be common.
    ladder: Option<Box<Ladder>>,
    close_calls: u64,
    /// No other arm's index was above this at the last choice.
    rival: f64,
}

impl<'a, const MANY: bool> Steady<'a, MANY> {
    pub fn new(formula: &'a SteadyIndex, search: &Search) -> Self {
        let (job, level) = (&search.setup.job, search.setup.job.aim(search.run).level);
        Steady {
            formula,
            level,
            knockout: Knockout::new(job.arms),
            board: Stats::new(job.arms),
            ladder: None,
            close_calls: 0,
            rival: 0.0,
        }
    }
}

impl<const MANY: bool> Sampler for Steady<'_, MANY> {
    const INTERLEAVED: usize = crate::drive::search::sampler::INTERLEAVED;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, search: &mut Search) -> Result<Option<usize>> {
        let ((winner, rival), view, rng) =
            (self.knockout.podium(), View { simd, stats: &self.board }, &mut search.rng);
        self.rival = rival;
        Ok(Some(match winner {
            Some(arm) => arm,
            None if MANY && self.close_calls >= 32 => {
                let new = || Ladder::new(self.board.arms(), 0.0, |arm| (self.board.get(arm).mean, 0.0));
                self.ladder.get_or_insert_with(new).pick(rng)
            }
            None => {
                self.close_calls += 1;
                apart!(simd, view.argmax(rng, each!(|arms| arms.mean)))
            }
        }))
    }

    #[inline(always)]
    fn mark<S: Simd>(&self, simd: S, lookahead: &mut Lookahead) {
        let (SteadyIndex { kind, of_n }, level) = (self.formula, self.level);
        match *kind {
            SteadyRule::LucbG => mark_block(simd, lookahead, of_n, each!(|mean, width| mean + width)),
            SteadyRule::Apt(epsilon) => mark_block(
                simd,
                lookahead,
                of_n,
                each!(|mean, root| -(((mean - level).abs() + epsilon) * root)),
            ),
            SteadyRule::Apgai => mark_block(simd, lookahead, of_n, each!(|mean, root| (mean - level) * root)),
        }
    }

    #[inline(always)]
    fn stretch<S: Simd>(&self, simd: S, search: &Search, arm: usize) -> usize {
        let leads = each!(|marks, at| half(simd, marks, at).simd_gt(self.rival).bits());
        lead(&search.lookaheads[arm], each!(|_pulls, _means, marks| leads(marks, 0) | leads(marks, 1) << 8))
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, _: S, search: &mut Search, arm: usize) {
        let index = if search.is_in_play(arm) { search.lookaheads[arm].mark() } else { f64::NEG_INFINITY };
        self.board.groups_mut()[arm / 8].mean[arm % 8] = index;
        self.knockout.enter(arm, index);
        if MANY && let Some(ladder) = &mut self.ladder {
            ladder.enter(arm, index, 0.0);
        }
    }
}
