//! Which arm gets the next call. The policy chooses among those that are up, answering and not full.

use super::{Record, State, learning::Aspiration, outage::Outage};
use crate::memory::stats::{ArmStats, Stats};
use crate::policies::{Brain, Brains, Opening, Spec};
use crate::random::{PolicyRng, Words};
use crate::{Result, cpu::Cpu, math::log_f, require, target::allowed_misses, target::sign};

/// The chance that a selection goes to an arm that is passed over for its silence, to see if it is back.
const SILENT_PROBE: f64 = 0.01;
/// An arm that is ruled out takes a silent one's calls only as fast as it answers: this many for each reply.
const STAND_IN: u64 = 2;

pub enum Choice {
    Usual(usize),
    /// Of a silent arm, or of any arm by the `probe` option.
    Probe(usize),
    ProbeOfOutage(usize),
}

pub struct Selector {
    spec: Spec,
    /// The one that the policy aims at, in the user's units.
    level: f64,
    cpu: Cpu,
    pub brain: Brain,
    /// The arms that may be chosen now, and their statistics: the policy sees no others.
    eligible: Vec<usize>,
    stats: Stats,
    /// The available arms that are down.
    down: Vec<usize>,
    /// Each arm's width, and the n that it was computed for.
    widths: Vec<(f64, f64)>,
}

impl Selector {
    pub fn new(spec: Spec, level: f64, noise: f64) -> Result<Self> {
        let (cpu, brain) = (Cpu::select()?, compile(&spec, level, noise)?);
        Ok(Selector {
            spec,
            level,
            cpu,
            brain,
            eligible: Vec::new(),
            down: Vec::new(),
            stats: Stats::default(),
            widths: Vec::new(),
        })
    }

    pub fn aim(&self) -> Aspiration {
        let Brain { forgets, spreads, .. } = self.brain;
        let allowed = (forgets && !spreads).then(|| allowed_misses(self.level, self.spec.minimize));
        Aspiration {
            level: self.level,
            sign: sign(self.spec.minimize),
            allowed,
            rate: allowed,
            forgets,
            spreads,
        }
    }

    pub fn rebuild(&mut self, level: f64, noise: f64) -> Result<()> {
        (self.brain, self.level) = (compile(&self.spec, level, noise)?, level);
        self.widths.clear();
        Ok(())
    }

    /// `available` has an entry for each arm. Limits hold only if the call `is_timed`, since only such calls can raise them.
    pub fn choose(
        &mut self,
        state: &mut State,
        available: Option<&[bool]>,
        now: f64,
        is_timed: bool,
    ) -> Result<Choice> {
        let arms = state.arms.len();
        require(available.is_none_or(|mask| mask.len() == arms), "the mask has the wrong length")?;
        self.eligible.clear();
        self.eligible.extend((0..arms).filter(|&arm| available.is_none_or(|mask| mask[arm])));
        require(!self.eligible.is_empty(), "no arm is available")?;
        if self.brain.noise != state.noise {
            self.rebuild(self.level, state.noise)?;
        }
        let forced = (self.pass_over_the_down(state, now))
            .or_else(|| self.open(state).map(Choice::Usual))
            .or_else(|| self.pass_over_the_quiet(state))
            .or_else(|| self.probe_any(state))
            .or_else(|| self.pass_over_the_full(state, is_timed));
        Ok(forced.unwrap_or_else(|| Choice::Usual(self.ask_policy(state))))
    }

    /// Like `pass_over_the_quiet`, it takes arms out of `eligible`, and returns a choice if that is not the policy's to make.
    fn pass_over_the_down(&mut self, state: &mut State, now: f64) -> Option<Choice> {
        self.down.clear();
        self.down.extend(self.eligible.iter().filter(|&&arm| state.health[arm].is_down()));
        let count = Some(self.down.len()).filter(|&count| count > 0)?;
        if count == self.eligible.len() {
            let given_up = self.brain.limits.then(|| state.given_up(self.down.iter().copied())).flatten();
            return given_up.or_else(|| self.take_turns(state)).map(Choice::Usual);
        }
        let State { health, settings, selections, .. } = state;
        let is_due = |outage: &Outage| outage.is_probe_due(*selections, now, settings.deadline, count as u64);
        if let Some(&arm) = self.down.iter().find(|&&arm| health[arm].outage.as_ref().is_some_and(is_due)) {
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

    /// The opening counts selections, not replies: one request for each arm that has never replied, or whose
    /// replies have all left the window.
    fn open(&self, state: &mut State) -> Option<usize> {
        let State { arms, rng, settings, .. } = state;
        let is_fresh = |arm: &Record| arm.n == 0.0 && arm.routed == 0 && !arm.is_silent(settings.max_pending);
        let mut fresh = self.eligible.iter().copied().filter(|&arm| is_fresh(&arms[arm]));
        match self.brain.opening {
            Opening::Rounds(0) => fresh.find(|&arm| arms[arm].replies > 0),
            Opening::Rounds(_) => fresh.next(),
            Opening::Shuffled => pick(fresh, rng),
        }
    }

    /// An arm is quiet if it is silent, or if the policy cannot judge it before its first reply. Neither is evidence
    /// against it, so it gives way in full only to an arm that is not ruled out.
    fn pass_over_the_quiet(&mut self, state: &mut State) -> Option<Choice> {
        let (t, needs_reply) = (state.t(), self.brain.opening != Opening::Rounds(0));
        let State { arms, rng, settings, noise, .. } = state;
        let is_silent = |arm: &usize| arms[*arm].is_silent(settings.max_pending);
        let is_quiet = |arm: &usize| is_silent(arm) || (needs_reply && arms[*arm].n == 0.0);
        self.eligible.iter().copied().find(is_quiet)?;
        // The first to answer are often those that fail, and their failures make the noise too large to rule them out.
        let is_opening = self.brain.spreads && self.eligible.iter().any(|&arm| arms[arm].n == 0.0);
        let radius = if is_opening { 0.0 } else { *noise * (2.0 * log_f(t as f64)).sqrt() };
        let level = sign(self.spec.minimize) * self.level;
        let is_hopeful =
            |arm: &usize| arms[*arm].n == 0.0 || level - arms[*arm].mean <= radius / arms[*arm].n.sqrt();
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
            return pick(silent, rng).map(Choice::Probe);
        }
        self.eligible.retain(serves);
        None
    }

    fn pass_over_the_full(&mut self, state: &mut State, is_timed: bool) -> Option<Choice> {
        let aim = (is_timed && self.brain.limits).then(|| self.aim())?;
        state.pass_over_the_full(&mut self.eligible, &self.down, aim).map(Choice::Usual)
    }

    fn probe_any(&self, State { settings, rng, .. }: &mut State) -> Option<Choice> {
        let probing = settings.probe > 0.0 && rng.uniform() < settings.probe;
        probing.then(|| Choice::Probe(self.eligible[rng.index(self.eligible.len())]))
    }

    fn ask_policy(&mut self, state: &mut State) -> usize {
        let Selector { brain, eligible, stats, widths, .. } = self;
        stats.reset(eligible.len());
        (stats.t, stats.unseen) = (state.t(), 0);
        widths.resize(state.arms.len(), (0.0, 0.0));
        for (place, &arm) in eligible.iter().enumerate() {
            let (record @ &Record { n, sum, mean, arrival, .. }, cached) =
                (&state.arms[arm], &mut widths[arm]);
            if brain.widths && cached.1 != n {
                *cached = (brain.width.of(n), n);
            }
            stats.set(
                place,
                ArmStats { n, sum, mean, root: if brain.roots { n.sqrt() } else { 0.0 }, width: cached.0 },
            );
            if brain.arrivals && arrival > 0 {
                stats.set_arrival(place, arrival);
            }
            if brain.traffic {
                stats.unseen += record.busy();
                let traffic = &mut stats.traffic_mut()[place / 8];
                traffic.pending[place % 8] = record.busy() as i64 as f64;
                traffic.price[place % 8] = state.prices.get(arm).copied().unwrap_or(0.0);
            }
        }
        if brain.spreads {
            stats.squares.clear();
            stats.squares.extend(eligible.iter().map(|&arm| state.arms[arm].squares));
            stats.overall = state.overall;
        }
        // Arms come, go and fade between two choices.
        eligible[brain.decide(self.cpu, stats, None, &mut state.rng)]
    }
}

fn compile(spec: &Spec, level: f64, noise: f64) -> Result<Brain> {
    Ok(Brains::new(spec, noise, 0)?.make(sign(spec.minimize) * level, noise))
}

fn pick(mut arms: impl Iterator<Item = usize> + Clone, rng: &mut PolicyRng) -> Option<usize> {
    let rank = rng.index(arms.clone().count());
    arms.nth(rank)
}

/// Ties are broken uniformly.
pub(super) fn least(
    arms: impl Iterator<Item = usize> + Clone,
    key: impl Fn(usize) -> u64,
    rng: &mut PolicyRng,
) -> Option<usize> {
    let least = arms.clone().map(&key).min()?;
    pick(arms.filter(|&arm| key(arm) == least), rng)
}
