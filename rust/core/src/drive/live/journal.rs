//! What became of the agent's own calls and arms, for whoever writes its log.

use super::calls::Outcome;

#[derive(Clone, Copy)]
pub struct Entry {
    pub arm: usize,
    /// This word stands in the log.
    pub outcome: &'static str,
    /// The reward is in the user's units.
    pub reward: Option<f64>,
    pub elapsed: Option<f64>,
    pub price: Option<f64>,
}

impl Entry {
    pub(super) fn new(arm: usize, outcome: &'static str) -> Self {
        Entry { arm, outcome, reward: None, elapsed: None, price: None }
    }

    pub(super) fn of_reply(arm: usize, outcome: Outcome) -> Self {
        let word = match outcome {
            Outcome::Hit => "hit",
            Outcome::Miss => "miss",
            Outcome::Failure => "failure",
            Outcome::Timeout => "timeout",
        };
        Entry::new(arm, word)
    }
}
