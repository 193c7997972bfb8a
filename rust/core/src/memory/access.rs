//! How a learner reads what is known, whoever keeps it.

use super::abreast::LANES;
use super::{options::Aim, overall::Overall, stats::Group, tally::Tally, width::Width, window::Window};
use crate::table::Table;

/// What a learner wants kept, besides each arm's count, sum and mean.
#[derive(Clone, Default)]
pub struct Needs {
    /// 1/√n or ln n for all runs abreast, with a table of it for whole n.
    pub widths: Option<(Width, Table)>,
    /// Each arm's pending pulls.
    pub traffic: bool,
    /// The order in which the arms were first pulled.
    pub arrivals: bool,
    /// Each arm's squares, and the overall record of all rewards.
    pub overall: bool,
    /// Each arm's variance, also under a window.
    pub variances: bool,
    /// Under a bar for each step, an estimate of each arm's chance of reaching the next, in place of its mean and count.
    pub survival: bool,
    /// Under a window, each sum as it was when its arm last changed. A wrap of the ring rounds all of them anew.
    pub steady_sums: bool,
    /// A half-life by default, and a limit on each arm's calls in flight. Only the agent reads these two.
    pub forgets: bool,
    pub limits: bool,
}

/// What has changed since the learner last read the memory.
#[derive(Clone, Copy, PartialEq)]
pub enum News {
    Nothing,
    /// One reward has arrived. Under a half-life every n has changed, and else only the arms that `changed` gives.
    One,
    /// Anything may have changed, even the aim, and which arms are eligible.
    Much,
}

/// What is known in up to [`LANES`] runs that go in step. A run is named by its lane.
pub trait Memory {
    fn arms(&self) -> usize;

    /// The step about to be played, from 1.
    fn step(&self) -> u64;

    /// That step as the policy counts it, by the rewards that it knows of.
    fn t(&self) -> u64;

    fn aim(&self, lane: usize) -> Aim;

    /// The bar of that step, or NaN if there is none.
    fn bar(&self) -> f64 {
        f64::NAN
    }

    /// Whether counts fade under a half-life, and so are not whole.
    fn fades(&self) -> bool;

    fn tally(&self, lane: usize, arm: usize) -> Tally;

    /// Calls `copy` at least for each arm whose variance the news may have changed. They must be among the [`Needs`].
    fn for_variances(&self, lane: usize, copy: impl FnMut(usize, f64));

    fn window(&self) -> Option<&Window>;

    fn price(&self, lane: usize, arm: usize) -> f64;

    /// The arm's pulls whose rewards have not arrived.
    fn pending(&self, lane: usize, arm: usize) -> u64;

    /// How many pulls of any arm are still without their reward.
    fn unseen(&self) -> u64;

    /// The step of the arm's first pull, or 0 before it.
    fn arrival(&self, lane: usize, arm: usize) -> u64;

    fn overall(&self, lane: usize) -> Overall;

    #[inline(always)]
    fn news(&self) -> News {
        News::Much
    }

    /// Under [`News::One`]: the arm that gained the reward, and the one that lost a reward if that is another.
    #[inline(always)]
    fn changed(&self, _lane: usize) -> (usize, Option<usize>) {
        (0, None)
    }

    /// Sets the count, sum and mean of each of `arms`, in their order.
    #[inline(always)]
    fn copy(&self, lane: usize, arms: &[usize], groups: &mut [Group]) {
        copy_each(self, lane, arms, groups);
    }

    /// Calls `copy` at least for each arm whose tally the news may have changed.
    #[inline(always)]
    fn for_changed(&self, lane: usize, mut copy: impl FnMut(usize, Tally)) {
        match self.news() {
            News::Nothing => {}
            News::One if !self.fades() => {
                let (gainer, loser) = self.changed(lane);
                copy(gainer, self.tally(lane, gainer));
                if let Some(loser) = loser {
                    copy(loser, self.tally(lane, loser));
                }
            }
            _ => (0..self.arms()).for_each(|arm| copy(arm, self.tally(lane, arm))),
        }
    }
}

#[inline(always)]
pub(super) fn copy_each(memory: &(impl Memory + ?Sized), lane: usize, arms: &[usize], groups: &mut [Group]) {
    for (group, arms) in groups.iter_mut().zip(arms.chunks(8)) {
        for (place, &arm) in (0..8).zip(arms) {
            let Tally { n, sum, mean, .. } = memory.tally(lane % LANES, arm);
            (group.n[place], group.sum[place], group.mean[place]) = (n, sum, mean);
        }
    }
}
