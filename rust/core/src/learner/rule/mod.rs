//! A user's compiled rule as a learner.
//!
//! A rule is shown only the eligible arms, numbered from 0. Any of its fields could hold such a number, so it starts
//! afresh whenever those arms change. Only the entries of its `per_arm` lists stay, each with its arm.

mod code;

pub use code::{CompiledRule, Loan};

use super::interface::{Learner, Request, RuleState};
use super::scene::{Last, Latest, RuleStats, Scene, without};
use crate::memory::{Aim, Memory, News, Opening};
use crate::{Error, Result, random::PolicyRng, require};
use std::{ops::Range, sync::Arc};

pub struct RuleLearner<R: CompiledRule> {
    code: Arc<R>,
    first_run: u64,
    shown: Vec<usize>,
    runs: Vec<RuleInstance>,
    /// The step whose choice is being made.
    step: u64,
    /// A choice that fails may have changed the state and drawn. For a scene from before that, a run is played again
    /// up to this step.
    stop: u64,
    /// A live run cannot be played again, so it is copied before each choice.
    is_live: bool,
}

struct RuleInstance {
    stats: RuleStats,
    /// The rule's fields, as words. It is empty once the run has ended.
    state: Vec<u64>,
    /// For each `per_arm` list, the entries of all arms as they were when the shown arms last changed.
    entries: Vec<Vec<u64>>,
    last: Last,
}

impl<R: CompiledRule> RuleLearner<R> {
    pub fn new(code: &Arc<R>, runs: Range<u64>) -> Self {
        let (first, arms) = code.first_state();
        let start = |_| RuleInstance {
            stats: RuleStats::new(Aim::default(), arms),
            state: first.to_vec(),
            entries: vec![Vec::new(); code.rows().len()],
            last: None,
        };
        let (first_run, shown, runs) = (runs.start, (0..arms).collect(), runs.map(start).collect());
        RuleLearner { code: code.clone(), first_run, shown, runs, step: 0, stop: 0, is_live: false }
    }

    /// Fails with the scene just before the choice at this step.
    pub fn stopping_at(mut self, step: u64) -> Self {
        self.stop = step;
        self
    }

    /// For the agent, which may go on from a `stored` state that has the layout of the first one.
    pub fn live(code: &Arc<R>, stored: Option<RuleState>) -> Result<Self> {
        let mut learner = Self::new(code, 0..1);
        learner.is_live = true;
        if let Some(RuleState { shown, words }) = stored {
            let is_sound = shown.is_sorted_by(|a, b| a < b)
                && shown.last().is_some_and(|&last| last < learner.shown.len());
            require(is_sound, "its state is damaged")?;
            learner.runs[0].state = words;
            learner.store_entries(0);
            let run = &mut learner.runs[0];
            (run.state, run.stats) = (
                with_rows(&**code, &run.state, &run.entries, &shown),
                RuleStats::new(run.stats.aim, shown.len()),
            );
            learner.shown = shown;
        }
        Ok(learner)
    }

    /// Copies the shown arms' entries out of the state. There are at least so many `arms`.
    fn store_entries(&mut self, arms: usize) {
        let (first, arms) = (self.code.first_state().0, arms.max(self.shown[self.shown.len() - 1] + 1));
        for RuleInstance { state, entries, .. } in &mut self.runs {
            for (&row, entries) in self.code.rows().iter().zip(entries) {
                entries.resize(arms.max(entries.len()), first[first[row] as usize]);
                self.shown
                    .iter()
                    .zip(&state[state[row] as usize..])
                    .for_each(|(&arm, &entry)| entries[arm] = entry);
            }
        }
    }

    /// Starts each run's rule afresh among these arms. `store_entries` must come first.
    #[cold]
    fn restart(&mut self, shown: &[usize]) {
        for RuleInstance { stats, state, entries, .. } in &mut self.runs {
            self.code.finish(stats, state);
            *state = with_rows(&*self.code, self.code.first_state().0, entries, shown);
            *stats = RuleStats::new(stats.aim, shown.len());
        }
        self.shown = shown.to_vec();
    }

    fn scene(&self, lane: usize, rng: &PolicyRng) -> Scene {
        let RuleInstance { stats, state, .. } = &self.runs[lane];
        let run = self.first_run + lane as u64;
        Scene { run, step: self.step, stats: stats.clone(), state: state.clone(), rng: rng.clone() }
    }
}

/// A copy of `state` whose `per_arm` lists have the entries of these `arms`.
fn with_rows(code: &impl CompiledRule, state: &[u64], entries: &[Vec<u64>], arms: &[usize]) -> Vec<u64> {
    let mut state = state.to_vec();
    for (&row, entries) in code.rows().iter().zip(entries) {
        (state[row], state[row + 1]) = (state.len() as u64, arms.len() as u64);
        state.extend(arms.iter().map(|&arm| entries[arm]));
    }
    state
}

impl<R: CompiledRule, M: Memory> Learner<M> for RuleLearner<R> {
    fn opening(&self) -> Opening {
        Opening::Rounds(self.code.opening())
    }

    #[inline(always)]
    fn observe(&mut self, pulls: &[(usize, f64)]) {
        self.runs.iter_mut().zip(pulls).for_each(|(run, &pull)| run.last = Some(pull));
    }

    #[inline(always)]
    fn prepare(&mut self, memory: &M, request: Request) {
        if memory.news() == News::Much && self.shown != request.eligible {
            self.store_entries(memory.arms());
            self.restart(request.eligible);
        }
        self.step = memory.step();
        for (lane, RuleInstance { stats, last, .. }) in self.runs.iter_mut().enumerate() {
            memory.for_changed(lane, |arm, tally| {
                if let Some(place) = request.place_of(arm) {
                    stats.show(place, tally, memory.fades());
                }
            });
            let last = last.and_then(|(arm, reward)| Some((request.place_of(arm)? as i64, reward)));
            let (last_arm, last_reward) = last.unwrap_or((-1, f64::NAN));
            (stats.latest, stats.aim) =
                (Latest { t: memory.t() as i64, last_arm, last_reward }, memory.aim(lane));
        }
    }

    #[inline(always)]
    fn choose(&mut self, request: Request, rngs: &mut [PolicyRng], arms: &mut [usize]) -> Result<()> {
        for (lane, (rng, arm)) in
            rngs.iter_mut().zip(arms).enumerate().filter(|(lane, _)| request.asks(*lane))
        {
            let before = self.is_live.then(|| Box::new(self.scene(lane, rng)));
            let RuleInstance { stats, state, .. } = &mut self.runs[lane];
            let place = match self.step == self.stop {
                true => -1,
                false => self.code.choose(stats, state, rng, &mut Loan::default()),
            };
            match (request.eligible.get(place as usize), before) {
                (Some(&chosen), _) => *arm = chosen,
                _ if self.code.is_stopped() => break,
                (None, Some(scene)) => return Err((*scene).into()),
                (None, None) => {
                    // The scene points to the state's lists, which must therefore outlive the learner.
                    let scene = self.scene(lane, rng);
                    self.runs[lane].state.clear();
                    return Err(scene.into());
                }
            }
        }
        if self.code.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn retire(&mut self, arm: usize) {
        self.store_entries(arm + 2);
        for run in &mut self.runs {
            run.entries.iter_mut().for_each(|entries| _ = entries.remove(arm));
            run.last = without(run.last, arm);
        }
        let left = self.shown.iter().filter(|&&other| other != arm);
        let left: Vec<_> = left.map(|&other| other - usize::from(other > arm)).collect();
        if left.len() == self.shown.len() {
            self.shown = left;
        } else {
            // Its machine code counts on at least one arm.
            self.restart(if left.is_empty() { &[0] } else { &left });
        }
    }

    fn state(&mut self, lane: usize, arms: usize) -> Option<RuleState> {
        self.store_entries(arms);
        let RuleInstance { state, entries, .. } = &self.runs[lane];
        let words = with_rows(&*self.code, state, entries, &(0..arms).collect::<Vec<_>>());
        Some(RuleState { shown: self.shown.iter().copied().filter(|&arm| arm < arms).collect(), words })
    }

    fn finish(&mut self, reported: &mut Vec<u64>) {
        for RuleInstance { mut stats, mut state, .. } in self.runs.drain(..) {
            self.code.finish(&mut stats, &mut state);
            reported.extend(&state[..self.code.reported()]);
        }
    }
}

impl<R: CompiledRule> Drop for RuleLearner<R> {
    fn drop(&mut self) {
        for RuleInstance { stats, state, .. } in self.runs.iter_mut().filter(|run| !run.state.is_empty()) {
            self.code.finish(stats, state);
        }
    }
}
