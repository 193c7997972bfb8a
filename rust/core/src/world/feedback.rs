//! When a policy hears of a reward.

/// A reward is due `delay` steps late, and is then held back until `batch` of them are due.
#[derive(Clone, Copy, PartialEq)]
pub struct Feedback {
    pub delay: u64,
    pub batch: u64,
}

impl Feedback {
    pub const AT_ONCE: Feedback = Feedback { delay: 0, batch: 1 };

    /// The rewards of the steps up to this one have arrived when step `t` is chosen.
    #[inline(always)]
    pub fn arrived_before(self, t: u64) -> u64 {
        let due = (t - 1).saturating_sub(self.delay);
        if self.batch == 1 { due } else { due - due % self.batch }
    }
}
