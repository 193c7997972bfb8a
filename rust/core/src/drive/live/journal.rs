//! What became of the agent's own calls and arms, for whoever writes its log.

use super::calls::ReplyOutcome;

#[derive(Clone, Copy)]
pub struct JournalEntry {
    pub arm: usize,
    /// This word stands in the log.
    pub outcome: &'static str,
    /// The reward is in the user's units.
    pub reward: Option<f64>,
    pub elapsed: Option<f64>,
    pub price: Option<f64>,
}

impl JournalEntry {
    pub(super) fn new(arm: usize, outcome: &'static str) -> Self {
        JournalEntry { arm, outcome, reward: None, elapsed: None, price: None }
    }

    pub(super) fn of_reply(arm: usize, outcome: ReplyOutcome) -> Self {
        let word = match outcome {
            ReplyOutcome::Hit => "hit",
            ReplyOutcome::Miss => "miss",
            ReplyOutcome::Failure => "failure",
            ReplyOutcome::Timeout => "timeout",
        };
        JournalEntry::new(arm, word)
    }
}
