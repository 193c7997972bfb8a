//! (ST)², for all arms within ε of the best (Mason et al., 2020).

use crate::drive::search::lazy_table::LazyTable;
use crate::drive::search::{run::Search, sampler::Sampler, setup::SearchSetup};
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::view::{Arms, View, only};
use crate::{Result, cpu::each};
use fearless_simd::prelude::*;
use libm::log;

pub fn widths(setup: &SearchSetup) -> LazyTable {
    let (arms, noise, delta) = (setup.job.arms as f64, setup.job.options.noise, setup.question.delta);
    LazyTable::new(setup.job.horizon(), move |n| {
        2.0 * noise * (log(arms * (log(2.0 * n) / log(2.0)) / delta) / n).sqrt()
    })
}

pub struct St2<'a> {
    widths: &'a LazyTable,
    epsilon: f64,
    /// Each arm has its lower bound as its `root`, and its upper bound as its `width`.
    board: Stats,
    /// What is left of the round: an arm of the answer, with the number that its L must not be above; and an arm
    /// outside it, with the number that its U must reach.
    inside: Option<(usize, f64)>,
    outside: Option<(usize, f64)>,
}

impl<'a> St2<'a> {
    pub fn new(widths: &'a LazyTable, search: &Search) -> Self {
        let (board, epsilon) = (Stats::new(search.lookaheads.len()), search.setup.question.epsilon);
        St2 { widths, epsilon, board, inside: None, outside: None }
    }

    fn is_doubtful_inside(&self) -> bool {
        self.inside.is_some_and(|(arm, bar)| self.board.get(arm).root <= bar)
    }

    fn is_doubtful_outside(&self) -> bool {
        self.outside.is_some_and(|(arm, bar)| self.board.get(arm).width >= bar)
    }
}

#[inline(always)]
fn is_arm<S: Simd>(arms: Arms<S>) -> fearless_simd::mask64x8<S> {
    arms.mean.simd_gt(f64::NEG_INFINITY)
}

impl Sampler for St2<'_> {
    const INTERLEAVED: usize = crate::drive::search::sampler::INTERLEAVED;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, search: &mut Search) -> Result<Option<usize>> {
        if let (true, Some((arm, _))) = (self.is_doubtful_inside(), self.inside.take()) {
            return Ok(Some(arm));
        } else if let (true, Some((arm, _))) = (self.is_doubtful_outside(), self.outside.take()) {
            return Ok(Some(arm));
        }
        let (view, rng) = (View { simd, stats: &self.board }, &mut search.rng);
        let bar = view.max(each!(|arms| arms.mean)) - self.epsilon;
        let (highest, low) = (
            view.max(each!(|arms| only(is_arm(arms), arms.width))),
            view.max(each!(|arms| only(is_arm(arms), arms.root))),
        );
        let first = view.pick_at(rng, highest, each!(|arms| only(is_arm(arms), arms.width)));
        let weakest = view.argmax(rng, each!(|arms| only(arms.mean.simd_ge(bar), -arms.root)));
        let outsiders = each!(|arms| only(is_arm(arms) & arms.mean.simd_lt(bar), arms.width));
        let top = view.max(outsiders);
        self.outside = if top > f64::NEG_INFINITY {
            Some((view.pick_at(rng, top, outsiders), low - self.epsilon))
        } else {
            None
        };
        self.inside = Some((weakest, highest - self.epsilon));
        if self.is_doubtful_inside() || self.is_doubtful_outside() {
            return Ok(Some(first));
        }
        search.answer(|arm| self.board.get(arm).mean >= bar);
        Ok(None)
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, _: S, search: &mut Search, arm: usize) {
        let (lookahead, was) = (&search.lookaheads[arm], self.board.get(arm));
        let (mean, width) = (lookahead.mean(), self.widths.at(lookahead.pulls));
        let (low, high) =
            if lookahead.pulls == 1 { (f64::NEG_INFINITY, f64::INFINITY) } else { (was.root, was.width) };
        self.board
            .set(arm, ArmStats { mean, root: low.max(mean - width), width: high.min(mean + width), ..was });
    }
}
