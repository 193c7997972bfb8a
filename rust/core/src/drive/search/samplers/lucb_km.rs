//! LUCB-k-m, for any k of the best m arms (Roy Chaudhuri and Kalyanakrishnan, 2019).

use crate::drive::search::lazy_table::LazyTable;
use crate::drive::search::{run::Search, sampler::Sampler, setup::SearchSetup};
use crate::{Result, learner::argmax::scalar_argmax, random::PolicyRng};
use fearless_simd::Simd;

/// c(t), for the bounds m ± c/√n.
pub fn radii(setup: &SearchSetup) -> LazyTable {
    let (arms, noise, delta) = (setup.job.arms as f64, setup.job.options.noise, setup.question.delta);
    let radius =
        move |t: f64| noise * (2.0 * libm::log(5.0 * arms * ((t * t) * (t * t)) / (4.0 * delta))).sqrt();
    LazyTable::new(setup.job.horizon(), radius)
}

#[derive(Clone, Copy)]
struct Ranked {
    arm: usize,
    /// Settles the order of equal means.
    lot: usize,
    mean: f64,
    n: f64,
    width: f64,
}

impl Ranked {
    fn is_before(&self, other: &Ranked) -> bool {
        self.mean > other.mean || (self.mean == other.mean && self.lot < other.lot)
    }
}

pub struct LucbKm<'a> {
    radii: &'a LazyTable,
    /// From the largest mean down.
    ranking: Vec<Ranked>,
    places: Vec<usize>,
    /// What is left of the round, from its last pull back.
    round: Vec<usize>,
}

impl<'a> LucbKm<'a> {
    pub fn new(radii: &'a LazyTable, search: &mut Search) -> Self {
        let mut order = search.in_play.clone();
        for last in (1..order.len()).rev() {
            order.swap(last, search.rng.index(last + 1));
        }
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &arm)| places[arm] = place);
        let entry = |(lot, &arm)| Ranked { arm, lot, mean: f64::NEG_INFINITY, n: 0.0, width: 0.0 };
        let ranking = order.iter().enumerate().map(entry).collect();
        LucbKm { radii, ranking, places, round: Vec::new() }
    }

    /// The arm with the largest score in this part of the ranking, and that score.
    #[inline(always)]
    fn best(
        &self,
        part: std::ops::Range<usize>,
        rng: &mut PolicyRng,
        score: impl Fn(&Ranked) -> f64,
    ) -> Option<(usize, f64)> {
        let part = &self.ranking[part];
        let best = &part[scalar_argmax(part.iter().map(&score), rng)?];
        Some((best.arm, score(best)))
    }

    #[inline(never)]
    fn start_round(&mut self, search: &mut Search) -> Option<usize> {
        let (question, rng, c) = (search.setup.question, &mut search.rng, self.radii.at(search.played));
        let (weakest, low) = self.best(0..question.k, rng, |arm| -(arm.mean - c * arm.width))?;
        let middle = self.best(question.k..question.m, rng, |arm| -arm.n);
        let (challenger, high) =
            self.best(question.m..self.ranking.len(), rng, |arm| arm.mean + c * arm.width)?;
        if high + low <= question.epsilon {
            search.answer(|arm| self.places[arm] < question.k);
            return None;
        }
        self.round.push(challenger);
        self.round.extend(middle.map(|(arm, _)| arm));
        Some(weakest)
    }
}

impl Sampler for LucbKm<'_> {
    #[inline(always)]
    fn choose<S: Simd>(&mut self, _: S, search: &mut Search) -> Result<Option<usize>> {
        Ok(self.round.pop().or_else(|| self.start_round(search)))
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, _: S, search: &mut Search, arm: usize) {
        let (mut place, lookahead) = (self.places[arm], &search.lookaheads[arm]);
        let n = lookahead.pulls as i64 as f64;
        let entry = Ranked { mean: lookahead.mean(), n, width: 1.0 / n.sqrt(), ..self.ranking[place] };
        loop {
            let other = if place > 0 && entry.is_before(&self.ranking[place - 1]) {
                place - 1
            } else if self.ranking.get(place + 1).is_some_and(|next| next.is_before(&entry)) {
                place + 1
            } else {
                break;
            };
            self.ranking[place] = self.ranking[other];
            (self.places[self.ranking[place].arm], place) = (place, other);
        }
        (self.ranking[place], self.places[arm]) = (entry, place);
    }
}
