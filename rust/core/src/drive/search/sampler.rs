//! What a search asks of whoever picks its arms.

use super::{lineup::Lineup, lookahead::Lookahead, run::Search, setup::SearchSetup};
use crate::Result;
use fearless_simd::Simd;

/// A choice is one long chain of dependent instructions. Where it pays, so many runs take turns, so that their chains overlap.
pub const INTERLEAVED: usize = 4;

pub trait Sampler {
    const INTERLEAVED: usize = 1;

    /// How many times each arm is played before the first choice.
    fn opening(&self) -> u64 {
        1
    }

    /// Whether it has a `head_start` for these searches.
    fn has_head_start(_setup: &SearchSetup) -> bool {
        false
    }

    /// Plays the opening and the first steps of a new run, and of more that it may take from the `lineup`. It gives each
    /// back, and a new sampler goes on with those that are not over.
    #[inline(always)]
    fn head_start<'a, S: Simd>(&self, _simd: S, first: Box<Search<'a>>, lineup: &mut Lineup<'a>) {
        lineup.give_back(first);
    }

    /// Comes before `choose`.
    #[inline(always)]
    fn prepare(&mut self, _search: &Search) {}

    /// An arm in play, or `None` if the sampler has ended the search.
    fn choose<S: Simd>(&mut self, simd: S, search: &mut Search) -> Result<Option<usize>>;

    /// Sees each new block of an arm's means.
    #[inline(always)]
    fn mark<S: Simd>(&self, _simd: S, _lookahead: &mut Lookahead) {}

    /// For how many pulls in a row it is sure to choose the arm that it just chose. Only those that there is room for,
    /// and the one after them, are believed.
    #[inline(always)]
    fn stretch<S: Simd>(&self, _simd: S, _search: &Search, _arm: usize) -> usize {
        1
    }

    /// Hears of a stretch of pulls, which may have taken the arm out of play.
    fn hear<S: Simd>(&mut self, simd: S, search: &mut Search, arm: usize);
}
