//! The first steps of eight searches by the largest m + c(t)/√n.
//!
//! At first the lead changes at most steps, often by a tie. So all runs choose at once, and none looks ahead.

use crate::drive::search::{lazy_table::LazyTable, lookahead::Lookahead, run::Search};
use crate::{bits::nth_bit, cpu::Row, cpu::each, memory::LANES, random::scale};
use fearless_simd::{f64x8, prelude::*, u64x8};

/// A run's leaders are the bits of a word.
pub const MOST_ARMS: usize = 64;

/// It lasts so many steps for each arm.
const ROUNDS: u64 = 24;

/// So many words for breaking ties are drawn ahead. A branch on whether there is a tie could not be foreseen.
const WORDS: usize = 32;

/// `mark` puts 1/√n beside a new block of means.
#[inline(always)]
pub fn play<S: Simd>(
    simd: S,
    runs: &mut [(usize, Box<Search>)],
    radius: &LazyTable,
    mark: impl Fn(&mut Lookahead),
) {
    let (arms, mut going) = (runs[0].1.in_play.len(), u8::MAX >> (LANES - runs.len()));
    let (mut board, mut words) =
        (vec![(Row([0.0; LANES]), Row([0.0; LANES]), Row([0.0; LANES])); arms], [([0; WORDS], 0); LANES]);
    for (words, (_, search)) in words.iter_mut().zip(&*runs) {
        words.0 = search.rng.peek();
    }
    for t in 1..=ROUNDS * arms as u64 {
        let leaders =
            if t <= arms as u64 { [1 << (t - 1); LANES] } else { leaders(simd, &mut board, radius.at(t)) };
        let (mut chosen, mut lanes) = ([0; LANES], going);
        for lane in 0..LANES {
            let ((words, used), ties) = (&mut words[lane], leaders[lane].count_ones());
            chosen[lane] = nth_bit(simd, leaders[lane], scale(words[*used % WORDS], ties.into()).0 as usize);
            *used += usize::from(ties > 1);
        }
        while let lane @ ..LANES = lanes.trailing_zeros() as usize {
            let (search, arm) = (&mut *runs[lane].1, chosen[lane]);
            if words[lane].1 == WORDS {
                search.rng.skip(WORDS);
                words[lane] = (search.rng.peek(), 0);
            }
            if search.ready(simd, arm) {
                mark(&mut search.lookaheads[arm]);
            }
            let is_quiet = search.pull(arm, 1);
            let (lookahead, (means, widths, _)) = (&search.lookaheads[arm], &mut board[arm]);
            (means.0[lane], widths.0[lane], lanes) =
                (lookahead.mean(), lookahead.mark(), lanes & (lanes - 1));
            if !is_quiet {
                means.0[lane] = if search.is_in_play(arm) { means.0[lane] } else { f64::NEG_INFINITY };
                going ^= u8::from(search.is_over) << lane;
            }
        }
        if going == 0 {
            return;
        }
    }
    for (&(_, used), (_, search)) in words.iter().zip(runs).filter(|(_, (_, search))| !search.is_over) {
        search.rng.skip(used);
    }
}

/// For each of eight runs: the arms with the largest index, as bits. The board has each arm's means and widths, and room for
/// its indices.
#[inline(always)]
fn leaders<S: Simd>(simd: S, board: &mut [(Row, Row, Row)], c: f64) -> [u64; 8] {
    let index =
        each!(|means, widths| f64x8::load_array_ref(simd, means) + f64x8::load_array_ref(simd, widths) * c);
    let (mut top, mut bits) = (f64x8::splat(simd, f64::NEG_INFINITY), u64x8::splat(simd, 0));
    for (means, widths, indices) in &mut *board {
        let index = index(&means.0, &widths.0);
        (top, indices.0) = (top.max(index), index.to_array());
    }
    for (.., indices) in board.iter().rev() {
        // A lane that passes is −1.
        bits = bits + bits - f64x8::load_array_ref(simd, &indices.0).simd_eq(top).to_vector().cast_unsigned();
    }
    bits.to_array()
}
