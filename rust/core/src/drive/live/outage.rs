//! When an arm that is down gets a probe, and which hit brings it back.

use super::calls::Sent;
use serde::{Deserialize, Serialize};

/// In selections. The gap between probes doubles from the first to the last.
const FIRST_GAP: u64 = 10;
const LAST_GAP: u64 = 200;
/// A probe without a deadline is taken for lost after this many.
const LOST_AFTER: u64 = 1000;
/// With more arms down than this the gaps grow in proportion, so that probes stay a small part of the traffic.
const FEW_ARMS: u64 = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outage {
    /// The selection and the time of the latest probe. Before the first, the selection at which the arm went down.
    selection: u64,
    time: Option<f64>,
    gap: u64,
    awaited: Option<Sent>,
    /// Selections from before the arm went down, whose replies are still to come.
    stale: u64,
    /// The latest selection that it served because all arms were down, or 0.
    #[serde(default)]
    pub turn: u64,
    /// Whether the latest probe is another agent's, and has not been heard of again.
    #[serde(skip)]
    pub is_probed_elsewhere: bool,
}

impl Outage {
    pub fn new(selection: u64, stale: u64) -> Self {
        Outage {
            selection,
            time: None,
            gap: FIRST_GAP,
            awaited: None,
            stale,
            turn: 0,
            is_probed_elsewhere: false,
        }
    }

    /// `down` is the number of arms that are down.
    pub fn is_probe_due(&self, selection: u64, now: f64, deadline: Option<f64>, down: u64) -> bool {
        let passed = selection.saturating_sub(self.selection);
        let is_free = match self.awaited {
            None => true,
            Some(Sent::As(_)) if deadline.is_some() => false,
            Some(_) => passed >= LOST_AFTER,
        };
        // A loaded agent's clock may have any other origin.
        let parts = if self.is_probed_elsewhere { 1.0 } else { 3.0 };
        let is_apart =
            self.time.zip(deadline).is_none_or(|(time, deadline)| (now - time).abs() >= deadline / parts);
        is_free && is_apart && passed >= self.gap * down.max(FEW_ARMS) / FEW_ARMS
    }

    pub fn probe(&mut self, sent: Sent, selection: u64, now: f64) {
        // Replies that have not come by now will never come.
        if self.gap == LAST_GAP || self.awaited.is_some() {
            self.stale = 0;
        }
        self.hear_of_probe(selection, now);
        (self.awaited, self.is_probed_elsewhere) = (Some(sent), false);
    }

    /// Another agent's probe puts the next one off, as its own would.
    pub fn hear_of_probe(&mut self, selection: u64, now: f64) {
        let gap = LAST_GAP.min(2 * self.gap);
        *self = Outage { selection, time: Some(now), gap, is_probed_elsewhere: true, ..*self };
    }

    /// Probes go on at the pace that another agent's have reached.
    pub fn adopt(&mut self, theirs: &Outage) {
        self.gap = theirs.gap;
    }

    /// Takes in a reply. One to a selection may be from before the outage: a hit is taken for that if it can be.
    pub fn is_ended_by(&mut self, is_hit: bool, sent: Sent) -> bool {
        if !is_hit {
            self.stop_waiting_for(sent);
        } else if sent == Sent::Unknown && self.stale > 0 {
            self.stale -= 1;
            return false;
        }
        is_hit
    }

    pub fn stop_waiting_for(&mut self, sent: Sent) {
        if self.awaited.take_if(|awaited| *awaited == sent).is_none() && sent == Sent::Unknown {
            self.stale = self.stale.saturating_sub(1);
        }
    }

    pub fn forget_selections(&mut self) {
        (self.awaited, self.stale) = (None, 0);
    }

    /// A file has no routed call in flight.
    pub fn is_valid(&self) -> bool {
        (FIRST_GAP..=LAST_GAP).contains(&self.gap) && !matches!(self.awaited, Some(Sent::As(_)))
    }
}
