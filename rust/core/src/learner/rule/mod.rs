//! A user's compiled rule as a learner.
//!
//! A rule is shown only the eligible arms, numbered from 0. Any of its fields could hold such a number, so a new copy
//! chooses whenever those arms change. The copy that had all arms waits until all are back. The entries of `per_arm` lists
//! pass from copy to copy, each with its arm.

mod chooser;
mod code;
mod instance;
mod rewind;

pub use chooser::Chooser;
pub use code::{CompiledRule, Loan, RuleFacts};
pub use rewind::{Pausable, play_audited};

use super::interface::{Learner, Moment, Request, RuleState, held_rewards, place_among};
use super::scene::{Draw, Latest, Pull, Scene};
use crate::memory::{Memory, Needs, News, Opening};
use crate::{Error, Result, random::PolicyRng, require, world::Draws};
use instance::RuleInstance;
use std::{ops::Range, sync::Arc};

/// The agent copies a heap of up to so many words before each choice, to tell why that choice fails.
const COPIED: usize = 1 << 12;

pub struct RuleLearner<R> {
    code: Arc<R>,
    shown: Vec<usize>,
    runs: Vec<RuleInstance>,
    /// The step whose choice is being made.
    step: u64,
    is_live: bool,
    /// Whether a reward has found no room in its history.
    is_full: bool,
}

impl<R> Clone for RuleLearner<R> {
    fn clone(&self) -> Self {
        RuleLearner { code: self.code.clone(), shown: self.shown.clone(), runs: self.runs.clone(), ..*self }
    }
}

impl<R: CompiledRule> RuleLearner<R> {
    pub fn new(code: &Arc<R>, runs: Range<u64>) -> Self {
        let mut learner = Self::without_histories(code, runs);
        learner.choosers().for_each(|chooser| chooser.start_histories(&**code));
        learner
    }

    fn without_histories(code: &Arc<R>, runs: Range<u64>) -> Self {
        let (shown, runs) =
            ((0..code.facts().arms).collect(), runs.map(|run| RuleInstance::new(&**code, run)));
        RuleLearner {
            code: code.clone(),
            shown,
            runs: runs.collect(),
            step: 0,
            is_live: false,
            is_full: false,
        }
    }

    pub fn choosers(&mut self) -> impl Iterator<Item = &mut Chooser> {
        self.runs.iter_mut().map(|run| &mut run.chooser)
    }

    /// For runs that have been played before: it copies the choices at these runs and steps.
    pub fn replaying(mut self, steps: &[(u64, u64)]) -> Self {
        self.choosers().for_each(|chooser| chooser.replay(steps));
        self
    }

    /// For the agent, which may go on from a `stored` state that has the layout of the first one.
    pub fn live(code: &Arc<R>, stored: Option<RuleState>) -> Result<Self> {
        let (mut learner, arms) = (Self::without_histories(code, 0..1), code.facts().arms);
        let run = &mut learner.runs[0];
        learner.is_live = true;
        run.observed.go_live();
        if let Some(RuleState { shown, heap, waiting }) = stored {
            require(
                shown.is_sorted_by(|a, b| a < b) && shown.last().is_some_and(|&last| last < arms),
                "its state is damaged",
            )?;
            (run.chooser.heap, run.waiting) = (heap.clone(), waiting.map(|heap| (heap, arms)));
            run.store_entries(&**code, &learner.shown, arms);
            run.resume(&**code, heap, &shown);
            learner.shown = shown;
        }
        Ok(learner)
    }

    #[cold]
    fn show(&mut self, eligible: &[usize], arms: usize) {
        for run in &mut self.runs {
            run.store_entries(&*self.code, &self.shown, arms);
            let histories = self.shown.iter().zip(run.chooser.take_histories());
            run.switch(&*self.code, eligible, arms);
            // In a search, no arm comes back. The agent's histories are read anew for each choice.
            let left = histories.filter(|(arm, _)| eligible.binary_search(arm).is_ok());
            run.chooser.set_histories(left.map(|(_, rewards)| rewards));
        }
        self.shown = eligible.to_vec();
    }

    /// Brings up to date what is kept only for a rule that reads it.
    #[inline(never)]
    fn prepare_extras(&mut self, memory: &impl Memory, request: Request) {
        let reads = self.code.facts().reads;
        for (lane, RuleInstance { chooser, .. }) in self.runs.iter_mut().enumerate() {
            let stats = &mut chooser.stats;
            stats.bar = memory.bar();
            if reads.variances {
                memory.for_variances(lane, |arm, variance| {
                    request.place_of(arm).into_iter().for_each(|place| stats.variances[place] = variance)
                });
            }
            if memory.news() == News::Much {
                stats
                    .prices
                    .iter_mut()
                    .zip(request.eligible)
                    .for_each(|(price, &arm)| *price = memory.price(lane, arm));
            }
            if reads.rewards && self.is_live {
                chooser.set_histories(held_rewards(memory, request, f64::to_bits));
            } else if reads.rewards && memory.window().is_some() {
                memory.for_changed(lane, |arm, tally| {
                    request
                        .place_of(arm)
                        .into_iter()
                        .for_each(|place| stats.rewards[place].keep_last(tally.n as usize))
                });
            }
        }
    }

    #[inline(never)]
    fn record(&mut self, pulls: &[(usize, f64)]) {
        for (RuleInstance { chooser: Chooser { stats, heap, .. }, .. }, &(arm, reward)) in
            self.runs.iter_mut().zip(pulls)
        {
            if let Some(place) = place_among(&self.shown, arm) {
                self.is_full |= !stats.rewards[place].push(heap, reward);
            }
        }
    }
}

/// A live run cannot be played again, so a small one is copied before each choice. A large one is shown as it is afterwards.
#[inline(never)]
fn choose_live(
    chooser: &mut Chooser,
    code: &impl CompiledRule,
    step: u64,
    rng: &mut PolicyRng,
) -> Result<usize> {
    chooser.heap.drop_temporaries();
    let (stats, drawn) = (chooser.stats.clone(), rng.clone());
    let before = (chooser.heap.size() <= COPIED).then(|| chooser.heap.clone());
    chooser.choose(code, step, rng, &mut Loan::default()).map_err(|error| {
        let (heap, fault) =
            (before.unwrap_or_else(|| chooser.heap.clone()), Scene::of(&error).map_or(0, |at| at.fault));
        Scene { run: 0, step, stats, heap, rng: drawn, fault }.into()
    })
}

impl<R: CompiledRule, M: Memory> Learner<M> for RuleLearner<R> {
    fn opening(&self) -> Opening {
        Opening::Rounds(self.code.facts().opening)
    }

    fn needs(&self) -> Needs {
        self.code.facts().reads.needs()
    }

    #[inline(always)]
    fn observe(&mut self, pulls: &[(usize, f64)]) {
        self.runs.iter_mut().zip(pulls).for_each(|(run, &pull)| run.observed.add(pull));
        if self.code.facts().reads.rewards && !self.is_live {
            self.record(pulls);
        }
    }

    #[inline(never)]
    fn observe_draws(&mut self, Draws { bar, pulls, shown }: Draws) {
        Learner::<M>::observe(self, pulls);
        if self.code.facts().reads.bar {
            for ((chooser, &(arm, _)), &shown) in self.choosers().zip(pulls).zip(shown) {
                chooser.stats.draws.push(Draw { arm: arm as i64, bar: bar.height, shown });
            }
        }
    }

    #[inline(always)]
    fn prepare(&mut self, memory: &M, request: Request) {
        if memory.news() == News::Much && self.shown != request.eligible {
            self.show(request.eligible, memory.arms());
        }
        self.step = memory.step();
        for (lane, RuleInstance { chooser, observed, .. }) in self.runs.iter_mut().enumerate() {
            let stats = &mut chooser.stats;
            memory.for_changed(lane, |arm, tally| {
                if let Some(place) = request.place_of(arm) {
                    stats.show(place, tally, memory.fades());
                }
            });
            let (last_arm, last_reward) =
                observed.latest(request).map_or((-1, f64::NAN), |(place, reward)| (place as i64, reward));
            (stats.latest, stats.aim) =
                (Latest { t: memory.t() as i64, last_arm, last_reward, ..Latest::FIRST }, memory.aim(lane));
        }
        let reads = self.code.facts().reads;
        if reads.rewards | reads.variances | reads.prices | reads.bar {
            self.prepare_extras(memory, request);
        }
    }

    #[inline(always)]
    fn choose(&mut self, request: Request, rngs: &mut [PolicyRng], arms: &mut [usize]) -> Result<()> {
        if self.is_full {
            return Err(Error::HistoriesTooLong);
        }
        for (lane, (rng, arm)) in
            rngs.iter_mut().zip(arms).enumerate().filter(|(lane, _)| request.asks(*lane))
        {
            let (RuleInstance { chooser, observed, .. }, facts) = (&mut self.runs[lane], self.code.facts());
            if facts.reads.news || facts.keeps_books {
                let stats = &mut chooser.stats;
                let is_alone = observed.take_news(request, facts.opening > 0, |place, reward| {
                    stats.news.push(Pull { arm: place as i64, reward })
                });
                stats.latest.is_withheld =
                    (facts.keeps_books && !is_alone && stats.latest.last_arm >= 0).into();
            }
            let place = match self.is_live {
                true => choose_live(chooser, &*self.code, self.step, rng),
                false => chooser.choose(&*self.code, self.step, rng, &mut Loan::default()),
            };
            match place {
                Ok(place) => *arm = request.eligible[place],
                Err(_) if self.code.is_stopped() => break,
                Err(error) => return Err(error),
            }
        }
        if self.code.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn news(&mut self) -> Option<&mut Vec<(usize, f64)>> {
        self.runs[0].observed.news.as_mut()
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
            run.chooser.set_histories([]);
            if was_shown {
                run.switch(&*self.code, &left, 0);
            }
            run.waiting = None;
        }
        self.shown = left;
    }

    fn state(&mut self, lane: usize, arms: usize) -> Option<RuleState> {
        let (run, all) = (&mut self.runs[lane], (0..arms).collect::<Vec<_>>());
        run.store_entries(&*self.code, &self.shown, arms);
        Some(RuleState {
            shown: self.shown.iter().copied().filter(|&arm| arm < arms).collect(),
            heap: run.with_entries(&*self.code, run.chooser.heap.clone(), &all),
            waiting: run.waiting.clone().filter(|waiting| waiting.1 == arms).map(|waiting| waiting.0),
        })
    }

    fn report(&mut self, lane: usize, moment: Moment, numbers: &mut Vec<f64>) {
        let Chooser { stats, heap, .. } = &mut self.runs[lane].chooser;
        self.code.report(stats, heap, moment, numbers);
    }
}
