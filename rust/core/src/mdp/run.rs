//! One run: its episodes, and what they cost.

use super::chain::{Chain, Stay};
use super::{counts::Counts, job::MdpJob, learners::EpisodeLearner, process::TIE, walk::Walk};
use crate::measure::costs::{COSTS, Costs, MEASURES};
use crate::measure::ledger::{EVENTS, FINALS};
use crate::measure::{Moments, Outcome, Stretch, beyond_rounding, outcome::paste};
use crate::{Result, random::Key};

const STEPS_BETWEEN_REPORTS: u64 = 1 << 22;

/// A state that the policy in force can reach.
struct Reached {
    state: usize,
    /// What a step here costs.
    costs: Costs,
    is_miss: bool,
    /// Its quota when the episode began.
    quota: u64,
}

pub(super) struct MdpRun<'a> {
    job: &'a MdpJob,
    counts: Counts<'a>,
    walk: Walk<'a>,
    policy: Vec<usize>,
    previous: Vec<usize>,
    chain: Chain,
    reached: Vec<Reached>,
    /// Of the episodes that have ended: their costs, and the last step at which the gain was below the level.
    totals: Costs,
    last_miss: u64,
    /// How often the policy has changed. The first is no change.
    switches: i64,
    curve: Vec<f64>,
    steps: Vec<Stretch>,
}

impl<'a> MdpRun<'a> {
    pub fn new(job: &'a MdpJob, run: u64) -> Self {
        let (mdp, settings) = (&*job.mdp, &job.settings);
        MdpRun {
            job,
            counts: Counts::new(mdp, settings.start),
            walk: Walk::new(mdp, settings.floor, Key::of_rewards(settings.seed, run), job.cpu),
            policy: vec![0; mdp.states],
            previous: Vec::new(),
            chain: Chain::default(),
            reached: Vec::new(),
            totals: [0.0; _],
            last_miss: 0,
            switches: -1,
            curve: Vec::with_capacity(MEASURES * settings.checkpoints.len()),
            steps: Vec::new(),
        }
    }

    /// Plays to the horizon. `report` hears how many more steps are done.
    pub fn play(
        &mut self,
        learner: &mut dyn EpisodeLearner,
        report: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let mut end = 0;
        for &checkpoint in &self.job.settings.checkpoints {
            while let before = self.counts.steps
                && before < checkpoint
            {
                if before == end {
                    self.end_episode();
                    end = before.saturating_add(learner.plan(&self.counts, &mut self.policy)?.max(1));
                    self.begin_episode();
                }
                if !self.advance(end.min(checkpoint).min(before + STEPS_BETWEEN_REPORTS)) {
                    end = self.counts.steps;
                }
                report(self.counts.steps - before)?;
            }
            let (costs, last_miss) = self.so_far();
            let (low, high) = self.job.settings.reward_range;
            self.curve.extend(costs.map(|cost| cost * (high - low)));
            self.curve.push(f64::from(last_miss < checkpoint));
        }
        self.end_episode();
        Ok(())
    }

    fn advance(&mut self, end: u64) -> bool {
        let MdpRun { counts, walk, steps, .. } = self;
        match self.job.settings.keep_steps {
            true => walk.advance(counts, end, |arm| steps.push(Stretch { arm, count: 1, reason: None })),
            false => walk.advance(counts, end, |_| {}),
        }
    }

    fn pair(&self, state: usize) -> usize {
        state * self.job.mdp.actions + self.policy[state]
    }

    fn begin_episode(&mut self) {
        self.switches += i64::from(self.policy != self.previous);
        self.previous.clone_from(&self.policy);
        let is_kept = |reached: &Reached| self.walk.stops[reached.state].pair == self.pair(reached.state);
        if self.reached.is_empty() || !self.reached.iter().all(is_kept) {
            self.adopt();
        }
        for reached in &mut self.reached {
            let stop = &mut self.walk.stops[reached.state];
            reached.quota = (self.counts.plays[stop.pair] as u64).max(1);
            stop.quota = reached.quota;
        }
    }

    /// Finds the states that a new policy can reach, and its true gain from each.
    fn adopt(&mut self) {
        let (MdpJob { mdp, gaps, settings, .. }, policy) = (self.job, &self.policy);
        self.chain.explore(mdp.states, [self.counts.state].into_iter(), |state, row| {
            let pair = state * mdp.actions + policy[state];
            self.walk.set(state, pair);
            row.extend(mdp.row(pair));
            Stay::step(mdp.means[pair])
        });
        self.reached.clear();
        self.reached.extend(self.chain.gains().map(|(state, gain)| {
            let below = |level: f64| if level - gain > TIE { level - gain } else { 0.0 };
            let (gap, shortfall) = (gaps[self.walk.stops[state].pair], below(settings.level));
            // These are the regret, and the satisficing, lenient and avoidable ones.
            let costs = [
                gap,
                shortfall,
                (gap - settings.lenience).max(0.0),
                below(settings.level.min(settings.best_gain)),
            ];
            Reached { state, costs, is_miss: shortfall > 0.0, quota: 0 }
        }));
    }

    /// The costs and the last miss, with the episode under way. They follow from its counts, so no checkpoint changes a bit.
    fn so_far(&self) -> (Costs, u64) {
        let (mut totals, mut last_miss) = (self.totals, self.last_miss);
        for reached in &self.reached {
            let stop = &self.walk.stops[reached.state];
            let visits = (reached.quota - stop.quota) as i64 as f64;
            totals.iter_mut().zip(reached.costs).for_each(|(total, cost)| *total += visits * cost);
            if reached.is_miss && visits > 0.0 {
                last_miss = last_miss.max(stop.visited);
            }
        }
        (totals, last_miss)
    }

    fn end_episode(&mut self) {
        (self.totals, self.last_miss) = self.so_far();
        for reached in &self.reached {
            let stop = &self.walk.stops[reached.state];
            if stop.quota < reached.quota {
                self.counts.add_up(stop.pair);
            }
        }
    }

    /// Enters a run that has been played.
    pub fn enter(mut self, outcome: &mut Outcome, row: usize) {
        let (settings, steps) = (&self.job.settings, self.counts.steps);
        let (low, high) = settings.reward_range;
        // Their types stop the build when every result gains a column that an MDP does not fill yet.
        let ends: [f64; FINALS - COSTS.len()] = [
            low * steps as f64 + (high - low) * self.counts.sums.iter().sum::<f64>(),
            (high - low) * beyond_rounding(self.walk.deficit, settings.floor, steps),
        ];
        let events: [i64; EVENTS.len()] = [self.last_miss as i64, self.switches];
        let costs = self.totals.map(|cost| cost * (high - low));
        paste(&mut outcome.finals, row, &[&costs[..], &ends].concat(), 1);
        paste(&mut outcome.events, row, &events, 1);
        paste(&mut outcome.pulls, row, &self.counts.plays.iter().map(|&n| n as i64).collect::<Vec<_>>(), 1);
        if settings.keep_curves {
            paste(&mut outcome.curves, row, &self.curve, 1);
        }
        outcome.stretches.append(&mut self.steps);
        outcome.tree.insert(row as u64, Moments::of(self.curve));
    }
}
