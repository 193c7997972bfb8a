//! Which arms may get the next call. The policy chooses among those that are up, answering and not full.

use super::{
    health::Health, learning::Aspiration, outage::Outage, record::Record, room::least, state::State,
};
use crate::memory::{Memory, Opening};
use crate::{Result, math::log_f, random::Words, require};

/// The chance that a selection goes to an arm that is passed over for its silence, to see if it is back.
const SILENT_PROBE: f64 = 0.01;
/// An arm that is ruled out takes a silent one's calls only as fast as it answers: this many for each reply.
const STAND_IN: u64 = 2;
/// Among agents that share a record, about one probe in so many is sent twice.
const LOTS: f64 = 10.0;

pub enum Choice {
    Usual(usize),
    /// This call tries a silent arm, or any arm under the `probe` option.
    Probe(usize),
    ProbeOfOutage(usize),
}

pub struct Selector {
    opening: Opening,
    /// Whether the policy has limits, and what it aims at.
    pub limits: bool,
    pub aspiration: Aspiration,
    /// The arms that may be chosen now.
    pub eligible: Vec<usize>,
    /// The available arms that are down.
    down: Vec<usize>,
}

impl Selector {
    pub fn new(opening: Opening, limits: bool, aspiration: Aspiration) -> Self {
        Selector { opening, limits, aspiration, eligible: Vec::new(), down: Vec::new() }
    }

    /// Gives the choice if it is not the policy's to make, and else leaves the arms to choose among in `eligible`.
    /// `available` has an entry for each arm. Limits hold only if the call `is_timed`, since only such calls can raise them.
    pub fn narrow(
        &mut self,
        state: &mut State,
        available: Option<&[bool]>,
        now: f64,
        is_timed: bool,
    ) -> Result<Option<Choice>> {
        let arms = state.arms.len();
        self.eligible.clear();
        match available {
            Some(mask) => {
                require(mask.len() == arms, "the mask has the wrong length")?;
                self.eligible.extend((0..arms).filter(|&arm| mask[arm]));
            }
            None => self.eligible.extend(0..arms),
        }
        require(!self.eligible.is_empty(), "no arm is available")?;
        Ok(self
            .pass_over_the_troubled(state, now)
            .or_else(|| self.probe_any(state))
            .or_else(|| self.pass_over_the_full(state, is_timed)))
    }

    /// Nearly always every arm is up, is answering and is owed no opening, which one pass shows.
    #[inline(always)]
    fn pass_over_the_troubled(&mut self, state: &mut State, now: f64) -> Option<Choice> {
        let (rounds, max_pending) = (self.opening.rounds(), state.settings.max_pending);
        let is_well = |(arm, health): (&Record, &Health)| {
            // A policy without an opening may leave an arm untried for good.
            let is_opened = arm.n > 0.0 || rounds + arm.replies + arm.unanswered == 0;
            is_opened & (arm.unanswered.max(arm.withdrawn) < max_pending) & !health.is_down()
        };
        if rounds <= 1 && state.arms.iter().zip(&state.health).all(is_well) {
            self.down.clear();
            return None;
        }
        (self.pass_over_the_down(state, now))
            .or_else(|| self.open(state).map(Choice::Usual))
            .or_else(|| self.pass_over_the_quiet(state))
    }

    /// Like `pass_over_the_quiet`, it takes arms out of `eligible`, and returns a choice if that is not the policy's to make.
    fn pass_over_the_down(&mut self, state: &mut State, now: f64) -> Option<Choice> {
        self.down.clear();
        self.down.extend(self.eligible.iter().filter(|&&arm| state.health[arm].is_down()));
        let count = Some(self.down.len()).filter(|&count| count > 0)?;
        if count == self.eligible.len() {
            let given_up = self.limits.then(|| state.given_up(self.down.iter().copied())).flatten();
            return given_up.or_else(|| self.take_turns(state)).map(Choice::Usual);
        }
        let State { health, settings, selections, rng, unheard, .. } = state;
        let is_due = |outage: &Outage| outage.is_probe_due(*selections, now, settings.deadline, count as u64);
        let mut due = self.down.iter().filter(|&&arm| health[arm].outage.as_ref().is_some_and(is_due));
        // A probe falls due for all agents at once, so they draw lots for it. Each arm has a lot of its own, or the first
        // would take the probes of the rest.
        if let Some(&arm) = due.find(|_| *unheard == 0 || rng.uniform() * (LOTS * *unheard as f64) < 1.0) {
            return Some(Choice::ProbeOfOutage(arm));
        }
        self.eligible.retain(|&arm| !health[arm].is_down());
        None
    }

    /// Any of them may be the first to come back. The one with the latest hit starts, and one that keeps calls waiting past
    /// their deadline yields to those that keep fewer.
    fn take_turns(&self, State { arms, health, selections, .. }: &mut State) -> Option<usize> {
        let arm = self.down.iter().copied().min_by_key(|&arm| {
            let waiting = if arms[arm].overdue > 0 { arms[arm].busy() } else { 0 };
            (waiting, health[arm].outage.as_ref().map(|outage| outage.turn), !health[arm].latest_hit)
        })?;
        health[arm].outage.as_mut()?.turn = *selections + 1;
        Some(arm)
    }

    /// The opening counts calls, not replies. An arm whose replies have all left the window gets one more.
    fn open(&self, state: &mut State) -> Option<usize> {
        let (rounds, forgets) = (self.opening.rounds(), state.forgets());
        let State { arms, rng, settings, .. } = state;
        let round = |&arm: &usize| {
            let (arm, lacks) = (&arms[arm], arms[arm].lacks(rounds, forgets));
            let round = match arm.n == 0.0 {
                true => (arm.routed == 0 && (rounds > 0 || arm.replies > 0)).then_some(0),
                false => (arm.load() < lacks).then(|| rounds - lacks + arm.load()),
            };
            round.filter(|_| !arm.is_silent(settings.max_pending))
        };
        let earliest = self.eligible.iter().filter_map(round).min()?;
        self.opening.pick(self.eligible.iter().copied().filter(|arm| round(arm) == Some(earliest)), rng)
    }

    /// An arm is quiet if it is silent, or if the policy cannot judge it before the replies to its opening. Neither is evidence
    /// against it, so it gives way in full only to an arm that is not ruled out.
    fn pass_over_the_quiet(&mut self, state: &mut State) -> Option<Choice> {
        let (t, rounds, forgets) = (state.t(), self.opening.rounds(), state.forgets());
        let State { arms, rng, settings, noise, level, .. } = state;
        let is_silent = |arm: &usize| arms[*arm].is_silent(settings.max_pending);
        let is_quiet = |arm: &usize| is_silent(arm) || arms[*arm].lacks(rounds, forgets) > 0;
        self.eligible.iter().copied().find(is_quiet)?;
        // The first to answer are often those that fail, and their failures make the noise too large to rule them out.
        let is_opening = self.aspiration.is_mean && self.eligible.iter().any(|&arm| arms[arm].n == 0.0);
        let radius = if is_opening { 0.0 } else { *noise * (2.0 * log_f(t as f64)).sqrt() };
        let is_hopeful =
            |arm: &usize| arms[*arm].n == 0.0 || *level - arms[*arm].mean <= radius / arms[*arm].n.sqrt();
        let (all, hopeful) =
            (self.eligible.iter().copied(), self.eligible.iter().copied().filter(is_hopeful));
        let is_missed = hopeful.clone().next().is_some() && hopeful.clone().all(|arm| is_quiet(&arm));
        // A deadline will show soon enough whether an arm that is not silent has hung, so it needs no stand-in.
        let needs_stand_in = hopeful.clone().all(|arm| is_silent(&arm));
        let stands_in = |arm: &usize| needs_stand_in && arms[*arm].unanswered < STAND_IN;
        let serves = |arm: &usize| !is_quiet(arm) && (!is_missed || stands_in(arm));
        if all.clone().all(|arm| !serves(&arm)) {
            let rest = all.filter(|arm| !is_missed || is_hopeful(arm));
            return least(rest, |arm| arms[arm].load(), rng).map(Choice::Usual);
        }
        let silent = all.filter(is_silent);
        if silent.clone().next().is_some() && rng.uniform() < SILENT_PROBE {
            return rng.pick(silent).map(Choice::Probe);
        }
        self.eligible.retain(serves);
        None
    }

    fn pass_over_the_full(&mut self, state: &mut State, is_timed: bool) -> Option<Choice> {
        let aim = (is_timed && self.limits).then_some(self.aspiration)?;
        state.pass_over_the_full(&mut self.eligible, &self.down, aim).map(Choice::Usual)
    }

    fn probe_any(&self, State { settings, rng, .. }: &mut State) -> Option<Choice> {
        let probing = settings.probe > 0.0 && rng.uniform() < settings.probe;
        probing.then(|| Choice::Probe(self.eligible[rng.index(self.eligible.len())]))
    }
}
