//! What an agent tells the others that share its record. As JSON it is part of that record's format.

use super::calls::{MOST_CALLS, ReplyOutcome, Sent};
use super::limit::Time;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What a reply answers.
#[derive(Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    Routed,
    Selected,
    /// No selection was pending.
    Unasked,
    /// No selection was pending, and it came in a batch, whose order may mean nothing.
    History,
}

/// Whether a reply counts in its arm's record.
#[derive(Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counted {
    /// It is part of an outage, or was sent before one began or ended.
    Not,
    /// It tells the arm's usual rate, and can take no arm down.
    AsHistory,
    #[default]
    AsUsual,
}

/// What one reply says of its arm, as judged by the agent that got it. The reward is in the core's units.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Evidence {
    pub reward: f64,
    /// A routed call's number among those that its agent has sent to the arm.
    #[serde(skip_serializing_if = "is_usual")]
    pub call: Option<u64>,
    #[serde(skip_serializing_if = "is_usual")]
    pub outcome: ReplyOutcome,
    #[serde(skip_serializing_if = "is_usual")]
    pub source: Source,
    #[serde(skip_serializing_if = "is_usual")]
    pub counted: Counted,
    /// The arm's era after this reply.
    #[serde(skip_serializing_if = "is_usual")]
    pub era: u64,
    #[serde(skip_serializing_if = "is_usual")]
    pub price: Option<f64>,
    /// How long it took, and the arm's load when it was sent, if those are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    #[serde(skip_serializing_if = "is_usual")]
    pub met: Option<u64>,
}

fn is_usual<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Report {
    /// A routed call of this number has been sent. The others need that to count runs of failures in the order of sending.
    Sent(u64),
    Reply(Evidence),
    /// A call of this number and price was cancelled.
    Cancelled(u64, Option<f64>),
    /// A call of this number was withdrawn.
    Withdrawn(u64),
    /// The others' replies have taken the arm down, into this era. Heard in another order, they may not have.
    Down(u64),
    /// A probe has been sent.
    Probe,
}

impl Report {
    /// Each report comes with its arm's name, since the agents may differ in their arms.
    pub fn to_json(reports: &[(&str, Report)]) -> Result<String> {
        serde_json::to_string(reports).map_err(|error| Error::Invalid(error.to_string()))
    }

    pub fn from_json(json: &str) -> Result<Vec<(String, Report)>> {
        serde_json::from_str(json).map_err(|_| Error::Invalid("a report is damaged".into()))
    }

    /// Whether it adds to the counts of replies or of calls.
    pub fn is_outcome(&self) -> bool {
        matches!(self, Report::Reply(_) | Report::Cancelled(..))
    }

    /// `accepts` says whether the policy can take a reward.
    pub(super) fn is_valid(&self, accepts: impl Fn(f64) -> bool) -> bool {
        let is_price = |price: Option<f64>| price.is_none_or(|price| (0.0..=1e100).contains(&price));
        match *self {
            Report::Reply(Evidence { reward, era, price, met, .. }) => {
                accepts(reward) && era < 1 << 62 && is_price(price) && met < Some(1 << 46)
            }
            Report::Cancelled(_, price) => is_price(price),
            Report::Down(era) => era < 1 << 62,
            Report::Sent(_) | Report::Withdrawn(_) | Report::Probe => true,
        }
    }
}

/// Beyond this many, reports that nobody collects are dropped.
pub const MOST_REPORTS: usize = 1_000_000;

#[derive(Default)]
pub struct Outbox {
    /// The reports that have yet to be collected, each with its arm.
    pub reports: Vec<(usize, Report)>,
    /// How many outcomes found no room.
    pub dropped: u64,
}

impl Outbox {
    pub(super) fn add(&mut self, arm: usize, report: Report) {
        if self.reports.len() < MOST_REPORTS {
            self.reports.push((arm, report))
        } else {
            self.dropped += u64::from(report.is_outcome())
        }
    }

    fn remove_arm(&mut self, arm: usize) {
        self.reports.retain(|report| report.0 != arm);
        self.reports.iter_mut().for_each(|report| report.0 -= usize::from(report.0 > arm));
    }
}

/// A report, with a number that stands for its agent, and its arm.
pub type Told = (u64, usize, Report);

/// What an agent keeps only while it shares its record.
#[derive(Default)]
pub(super) struct Fleet {
    pub outbox: Outbox,
    /// The numbers that it has given to the others' calls in flight, by their agent, arm and own number.
    numbers: HashMap<(u64, usize, u64), u64>,
}

impl Fleet {
    pub fn add_call(&mut self, call: (u64, usize, u64), number: u64) {
        // The calls of agents that have died never end. A call that is forgotten merely has no place in the order.
        if self.numbers.len() == MOST_CALLS {
            self.numbers.clear();
        }
        self.numbers.insert(call, number);
    }

    pub fn take_call(&mut self, call: (u64, usize, u64)) -> Option<Sent> {
        self.numbers.remove(&call).map(Sent::As)
    }

    pub fn remove_arm(&mut self, arm: usize) {
        self.outbox.remove_arm(arm);
        self.numbers.clear();
    }
}
