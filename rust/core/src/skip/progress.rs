//! Reports of a loop that runs a user's code.

use crate::{Result, job::Control};

/// Nothing is known of how long a step takes, so each turn looks whether to stop.
pub struct Progress<'a> {
    control: &'a Control,
    reported: u64,
    counts: bool,
}

impl<'a> Progress<'a> {
    pub const EVERY: u64 = 1 << 14;

    pub fn new(control: &'a Control) -> Self {
        Progress { control, reported: 0, counts: true }
    }

    /// Steps that are played again do not count.
    pub fn unless(self, is_replay: bool) -> Self {
        Progress { counts: !is_replay, ..self }
    }

    #[inline(always)]
    pub fn reach(&mut self, steps: u64) -> Result<()> {
        if steps - self.reported >= Self::EVERY || self.control.is_stopped() {
            self.report(steps)
        } else {
            Ok(())
        }
    }

    #[cold]
    pub fn report(&mut self, steps: u64) -> Result<()> {
        let more = steps - std::mem::replace(&mut self.reported, steps);
        self.control.report(if self.counts { more } else { 0 })
    }
}
