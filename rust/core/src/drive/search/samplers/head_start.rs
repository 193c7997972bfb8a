//! The first steps of searches, eight at a time, by the largest m + c(t)/√n.
//!
//! At first the lead changes at most steps, often by a tie. So all runs choose at once, and none looks ahead.
//! That is why this is a loop of its own: a short search ends before the usual loop's stretches begin to pay.

use crate::cpu::{Row, each, for_lanes, seldom, vectorized};
use crate::drive::search::{lazy_table::LazyTable, lineup::Lineup, lookahead::Lookahead, run::Search};
use crate::{bits::nth_bit, memory::LANES, random::scale};
use fearless_simd::{f64x8, prelude::*, u64x8};

/// A run's leaders are the bits of a word.
pub const MOST_ARMS: usize = 64;

/// It lasts so many steps for each arm.
const ROUNDS: u64 = 24;

/// So many words for breaking ties are drawn ahead. A branch on whether there is a tie could not be foreseen.
const WORDS: usize = 32;

/// A run that ends makes room for a new one, until so many wait to go on.
const MOST_WAITING: usize = 4;

/// Fewer runs than this are quicker one by one.
const FEWEST: u32 = 3;

/// Each arm's means and widths, and room for its indices.
type Board = [(Row, Row, Row)];

/// `mark` puts 1/√n beside a new block of means.
#[inline(always)]
pub fn play<'a, S: Simd>(
    simd: S,
    (first, lineup): (Box<Search<'a>>, &mut Lineup<'a>),
    radius: &LazyTable,
    mark: impl Fn(&mut Lookahead),
) {
    let (arms, mut first) = (first.in_play.len(), Some(first));
    let (mut board, mut c) =
        (vec![(Row([0.0; LANES]), Row([0.0; LANES]), Row([0.0; LANES])); arms], Row([0.0; LANES]));
    let (mut runs, mut words) = ([const { None }; LANES], [([0; WORDS], 0); LANES]);
    let radii: Vec<_> = (1..=ROUNDS * arms as u64).map(|t| radius.at(t)).collect();
    // The lanes that have a run, as bits.
    let mut going = 0u8;
    loop {
        while lineup.waiting.len() < MOST_WAITING
            && let lane @ ..LANES = going.trailing_ones() as usize
            && let Some(mut search) = first.take().or_else(|| lineup.start())
        {
            for (arm, (means, widths, _)) in board.iter_mut().enumerate() {
                if !search.is_over {
                    (means.0[lane], widths.0[lane]) = pull(simd, &mut search, arm, &mark);
                }
            }
            if search.is_over {
                lineup.give_back(search);
                continue;
            }
            (words[lane], c.0[lane]) = ((search.rng.peek(), 0), radii[arms]);
            (runs[lane], going) = (Some(search), going | 1 << lane);
        }
        let mut leaving = if going.count_ones() < FEWEST { going } else { 0 };
        if going == 0 {
            return;
        }
        while leaving == 0 {
            let (leaders, mut chosen) = (leaders(simd, &mut board, &c), [0; LANES]);
            for lane in 0..LANES {
                let ((words, used), ties) = (&mut words[lane], leaders[lane].count_ones());
                chosen[lane] =
                    nth_bit(simd, leaders[lane], scale(words[*used % WORDS], ties.into()).0 as usize);
                *used += usize::from(ties > 1);
            }
            for_lanes(
                LANES,
                each!(|lane| {
                    let (Some(search), arm) = (&mut runs[lane], chosen[lane]) else { return };
                    let (step, (means, widths, _)) = (search.played as usize + 1, &mut board[arm]);
                    (means.0[lane], widths.0[lane]) = match search.pull_quietly(arm) {
                        Some(seen) => seen,
                        None => {
                            let seen = pull(simd, search, arm, &mark);
                            leaving |= u8::from(search.is_over) << lane;
                            seen
                        }
                    };
                    match radii.get(step) {
                        Some(&next) => c.0[lane] = next,
                        None => leaving |= 1 << lane,
                    }
                    if words[lane].1 == WORDS {
                        seldom(|| {
                            search.rng.skip(WORDS);
                            words[lane] = (search.rng.peek(), 0);
                        });
                    }
                }),
            );
        }
        going ^= leaving;
        for lane in (0..LANES).filter(|lane| leaving >> lane & 1 == 1) {
            let Some(mut search) = runs[lane].take() else { continue };
            if !search.is_over {
                search.rng.skip(words[lane].1);
            }
            lineup.give_back(search);
        }
    }
}

/// Pulls once, whatever that leads to. It gives the arm's mean and width, and an arm that has left has a mean of −∞.
#[inline(never)]
fn pull<S: Simd>(simd: S, search: &mut Search, arm: usize, mark: &impl Fn(&mut Lookahead)) -> (f64, f64) {
    if search.ready(simd, arm) {
        vectorized!(simd, mark(&mut search.lookaheads[arm]));
    }
    search.pull(arm, 1);
    let lookahead = &search.lookaheads[arm];
    (if search.is_in_play(arm) { lookahead.mean() } else { f64::NEG_INFINITY }, lookahead.mark())
}

/// For each of eight runs: the arms with the largest index, as bits.
#[inline(always)]
fn leaders<S: Simd>(simd: S, board: &mut Board, c: &Row) -> [u64; 8] {
    let c = f64x8::load_array_ref(simd, &c.0);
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
