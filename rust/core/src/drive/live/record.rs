//! What the agent knows of one arm's rewards, and of its calls in flight.

use super::{calls::Sent, totals::Totals};
use crate::memory::{LEAST_N, Tally};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// The first four are its [`Tally`].
    pub n: f64,
    pub sum: f64,
    pub mean: f64,
    pub squares: f64,
    pub replies: u64,
    pub failures: u64,
    /// Routed calls that were cancelled too early to have failed.
    #[serde(default)]
    pub cancelled: u64,
    /// Selections that are neither answered nor withdrawn.
    pub pending: u64,
    /// Routed calls in flight. They cannot outlive the process.
    #[serde(skip)]
    pub routed: u64,
    /// Those that have failed at their deadline, while their callers still wait. The arm may well be at work on them.
    #[serde(skip)]
    pub overdue: u64,
    /// The calls that keep it busy for other agents, if they share their record.
    #[serde(skip)]
    pub elsewhere: u64,
    /// The calls since the last reply that no deadline watches over, cancelled ones included.
    pub unanswered: u64,
    /// The calls that were withdrawn since the last reply. An arm that turns every request away must not keep them all.
    #[serde(default)]
    pub withdrawn: u64,
    /// The most unanswered calls that a sound reply has lately followed. It shrinks by one in eight such replies.
    #[serde(default)]
    burst: f64,
    /// Ranks the arms by their first selection. 0 until then.
    pub arrival: u64,
    /// The number among all updates of its latest reply that was learnt from, and that reply's reward.
    #[serde(default)]
    pub last: Option<(u64, f64)>,
    #[serde(default)]
    pub(super) totals: Totals,
}

impl Record {
    /// An arm that is known to answer large bursts is not silent in the middle of one.
    #[inline]
    pub fn is_silent(&self, max_pending: u64) -> bool {
        let is_waited_for = match self.n > 0.0 {
            true => {
                self.unanswered >= max_pending
                    && (self.burst < 2.0 || self.unanswered as f64 >= 2.0 * self.burst)
            }
            false => self.unanswered > 0,
        };
        is_waited_for || self.withdrawn >= max_pending
    }

    /// How many replies it lacks for an opening of so many `rounds`. Those that were forgotten count, if any is left.
    #[inline]
    pub(super) fn lacks(&self, rounds: u64, forgets: bool) -> u64 {
        match self.n > 0.0 {
            true if rounds <= 1 => 0,
            true => rounds.saturating_sub(if forgets { self.replies } else { self.n as u64 }),
            false => rounds,
        }
    }

    #[inline]
    pub fn load(&self) -> u64 {
        self.pending + self.routed
    }

    /// The calls that may be slowing the arm down.
    #[inline]
    pub fn busy(&self) -> u64 {
        self.load() + self.overdue + self.elsewhere
    }

    /// How many other selections a reply to one may have overtaken, or fallen behind.
    #[inline]
    pub(super) fn unordered(&self) -> u64 {
        (self.pending.max(self.burst as u64) + self.elsewhere).saturating_sub(1)
    }

    #[inline]
    pub(super) fn tally(&self) -> Tally {
        Tally { n: self.n, sum: self.sum, mean: self.mean, squares: self.squares }
    }

    #[inline]
    pub(super) fn set(&mut self, tally: Tally) {
        Tally { n: self.n, sum: self.sum, mean: self.mean, squares: self.squares } = tally;
    }

    #[inline]
    pub(super) fn end_call(&mut self, sent: Sent, is_sound: bool) {
        if is_sound {
            self.burst = (self.burst - 0.125).max(self.unanswered.min(self.load()) as f64);
        }
        match sent {
            Sent::As(_) => self.routed -= 1,
            Sent::Unknown => self.pending = self.pending.saturating_sub(1),
        }
        (self.unanswered, self.withdrawn) = (0, 0);
    }

    /// Takes over what another agent knows of the arm. The calls in flight are its own.
    pub(super) fn adopt(&mut self, theirs: Record) {
        let Record { pending, routed, overdue, elsewhere, unanswered, withdrawn, burst, .. } = *self;
        *self = Record { pending, routed, overdue, elsewhere, unanswered, withdrawn, burst, ..theirs };
    }

    pub(super) fn is_valid(&self) -> bool {
        let counts = [
            self.replies,
            self.failures,
            self.cancelled,
            self.pending,
            self.unanswered,
            self.withdrawn,
            self.arrival,
        ];
        counts.iter().all(|&count| count < 1 << 62)
            && self.pending < 1 << 44
            && self.totals.is_valid()
            && (0.0..1e14).contains(&self.burst)
    }
}

/// Whether rewards from `low` to `high` can have come to this.
pub(super) fn is_possible(Tally { n, sum, mean, squares }: Tally, (low, high): (f64, f64)) -> bool {
    (n == 0.0 || (LEAST_N..=1e18).contains(&n))
        && (low - 1e-9 * low.abs()..=high + 1e-9 * high.abs()).contains(&mean)
        // A mean of equal rewards stays exact while their sum drifts.
        && (sum - mean * n).abs() <= (1e-6 + n * f64::EPSILON) * sum.abs() + 1e-290
        && (0.0..f64::MAX).contains(&squares)
}
