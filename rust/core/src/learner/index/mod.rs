//! A user's compiled index function as a learner. It scores every arm, and the best of the eligible ones is chosen.

mod abreast;
pub(crate) mod code;
pub(crate) mod group;
pub(crate) mod scene;
pub(crate) mod terms;

pub use code::CompiledIndex;
pub use group::IndexGroup;

use super::interface::{Learner, Request};
use super::{argmax::scalar_argmax, audit::AuditSchedule, scene::Scene};
use crate::cpu::{Cpu, on_cpu};
use crate::memory::{Aim, LANES, Memory, Needs, News};
use crate::{Result, job::Job, random::PolicyRng};
use std::{ops::Range, sync::Arc};
use terms::TermWindow;

pub struct IndexLearner<I> {
    code: Arc<I>,
    cpu: Cpu,
    schedules: Vec<AuditSchedule>,
    /// The first step that is on any of the schedules.
    due: u64,
    /// The windows of terms that all runs share, how many of those are past, and a window for any other step.
    shared: Arc<[TermWindow]>,
    past: usize,
    own: TermWindow,
    /// These three describe the choice that is being made.
    step: u64,
    t: u64,
    fades: bool,
    terms: Vec<[f64; 8]>,
    /// As bits, the lanes whose last choice took no draw and has seen no news, so that it stands. Batches have many.
    settled: u64,
    arms: usize,
    runs: Vec<(Aim, Vec<IndexGroup>)>,
    /// Unless this is empty, it has a group for each arm, and a run's own groups are only filled in when they are needed.
    abreast: Vec<IndexGroup>,
}

impl<I: CompiledIndex> IndexLearner<I> {
    pub fn new(code: &Arc<I>, cpu: Cpu, shared: Arc<[TermWindow]>, runs: Range<u64>) -> Self {
        IndexLearner {
            code: code.clone(),
            cpu,
            schedules: runs.clone().map(|run| code.audit().schedule(run)).collect(),
            due: 0,
            shared,
            past: 0,
            own: TermWindow::default(),
            step: 0,
            t: 0,
            fades: false,
            terms: vec![[0.0; 8]; code.terms()],
            settled: 0,
            arms: 0,
            abreast: Vec::new(),
            runs: runs.map(|_| (Aim::default(), Vec::new())).collect(),
        }
    }

    /// Lets it score all runs at once, for a driver that lends its memory and keeps all arms eligible. A formula is given
    /// one aim, so they must share that.
    pub fn abreast(mut self, job: &Job) -> Self {
        let aim = |schedule: &AuditSchedule| job.aim(schedule.run);
        let is_shared = self.schedules.iter().all(|schedule| aim(schedule) == aim(&self.schedules[0]));
        if is_shared && !job.options.estimate_noise && self.runs.len() > LANES / 2 {
            self.abreast =
                (0..job.arms).map(|arm| IndexGroup { arm: [arm as f64; 8], ..IndexGroup::SPARE }).collect();
        }
        self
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

    /// Chooses in the given `lanes`.
    #[inline(always)]
    fn score(
        &mut self,
        request: Request,
        mut lanes: u64,
        rngs: &mut [PolicyRng],
        arms: &mut [usize],
    ) -> Result<()> {
        self.read_terms();
        let (eligible, mut settled) = (request.eligible, self.settled | lanes);
        if let Some(knowledge) = request.knowledge.filter(|_| !self.abreast.is_empty()) {
            let (winners, alone) = on_cpu!(self.cpu, simd => {
                abreast::show(simd, knowledge, &mut self.abreast);
                self.code.score(&self.runs[0].0, &self.terms, &mut self.abreast);
                abreast::winners(simd, &self.abreast)
            });
            for (lane, (arm, winner)) in arms.iter_mut().zip(winners).enumerate() {
                *arm = if lanes >> lane & 1 == 1 { winner } else { *arm };
            }
            lanes &= !alone;
            (0..self.runs.len()).filter(|lane| lanes >> lane & 1 == 1).for_each(|lane| self.fill_in(lane));
        } else {
            self.runs.iter_mut().for_each(|(aim, groups)| self.code.score(aim, &self.terms, groups));
        }
        let (runs, is_whole, standing) = (&self.runs, eligible.len() == self.arms, &mut settled);
        let failed = on_cpu!(self.cpu, simd => {
            for (lane, (((_, groups), rng), arm)) in runs.iter().zip(rngs).zip(arms).enumerate() {
                if lanes >> lane & 1 == 0 {
                    continue;
                }
                let best = if is_whole {
                    group::best(simd, groups.iter(), rng).map(|(arm, _)| arm)
                } else {
                    let scores = eligible.iter().map(|&arm| groups[arm / 8].score[arm % 8]);
                    scalar_argmax(scores, rng).map(|place| eligible[place])
                };
                let Some(best) = best else { return Some(lane) };
                *arm = best;
                if rng.take_used() {
                    *standing &= !(1 << lane);
                }
            }
            None
        });
        self.settled = settled;
        failed.map_or(Ok(()), |lane| Err(self.scene(lane).into()))
    }

    #[inline(never)]
    fn show_variances(&mut self, memory: &impl Memory) {
        for (lane, (_, groups)) in self.runs.iter_mut().enumerate() {
            memory.for_variances(lane, |arm, variance| match self.abreast.get_mut(arm) {
                Some(group) => group.variance[lane] = variance,
                None => groups[arm / 8].variance[arm % 8] = variance,
            });
        }
    }

    fn fill_in(&mut self, lane: usize) {
        if !self.abreast.is_empty() {
            abreast::copy_run(&self.abreast, lane, &mut self.runs[lane].1);
        }
    }

    fn scene(&self, lane: usize) -> Scene {
        let (aim, groups) = &self.runs[lane];
        scene::index_scene([self.schedules[lane].run, self.step, self.t], *aim, self.arms, groups, self.fades)
    }

    #[cold]
    fn sample(&mut self, request: Request, arms: &[usize]) {
        for lane in (0..self.runs.len()).filter(|&lane| request.asks(lane)) {
            if self.schedules[lane].next <= self.step {
                self.fill_in(lane);
                self.schedules[lane].pass(self.step);
                let arm = (request.eligible.len() == self.arms).then_some(arms[lane]);
                scene::keep_sample(self.code.audit(), self.scene(lane), &self.runs[lane].1, arm);
            }
        }
        self.due = self.schedules.iter().map(|schedule| schedule.next).min().unwrap_or(u64::MAX);
    }
}

impl<I: CompiledIndex, M: Memory> Learner<M> for IndexLearner<I> {
    fn needs(&self) -> Needs {
        Needs { variances: self.code.reads_variances(), ..Needs::default() }
    }

    #[inline(always)]
    fn prepare(&mut self, memory: &M, _: Request) {
        (self.step, self.t, self.fades) = (memory.step(), memory.t(), memory.fades());
        if memory.news() != News::Nothing {
            self.settled = 0;
        }
        if std::mem::replace(&mut self.arms, memory.arms()) != memory.arms() {
            self.runs.iter_mut().for_each(|run| run.1 = IndexGroup::numbered(memory.arms()));
        }
        for (lane, (aim, groups)) in self.runs.iter_mut().enumerate() {
            *aim = memory.aim(lane);
            if !self.abreast.is_empty() {
                continue;
            }
            memory.for_changed(lane, |arm, tally| {
                groups[arm / 8].show(arm % 8, tally.shown_count(), tally.mean)
            });
        }
        if self.code.reads_variances() {
            self.show_variances(memory);
        }
    }

    #[inline(always)]
    fn choose(&mut self, request: Request, rngs: &mut [PolicyRng], arms: &mut [usize]) -> Result<()> {
        if let lanes @ 1.. = request.asked & !self.settled {
            self.score(request, lanes, rngs, arms)?;
        }
        if self.step >= self.due {
            self.sample(request, arms);
        }
        Ok(())
    }
}
