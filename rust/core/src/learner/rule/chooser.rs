//! A compiled rule in one run, whichever loop asks it. It sees to the audit.

use super::code::{CompiledRule, Loan};
use crate::learner::audit::{AuditSchedule, Sample};
use crate::learner::scene::{RuleStats, Scene};
use crate::learner::{heap::Heap, history::History};
use crate::{Result, memory::Aim, random::PolicyRng};

#[derive(Clone)]
pub struct Chooser {
    pub stats: RuleStats,
    pub heap: Heap,
    schedule: AuditSchedule,
}

impl Chooser {
    pub fn new(code: &impl CompiledRule, aim: Aim, run: u64) -> Self {
        let mut stats = RuleStats::new(aim, 0);
        stats.clear(code.facts().arms, code.facts().reads);
        stats.unseen = vec![0; code.audit().unseen.len()];
        Chooser { stats, heap: code.facts().first.clone(), schedule: code.audit().schedule(run) }
    }

    /// From now on the run is played again, for its part of these runs and steps.
    pub fn replay(&mut self, steps: &[(u64, u64)]) {
        self.schedule.replay(steps);
        self.stats.flags.is_replay = true;
    }

    /// Gives each arm an empty history, if the rule reads the rewards.
    pub fn start_histories(&mut self, code: &impl CompiledRule) {
        if code.facts().reads.rewards {
            self.set_histories(vec![Vec::new(); code.facts().arms]);
        }
    }

    /// Takes the shown arms' rewards out of the heap, by their bits.
    pub fn take_histories(&mut self) -> Vec<Vec<u64>> {
        let rewards = self.stats.rewards.iter().map(|history| history.rewards(&self.heap).to_vec()).collect();
        self.set_histories([]);
        rewards
    }

    pub fn set_histories(&mut self, rewards: impl IntoIterator<Item = Vec<u64>>) {
        let Chooser { stats, heap, .. } = self;
        stats.rewards.drain(..).for_each(|history| history.release(heap));
        stats.rewards.extend(rewards.into_iter().map(|rewards| History::new(heap, rewards)));
    }

    fn scene(&self, step: u64, rng: &PolicyRng) -> Scene {
        let (stats, heap) = (self.stats.clone(), self.heap.clone());
        Scene { run: self.schedule.run, step, stats, heap, rng: rng.clone(), fault: 0 }
    }

    /// The choice for this `step`, or for a later one if the rule plays by itself. A failure says only where it was,
    /// unless the step was on the schedule.
    #[inline(always)]
    pub fn choose(
        &mut self,
        code: &impl CompiledRule,
        step: u64,
        rng: &mut PolicyRng,
        loan: &mut Loan,
    ) -> Result<usize> {
        if step >= self.schedule.next {
            return self.sample(code, step, rng);
        }
        loan.room = loan.room.min(self.schedule.next - step - 1);
        self.ask(code, step, rng, loan)
            .map_err(|(step, fault)| Scene { fault, ..Scene::at(self.schedule.run, step) }.into())
    }

    #[inline(always)]
    fn ask(
        &mut self,
        code: &impl CompiledRule,
        step: u64,
        rng: &mut PolicyRng,
        loan: &mut Loan,
    ) -> std::result::Result<usize, (u64, i64)> {
        let Chooser { stats, heap, .. } = self;
        let t = stats.latest.t;
        stats.latest.news = stats.news.len();
        let choice = code.choose(stats, heap, rng, loan);
        let step = step + (stats.latest.t - t) as u64;
        stats.news.clear();
        stats.draws.clear();
        if choice < 0 {
            return Err((step, choice));
        }
        if stats.flags.has_unseen | heap.is_large() {
            self.after_choice(code, step);
        }
        Ok(choice as usize)
    }

    #[cold]
    fn after_choice(&mut self, code: &impl CompiledRule, step: u64) {
        if std::mem::take(&mut self.stats.flags.has_unseen) && !self.schedule.is_replay {
            code.audit().note(self.schedule.run, step, &self.stats.unseen);
        }
        // They are left to be used again in a small heap, and beside histories, which soon make it large.
        if self.heap.is_large() && self.stats.rewards.is_empty() {
            self.heap.drop_temporaries();
        }
    }

    #[cold]
    #[inline(never)]
    fn sample(&mut self, code: &impl CompiledRule, step: u64, rng: &mut PolicyRng) -> Result<usize> {
        self.schedule.pass(step);
        self.heap.drop_temporaries();
        let (is_first, words) = (self.schedule.is_replay, 2 * self.heap.size() + 3 * self.stats.counts.len());
        let before = code.audit().has_room(is_first, words).then(|| self.scene(step, rng));
        let arm = match self.ask(code, step, rng, &mut Loan::default()) {
            Ok(arm) => arm,
            Err((_, fault)) => {
                return Err(
                    Scene { fault, ..before.unwrap_or_else(|| Scene::at(self.schedule.run, step)) }.into()
                );
            }
        };
        if let Some(before) = before {
            self.heap.drop_temporaries();
            let after = Some((self.heap.clone(), rng.clone()));
            code.audit().findings().samples.push(Sample {
                before,
                is_first,
                arm: Some(arm),
                scores: Vec::new(),
                after,
            });
        }
        Ok(arm)
    }
}
