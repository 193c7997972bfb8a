//! How many calls an arm can have in flight and still answer in time.
//!
//! In a queue, time grows in proportion to the load. So if the latest calls took 80% of the time that they may, the limit
//! is their load over 0.8. An arm that is as slow under a light load would gain nothing by a limit, and its own keeps rising.

use super::calls::NEARLY_DUE;
use serde::{Deserialize, Serialize};

/// The limit before any reply.
const FIRST: f64 = 8.0;
/// The limit grows to at most this many times the load, and at least by the second while load seems to do no harm.
const FASTEST: f64 = 2.0;
const SLOWEST: f64 = 1.25;
/// Agents that share an arm all get this on top, which evens out their limits.
const SPARE: f64 = 0.5;
/// An arm is crowded while its calls take this many times as long as under a light load.
const CROWDED: f64 = 1.2;
/// A mean time rests on at least this many calls.
const MEMORY: f64 = 20.0;
/// Without a target, calls may take this many times as long as under a light load.
const PATIENCE: f64 = 1.5;

/// What the time of a call is held against.
#[derive(Clone, Copy)]
pub struct TimeTarget {
    pub time: Option<f64>,
    /// The mean is to be this many standard deviations under it.
    pub margin: f64,
    /// Whether a call's time is its reported reward. Otherwise the agent's clock gives it.
    pub is_reported: bool,
}

impl TimeTarget {
    /// With a tail no heavier than an exponential one, at most about a third of the `allowed` misses are then late calls.
    pub fn for_share(time: f64, allowed: f64, is_reported: bool) -> Self {
        TimeTarget { time: Some(time), margin: -libm::log(allowed.clamp(1e-6, 1.0)), is_reported }
    }

    pub fn for_mean(time: f64) -> Self {
        TimeTarget { time: Some(time), margin: 0.25, is_reported: true }
    }

    pub const NONE: TimeTarget = TimeTarget { time: None, margin: 0.0, is_reported: false };
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Time {
    Taken(f64),
    /// It failed after so long, which may have been the caller's own timeout.
    Failed(f64),
    Overdue,
}

/// A weight, and a mean in which the older values fade once the weight has reached its memory.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Average(f64, f64);

impl Average {
    #[inline]
    fn weight(self) -> f64 {
        self.0
    }

    #[inline]
    fn mean(self) -> f64 {
        self.1
    }

    #[inline]
    fn add(&mut self, value: f64, memory: f64) {
        self.0 = (self.0 + 1.0).min(memory);
        self.1 += (value - self.1) / self.0;
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub calls: f64,
    /// Of the latest calls: the load that they met, their time, and its variance.
    load: Average,
    time: Average,
    variance: Average,
    /// The time of those that met a light load, and that load.
    light: Average,
    light_load: Average,
    /// The load that the pending selections met. A reply does not say which of them it answers.
    selected: Average,
    /// Whether its latest call was a quick failure, which no queue explains.
    has_refused: bool,
}

impl Default for Limit {
    fn default() -> Self {
        let [load, time, variance, light, light_load, selected] = Default::default();
        Limit { calls: FIRST, load, time, variance, light, light_load, selected, has_refused: false }
    }
}

impl Limit {
    #[inline]
    pub fn has_room(&self, load: u64) -> bool {
        (load + 1) as i64 as f64 <= self.calls
    }

    /// Whether its limit stands for harm that was seen, and not merely for a load that has yet to be tried.
    pub fn is_crowded(&self) -> bool {
        self.light.weight() > 0.0 && self.time.mean() > CROWDED * self.light.mean()
    }

    /// For an arm that is down: whether that may be the doing of its load.
    pub fn is_swamped(&self) -> bool {
        self.is_crowded() && !self.has_refused
    }

    /// Takes over what another agent has learnt. The pending selections are its own.
    pub fn adopt(&mut self, theirs: &Limit) {
        *self = Limit { selected: self.selected, ..*theirs };
    }

    /// Both counts include the selection.
    #[inline]
    pub fn note_selection(&mut self, load: u64, pending: u64) {
        self.selected.add(load as i64 as f64, pending as i64 as f64);
    }

    /// `met` is the arm's load when a routed call was sent, with the call itself.
    #[inline]
    pub fn hear(&mut self, time: Time, met: Option<u64>, target: TimeTarget, is_up: bool) {
        let met = met.map_or(self.selected.mean().max(1.0), |met| met as i64 as f64);
        let most = target.time.unwrap_or(PATIENCE * self.light.mean());
        // All late calls count alike, so that one of them cannot outweigh many others.
        let late = 2.0 * most.max(self.light.mean());
        self.has_refused =
            matches!(time, Time::Failed(time) if time < NEARLY_DUE * (late / 2.0) || late == 0.0);
        // What an arm does while it is down says nothing of its capacity.
        if self.has_refused || !is_up {
            return;
        }
        let time = match time {
            Time::Taken(time) if self.light.weight() == 0.0 => time.clamp(0.0, 1e100),
            Time::Taken(time) => time.clamp(0.0, late.min(1e100)),
            Time::Failed(_) | Time::Overdue => late.min(1e100),
        };
        // At first any small load must do as a light one, but for calls that it seems to have made late.
        let is_early = self.light.weight() < MEMORY && time < late && met <= FIRST;
        if is_early || met <= self.light_load.mean().max(1.0) || late == 0.0 {
            self.light.add(time, MEMORY);
            self.light_load.add(met, MEMORY);
        }
        // Half a round of calls is enough to go by, and comes soon enough.
        let memory = (self.load.mean() / 2.0).max(MEMORY);
        if self.time.weight() > 0.0 {
            self.variance.add((time - self.time.mean()) * (time - self.time.mean()), memory.max(50.0));
        }
        self.time.add(time, memory);
        self.load.add(met, memory);
        let growth = self.growth(most, target.margin);
        let calls = self.load.mean() * growth + SPARE;
        // A quiet spell takes nothing from what an arm has shown that it can carry.
        self.calls = if growth >= 1.0 { calls.max(self.calls) } else { calls.max(1.0) };
    }

    /// The factor on the load at which calls would take the `most` that they may.
    #[inline]
    fn growth(&self, most: f64, margin: f64) -> f64 {
        let (Average(weight, time), Average(light_weight, light)) = (self.time, self.light);
        let sd = self.variance.mean().sqrt();
        let mut growth = most / (time + margin * sd);
        if growth < SLOWEST && light_weight >= 5.0 {
            // This is the light load's time, and two standard errors of its difference from the latest.
            let harmless = light + sd * (2.0 / weight + 2.0 / light_weight).sqrt();
            growth = if time <= harmless { SLOWEST } else { growth.max(harmless / time) };
        }
        // If calls take no time it is NaN, which `min` passes over.
        growth.min(FASTEST)
    }

    pub fn is_valid(&self) -> bool {
        let averages = [self.load, self.time, self.variance, self.light, self.light_load, self.selected];
        (1.0..1e15).contains(&self.calls)
            && self.load.mean().max(self.selected.mean()) < 1e14
            && averages.iter().all(|average| {
                (0.0..1e14).contains(&average.weight()) && (-1e100..1e201).contains(&average.mean())
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limit of an arm that is kept full, with at most 1,000 calls on offer.
    fn learnt(time: impl Fn(f64) -> f64) -> f64 {
        let mut limit = Limit::default();
        for _ in 0..50_000 {
            let load = limit.calls.min(1000.0) as u64;
            limit.hear(
                Time::Taken(time(load as f64)),
                Some(load),
                TimeTarget::for_share(3.0, 0.05, true),
                true,
            );
        }
        limit.calls
    }

    #[test]
    fn a_queue_is_filled_until_its_calls_are_just_in_time() {
        for slots in [1.0, 10.0, 200.0] {
            let calls = learnt(|load| (load / slots).max(1.0));
            assert!((2.5 * slots..=3.0 * slots + 1.0).contains(&calls), "{calls} for {slots} slots");
        }
    }

    #[test]
    fn load_that_does_no_harm_is_not_limited() {
        assert!([0.0, 1.0, 2.99, 50.0].iter().all(|&time| learnt(|_| time) > 1000.0));
    }
}
