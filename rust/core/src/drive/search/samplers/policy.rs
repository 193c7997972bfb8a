//! A policy as a sampler. It learns as in a simulation, and may forget while the test does not.

use crate::Result;
use crate::drive::search::{run::Search, sampler::INTERLEAVED, sampler::Sampler};
use crate::learner::{Learner, Request};
use crate::memory::{Knowledge, News};
use fearless_simd::Simd;

pub struct PolicySampler<L> {
    learner: L,
    opening: u64,
    /// The run is in lane 0.
    knowledge: Knowledge,
    /// An arm in play that has lost all its rewards from the window, and so is played without asking.
    emptied: Option<usize>,
}

impl<L: Learner<Knowledge>> PolicySampler<L> {
    /// Each arm is first played `opening` times.
    pub fn new(search: &Search, learner: L, opening: u64) -> Self {
        let job = &search.setup.job;
        let knowledge = Knowledge::new(&job.world, &job.options, search.alone(), learner.needs());
        PolicySampler { learner, opening, knowledge, emptied: None }
    }
}

impl<L: Learner<Knowledge>> Sampler for PolicySampler<L> {
    const INTERLEAVED: usize = INTERLEAVED;

    fn opening(&self) -> u64 {
        self.opening
    }

    #[inline(always)]
    fn prepare(&mut self, search: &Search) {
        let knowledge = &mut self.knowledge;
        if knowledge.may_be_emptied {
            self.emptied = search.in_play.iter().copied().find(|&arm| knowledge.is_emptied(0, arm));
            knowledge.may_be_emptied = self.emptied.is_some();
        }
        self.learner.prepare(knowledge, request(knowledge, self.emptied, &search.in_play));
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, _: S, search: &mut Search) -> Result<Option<usize>> {
        let (request, mut arms) =
            (request(&self.knowledge, self.emptied, &search.in_play), [self.emptied.unwrap_or(0)]);
        self.learner.choose(request, std::slice::from_mut(&mut search.rng), &mut arms)?;
        self.knowledge.news = News::Nothing;
        Ok(Some(arms[0]))
    }

    #[inline(always)]
    fn hear<S: Simd>(&mut self, simd: S, search: &mut Search, arm: usize) {
        let pull = [(arm, search.reward(arm))];
        self.knowledge.send(&pull);
        self.knowledge.learn_one(simd, pull[0], search.lookaheads[arm].mean());
        self.learner.observe(&pull);
        if !search.is_in_play(arm) {
            self.knowledge.news = News::Much;
        }
    }
}

#[inline(always)]
fn request<'a>(knowledge: &'a Knowledge, emptied: Option<usize>, in_play: &'a [usize]) -> Request<'a> {
    Request { asked: emptied.is_none().into(), eligible: in_play, knowledge: Some(knowledge) }
}
