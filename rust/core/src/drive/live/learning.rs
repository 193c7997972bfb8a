//! What a reply does to the state.

use super::calls::{Outcome, Sent};
use super::health::{Effect, ReplyKind};
use super::limit::{Bar, Time};
use super::{record::Record, slip::kept_after_a_slip, state::State};
use crate::memory::{Part, Window, estimate_noise, fading_factor, is_noise_due, usual_half_life};
use crate::target::{allowed_misses, sign};

/// What the policy aims at, and how it learns.
#[derive(Clone, Copy)]
pub struct Aspiration {
    /// The level is in the user's units.
    pub level: f64,
    /// What the user's units are multiplied by.
    pub sign: f64,
    /// The share of calls that may miss, if the policy takes the level for a share.
    pub allowed: Option<f64>,
    /// How often the outcome comes that its memory must hold enough of, if there is one.
    pub rate: Option<f64>,
    /// Whether it forgets unasked.
    pub forgets: bool,
    pub spreads: bool,
}

impl Aspiration {
    pub fn new(level: f64, lower_wins: bool, forgets: bool, spreads: bool) -> Self {
        let allowed = (forgets && !spreads).then(|| allowed_misses(level, lower_wins));
        Aspiration { level, sign: sign(lower_wins), allowed, rate: allowed, forgets, spreads }
    }
}

#[derive(Clone, Copy)]
pub struct Reply {
    pub arm: usize,
    pub sent: Sent,
    pub reward: f64,
    /// How it failed, if it did.
    pub failure: Option<Outcome>,
    pub is_in_batch: bool,
    /// How long it took, if that is known, and what that is held against.
    pub time: Option<(Time, Bar)>,
    /// The arm's load when it was sent, if that is known.
    pub met: Option<u64>,
}

impl State {
    /// `is_share` is whether the user said that the level is one. Returns whether the reward was learnt.
    pub(super) fn hear(&mut self, reply: Reply, is_share: bool, aim: Aspiration) -> bool {
        let share = is_share.then_some(aim.level);
        let Reply { arm, sent, reward, failure, is_in_batch, time, met } = reply;
        self.updates += 1;
        self.binary &= reward == 0.0 || reward == self.settings.success;
        let is_miss = self.binary && reward == self.settings.success.min(0.0);
        let outcome = failure.unwrap_or(if is_miss { Outcome::Miss } else { Outcome::Hit });
        // Below a level of ½, misses and timeouts are what a good arm mostly has.
        let high_share = share.filter(|&level| level >= 0.5);
        let kind = match outcome {
            Outcome::Hit => ReplyKind::Hit,
            Outcome::Miss if high_share.is_none() => ReplyKind::Miss,
            Outcome::Timeout if share != high_share => ReplyKind::Miss,
            _ => ReplyKind::Failure,
        };
        // What answers no selection may be history that the user feeds in, in any order.
        let is_unasked = sent == Sent::Unknown && self.arms[arm].pending == 0;
        // A policy that was told how to forget answers a run of mere misses itself, as it does in a simulation.
        let is_told = sent == Sent::Unknown && self.forgets();
        let is_mere = kind == ReplyKind::Miss && (is_unasked || is_told) && !self.health[arm].is_down();
        let effect = match (is_unasked && is_in_batch) || is_mere {
            true => self.health[arm].hear_history(kind),
            false => self.health[arm].hear(kind, sent, &self.arms[arm], self.selections, high_share),
        };
        if let (Some(limit), Some((time, bar)), false) = (self.limits.get_mut(arm), time, is_unasked) {
            limit.hear(time, met, bar, !self.health[arm].is_down() || matches!(effect, Effect::Undo(..)));
        }
        // Driven as a simulation would drive it, the policy is left to itself.
        let is_watched = !is_unasked && (is_share || sent != Sent::Unknown);
        let is_learnt = matches!(effect, Effect::ForNow | Effect::ForGood);
        if is_watched && is_learnt {
            self.watch(arm, reward, met, aim);
        }
        self.apply(effect, arm, reward, aim);
        self.arms[arm].count_reply(sent, kind != ReplyKind::Failure, outcome.has_failed());
        if !(is_unasked && is_in_batch) {
            self.note_call(arm, reward, outcome, self.price_of(arm));
            if aim.spreads {
                self.overall.add(reward);
            }
        }
        if is_noise_due(self.updates, self.window.as_ref().map_or(0, Window::kept)) {
            self.estimate_noise();
        }
        is_learnt
    }

    /// For a mean: the share of failures that would alone use up all the room under the level, once any call has failed.
    pub(super) fn bearable_failures(&self, level: f64, failure: f64) -> Option<f64> {
        self.arms.iter().find(|arm| arm.failures > 0)?;
        let room = self.arms.iter().fold(level.abs(), |room, arm| room.max(arm.mean - level));
        Some((room / (level - failure).abs()).min(0.5))
    }

    /// A policy that chooses how to forget does so at once when an arm slips.
    #[inline]
    fn watch(&mut self, arm: usize, reward: f64, met: Option<u64>, aim: Aspiration) {
        let Some(allowed) = aim.allowed.filter(|_| !self.forgets()) else {
            return;
        };
        let (record, best) = (&self.arms[arm], self.settings.range.1);
        let usual = ((record.n * best - record.sum + 1.0) / (record.n + 2.0)).max(allowed / 2.0);
        let load = record.busy().max(met.unwrap_or(record.unordered()));
        if self.health[arm].slip.hear(best - reward, usual, load) {
            for (other, record) in
                self.arms.iter_mut().enumerate().filter(|&(other, _)| !self.health[other].is_down())
            {
                record.set(record.tally().faded(kept_after_a_slip(record, other == arm)));
            }
        }
    }

    fn apply(&mut self, effect: Effect, arm: usize, reward: f64, aim: Aspiration) {
        match (effect, &mut self.window) {
            (Effect::None, _) => {}
            (Effect::ForNow, _) => self.learn(arm, reward, aim),
            (Effect::ForGood, _) => {
                self.learn(arm, reward, aim);
                self.health[arm].keep(self.arms[arm].tally());
            }
            (Effect::Undo(tally, _), None) => self.arms[arm].set(tally),
            (Effect::Undo(_, replies), Some(window)) => {
                window.retract(arm, replies as usize);
                self.read_window();
            }
        }
    }

    fn learn(&mut self, arm: usize, reward: f64, aim: Aspiration) {
        self.arms[arm].last = Some((self.updates, reward));
        if let Some(window) = &mut self.window {
            let set = |arms: &mut Vec<Record>, _, arm: usize, part: &Part| arms[arm].set(part.tally());
            window.make_room();
            return window.push(&[(arm, reward)], &mut self.arms, set, set);
        }
        let usual = || usual_half_life(self.arms.len(), self.arms.iter().map(Record::load).sum(), aim.rate);
        if let Some(half_life) = self.settings.half_life.or_else(|| aim.forgets.then(usual)) {
            if half_life != self.fading.0 {
                self.fading = (half_life, fading_factor(half_life));
            }
            let factor = self.fading.1;
            // The record of an arm that is down is frozen, so that it comes back as it was.
            for (record, _) in self.arms.iter_mut().zip(&self.health).filter(|(_, health)| !health.is_down())
            {
                record.set(record.tally().faded(factor));
            }
        }
        let record = &mut self.arms[arm];
        record.set(record.tally().plus(reward));
    }

    /// Brings the squares up to date too.
    pub(super) fn read_window(&mut self) {
        let tallies = self.window.iter().flat_map(|window| window.tallies(0));
        self.arms.iter_mut().zip(tallies).for_each(|(record, tally)| record.set(tally));
    }

    pub(super) fn estimate_noise(&mut self) {
        if self.settings.estimate_noise {
            self.read_window();
            self.noise =
                estimate_noise(self.arms.iter().map(Record::tally), self.binary).unwrap_or(self.noise);
        }
    }
}
