//! When a policy hears of a reward.

/// A reward is due `delay` steps late, and is then held back until `batch` of them are due.
#[derive(Clone, Copy, PartialEq)]
pub struct Feedback {
    pub delay: u64,
    pub batch: u64,
}

impl Feedback {
    pub const AT_ONCE: Feedback = Feedback { delay: 0, batch: 1 };
}
