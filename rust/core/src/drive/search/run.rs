//! One run of a search: the arms in play, their rewards, and what has been said of them.

use super::lookahead::Lookahead;
use super::{question::Goal, setup::SearchSetup};
use crate::{cpu::on_cpu, random::PolicyRng, world::rewards::Rewards};
use fearless_simd::Simd;
use std::ops::Range;

pub struct Search<'a> {
    pub setup: &'a SearchSetup,
    pub run: u64,
    pub rng: PolicyRng,
    pub lookaheads: Vec<Lookahead>,
    pub sources: Vec<Rewards>,
    /// The arms that the test has not settled, in order.
    pub in_play: Vec<usize>,
    pub played: u64,
    /// The step at which each arm was named; minus that at which it was ruled out; or 0.
    pub verdicts: Vec<i64>,
    /// Under a budget, whether the answer at each checkpoint so far was wrong.
    pub mistakes: Vec<bool>,
    pub is_over: bool,
    /// Whether it ended with an answer, and not at the cap.
    pub is_decided: bool,
    level: f64,
    /// The next checkpoint.
    due: u64,
}

impl<'a> Search<'a> {
    pub fn new(setup: &'a SearchSetup, run: u64) -> Self {
        let job = &setup.job;
        Search {
            setup,
            run,
            rng: PolicyRng::new(job.seed, run),
            lookaheads: (0..job.arms).map(|_| Lookahead::NEW).collect(),
            sources: Rewards::of_run(job.cpu, &job.world.arms_of(run), job.seed, run),
            in_play: (0..job.arms).collect(),
            played: 0,
            verdicts: vec![0; job.arms],
            mistakes: Vec::new(),
            is_over: false,
            is_decided: false,
            level: job.world.level(run),
            due: job.measures.checkpoints[0],
        }
    }

    /// Makes it what `new` would give.
    pub fn restart(&mut self, run: u64) {
        let job = &self.setup.job;
        (self.run, self.level) = (run, job.world.level(run));
        // Seeding is all multiplications, which wide vectors do several times as fast.
        on_cpu!(job.cpu, _simd => self.rng = PolicyRng::new(job.seed, run));
        self.lookaheads.iter_mut().for_each(Lookahead::restart);
        Rewards::restart_all(job.cpu, &mut self.sources, &job.world, (job.seed, run));
        self.in_play.clear();
        self.in_play.extend(0..job.arms);
        self.verdicts.fill(0);
        self.mistakes.clear();
        (self.played, self.is_over, self.is_decided, self.due) =
            (0, false, false, job.measures.checkpoints[0]);
    }

    /// This run, as a range of runs.
    pub fn alone(&self) -> Range<u64> {
        self.run..self.run + 1
    }

    #[inline(always)]
    pub fn is_in_play(&self, arm: usize) -> bool {
        self.verdicts[arm] == 0
    }

    /// Draws the arm's next reward if need be, and says whether that took a new block.
    #[inline(always)]
    pub fn ready<S: Simd>(&mut self, simd: S, arm: usize) -> bool {
        let lookahead = &mut self.lookaheads[arm];
        let is_used_up = lookahead.pulls == lookahead.known;
        if is_used_up {
            lookahead.extend(simd, &mut self.sources[arm], &self.setup.stopping, self.level);
        }
        is_used_up
    }

    /// How many pulls of a ready arm can be made before anything else happens.
    #[inline(always)]
    pub fn room(&self, arm: usize) -> usize {
        (self.lookaheads[arm].known - self.lookaheads[arm].pulls).min(self.due - self.played) as usize
    }

    /// Pulls so many times, for which there must be `room`. Returns false if that settled the arm or reached a checkpoint.
    #[inline(always)]
    pub fn pull(&mut self, arm: usize, count: usize) -> bool {
        let lookahead = &mut self.lookaheads[arm];
        (lookahead.pulls, self.played) = (lookahead.pulls + count as u64, self.played + count as u64);
        let verdict = if lookahead.pulls == lookahead.known { lookahead.verdict } else { None };
        if let Some(is_good) = verdict {
            self.settle(arm, is_good);
        }
        let is_due = self.played == self.due;
        if is_due {
            self.reach_checkpoint();
        }
        verdict.is_none() && !is_due
    }

    /// Pulls once if that needs no new block and nothing else would happen. It then gives the arm's mean and mark.
    #[inline(always)]
    pub fn pull_quietly(&mut self, arm: usize) -> Option<(f64, f64)> {
        let lookahead = &mut self.lookaheads[arm];
        let (pulls, played) = (lookahead.pulls + 1, self.played + 1);
        if (pulls >= lookahead.known) | (played == self.due) {
            return None;
        }
        lookahead.pulls = pulls;
        let seen = (lookahead.mean(), lookahead.mark());
        self.played = played;
        Some(seen)
    }

    /// The reward of the arm's last pull.
    #[inline(always)]
    pub fn reward(&self, arm: usize) -> f64 {
        self.lookaheads[arm].reward(&self.sources[arm])
    }

    #[cold]
    fn settle(&mut self, arm: usize, is_good: bool) {
        self.say(arm, is_good);
        self.in_play.remove(self.in_play.partition_point(|&other| other < arm));
        if self.in_play.is_empty() || (is_good && self.setup.question.goal == Goal::One) {
            (self.is_over, self.is_decided) = (true, true);
        }
    }

    fn say(&mut self, arm: usize, is_good: bool) {
        self.verdicts[arm] = if is_good { self.played as i64 } else { -(self.played as i64) };
    }

    /// Ends the search with the arms that pass as its answer.
    #[cold]
    pub fn answer(&mut self, is_named: impl Fn(usize) -> bool) {
        (0..self.lookaheads.len()).for_each(|arm| self.say(arm, is_named(arm)));
        (self.is_over, self.is_decided) = (true, true);
    }

    /// Under a budget, this gives the answer now, and for all later checkpoints.
    #[cold]
    pub fn spend_no_more(&mut self) {
        self.mistakes.resize(self.setup.job.measures.checkpoints.len(), self.is_wrong());
        if self.setup.question.goal == Goal::One
            && let Some(arm) = self.surest()
        {
            // That says nothing of the other arms.
            self.say(arm, true);
            (self.is_over, self.is_decided) = (true, true);
        } else {
            let good: Vec<_> = self.seemingly_good().collect();
            self.answer(|arm| good[arm]);
        }
    }

    fn seemingly_good(&self) -> impl Iterator<Item = bool> + Clone {
        self.lookaheads.iter().map(|lookahead| lookahead.pulls > 0 && lookahead.mean() >= self.level)
    }

    /// Of the arms that seem good, the one with the largest (m − S)·√n (Jourdan and Réda).
    fn surest(&self) -> Option<usize> {
        let z = |arm: &Lookahead| (arm.mean() - self.level) * (arm.pulls as f64).sqrt();
        let good = self.seemingly_good().enumerate().filter(|&(_, is_good)| is_good);
        let scores = good.map(|(arm, _)| (arm, z(&self.lookaheads[arm])));
        let top = scores.clone().map(|(_, z)| z).reduce(f64::max)?;
        let mut leaders = scores.filter(|&(_, z)| z == top).map(|(arm, _)| arm);
        if leaders.clone().nth(1).is_none() {
            return leaders.next();
        }
        // A tie is drawn from a stream that no run has, so that asking for an answer changes no later choice.
        PolicyRng::new(self.setup.job.seed, !self.run).pick(leaders)
    }

    fn is_wrong(&self) -> bool {
        let sides = &self.setup.sides[self.setup.job.world.row(self.run) * self.lookaheads.len()..];
        if self.setup.question.goal == Goal::One
            && let Some(arm) = self.surest()
        {
            return sides[arm] == -1;
        }
        self.seemingly_good().zip(sides).any(|(is_named, &side)| side == if is_named { -1 } else { 1 })
    }

    #[cold]
    fn reach_checkpoint(&mut self) {
        if !self.setup.has_budget() {
            self.is_over = true;
        } else if let Some(&next) = self.setup.job.measures.checkpoints.get(self.mistakes.len() + 1) {
            self.mistakes.push(self.is_wrong());
            self.due = next;
        } else {
            self.spend_no_more();
        }
    }
}
