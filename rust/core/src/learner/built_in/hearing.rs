//! Tells a policy that keeps its own statistics (`Policy::HEARS`) which rewards come, and which go.

use super::instances::Instances;
use crate::learner::interface::{Request, held_rewards, place_among};
use crate::{memory::Memory, policies::Spec};
use std::collections::VecDeque;

#[derive(Clone)]
pub struct Hearing {
    arms: usize,
    /// The arms whose rewards the policy still keeps, once a search has taken some out of play.
    shown: Option<Vec<usize>>,
    window: Option<usize>,
    /// The window's pulls, oldest first, with one for each lane in a row.
    held: VecDeque<(usize, f64)>,
}

impl Hearing {
    pub fn new(spec: &Spec) -> Self {
        Hearing { arms: spec.arms, shown: None, window: spec.window, held: VecDeque::new() }
    }

    #[inline(always)]
    pub fn observe(&mut self, instances: &mut dyn Instances, pulls: &[(usize, f64)]) {
        if let Some(window) = self.window {
            if self.held.len() == window * pulls.len() {
                let mut oldest = [(0, 0.0); crate::memory::LANES];
                oldest.iter_mut().zip(self.held.drain(..pulls.len())).for_each(|(slot, pull)| *slot = pull);
                self.by_place(&oldest[..pulls.len()], |pulls| instances.unhear(pulls));
            }
            self.held.extend(pulls);
        }
        self.by_place(pulls, |pulls| instances.hear(pulls));
    }

    /// Only a search has arms that leave for good, and it has one run to a learner.
    #[inline(always)]
    fn by_place(&self, pulls: &[(usize, f64)], tell: impl FnOnce(&[(usize, f64)])) {
        match &self.shown {
            None => tell(pulls),
            Some(shown) => place_among(shown, pulls[0].0).map_or((), |place| tell(&[(place, pulls[0].1)])),
        }
    }

    /// Retires the arms that are no longer eligible.
    #[inline(always)]
    pub fn narrow(&mut self, instances: &mut dyn Instances, request: Request) {
        if request.eligible.len() < self.shown.as_ref().map_or(self.arms, Vec::len) {
            let shown = self.shown.replace(request.eligible.to_vec());
            for (place, arm) in
                shown.unwrap_or_else(|| (0..self.arms).collect()).into_iter().enumerate().rev()
            {
                if request.place_of(arm).is_none() {
                    instances.retire(place);
                }
            }
        }
    }
}

/// In the agent, an outage can take any reward back. So a fresh policy hears the window before each choice.
pub fn retell(instances: &mut dyn Instances, memory: &impl Memory, request: Request) {
    instances.rebuild(0, memory.aim(0));
    for (place, mut rewards) in held_rewards(memory, request, |reward| reward).into_iter().enumerate() {
        // A policy that keeps its rewards sorted then only appends.
        rewards.sort_unstable_by(f64::total_cmp);
        rewards.into_iter().for_each(|reward| instances.hear(&[(place, reward)]));
    }
}
