//! All that an agent must store to go on exactly where it was. Its size grows only until its window is full.

use super::calls::{ReplyOutcome, Sent};
use super::health::Health;
use super::record::{Record, is_possible};
use super::{calls::Call, doubt::Doubt, limit::Limit, outage::Outage};
use crate::{Error, Result, memory::Overall, memory::Window, random::PolicyRng, require};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// How many of the latest calls are kept, to show what the agent achieves.
const RECENT: usize = 200;

/// A call's arm unless that was removed, its reward, whether it failed, and its price.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Recent(Option<usize>, f64, bool, Option<f64>);

impl Recent {
    pub(super) fn renumbered(self, place: impl FnOnce(usize) -> Option<usize>) -> Self {
        Recent(self.0.and_then(place), self.1, self.2, self.3)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub half_life: Option<f64>,
    pub max_pending: u64,
    pub probe: f64,
    pub estimate_noise: bool,
    /// The least and the greatest reward that the policy can take.
    pub range: (f64, f64),
    /// What a reward of 1 arrives as: 1, or −1 if it is negated.
    pub success: f64,
    /// The deadline is in the clock's units.
    #[serde(default)]
    pub deadline: Option<f64>,
    /// Whether the user chose the seed.
    #[serde(default)]
    pub seeded: bool,
    #[serde(default)]
    pub(super) doubt: Option<Doubt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    pub settings: Settings,
    pub noise: f64,
    pub updates: u64,
    pub selections: u64,
    /// Whether every reward so far was 0 or `success`.
    pub binary: bool,
    pub arms: Vec<Record>,
    pub rng: PolicyRng,
    /// If there is a window, the arms' tallies follow from it, up to rounding.
    #[serde(default)]
    pub(super) window: Option<Window>,
    /// There is one for each arm. Older files have none.
    #[serde(default)]
    pub(super) health: Vec<Health>,
    /// There is a price for each arm, or for none.
    #[serde(default)]
    pub prices: Vec<f64>,
    /// The latest calls, oldest first.
    #[serde(default)]
    pub(super) recent: VecDeque<Recent>,
    /// The rewards of all calls that have ended, whatever became of their arms. It is kept only for a policy that reads it.
    #[serde(default)]
    pub(super) overall: Overall,
    /// Each arm has a limit if the policy uses limits, and else this is empty.
    #[serde(default)]
    pub(super) limits: Vec<Limit>,
    /// The level that the policy aims at, in the core's units. It is stored with the target.
    #[serde(skip)]
    pub(super) level: f64,
    /// If it shares its record: about how many calls the fleet sends before all have heard of the first.
    #[serde(skip)]
    pub(super) unheard: u64,
    /// The latest half-life and its factor, which is slow to work out and seldom changes.
    #[serde(skip)]
    pub(super) fading: (f64, f64),
}

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Invalid(format!("its state is damaged: {error}")))
}

impl State {
    /// A new agent's state, from its settings, its noise, `binary`, its arms, its window's size and its prices. Its
    /// policy draws what it would in run 0 of a simulation.
    pub fn from_draft(json: &str, seed: u64) -> Result<Self> {
        let (settings, noise, binary, arms, size, prices): (_, _, _, Vec<Record>, Option<usize>, _) =
            parse(json)?;
        let window = size.map(|size| Window::new(size, (1, arms.len())));
        let updates = arms.iter().fold(0u64, |total, record| total.saturating_add(record.replies));
        // Arms that are added later must rank after those of a log.
        let selections = arms.iter().map(|record| record.arrival).max().unwrap_or(0);
        let mut state = State {
            settings,
            noise,
            updates,
            selections,
            binary,
            arms,
            rng: PolicyRng::new(seed, 0),
            window,
            prices,
            health: Vec::new(),
            recent: VecDeque::new(),
            overall: Overall::default(),
            limits: Vec::new(),
            level: 0.0,
            unheard: 0,
            fading: (0.0, 0.0),
        };
        state.estimate_noise();
        Ok(state)
    }

    pub fn from_json(json: &str) -> Result<Self> {
        let mut state: State = parse(json)?;
        if state.health.is_empty() {
            let share_of_hits = |arm: &Record| match state.binary && arm.n > 0.0 {
                true => arm.mean - state.settings.success.min(0.0),
                false => 1.0 - arm.failures as f64 / arm.replies.max(1) as f64,
            };
            state.health =
                state.arms.iter().map(|arm| Health::from_summary(arm, share_of_hits(arm))).collect();
        }
        Ok(state)
    }

    pub fn into_json(mut self) -> Result<String> {
        // A sum stands as of its arm's last change, and the window may since have rounded it anew.
        let tallies = self.window.iter().flat_map(|window| window.tallies(0));
        self.arms.iter_mut().zip(tallies).for_each(|(record, tally)| record.squares = tally.squares);
        serde_json::to_string(&self).map_err(|error| Error::Invalid(error.to_string()))
    }

    pub(super) fn check(&self) -> Result<()> {
        let Settings { half_life, max_pending, probe, deadline, range: range @ (low, high), .. } =
            self.settings;
        let settings = half_life.is_none_or(|h| h >= 1.0)
            && max_pending > 0
            && (0.0..=1.0).contains(&probe)
            && deadline.is_none_or(|deadline| deadline > 0.0);
        let arms = self.health.len() == self.arms.len()
            && self.arms.iter().all(|arm| arm.is_valid() && is_possible(arm.tally(), range))
            && self.health.iter().all(|health| health.is_valid() && is_possible(health.kept, range));
        let limits =
            [0, self.arms.len()].contains(&self.limits.len()) && self.limits.iter().all(Limit::is_valid);
        let is_price = |price: &f64| (0.0..=1e100).contains(price);
        let prices = [0, self.arms.len()].contains(&self.prices.len()) && self.prices.iter().all(is_price);
        let recent = self.recent.len() <= RECENT
            && self.recent.iter().all(|Recent(arm, reward, _, price)| {
                *arm < Some(self.arms.len()) && self.accepts(*reward) && price.iter().all(is_price)
            });
        let last = self.arms.iter().filter_map(|arm| arm.last).all(|(_, reward)| self.accepts(reward));
        let counts = self.updates.max(self.selections) < 1 << 62 && low.abs().max(high.abs()) <= 1e100;
        let window = self.window.as_ref().is_none_or(|window| {
            window.arms() == self.arms.len()
                && half_life.is_none()
                && window.oldest_first(0).all(|(_, reward)| self.accepts(reward))
                && window.may_have_given(self.arms.iter().map(Record::tally))
        });
        require(
            settings
                && arms
                && limits
                && prices
                && recent
                && last
                && counts
                && self.overall.is_valid()
                && window
                && self.rng.is_valid()
                && (1e-100..=1e101).contains(&self.noise),
            "its state is damaged",
        )
    }

    /// The latest reward of each arm that has had one, oldest first. A log has no order, so its mean stands for that.
    pub(super) fn latest_rewards(&self) -> Vec<(usize, f64)> {
        let latest = |(arm, record): (usize, &Record)| {
            Some((arm, record.last.or((record.n > 0.0).then_some((0, record.mean)))?))
        };
        let mut all: Vec<_> = self.arms.iter().enumerate().filter_map(latest).collect();
        all.sort_by_key(|&(_, (update, _))| update);
        all.into_iter().map(|(arm, (_, reward))| (arm, reward)).collect()
    }

    /// Whether it was told how to forget.
    #[inline]
    pub(super) fn forgets(&self) -> bool {
        self.settings.half_life.is_some() || self.window.is_some()
    }

    pub(super) fn add_arm(&mut self, price: Option<f64>) -> Result<()> {
        require(
            price.is_some() || self.prices.is_empty(),
            "the other arms have prices, so give this one a price too",
        )?;
        require(
            price.is_none() || !self.prices.is_empty(),
            "the other arms have no prices; give them with set_prices first",
        )?;
        if let Some(window) = &mut self.window {
            require(window.arms() < window.size(), "the window must be at least the number of arms")?;
            window.add_arm();
        }
        self.arms.push(Record::default());
        self.health.push(Health::default());
        self.prices.extend(price);
        if !self.limits.is_empty() {
            self.limits.push(Limit::default());
        }
        Ok(())
    }

    pub(super) fn remove_arm(&mut self, arm: usize) {
        self.arms.remove(arm);
        self.health.remove(arm);
        if !self.prices.is_empty() {
            self.prices.remove(arm);
        }
        if !self.limits.is_empty() {
            self.limits.remove(arm);
        }
        self.window.iter_mut().for_each(|window| window.remove_arm(arm));
        for Recent(other, ..) in &mut self.recent {
            *other = other.filter(|&other| other != arm).map(|other| other - usize::from(other > arm));
        }
    }

    pub(super) fn note_selection(&mut self, arm: usize, is_routed: bool) {
        let record = &mut self.arms[arm];
        self.selections += 1;
        *(if is_routed { &mut record.routed } else { &mut record.pending }) += 1;
        record.unanswered += u64::from(!is_routed || self.settings.deadline.is_none());
        if record.arrival == 0 {
            record.arrival = self.selections;
        }
        if let Some(limit) = self.limits.get_mut(arm).filter(|_| !is_routed) {
            limit.note_selection(record.busy(), record.pending);
        }
    }

    pub fn accepts(&self, reward: f64) -> bool {
        (self.settings.range.0..=self.settings.range.1).contains(&reward)
    }

    /// Ends a routed call that has had no reply.
    pub(super) fn drop_call(&mut self, call: Call) {
        let record = &mut self.arms[call.arm];
        record.routed -= 1;
        record.unanswered = record.unanswered.saturating_sub(u64::from(self.settings.deadline.is_none()));
        self.health[call.arm].skip(Sent::As(call.number));
    }

    /// It is no evidence against the arm. But it adds to the arm's silence, and shows as a `failure` in what was
    /// achieved: else a hang would go unseen by a client that gives up long before the deadline.
    pub(super) fn cancel(&mut self, call: Call, failure: f64) {
        self.arms[call.arm].unanswered += 1;
        self.drop_call(call);
        self.count_cancelled(call.arm, failure, self.price_of(call.arm));
    }

    pub(super) fn count_cancelled(&mut self, arm: usize, failure: f64, price: Option<f64>) {
        self.arms[arm].cancelled += 1;
        self.note_call(arm, failure, ReplyOutcome::Failure, price);
    }

    #[inline]
    pub(super) fn price_of(&self, arm: usize) -> Option<f64> {
        self.prices.get(arm).copied()
    }

    /// Enters a call that has ended among the recent ones, and in its arm's totals.
    #[inline(always)]
    pub(super) fn note_call(&mut self, arm: usize, reward: f64, outcome: ReplyOutcome, price: Option<f64>) {
        self.arms[arm].totals.add(outcome == ReplyOutcome::Hit, price);
        if self.recent.len() == RECENT {
            self.recent.pop_front();
        }
        self.recent.push_back(Recent(Some(arm), reward, outcome.has_failed(), price));
    }

    pub(super) fn withdraw(&mut self, arm: usize) -> Result<()> {
        let record = self.arms.get_mut(arm).filter(|record| record.pending > 0);
        let record = record.ok_or_else(|| Error::Invalid("the arm has no pending selection".into()))?;
        (record.pending, record.unanswered) = (record.pending - 1, record.unanswered.saturating_sub(1));
        record.withdrawn += 1;
        self.health[arm].skip(Sent::Unknown);
        Ok(())
    }

    pub(super) fn withdraw_all(&mut self) {
        self.arms.iter_mut().for_each(|record| (record.pending, record.unanswered) = (0, 0));
        self.health.iter_mut().flat_map(|health| &mut health.outage).for_each(Outage::forget_selections);
    }
}
