//! What a reply does to the state.

use super::calls::{ReplyOutcome, Sent};
use super::health::{Effect, ReplyKind};
use super::limit::{Time, TimeTarget};
use super::report::{Counted, Evidence, Source};
use super::{record::Record, slip::kept_after_a_slip, state::State};
use crate::memory::{Part, Window, estimate_noise, fading_factor, is_noise_due, usual_half_life};
use crate::target::{Scoring, allowed_misses, sign};

/// What the policy aims at, and how it learns.
#[derive(Clone, Copy)]
pub struct Aspiration {
    /// The level is in the user's units.
    pub level: f64,
    /// What the user's units are multiplied by.
    pub sign: f64,
    /// The share of calls that may miss, if the policy takes the level for a share.
    pub allowed: Option<f64>,
    /// The rate of the misses or failures that matter, if any do. The rarer they are, the longer the usual half-life.
    pub rate: Option<f64>,
    /// Whether it forgets unasked.
    pub forgets: bool,
    /// Whether the policy takes the level for a mean of rewards of any size.
    pub is_mean: bool,
    /// Whether the user said that the level is a share.
    is_share: bool,
}

impl Aspiration {
    pub fn new(level: f64, scoring: Scoring, forgets: bool, is_mean: bool) -> Self {
        let (lower_wins, is_share) = (scoring.lower_wins(), scoring.within.is_some());
        let allowed = (forgets && !is_mean).then(|| allowed_misses(level, lower_wins));
        Aspiration { level, sign: sign(lower_wins), allowed, rate: allowed, forgets, is_mean, is_share }
    }

    /// Below a level of ½, misses and timeouts are what a good arm mostly has.
    #[inline]
    fn high_share(self) -> Option<f64> {
        (self.is_share && self.level >= 0.5).then_some(self.level)
    }

    #[inline]
    fn kind_of(self, outcome: ReplyOutcome) -> ReplyKind {
        match (outcome, self.high_share()) {
            (ReplyOutcome::Hit, _) => ReplyKind::Hit,
            (ReplyOutcome::Miss, None) => ReplyKind::Miss,
            (ReplyOutcome::Timeout, None) if self.is_share => ReplyKind::Miss,
            _ => ReplyKind::Failure,
        }
    }
}

/// A reply to one of the agent's own calls.
#[derive(Clone, Copy)]
pub struct Reply {
    pub arm: usize,
    pub sent: Sent,
    pub reward: f64,
    /// How it failed, if it did.
    pub failure: Option<ReplyOutcome>,
    pub is_in_batch: bool,
    /// How long it took, if that is known.
    pub time: Option<Time>,
    /// The arm's load when it was sent, if that is known.
    pub met: Option<u64>,
}

impl State {
    #[inline(always)]
    pub(super) fn hear(&mut self, reply: Reply, aim: Aspiration, time_target: TimeTarget) -> Evidence {
        let Reply { arm, sent, reward, failure, is_in_batch, time, met } = reply;
        let is_miss = self.binary && reward == self.settings.success.min(0.0);
        let outcome = failure.unwrap_or(if is_miss { ReplyOutcome::Miss } else { ReplyOutcome::Hit });
        let source = match sent {
            Sent::As(_) => Source::Routed,
            Sent::Unknown if self.arms[arm].pending > 0 => Source::Selected,
            Sent::Unknown if is_in_batch => Source::History,
            Sent::Unknown => Source::Unasked,
        };
        let (kind, health) = (aim.kind_of(outcome), &self.health[arm]);
        // A policy that was told how to forget answers a run of mere misses itself, as it does in a simulation.
        let is_told = source == Source::Selected && self.forgets();
        let is_mere = kind == ReplyKind::Miss && (source == Source::Unasked || is_told) && !health.is_down();
        let (effect, counted) = match source == Source::History || is_mere {
            true => (self.health[arm].hear_history(kind), Counted::AsHistory),
            false => {
                let effect = self.health[arm].hear(
                    kind,
                    (sent, true),
                    &self.arms[arm],
                    (self.selections, self.unheard),
                    aim.high_share(),
                );
                let counted = if effect.is_learnt() { Counted::AsUsual } else { Counted::Not };
                (effect, counted)
            }
        };
        let (call, era, price) = (sent.number(), self.health[arm].era(), self.price_of(arm));
        let evidence = Evidence { reward, call, outcome, source, counted, era, price, time, met };
        self.take_in(arm, evidence, effect, aim, time_target);
        self.arms[arm].end_call(sent, kind != ReplyKind::Failure);
        evidence
    }

    /// `hear` for a reply that another agent got, to a call that is known here as `sent`. Returns whether it was learnt.
    pub(super) fn hear_of(
        &mut self,
        arm: usize,
        sent: Sent,
        evidence: Evidence,
        aim: Aspiration,
        time_target: TimeTarget,
    ) -> bool {
        let Evidence { outcome, counted, era, .. } = evidence;
        // The hit that brought the arm back counts, unlike the other calls from before.
        let sent = if era > self.health[arm].era() { Sent::Unknown } else { sent };
        self.follow(arm, era, aim);
        let (kind, health) = (aim.kind_of(outcome), &mut self.health[arm]);
        let effect = match counted {
            Counted::AsHistory => health.hear_history(kind),
            Counted::AsUsual if era == health.era() && !health.is_down() => health.hear(
                kind,
                (sent, false),
                &self.arms[arm],
                (self.selections, self.unheard),
                aim.high_share(),
            ),
            _ => {
                health.outage.iter_mut().for_each(|outage| outage.is_probed_elsewhere = false);
                Effect::None
            }
        };
        let is_learnt = effect.is_learnt();
        self.take_in(arm, evidence, effect, aim, time_target);
        // An arm that answers anyone has not hung.
        let record = &mut self.arms[arm];
        record.unanswered = 0;
        // A reply that found no selection where it arrived may answer one of this agent's, which would else be load for good.
        if matches!(evidence.source, Source::Unasked | Source::History) {
            record.pending = record.pending.saturating_sub(1);
        }
        is_learnt
    }

    /// Takes the arm down or brings it back, if another agent has reached a later `era`.
    pub(super) fn follow(&mut self, arm: usize, era: u64, aim: Aspiration) {
        if era > self.health[arm].era() {
            let effect = self.health[arm].follow(era, self.selections, self.arms[arm].pending);
            self.apply(effect, arm, 0.0, aim);
        }
    }

    #[inline(always)]
    fn take_in(
        &mut self,
        arm: usize,
        evidence: Evidence,
        effect: Effect,
        aim: Aspiration,
        time_target: TimeTarget,
    ) {
        let Evidence { reward, outcome, source, price, time, met, .. } = evidence;
        self.updates += 1;
        self.binary &= reward == 0.0 || reward == self.settings.success;
        let is_asked = matches!(source, Source::Routed | Source::Selected);
        if let (Some(limit), Some(time), true) = (self.limits.get_mut(arm), time, is_asked) {
            limit.hear(
                time,
                met,
                time_target,
                !self.health[arm].is_down() || matches!(effect, Effect::Undo(..)),
            );
        }
        // Driven as a simulation would drive it, the policy is left to itself.
        let is_watched = source == Source::Routed || (is_asked && aim.is_share);
        if is_watched && effect.is_learnt() {
            self.watch(arm, reward, met, aim);
        }
        self.apply(effect, arm, reward, aim);
        self.arms[arm].replies += 1;
        self.arms[arm].failures += u64::from(outcome.has_failed());
        if source != Source::History {
            self.note_call(arm, reward, outcome, price);
            if aim.is_mean {
                self.overall.add(reward);
            }
        }
        if is_noise_due(self.updates, self.window.as_ref().map_or(0, Window::kept)) {
            self.estimate_noise();
        }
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

    #[inline(always)]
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

    #[inline(always)]
    fn learn(&mut self, arm: usize, reward: f64, aim: Aspiration) {
        self.arms[arm].last = Some((self.updates, reward));
        if let Some(window) = &mut self.window {
            let set = |arms: &mut Vec<Record>, _, arm: usize, part: &Part| arms[arm].set(part.tally());
            window.make_room();
            return window.push(&[(arm, reward)], &mut self.arms, set, set);
        }
        let usual = || {
            usual_half_life(
                self.arms.len(),
                self.arms.iter().map(|arm| arm.load() + arm.elsewhere).sum(),
                aim.rate,
            )
        };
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
