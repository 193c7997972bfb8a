//! (ST)², for all arms within ε of the best (Mason et al., 2020).

use super::ladder::Ladder;
use crate::drive::search::lazy_table::LazyTable;
use crate::drive::search::{run::Search, sampler::Sampler, setup::SearchSetup};
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::view::{Arms, View, only};
use crate::{Result, cpu::each, random::PolicyRng};
use fearless_simd::prelude::*;
use libm::log;

pub fn widths(setup: &SearchSetup) -> LazyTable {
    let (arms, noise, delta) = (setup.job.arms as f64, setup.job.options.noise, setup.question.delta);
    LazyTable::new(setup.job.horizon(), move |n| {
        2.0 * noise * (log(arms * (log(2.0 * n) / log(2.0)) / delta) / n).sqrt()
    })
}

pub struct St2<'a, const MANY: bool> {
    widths: &'a LazyTable,
    epsilon: f64,
    /// Each arm has its lower bound as its `root`, and its upper bound as its `width`.
    board: Stats,
    ladders: Option<Box<Ladders>>,
    /// What is left of the round: an arm of the answer, with the number that its L must not be above; and an arm
    /// outside it, with the number that its U must reach.
    inside: Option<(usize, f64)>,
    outside: Option<(usize, f64)>,
}

impl<'a, const MANY: bool> St2<'a, MANY> {
    pub fn new(widths: &'a LazyTable, search: &Search) -> Self {
        let (board, epsilon) = (Stats::new(search.lookaheads.len()), search.setup.question.epsilon);
        let ladders = MANY.then(|| Ladders::new(board.arms()));
        St2 { widths, epsilon, board, ladders, inside: None, outside: None }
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

/// What a round goes by. Its arms are picked in the order of these fields.
struct Round {
    /// The answer is the arms whose mean reaches this.
    bar: f64,
    /// The largest U and the largest L.
    highest: f64,
    low: f64,
    /// The arm with that U, the one in the answer with the least L, and the one outside it with the largest U.
    first: usize,
    weakest: usize,
    strongest: Option<usize>,
}

#[inline(always)]
fn round_by_passes<S: Simd>(view: View<S>, epsilon: f64, rng: &mut PolicyRng) -> Round {
    let bar = view.max(each!(|arms| arms.mean)) - epsilon;
    let (highest, low) = (
        view.max(each!(|arms| only(is_arm(arms), arms.width))),
        view.max(each!(|arms| only(is_arm(arms), arms.root))),
    );
    let first = view.pick_at(rng, highest, each!(|arms| only(is_arm(arms), arms.width)));
    let weakest = view.argmax(rng, each!(|arms| only(arms.mean.simd_ge(bar), -arms.root)));
    let outsiders = each!(|arms| only(is_arm(arms) & arms.mean.simd_lt(bar), arms.width));
    let top = view.max(outsiders);
    let strongest = if top > f64::NEG_INFINITY { Some(view.pick_at(rng, top, outsiders)) } else { None };
    Round { bar, highest, low, first, weakest, strongest }
}

/// Finds a round without a pass over many arms. An arm changes sides once the bar has passed its mean.
struct Ladders {
    /// Of the mean, L and U; of −mean and −L in the answer; and of the mean and U outside it.
    ladders: [Box<Ladder>; 7],
    bar: f64,
}

impl Ladders {
    fn new(arms: usize) -> Box<Self> {
        let ladders = std::array::from_fn(|_| Ladder::new(arms, 0.0, |_| (f64::NEG_INFINITY, 0.0)));
        Box::new(Ladders { ladders, bar: f64::NEG_INFINITY })
    }

    #[inline(never)]
    fn enter(&mut self, arm: usize, ArmStats { mean, root: low, width: high, .. }: ArmStats) {
        let on =
            |is_inside: bool, score| if is_inside == (mean >= self.bar) { score } else { f64::NEG_INFINITY };
        let scores = [mean, low, high, on(true, -mean), on(true, -low), on(false, mean), on(false, high)];
        self.ladders.iter_mut().zip(scores).for_each(|(ladder, score)| ladder.enter(arm, score, 0.0));
    }

    #[inline(never)]
    fn round(&mut self, board: &Stats, epsilon: f64, rng: &mut PolicyRng) -> Round {
        self.bar = self.ladders[0].top() - epsilon;
        loop {
            let [_, lows, highs, last_in, lows_in, first_out, highs_out] = &mut self.ladders;
            let arm = if -last_in.top() < self.bar {
                last_in.first()
            } else if first_out.top() >= self.bar {
                first_out.first()
            } else {
                return Round {
                    bar: self.bar,
                    highest: highs.top(),
                    low: lows.top(),
                    first: highs.pick(rng),
                    weakest: lows_in.pick(rng),
                    strongest: (highs_out.top() > f64::NEG_INFINITY).then(|| highs_out.pick(rng)),
                };
            };
            self.enter(arm, board.get(arm));
        }
    }
}

impl<const MANY: bool> Sampler for St2<'_, MANY> {
    const INTERLEAVED: usize = crate::drive::search::sampler::INTERLEAVED;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, search: &mut Search) -> Result<Option<usize>> {
        if let (true, Some((arm, _))) = (self.is_doubtful_inside(), self.inside.take()) {
            return Ok(Some(arm));
        } else if let (true, Some((arm, _))) = (self.is_doubtful_outside(), self.outside.take()) {
            return Ok(Some(arm));
        }
        let Round { bar, highest, low, first, weakest, strongest } = match &mut self.ladders {
            Some(ladders) if MANY => ladders.round(&self.board, self.epsilon, &mut search.rng),
            _ => round_by_passes(View { simd, stats: &self.board }, self.epsilon, &mut search.rng),
        };
        self.outside = strongest.map(|arm| (arm, low - self.epsilon));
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
        if MANY && let Some(ladders) = &mut self.ladders {
            ladders.enter(arm, self.board.get(arm));
        }
    }
}
