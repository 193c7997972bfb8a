//! A user's compiled index function as a learner. It scores every arm, and the best of the eligible ones is chosen.

pub(crate) mod code;
pub(crate) mod group;
pub(crate) mod terms;

pub use code::CompiledIndex;
pub use group::IndexGroup;

use super::interface::{Learner, Request};
use super::{argmax::scalar_argmax, scene::RuleStats, scene::Scene};
use crate::cpu::{Cpu, on_cpu};
use crate::memory::{Aim, Memory, Tally};
use crate::{Result, random::PolicyRng};
use std::{ops::Range, sync::Arc};
use terms::TermWindow;

pub struct IndexLearner<I> {
    code: Arc<I>,
    cpu: Cpu,
    first_run: u64,
    /// The windows of terms that all runs share, how many of those are past, and a window for any other step.
    shared: Arc<[TermWindow]>,
    past: usize,
    own: TermWindow,
    /// These three describe the choice that is being made.
    step: u64,
    t: u64,
    fades: bool,
    terms: Vec<[f64; 8]>,
    arms: usize,
    runs: Vec<(Aim, Vec<IndexGroup>)>,
}

impl<I: CompiledIndex> IndexLearner<I> {
    pub fn new(code: &Arc<I>, cpu: Cpu, shared: Arc<[TermWindow]>, runs: Range<u64>) -> Self {
        IndexLearner {
            code: code.clone(),
            cpu,
            first_run: runs.start,
            shared,
            past: 0,
            own: TermWindow::default(),
            step: 0,
            t: 0,
            fades: false,
            terms: vec![[0.0; 8]; code.terms()],
            arms: 0,
            runs: runs.map(|_| (Aim::default(), Vec::new())).collect(),
        }
    }

    #[inline(always)]
    fn read_terms(&mut self) {
        self.past += self.shared[self.past..].iter().take_while(|window| window.end <= self.t).count();
        let shared = self.shared.get(self.past).filter(|window| window.covers(self.t));
        if shared.is_none() && !self.own.covers(self.t) {
            self.own.open(&*self.code, self.t);
        }
        shared.unwrap_or(&self.own).at(self.t, &mut self.terms);
    }

    #[cold]
    fn scene(&self, lane: usize, rng: &PolicyRng) -> Scene {
        let ((aim, groups), run) = (&self.runs[lane], self.first_run + lane as u64);
        let mut stats = RuleStats::new(*aim, self.arms);
        stats.latest.t = self.t as i64;
        for arm in 0..self.arms {
            let (n, mean) = (groups[arm / 8].n[arm % 8], groups[arm / 8].mean[arm % 8]);
            stats.show(arm, Tally { n, mean, ..Tally::default() }, self.fades);
        }
        Scene { run, step: self.step, stats, state: Vec::new(), rng: rng.clone() }
    }
}

impl<I: CompiledIndex, M: Memory> Learner<M> for IndexLearner<I> {
    #[inline(always)]
    fn prepare(&mut self, memory: &M, _: Request) {
        (self.step, self.t, self.fades) = (memory.step(), memory.t(), memory.fades());
        if std::mem::replace(&mut self.arms, memory.arms()) != memory.arms() {
            self.runs.iter_mut().for_each(|run| run.1 = IndexGroup::numbered(memory.arms()));
        }
        for (lane, (aim, groups)) in self.runs.iter_mut().enumerate() {
            *aim = memory.aim(lane);
            memory.for_changed(lane, |arm, tally| {
                groups[arm / 8].show(arm % 8, tally.shown_count(), tally.mean)
            });
        }
    }

    #[inline(always)]
    fn choose(&mut self, request: Request, rngs: &mut [PolicyRng], arms: &mut [usize]) -> Result<()> {
        self.read_terms();
        for (aim, groups) in &mut self.runs {
            self.code.score(aim, &self.terms, groups);
        }
        let eligible = request.eligible;
        on_cpu!(self.cpu, simd => {
            for (lane, (((_, groups), rng), arm)) in self.runs.iter().zip(rngs).zip(arms).enumerate() {
                if !request.asks(lane) {
                    continue;
                }
                let best = if eligible.len() == self.arms {
                    group::best(simd, groups.iter(), rng).map(|(arm, _)| arm)
                } else {
                    let scores = eligible.iter().map(|&arm| groups[arm / 8].score[arm % 8]);
                    scalar_argmax(scores, rng).map(|place| eligible[place])
                };
                let Some(best) = best else { return Err(self.scene(lane, rng).into()) };
                *arm = best;
            }
            Ok(())
        })
    }
}
