//! What a driver may ask of a policy.

use super::heap::Heap;
use crate::memory::{Knowledge, Memory, Needs, Opening};
use crate::{Result, random::PolicyRng, world::Draws};

/// A policy, with its state in up to eight runs that go in step. A run is named by its lane.
///
/// The driver plays the opening and keeps the memory `M`. For each later step it calls `prepare` and then `choose`.
/// They are apart so that Python can score many learners' runs in one call, and so that the agent need not hold its
/// lock while a user's code runs. That code may run only in `choose`.
pub trait Learner<M: Memory> {
    fn opening(&self) -> Opening {
        Opening::Rounds(1)
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Hears an arm and its reward for each run. Every reward comes here as it arrives, those of the opening too.
    #[inline(always)]
    fn observe(&mut self, _pulls: &[(usize, f64)]) {}

    /// It takes the place of `observe` under a bar for each step.
    #[inline(always)]
    fn observe_draws(&mut self, draws: Draws) {
        self.observe(draws.pulls);
    }

    /// Reads what the next choices need from the memory.
    fn prepare(&mut self, memory: &M, request: Request);

    /// Sets an eligible arm for each run that is asked, and leaves the others alone. The request is that of `prepare`.
    fn choose(&mut self, request: Request, rngs: &mut [PolicyRng], arms: &mut [usize]) -> Result<()>;

    /// The arm is gone for good, and the later arms move up. One that may only not be chosen is left out of requests.
    fn retire(&mut self, _arm: usize) {}

    /// The rewards that a user's rule has observed in its first run and is yet to be shown, if it reads them.
    fn news(&mut self) -> Option<&mut Vec<(usize, f64)>> {
        None
    }

    /// What a compiled rule keeps in this lane, given how many arms there are now.
    fn state(&mut self, _lane: usize, _arms: usize) -> Option<RuleState> {
        None
    }

    /// Appends the numbers that a compiled rule reports of this lane's run.
    fn report(&mut self, _lane: usize, _moment: Moment, _numbers: &mut Vec<f64>) {}
}

/// A rule reports its number fields at each checkpoint, and at the end its `per_arm` lists among them.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Checkpoint,
    End,
}

/// What a user's policy reads, of the things that are kept only for those that do.
#[derive(Clone, Copy, Default)]
pub struct Reads {
    pub news: bool,
    pub rewards: bool,
    pub variances: bool,
    pub prices: bool,
    pub sums: bool,
    /// It reads the bar, the draws or both.
    pub bar: bool,
}

impl Reads {
    pub(super) fn needs(self) -> Needs {
        Needs { variances: self.variances, steady_sums: self.sums, ..Needs::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The lanes whose next arm is the policy's to choose, as bits.
    pub asked: u64,
    /// The arms to choose among, in order. If they have changed, the memory's news must be `Much`.
    pub eligible: &'a [usize],
    /// A driver of simulated runs lends its memory to `choose` as well, which saves a built-in policy a copy.
    pub knowledge: Option<&'a Knowledge>,
}

impl Request<'_> {
    #[inline(always)]
    pub fn asks(self, lane: usize) -> bool {
        self.asked >> lane & 1 == 1
    }

    /// Where the arm stands among the eligible ones, if it is one.
    #[inline(always)]
    pub fn place_of(self, arm: usize) -> Option<usize> {
        place_among(self.eligible, arm)
    }
}

/// The `arms` are in order.
#[inline(always)]
pub(super) fn place_among(arms: &[usize], arm: usize) -> Option<usize> {
    if arms.get(arm) == Some(&arm) { Some(arm) } else { arms.binary_search(&arm).ok() }
}

/// Each eligible arm's rewards in the first run's window, oldest first and in the form that `of` gives them.
pub(super) fn held_rewards<T>(memory: &impl Memory, request: Request, of: fn(f64) -> T) -> Vec<Vec<T>> {
    let with_room =
        |&arm: &usize| Vec::with_capacity(memory.window().map_or(0, |window| window.part(0, arm).n() + 1));
    let mut rewards: Vec<_> = request.eligible.iter().map(with_room).collect();
    for (arm, reward) in memory.window().into_iter().flat_map(|window| window.oldest_first(0)) {
        request.place_of(arm).into_iter().for_each(|place| rewards[place].push(of(reward)));
    }
    rewards
}

/// A compiled rule between two choices.
pub struct RuleState {
    /// The arms that it was last shown.
    pub shown: Vec<usize>,
    /// Its fields. Each `per_arm` list has an entry for every arm, shown or not.
    pub heap: Heap,
    /// While it is shown only some arms, the fields of the copy that waits for them all.
    pub waiting: Option<Heap>,
}
