//! A policy as a sampler. It learns as on the plain engine, and may forget while the test does not.

use crate::Result;
use crate::drive::search::{Sampler, Search};
use crate::memory::{Knowledge, Needs, News};
use fearless_simd::Simd;

/// What the policy knows, in lane 0.
pub struct Recall {
    pub knowledge: Knowledge,
}

impl Recall {
    pub fn new(search: &Search) -> Self {
        let job = &search.setup.job;
        Recall {
            knowledge: Knowledge::new((1, job.arms), &job.options, job.world.minimize, Needs::default()),
        }
    }

    #[inline(always)]
    pub fn hear<S: Simd>(&mut self, simd: S, search: &Search, arm: usize) {
        self.knowledge.learn(simd, &[(arm, search.reward(arm))]);
    }

    /// An arm in play that has lost all its rewards from the window, and so is played first.
    #[inline(always)]
    pub fn emptied(&mut self, search: &Search) -> Option<usize> {
        if !self.knowledge.may_be_emptied {
            return None;
        }
        let arm = search.in_play.iter().copied().find(|&arm| self.knowledge.is_emptied(0, arm));
        self.knowledge.may_be_emptied = arm.is_some();
        arm
    }
}

pub trait Seat {
    fn opening(&self) -> u64 {
        1
    }

    /// Takes in the news, and gives an arm in play.
    fn choose(&mut self, search: &mut Search, knowledge: &Knowledge) -> Result<usize>;

    /// The arm has left play, and was at this place among those in it.
    fn part_with(&mut self, _search: &mut Search, _place: usize) {}
}

pub struct Borrowed<T> {
    seat: T,
    recall: Recall,
}

impl<T: Seat> Borrowed<T> {
    pub fn new(search: &Search, seat: T) -> Self {
        Borrowed { seat, recall: Recall::new(search) }
    }
}

impl<T: Seat> Sampler for Borrowed<T> {
    const INTERLEAVED: usize = 4;

    fn opening(&self) -> u64 {
        self.seat.opening()
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, _: S, search: &mut Search) -> Result<Option<usize>> {
        if let Some(arm) = self.recall.emptied(search) {
            return Ok(Some(arm));
        }
        let arm = self.seat.choose(search, &self.recall.knowledge)?;
        self.recall.knowledge.news = News::Nothing;
        Ok(Some(arm))
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, simd: S, search: &mut Search, arm: usize) {
        self.recall.hear(simd, search, arm);
        if !search.is_in_play(arm) && !search.is_over {
            self.recall.knowledge.news = News::Much;
            self.seat.part_with(search, search.in_play.partition_point(|&other| other < arm));
        }
    }
}
