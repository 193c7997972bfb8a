//! The choices whose rewards the policy has yet to see.
//!
//! No reward depends on when it is drawn. So a step is only played when its reward arrives, and until then its arm waits here.

use crate::{Result, job::Job, measure::outcome::zeros};

pub struct Queue {
    /// A ring of arms, each with the last of the steps in a row that it was chosen for.
    ring: Vec<(usize, u64)>,
    oldest: usize,
    newest: usize,
    /// The last choice.
    pub arm: usize,
    /// How many steps have their arm, how many have been played, and how many of those belong to whole batches.
    pub chosen: u64,
    pub played: u64,
    pub seen: u64,
    batch: u64,
    /// How far choices can run ahead of the rewards that are seen.
    lead: u64,
    horizon: u64,
}

impl Queue {
    pub fn new(job: &Job) -> Result<Self> {
        let (batch, lead, horizon) =
            (job.feedback.batch, job.feedback.delay + job.feedback.batch, job.horizon());
        let ring = zeros(lead.min(horizon) as usize + 1, 1)?;
        Ok(Queue { ring, oldest: 0, newest: 0, arm: 0, chosen: 0, played: 0, seen: 0, batch, lead, horizon })
    }

    /// How many choices are to be made before the next reward arrives.
    #[inline(always)]
    pub fn open(&self) -> u64 {
        (self.seen + self.lead).min(self.horizon) - self.chosen
    }

    #[inline(always)]
    pub fn push(&mut self, arm: usize, count: u64) {
        self.chosen += count;
        if self.lead > 1 {
            self.newest = self.step_if(arm != self.arm, self.newest);
            self.ring[self.newest] = (arm, self.chosen);
        }
        self.arm = arm;
    }

    /// The arm of the next step to be played, and for how many steps it goes on if the last choice stays.
    #[inline(always)]
    pub fn front(&mut self) -> (usize, u64) {
        if self.lead == 1 {
            return (self.arm, self.horizon - self.played);
        }
        self.oldest = self.step_if(self.ring[self.oldest].1 == self.played, self.oldest);
        let (arm, end) = self.ring[self.oldest];
        (arm, std::hint::select_unpredictable(self.oldest == self.newest, self.horizon, end) - self.played)
    }

    /// How many steps complete the batch.
    #[inline(always)]
    pub fn rest_of_batch(&self) -> u64 {
        self.seen + self.batch - self.played
    }

    /// Takes out so many steps at the front. The last choice has stayed at each batch that ended before their last.
    #[inline(always)]
    pub fn pop(&mut self, count: u64) {
        let rest = self.rest_of_batch();
        self.played += count;
        if count >= rest {
            let beyond = if self.batch == 1 || count == rest { 0 } else { (count - rest) % self.batch };
            self.seen = self.played - beyond;
            let last_sure = self.seen - if beyond == 0 { self.batch } else { 0 };
            self.chosen = (last_sure + self.lead).min(self.horizon);
            self.ring[self.newest].1 = self.chosen;
        }
    }

    /// Whether an arm changes cannot be foreseen, so this has no branch.
    #[inline(always)]
    fn step_if(&self, moves: bool, place: usize) -> usize {
        let next = place + usize::from(moves);
        std::hint::select_unpredictable(next == self.ring.len(), 0, next)
    }
}
