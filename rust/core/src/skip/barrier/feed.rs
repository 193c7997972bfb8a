//! What stands between a policy's choices and its statistics, in a job that is not classical.

use super::{columns::Columns, forgetful::Forgetful};
use crate::memory::{Aim, Opener, Tally, estimate_noise, rewards_since_noise};
use crate::skip::{queue::Queue, tape::Tape};
use crate::{Result, job::Job, measure::Stretch, policies::Build, random::PolicyRng, table::Table};

pub struct Feed<'a> {
    pub queue: Queue,
    pub arrival: Arrival,
    /// The pulls of this turn.
    pub stretch: Stretch,
    pub forgetful: Option<Forgetful>,
    pub columns: Columns<'a>,
    opener: Opener,
    /// How many rewards the policy must have seen before it is asked.
    opening_length: u64,
    /// What the policy was built for.
    pub aim: Aim,
    pub estimate: Option<Estimate>,
    /// How many choices took a random draw.
    pub random_choices: u64,
}

/// The noise, and what it was last worked out from.
pub struct Estimate {
    pub noise: f64,
    is_binary: bool,
    tallies: Vec<Tally>,
}

impl<'a> Feed<'a> {
    pub fn new<P: Build>(job: &Job, policy: &P, aim: Aim, widths: &'a Table) -> Result<Box<Self>> {
        let estimate =
            || Estimate { noise: aim.noise, is_binary: true, tallies: vec![Tally::default(); job.arms] };
        Ok(Box::new(Feed {
            queue: Queue::new(job)?,
            arrival: Arrival::default(),
            stretch: Stretch { arm: 0, count: 0, reason: None },
            forgetful: job.options.forgets().then(|| Forgetful::new(job)),
            columns: Columns {
                roots: P::ROOTS,
                widths: P::WIDTHS,
                width: policy.width(),
                table: Some(widths),
            },
            opener: Opener::new(policy.opening(), job.arms),
            opening_length: policy.opening().length(job.arms),
            aim,
            estimate: job.options.estimate_noise.then(estimate),
            random_choices: 0,
        }))
    }

    /// The next arm, if that is not the policy's to choose.
    #[inline(always)]
    pub fn forced(&mut self, rng: &mut PolicyRng) -> Option<usize> {
        if self.queue.seen < self.opening_length {
            return Some(self.opener.next_until_seen(self.queue.chosen, rng));
        }
        self.forgetful.as_mut()?.recall.next_emptied(self.queue.arm)
    }
}

impl Estimate {
    /// After a `stretch`, which brought the rewards to this number. If the policy forgets, the noise must not have been due
    /// before its end.
    #[inline(always)]
    pub fn follow(&mut self, stretch: Stretch, (tape, forgetful): (&Tape, Option<&Forgetful>), rewards: u64) {
        let ago = rewards_since_noise(rewards, forgetful.map_or(0, |forgetful| forgetful.recall.kept()));
        if ago < stretch.count {
            self.note(stretch.arm, tape.tally(ago));
            if let Some(forgetful) = forgetful {
                forgetful.recall.fill_tallies(&mut self.tallies);
            }
            self.noise = estimate_noise(self.tallies.iter().copied(), self.is_binary).unwrap_or(self.noise);
        }
        if ago > 0 {
            self.note(stretch.arm, tape.tally(0));
        }
    }

    #[inline(always)]
    fn note(&mut self, arm: usize, (tally, is_binary): (Tally, bool)) {
        (self.tallies[arm], self.is_binary) = (tally, self.is_binary & is_binary);
    }
}

/// The arm whose rewards arrive in this turn. No choice comes before `free` of them have, and `most` can be taken if
/// the last choice is sure to be made again meanwhile. Both are 0 in a turn without rewards.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    pub arm: usize,
    pub free: u64,
    pub most: u64,
    /// If so many would outlast the noise: the level that the chosen arm must keep reaching.
    pub level: Option<f64>,
}
