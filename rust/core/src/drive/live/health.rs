//! Whether an arm is up or down. It goes down after a run of failures that is too long to be chance, and one hit
//! brings it back.

use super::failure_runs::{FailureRun, FailureRuns};
use super::{calls::Sent, outage::Outage, record::Record, slip::Slip};
use crate::memory::Tally;
use serde::{Deserialize, Serialize};

/// The least and the most failures in a row that take an arm down, and the chance that decides in between.
const SHORTEST: u64 = 3;
const LONGEST: u64 = 20;
const CHANCE: f64 = 1e-6;
/// For a run with misses that the user never called failures. Steady arms must stay up in runs of any length.
const CHANCE_OF_MISSES: f64 = 1e-12;
/// About this many of the arm's own replies make its earlier rate.
const MEMORY: f64 = 1000.0;
const KEEP: f64 = 1.0 - 1.0 / MEMORY;
/// With fewer replies than this, an arm is held to the level's rate. Else a policy would drop an arm that is dead from
/// the start before it is down, and no probe would bring it back.
const LITTLE: f64 = 10.0;

#[derive(Clone, Copy, PartialEq)]
pub enum ReplyKind {
    Hit,
    /// The worse of two rewards, where that may be usual.
    Miss,
    Failure,
}

/// What a reply does to the arm's record.
pub enum Effect {
    None,
    /// It counts, unless it turns out to be part of an outage.
    ForNow,
    ForGood,
    /// The arm is down. The record goes back to this, from before so many replies.
    Undo(Tally, u64),
}

impl Effect {
    #[inline]
    pub fn is_learnt(&self) -> bool {
        matches!(self, Effect::ForNow | Effect::ForGood)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Health {
    pub outage: Option<Outage>,
    pub probes: u64,
    /// The agent's count of selections at the arm's latest hit.
    pub latest_hit: u64,
    /// Recent hits weigh more than old ones.
    hits: f64,
    others: f64,
    runs: FailureRuns,
    /// The calls up to this one were sent before the arm last went down or came back.
    changed: u64,
    /// The record at the latest hit, and how many replies it has taken in since.
    pub(super) kept: Tally,
    since_kept: u64,
    #[serde(default)]
    pub(super) slip: Slip,
    /// How often it has come back.
    #[serde(default)]
    comebacks: u64,
}

impl Health {
    /// For an arm of which only a summary is known, and the share of its replies that were hits.
    pub fn from_summary(record: &Record, share: f64) -> Self {
        let (weight, share) = (MEMORY.min(record.replies as f64), share.clamp(0.0, 1.0));
        Health {
            hits: weight * share,
            others: weight * (1.0 - share),
            kept: record.tally(),
            ..Health::default()
        }
    }

    #[inline]
    pub fn is_down(&self) -> bool {
        self.outage.is_some()
    }

    /// How often it has gone down or come back, which is odd while it is down. Agents that differ go by the later era.
    #[inline]
    pub fn era(&self) -> u64 {
        2 * self.comebacks + u64::from(self.is_down())
    }

    #[inline]
    pub fn number_a_call(&mut self) -> u64 {
        self.runs.number_a_call()
    }

    /// `record` is from before the reply. `selections` is the agent's count of them, and `unheard` calls of a fleet may be
    /// out of order. `share` is that of hits which a good arm has, if that is known.
    #[inline(always)]
    pub fn hear(
        &mut self,
        kind: ReplyKind,
        (sent, is_own): (Sent, bool),
        record: &Record,
        (selections, unheard): (u64, u64),
        share: Option<f64>,
    ) -> Effect {
        if matches!(sent, Sent::As(call) if call <= self.changed) {
            return Effect::None;
        }
        if let Some(outage) = &mut self.outage {
            if !outage.is_ended_by(kind == ReplyKind::Hit, sent) {
                return Effect::None;
            }
            self.enter(self.era() + 1, selections, 0);
        }
        let (call, unordered) = match sent {
            Sent::As(call) => (call, 0),
            Sent::Unknown => (self.number_a_call(), record.unordered()),
        };
        self.weigh(kind);
        if kind == ReplyKind::Hit {
            self.runs.end_before(call);
            self.latest_hit = selections;
            // A fleet needs longer to prove an outage. Until then, a hit from before must not make its failures count for good.
            if unheard == 0 || !self.runs.open().any(|run| self.is_too_long(run, unordered, share)) {
                return Effect::ForGood;
            }
            self.since_kept += 1;
            return Effect::ForNow;
        }
        let one = FailureRun::of_one(
            call,
            u64::from(kind == ReplyKind::Failure),
            u64::from(kind == ReplyKind::Miss),
        );
        // Failures are reported sooner than other calls, so any of those may lie within a run that agents have in common.
        let is_too_long = |health: &Self, run: FailureRun| {
            health.is_too_long(run.own(), unordered, share)
                || (run.length() > run.own().length() && health.is_too_long(run, unordered + unheard, share))
        };
        match self.runs.add(if is_own { one } else { one.elsewhere() }).filter(|&run| is_too_long(self, run))
        {
            Some(run) => {
                self.others = self.others_before(run);
                let stale = record.pending.saturating_sub(u64::from(sent == Sent::Unknown));
                self.enter(self.era() + 1, selections, stale)
            }
            None => {
                self.since_kept += 1;
                Effect::ForNow
            }
        }
    }

    /// Another agent's probe puts the next one off.
    pub fn hear_of_probe(&mut self, selections: u64, now: f64) {
        self.probes += 1;
        self.outage.iter_mut().for_each(|outage| outage.hear_of_probe(selections, now));
    }

    /// Enters the era that another agent has reached. The failures that led to it are no part of the arm's usual rate.
    pub fn follow(&mut self, era: u64, selections: u64, stale: u64) -> Effect {
        if let Some(run) = self.runs.open().max_by_key(|run| run.length()) {
            self.others = self.others_before(run);
        }
        self.enter(era, selections, stale)
    }

    /// Goes down or comes back. `stale` selections are still pending.
    #[cold]
    fn enter(&mut self, era: u64, selections: u64, stale: u64) -> Effect {
        (self.comebacks, self.changed) = (era / 2, self.runs.end_all());
        self.outage = (era % 2 == 1).then(|| Outage::new(selections, stale));
        if self.is_down() {
            Effect::Undo(self.kept, std::mem::take(&mut self.since_kept))
        } else {
            Effect::None
        }
    }

    /// Takes over what another agent knows. The order of sending is its own.
    pub fn adopt(&mut self, theirs: &Health, selections: u64, pending: u64) {
        if self.era() != theirs.era() {
            self.enter(theirs.era(), selections, pending);
        }
        if let Some((own, theirs)) = self.outage.as_mut().zip(theirs.outage.as_ref()) {
            own.adopt(theirs);
        }
        let (outage, runs) = (self.outage.take(), std::mem::take(&mut self.runs));
        *self = Health { outage, runs, changed: self.changed, ..*theirs };
    }

    /// It tells the arm's usual rate, and nothing of how the arm is now.
    pub fn hear_history(&mut self, kind: ReplyKind) -> Effect {
        self.weigh(kind);
        Effect::ForGood
    }

    #[inline]
    fn weigh(&mut self, kind: ReplyKind) {
        let hit = f64::from(kind == ReplyKind::Hit);
        // Left alone, a weight would fade to a subnormal number, and those are slow.
        let faded = |weight: f64| if weight < 1e-9 { 0.0 } else { weight * KEEP };
        (self.hits, self.others) = (faded(self.hits) + hit, faded(self.others) + (1.0 - hit));
    }

    /// Call it once the record has taken in a reply for good.
    #[inline]
    pub fn keep(&mut self, tally: Tally) {
        (self.kept, self.since_kept) = (tally, 0);
    }

    /// For a call that ends without a reply. It neither lengthens a run nor breaks one.
    pub fn skip(&mut self, sent: Sent) {
        if let Some(outage) = &mut self.outage {
            outage.stop_waiting_for(sent);
        } else if let Sent::As(call) = sent {
            self.runs.add(FailureRun::of_one(call, 0, 0));
        }
    }

    /// The weight of the failures and misses that are not the run's.
    fn others_before(&self, run: FailureRun) -> f64 {
        (self.others - MEMORY * (1.0 - libm::pow(KEEP, run.length() as f64))).max(0.0)
    }

    /// With `unordered` calls that may have been sent among its own, a run is any so many of them all.
    fn is_too_long(&self, run: FailureRun, unordered: u64, share: Option<f64>) -> bool {
        run.failures >= LONGEST + unordered
            || (run.length() >= SHORTEST && self.is_unlikely(run, unordered, share))
    }

    /// Each call of the run has the chance that a Beta posterior gives it after those before.
    fn is_unlikely(&self, run: FailureRun, unordered: u64, share: Option<f64>) -> bool {
        let (k, a, b) = (run.length() as f64, 1.0 + self.others_before(run), 1.0 + self.hits);
        let limit = libm::log(if run.misses == 0 { CHANCE } else { CHANCE_OF_MISSES });
        let rising = |x: f64| libm::lgamma(x + k) - libm::lgamma(x);
        let orders = || rising(1.0 + unordered as f64) - rising(1.0);
        match share.filter(|_| a + b - 2.0 < LITTLE) {
            Some(share) => k * libm::log(1.0 - share) + orders() < limit,
            // The first test is a bound that saves the second where misses are usual.
            None => -k * b / a < limit && rising(a) - rising(a + b) + orders() < limit,
        }
    }

    pub fn is_valid(&self) -> bool {
        [self.hits, self.others].iter().all(|weight| (0.0..=2.0 * MEMORY).contains(weight))
            && [self.probes, self.latest_hit, self.since_kept, self.comebacks]
                .iter()
                .all(|&count| count < 1 << 62)
            && self.slip.is_valid()
            && self.runs.is_valid(self.changed)
            && self.outage.as_ref().is_none_or(Outage::is_valid)
    }
}
