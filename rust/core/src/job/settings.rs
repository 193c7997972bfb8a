//! What all the runs of a simulation or a search have in common.

use crate::memory::{Aim, PolicyOptions};
use crate::world::{Feedback, World};
use crate::{Result, cpu::Cpu, measure::Measures, require, table::Entries, table::TABLE_CAP};
use std::sync::Arc;

/// A run is large if it holds more rewards than this.
const MANY_REWARDS: u64 = 1 << 16;
/// It is large too if its arms times its distinct bars are more than this.
const MANY_CHANCES: u64 = 1 << 18;

/// Which steps may pass without asking the policy.
#[derive(Clone, Copy, PartialEq)]
pub enum Skipping {
    /// No step passes. This shows what skipping gains, and that it changes nothing.
    Never,
    /// A step passes if its choice is certain, unless going step by step is quicker. Every reward is still drawn.
    Exact,
    /// The same even where it is slower, so that tests reach every shortcut.
    Always,
    /// A step passes if its choice is all but certain, and its reward is not drawn.
    Leap,
}

#[derive(Clone)]
pub struct Job {
    pub world: Arc<World>,
    /// The number of arms.
    pub arms: usize,
    pub options: PolicyOptions,
    pub feedback: Feedback,
    pub measures: Measures,
    pub skipping: Skipping,
    pub seed: u64,
    pub cpu: Cpu,
}

impl Job {
    pub fn new(
        measures: Measures,
        options: PolicyOptions,
        feedback: Feedback,
        skipping: Skipping,
        seed: u64,
    ) -> Result<Self> {
        require(
            feedback.batch > 0 && feedback.delay.max(feedback.batch) < 1 << 52,
            "not a valid delay or batch",
        )?;
        let reads_rewards = measures.requested.as_ref().is_some_and(|requested| requested.reads_rewards());
        require(!(reads_rewards && skipping == Skipping::Leap), "the leap engine cannot measure this")?;
        let (world, cpu) = (measures.world.clone(), Cpu::select()?);
        Ok(Job { arms: world.arms(), world, options, feedback, measures, skipping, seed, cpu })
    }

    /// How much of a function of t or n is worth tabulating.
    pub(crate) fn table_entries(&self) -> Entries {
        Entries { count: (self.horizon() + 2).min(TABLE_CAP as u64) as usize, cpu: self.cpu }
    }

    #[inline(always)]
    pub fn horizon(&self) -> u64 {
        self.measures.horizon()
    }

    /// What the policy aims at when this run starts.
    pub(crate) fn aim(&self, run: u64) -> Aim {
        self.options.aim(&self.world, run)
    }

    /// So many turns of a loop take a few milliseconds even under the slowest built-in policy.
    pub(crate) fn turns_between_reports(&self) -> usize {
        // A policy that hears its rewards may go through all of them in each turn.
        (16_384 / self.arms).clamp(1, if self.options.hears { 32 } else { usize::MAX })
    }

    /// Whether this is the textbook bandit: the arms stand still and answer at once, and the policy neither forgets nor estimates the noise.
    pub(crate) fn is_classical(&self) -> bool {
        !self.world.changes() && self.feedback == Feedback::AT_ONCE && self.options.is_steady()
    }

    /// Whether any loop of `skip/` may play it. Under a bar for each step, no arm's next rewards are known ahead.
    pub(crate) fn may_skip(&self) -> bool {
        self.skipping != Skipping::Never && self.world.bars().is_none()
    }

    /// How many rewards of a run are on their way or in its window, at most.
    pub(crate) fn held(&self) -> u64 {
        (self.feedback.delay + self.feedback.batch + self.options.window.unwrap_or(0) as u64)
            .min(self.horizon())
    }

    /// Whether a run holds so many rewards, or chances of reaching a bar, that runs should go alone, to save memory.
    pub(crate) fn is_large(&self) -> bool {
        let chances = self.world.bars().map_or(0, |bars| bars.distinct().len() * self.arms) as u64;
        self.held() > MANY_REWARDS
            || chances > MANY_CHANCES
            || (self.options.keeps_history && self.has_long_histories())
    }

    /// Whether a run is large for a policy that keeps every reward which is not forgotten.
    pub(crate) fn has_long_histories(&self) -> bool {
        self.options.window.is_none() && self.horizon() > MANY_REWARDS
    }
}
