//! Thompson sampling by thinning: a draw is made only at the steps at which it could change the choice.
//!
//! A threshold, the *bar*, lies somewhat below the leader's posterior. The leader is chosen if its draw is above the bar, and every other
//! arm's is below. Each arm's chance to be on the wrong side has a fixed cover, so the wait for its next proposal is geometric.
//!
//! All that is decided here follows from the statistics and from the waits that have ended, and never from one that is still
//! running. So a wait may be dropped and drawn anew, and the steps that are left out change nothing.

use crate::memory::stats::Stats;
use crate::policies::{Line, Reason, Sampling};
use crate::random::{Tail, Words, standard_exponential};
use std::{cmp::Reverse, collections::BinaryHeap};

/// With more proposals than this in a step, it is quicker to make every draw. That then goes on for so many steps.
const BUSY: f64 = 0.4;
const REST: u64 = 128;

/// The bar is so low that the steepest rival's cover is larger by this share, but within so many of the leader's deviations.
const GRANTED: f64 = 0.05;
const DEPTHS: (f64, f64) = (2.5, 100.0);

/// The leader's mean may fall by this share of the way to the bar.
const FALL: f64 = 0.125;

#[derive(Default)]
pub struct Thinning {
    leader: usize,
    /// The leader's cover holds while its mean is above this.
    floor: f64,
    /// The step at which a new bar is set.
    until: u64,
    /// Each arm's wrong side. This is empty while there is no bar.
    pub(super) tails: Vec<Tail>,
    /// The step of each arm's next proposal.
    waits: BinaryHeap<Reverse<(u64, usize)>>,
    /// A rival that was just chosen. It has no wait until its new posterior is known.
    pulled: Option<usize>,
    /// The arms with a proposal at the last step that had any, and the draws that were made there.
    proposing: Vec<usize>,
    pub(super) draws: Vec<(usize, f64)>,
}

impl Thinning {
    /// After `arm` was chosen: its line until the next step that needs a draw, if it is the leader.
    #[inline(always)]
    pub fn line(&self, stats: &Stats, arm: usize) -> Option<Line> {
        let steps = self.next_event()?.saturating_sub(stats.t + 1);
        (steps > 0).then(|| Line { steps, ..Line::flat(Reason::Thinned, stats.get(arm), self.floor) })
    }

    #[inline(always)]
    fn next_event(&self) -> Option<u64> {
        self.waits.peek().filter(|_| self.pulled.is_none()).map(|wait| wait.0.0.min(self.until))
    }

    /// The leader, if this step needs no draw.
    #[inline(always)]
    pub fn quiet_choice(&self, stats: &Stats) -> Option<usize> {
        (stats.t < self.next_event()? && stats.get(self.leader).mean > self.floor).then_some(self.leader)
    }

    #[inline(always)]
    pub fn has_bar(&self) -> bool {
        !self.tails.is_empty()
    }

    #[inline(always)]
    pub fn is_resting(&self, t: u64) -> bool {
        !self.has_bar() && t < self.until
    }

    #[inline(always)]
    pub fn drop_bar(&mut self, until: u64) {
        self.tails.clear();
        self.waits.clear();
        (self.until, self.pulled) = (until, None);
    }

    /// The choice at any other step. `None` leaves it to the policy, which makes every draw.
    #[inline(never)]
    pub fn choose(&mut self, stats: &Stats, sampling: Sampling, words: &mut impl Words) -> Option<usize> {
        if !self.keep_bar(stats, sampling, words) && self.set_bar(stats, sampling, words).is_none() {
            self.drop_bar(stats.t + REST);
            return None;
        }
        self.proposing.clear();
        while let Some(&Reverse((step, arm))) = self.waits.peek()
            && step == stats.t
        {
            self.waits.pop();
            self.proposing.push(arm);
        }
        let chosen = self.settle(stats, sampling, words);
        if chosen != self.leader {
            self.pulled = Some(chosen);
            // Its old wait is still running, which is rare enough to start afresh.
            if !self.proposing.contains(&chosen) {
                self.until = 0;
            }
        }
        for place in 0..self.proposing.len() {
            if self.pulled != Some(self.proposing[place]) {
                self.wait(self.proposing[place], stats.t + 1, words);
            }
        }
        Some(chosen)
    }

    /// Whether the bar still serves.
    #[inline(always)]
    fn keep_bar(&mut self, stats: &Stats, sampling: Sampling, words: &mut impl Words) -> bool {
        let holds = self.has_bar() && stats.t < self.until && stats.get(self.leader).mean > self.floor;
        let Some(arm) = self.pulled.take().filter(|_| holds) else { return holds };
        self.tails[arm] = sampling.posterior(stats.get(arm)).tail(self.tails[arm].bar, 1.0);
        self.tails[arm].cover < BUSY && {
            self.wait(arm, stats.t, words);
            true
        }
    }

    /// Any bar is right. This one balances the leader's proposals against those of its rivals.
    #[inline(never)]
    fn set_bar(&mut self, stats: &Stats, sampling: Sampling, words: &mut impl Words) -> Option<()> {
        self.draws.clear();
        self.draws.extend(stats.iter().map(|seen| sampling.posterior(seen).mean()).enumerate());
        self.leader = sampling.pick(stats, &self.draws);
        let seen = Some(stats.get(self.leader)).filter(|seen| seen.n > 0.0)?;
        let posterior = sampling.posterior(seen);
        self.cover_rivals(stats, sampling, posterior.mean())?;
        let steepest = self.tails.iter().fold(0.0, |most, tail| tail.steepness.max(most));
        let mut depth = (GRANTED / steepest).max(DEPTHS.0 * posterior.sd()).min(DEPTHS.1 * posterior.sd());
        let own = loop {
            let (floor, worst) = sampling.lowered(seen, FALL * depth);
            // Far from 0, rounding can swallow the fall.
            self.floor = Some(floor).filter(|&floor| floor < seen.mean)?;
            let own = worst.tail(posterior.mean() - depth, -1.0);
            let rivals = self.cover_rivals(stats, sampling, own.bar)?;
            if own.cover < (0.5 * rivals).max(BUSY / seen.n) {
                break own;
            }
            depth *= 1.15;
        };
        self.tails.insert(self.leader, own);
        // A rival's cover shrinks as it is pulled, and the leader's only with a new bar.
        let proposals = (32 + 4 * stats.arms()) as f64;
        self.until = stats.t + REST + (seen.n / 8.0).min(proposals / own.cover) as u64;
        self.waits.clear();
        (0..stats.arms()).for_each(|arm| self.wait(arm, stats.t, words));
        Some(())
    }

    /// Leaves only the rivals' tails, for this `bar`. Returns the sum of their covers, unless that is too much.
    fn cover_rivals(&mut self, stats: &Stats, sampling: Sampling, bar: f64) -> Option<f64> {
        self.tails.clear();
        (0..stats.arms()).filter(|&arm| arm != self.leader).try_fold(0.0, |sum, arm| {
            let own = bar + sampling.allowance(stats, self.leader, arm);
            let tail = sampling.posterior(stats.get(arm)).tail(own, 1.0);
            self.tails.push(tail);
            Some(sum + tail.cover).filter(|&sum| sum < BUSY)
        })
    }

    /// Draws the step of the arm's next proposal, which may be this `first` one.
    #[inline(always)]
    fn wait(&mut self, arm: usize, first: u64, words: &mut impl Words) {
        let steps = standard_exponential(words) / -libm::log1p(-self.tails[arm].cover);
        self.waits.push(Reverse((first.saturating_add(steps as u64), arm)));
    }

    /// Makes the proposals of this step, and then those other draws that matter.
    #[inline(always)]
    fn settle(&mut self, stats: &Stats, sampling: Sampling, words: &mut impl Words) -> usize {
        let (leader, mut dips) = (self.leader, false);
        // The leader's cover is that of its worst case. It falls as the mean or the count rises.
        let own = Tail { posterior: sampling.posterior(stats.get(leader)), ..self.tails[leader] };
        self.draws.clear();
        for &arm in &self.proposing {
            let value = match arm == leader {
                true => Some(own.posterior.tail(own.bar, -1.0))
                    .filter(|tail| words.uniform() * own.cover < tail.cover)
                    .and_then(|tail| tail.propose(words)),
                false => self.tails[arm].propose(words),
            };
            self.draws.extend(value.map(|value| (arm, value)));
            dips |= arm == leader && value.is_some();
        }
        let crossed = self.draws.len();
        if crossed == 0 {
            return leader;
        } else if !dips {
            self.draws.push((leader, own.draw_short(words)));
        }
        // Otherwise the rest are below the leader's draw, and so play no part.
        if dips || sampling.tolerance.is_some() {
            for (arm, tail) in self.tails.iter().enumerate() {
                if arm != leader && self.draws[..crossed].iter().all(|draw| draw.0 != arm) {
                    self.draws.push((arm, tail.draw_short(words)));
                }
            }
        }
        sampling.pick(stats, &self.draws)
    }
}
