//! What the samplers with an index share. The leader's next means are drawn already, so many of its indices at a time
//! can be compared with the runner-up's.

use crate::drive::search::lazy_table::LazyTable;
use crate::drive::search::lookahead::Lookahead;
use crate::world::arms::BLOCK;
use fearless_simd::{f64x8, prelude::*};

pub use crate::drive::search::lookahead::SCAN;

#[inline(always)]
pub fn half<S: Simd>(simd: S, row: &[f64; SCAN], half: usize) -> f64x8<S> {
    f64x8::load_array_ref(simd, &row.as_chunks::<8>().0[half])
}

/// Marks a new block with a function of each mean and of the table's value for its n.
#[inline(always)]
pub fn mark_block<S: Simd>(
    simd: S,
    lookahead: &mut Lookahead,
    of_n: &LazyTable,
    mark: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>,
) {
    let mut spare = None;
    let of_n = of_n.row::<BLOCK>(lookahead.start() + 1, &mut spare).as_chunks::<8>().0;
    let of_n = &of_n[..((lookahead.known - lookahead.start()) as usize).div_ceil(8)];
    let (marks, means) =
        (lookahead.marks[1..].as_chunks_mut::<8>().0, lookahead.means[1..].as_chunks::<8>().0);
    for ((marks, means), of_n) in marks.iter_mut().zip(means).zip(of_n) {
        *marks = mark(f64x8::load_array_ref(simd, means), f64x8::load_array_ref(simd, of_n)).to_array();
    }
}

/// For how many pulls the arm leads. `leads` gets a number of pulls and the means and marks from then on, and says
/// as bits after which of those the arm is still ahead.
#[inline(always)]
pub fn lead<'a>(
    lookahead: &'a Lookahead,
    leads: impl Fn(usize, &'a [f64; SCAN], &'a [f64; SCAN]) -> u64,
) -> usize {
    let (place, mut count) = (lookahead.place(), 1);
    // The loop goes on by a branch, so that no scan has to wait for the one before.
    while let Some(means) = lookahead.means.get(place + count..).and_then(<[f64]>::first_chunk)
        && let Some(marks) = lookahead.marks[place + count..].first_chunk()
    {
        let leads = leads(count, means, marks);
        if leads != (1 << SCAN) - 1 {
            return count + leads.trailing_ones() as usize;
        }
        count += SCAN;
    }
    count
}
