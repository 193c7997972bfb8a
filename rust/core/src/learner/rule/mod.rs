//! A user's compiled rule as a learner.
//!
//! A rule is shown only the eligible arms, numbered from 0. Any of its fields could hold such a number, so a new copy
//! chooses whenever those arms change. The copy that had all arms waits until all are back. The entries of `per_arm` lists
//! pass from copy to copy, each with its arm.

mod code;
mod instance;

pub use code::{CompiledRule, Loan};

use super::interface::{Learner, Request, RuleState};
use super::observed::Observed;
use super::scene::{Latest, Scene};
use crate::memory::{Memory, News, Opening};
use crate::{Error, Result, random::PolicyRng, require};
use instance::RuleInstance;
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

impl<R: CompiledRule> RuleLearner<R> {
    pub fn new(code: &Arc<R>, runs: Range<u64>) -> Self {
        let (first_run, shown) = (runs.start, (0..code.first_state().1).collect());
        let runs = runs.map(|_| RuleInstance::new(&**code)).collect();
        RuleLearner { code: code.clone(), first_run, shown, runs, step: 0, stop: 0, is_live: false }
    }

    /// Fails with the scene just before the choice at this step.
    pub fn stopping_at(mut self, step: u64) -> Self {
        self.stop = step;
        self
    }

    /// For the agent, which may go on from a `stored` state that has the layout of the first one.
    pub fn live(code: &Arc<R>, stored: Option<RuleState>) -> Result<Self> {
        let (mut learner, arms) = (Self::new(code, 0..1), code.first_state().1);
        let run = &mut learner.runs[0];
        (learner.is_live, run.observed) = (true, Observed::live());
        if let Some(RuleState { shown, words, waiting }) = stored {
            require(
                shown.is_sorted_by(|a, b| a < b) && shown.last().is_some_and(|&last| last < arms),
                "its state is damaged",
            )?;
            (run.state, run.waiting) = (words.clone(), waiting.map(|words| (words, arms)));
            run.store_entries(&**code, &learner.shown, arms);
            run.resume(&**code, words, &shown);
            learner.shown = shown;
        }
        Ok(learner)
    }

    #[cold]
    fn show(&mut self, eligible: &[usize], arms: usize) {
        for run in &mut self.runs {
            run.store_entries(&*self.code, &self.shown, arms);
            run.switch(&*self.code, eligible, arms);
        }
        self.shown = eligible.to_vec();
    }

    fn scene(&self, lane: usize, rng: &PolicyRng) -> Scene {
        let RuleInstance { stats, state, .. } = &self.runs[lane];
        let run = self.first_run + lane as u64;
        Scene { run, step: self.step, stats: stats.clone(), state: state.clone(), rng: rng.clone() }
    }
}

impl<R: CompiledRule, M: Memory> Learner<M> for RuleLearner<R> {
    fn opening(&self) -> Opening {
        Opening::Rounds(self.code.opening())
    }

    #[inline(always)]
    fn observe(&mut self, pulls: &[(usize, f64)]) {
        self.runs.iter_mut().zip(pulls).for_each(|(run, &pull)| run.observed.add(pull));
    }

    #[inline(always)]
    fn prepare(&mut self, memory: &M, request: Request) {
        if memory.news() == News::Much && self.shown != request.eligible {
            self.show(request.eligible, memory.arms());
        }
        self.step = memory.step();
        for (lane, RuleInstance { stats, observed, .. }) in self.runs.iter_mut().enumerate() {
            memory.for_changed(lane, |arm, tally| {
                if let Some(place) = request.place_of(arm) {
                    stats.show(place, tally, memory.fades());
                }
            });
            let (last_arm, last_reward) =
                observed.latest(request).map_or((-1, f64::NAN), |(place, reward)| (place as i64, reward));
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
        let left = self.shown.iter().filter(|&&other| other != arm);
        let left: Vec<_> = left.map(|&other| other - usize::from(other > arm)).collect();
        // Its machine code counts on at least one arm.
        let (was_shown, left) = (left.len() < self.shown.len(), if left.is_empty() { vec![0] } else { left });
        for run in &mut self.runs {
            run.store_entries(&*self.code, &self.shown, arm + 2);
            run.entries.iter_mut().for_each(|entries| _ = entries.remove(arm));
            run.observed.retire(arm);
            if was_shown {
                run.switch(&*self.code, &left, 0);
            }
            run.end_waiting(&*self.code);
        }
        self.shown = left;
    }

    fn state(&mut self, lane: usize, arms: usize) -> Option<RuleState> {
        let (run, all) = (&mut self.runs[lane], (0..arms).collect::<Vec<_>>());
        run.store_entries(&*self.code, &self.shown, arms);
        Some(RuleState {
            shown: self.shown.iter().copied().filter(|&arm| arm < arms).collect(),
            words: run.with_entries(&*self.code, run.state.clone(), &all),
            waiting: run.waiting.clone().filter(|waiting| waiting.1 == arms).map(|waiting| waiting.0),
        })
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
        for run in &mut self.runs {
            run.end_waiting(&*self.code);
            if !run.state.is_empty() {
                self.code.finish(&mut run.stats, &mut run.state);
            }
        }
    }
}
