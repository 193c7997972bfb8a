//! The routed calls that are in flight, oldest first.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Beyond this many the oldest is given up, so that calls that never end cannot fill the memory.
pub const MOST_CALLS: usize = 100_000;

/// A cancellation after this part of the deadline is a failure. A caller's own timeout starts a little before the call does.
pub const NEARLY_DUE: f64 = 0.9;

/// Names a routed call among all of the agent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub(super) u64);

/// Which call a reply answers.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sent {
    /// A routed one, by its number among the arm's calls.
    As(u64),
    /// Any of the selections.
    Unknown,
}

impl Sent {
    #[inline]
    pub fn number(self) -> Option<u64> {
        if let Sent::As(number) = self { Some(number) } else { None }
    }
}

/// How a call went. A miss is the worse of two rewards, and the last two have no reward of their own.
#[derive(Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplyOutcome {
    #[default]
    Hit,
    Miss,
    Failure,
    Timeout,
}

impl ReplyOutcome {
    #[inline]
    pub fn has_failed(self) -> bool {
        matches!(self, ReplyOutcome::Failure | ReplyOutcome::Timeout)
    }
}

#[derive(Clone, Copy)]
pub struct Call {
    pub arm: usize,
    /// Among the arm's own calls.
    pub number: u64,
    pub started: f64,
    /// The arm's load when it was sent, with itself.
    pub met: u64,
}

#[derive(Default)]
pub struct Calls(BTreeMap<Ticket, Call>);

impl Calls {
    /// Returns a call that had to make room.
    pub fn add(&mut self, ticket: Ticket, call: Call) -> Option<Call> {
        self.0.insert(ticket, call);
        if self.0.len() > MOST_CALLS { self.0.pop_first().map(|(_, call)| call) } else { None }
    }

    /// Gives `None` for a call that has already ended.
    pub fn take(&mut self, ticket: Ticket) -> Option<Call> {
        self.0.remove(&ticket)
    }

    #[inline]
    pub fn take_oldest_if(&mut self, test: impl FnOnce(&Call) -> bool) -> Option<(Ticket, Call)> {
        if self.0.is_empty() {
            return None;
        }
        self.0.first_entry().filter(|oldest| test(oldest.get())).map(|oldest| oldest.remove_entry())
    }

    pub fn iter(&self) -> impl Iterator<Item = Call> {
        self.0.values().copied()
    }

    /// The arm's calls end, and the later arms move up.
    pub fn remove_arm(&mut self, arm: usize) {
        self.0.retain(|_, call| call.arm != arm);
        self.0.values_mut().for_each(|call| call.arm -= usize::from(call.arm > arm));
    }
}
