//! Where a call goes while arms are at their limits. The agent never refuses one.

use super::{learning::Aspiration, record::Record, state::State};
use crate::random::PolicyRng;

/// An arm with this many times its limit is lost for now.
const LOST: f64 = 2.0;
/// Once in so many selections, pending ones fill no arm. Else those that are never ended could keep it full for good.
const SECOND_LOOK: u64 = 100;

impl State {
    #[inline]
    pub(super) fn is_full(&self, arm: usize) -> bool {
        let record = &self.arms[arm];
        let doubtful = if self.selections.is_multiple_of(SECOND_LOOK) { record.pending } else { 0 };
        !self.limits[arm].has_room(record.busy() - doubtful)
    }

    /// Takes the full arms out of `eligible`, or else returns the arm that is to go over its limit. `down` are the available
    /// arms that are down.
    pub(super) fn pass_over_the_full(
        &mut self,
        eligible: &mut Vec<usize>,
        down: &[usize],
        aim: Aspiration,
    ) -> Option<usize> {
        eligible.iter().find(|&&arm| self.is_full(arm))?;
        let all = eligible.iter().copied();
        // A load that has merely not been tried is a better bet than an arm that falls short.
        let is_fair = |&arm: &usize| is_fair(&self.arms[arm], aim);
        let is_untried = |arm| self.is_full(arm) && !self.limits[arm].is_crowded();
        if all.clone().all(|arm| is_untried(arm) || !is_fair(&arm)) && eligible.iter().any(is_fair) {
            return least(all.filter(is_fair), |arm| self.arms[arm].busy(), &mut self.rng);
        }
        if all.clone().any(|arm| !self.is_full(arm)) {
            eligible.retain(|&arm| !self.is_full(arm));
            return None;
        }
        // An arm that went down under its load serves again, since its calls would only take the next one down.
        let all = all.chain(down.iter().copied().filter(|&arm| self.limits[arm].is_swamped()));
        // Limits move with every late call, so they count only by their roots.
        let strain =
            |arm: usize| ((self.arms[arm].busy() + 1) as f64 / self.limits[arm].calls.sqrt()).to_bits();
        (all.clone().find(|&arm| !self.is_full(arm)))
            .or_else(|| self.given_up(all.clone()))
            .or_else(|| least(all, strain, &mut self.rng))
    }

    /// The arm to take all the excess, if there is far more than they can carry. Spread evenly, it would make every call late.
    pub(super) fn given_up(&self, mut arms: impl Iterator<Item = usize> + Clone) -> Option<usize> {
        let excess = |arm: &usize| self.arms[*arm].busy() as f64 / (self.limits[*arm].calls + 1.0);
        let worst = arms.clone().max_by(|a, b| excess(a).total_cmp(&excess(b)))?;
        (excess(&worst) > LOST && arms.all(|arm| self.is_full(arm) && self.limits[arm].is_crowded()))
            .then_some(worst)
    }
}

/// Whether the record is near enough to the target, or too short to tell.
fn is_fair(&Record { n, mean, squares, .. }: &Record, aim: Aspiration) -> bool {
    let slack =
        aim.allowed.map_or_else(|| 2.0 * squares.sqrt(), |allowed| 2.0 + n * allowed * (1.0 - allowed) / 2.0);
    n * (aim.level * aim.sign - mean) <= slack
}

/// Ties are broken uniformly.
pub(super) fn least(
    arms: impl Iterator<Item = usize> + Clone,
    key: impl Fn(usize) -> u64,
    rng: &mut PolicyRng,
) -> Option<usize> {
    let least = arms.clone().map(&key).min()?;
    rng.pick(arms.filter(|&arm| key(arm) == least))
}
