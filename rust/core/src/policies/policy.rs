//! What a policy is to the engines that play it.

use super::{Clock, Corridor, Fence, Leeway, Line, Notes, Sampling, clock::ClockTable};
use crate::memory::view::View;
use crate::memory::{Abreast, Opening, Sure, Width};
use crate::random::{Coin, PolicyRng};
use crate::table::{Entries, Table};
use fearless_simd::Simd;
use serde::{Deserialize, de::DeserializeOwned};

/// What a policy is built from, besides its options.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub level: f64,
    pub noise: f64,
    /// Rewards arrive negated.
    pub minimize: bool,
    /// These two are 0 in the live agent.
    pub arms: usize,
    pub horizon: u64,
    pub(super) clocks: &'a ClockTable,
}

impl Setting<'_> {
    /// The policy's one function of t. It must depend on neither the level nor the noise: see [`Clock::times`].
    pub fn clock(self, formula: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Clock {
        self.clocks.clock(formula)
    }
}

/// A policy that the registry can build.
pub trait Build: Policy {
    type Options: DeserializeOwned + Copy + Send + Sync;

    fn new(setting: Setting, options: Self::Options) -> Self;
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct NoOptions {}

pub trait Policy: Sized + Send + Sync + 'static {
    /// Whether the leap engine is compiled for it. That needs a barrier with no ceiling and no coin, or a `sampling`.
    const LEAPS: bool = Self::SAMPLES;
    /// Whether it has a `sampling`.
    const SAMPLES: bool = false;
    /// Whether it has a `barrier`. Without one it is asked at every step.
    const BARRIER: bool = true;
    /// Whether the loop of `skip/barrier` is compiled for it, which is most of what a policy adds to the build.
    const OWN_LOOP: bool = Self::BARRIER;
    /// Whether it reads `root`. A policy that does not is spared the square root.
    const ROOTS: bool = false;
    /// Whether it reads `width`.
    const WIDTHS: bool = true;
    /// Whether it reads the `arrivals`, which is the order of the arms' first pulls.
    const ARRIVALS: bool = false;
    /// Whether it reads the `traffic`, which is each arm's price and pending pulls.
    const TRAFFIC: bool = false;
    /// Whether it reads the arms' `deviations`.
    const VARIANCES: bool = false;
    /// Whether it reads each arm's chance of reaching the step's bar as its mean, if there is a bar for each step.
    const SURVIVAL: bool = false;
    /// Whether it keeps its own statistics from what it `hear`s. It reads no more of its view than t and the number of arms.
    const HEARS: bool = false;
    /// Whether it can then also `unhear` a reward and `retire` an arm.
    const UNHEARS: bool = false;
    /// Whether it has the [`crate::memory::usual_half_life`] unless it is told how to forget.
    const FORGETS: bool = false;
    /// Whether the live agent learns a limit on each arm's calls in flight for it.
    const LIMITS: bool = false;
    /// Whether each choice follows from the statistics alone, so that arms can come, go and be forgotten between choices.
    const LIVE: bool = true;
    /// Whether it can take rewards that arrive after later choices.
    const LATE: bool = true;
    /// Whether it can choose for eight runs at once.
    const SURE: bool = false;
    /// Whether it then plays the highest draw from the arms' normal posteriors. It needs no `sure` for that.
    const NORMALS: bool = false;

    fn opening(&self) -> Opening {
        Opening::Rounds(1)
    }

    /// Whether it reads each arm's `squares` and the `overall` rewards. Only a half-life keeps those.
    #[inline(always)]
    fn reads_overall(&self) -> bool {
        false
    }

    /// The function of n that the caller keeps as each arm's `width`.
    fn width(&self) -> Width {
        Width::INVERSE_ROOT
    }

    /// The same for whole n. A policy that is not `LIVE` meets no other, and may give any function here.
    fn widths(&self, entries: Entries) -> Table {
        self.width().table(entries)
    }

    /// What it remembers of the arms between choices, for the caller to keep up.
    #[inline(always)]
    fn notes(&mut self) -> impl Notes {}

    /// Every reward comes here as it arrives, those of the opening too.
    #[inline(always)]
    fn hear(&mut self, _arm: usize, _reward: f64) {}

    /// Asked after `choose` gave `arm`, whose next `rewards` arrive at once. It hears the first, and goes on for as long
    /// as `choose` would give that arm again, with the draws that this would take. Returns how many it heard.
    #[inline(always)]
    fn hear_stretch(&mut self, arm: usize, rewards: &[f64], _rng: &mut PolicyRng) -> usize {
        self.hear(arm, rewards[0]);
        1
    }

    /// A reward that it has heard leaves the window.
    fn unhear(&mut self, _arm: usize, _reward: f64) {}

    /// The arm is gone for good, and the later arms move up.
    fn retire(&mut self, _arm: usize) {}

    /// The first half of a long rule, apart so that it can overlap with other runs' work.
    #[inline(always)]
    fn prepare<S: Simd>(&mut self, _view: View<S>, _rng: &mut PolicyRng) {}

    /// The rule itself, after `prepare`.
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize;

    #[inline(always)]
    fn decide<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.prepare(view, rng);
        self.choose(view, rng)
    }

    /// Whether `sure` may be asked, given the policy's options.
    fn has_sure(&self) -> bool {
        Self::SURE
    }

    /// For eight runs at once: what `decide` would give without breaking a tie, in the runs where that is beyond doubt.
    /// It takes the level and the noise from `runs`.
    #[inline(always)]
    fn sure<S: Simd>(&self, runs: Abreast<S>) -> Sure<S> {
        Sure::never(runs.simd)
    }

    /// How `decide` would choose, if it would now go by a draw from each arm's posterior. Pulls of one arm may end that only
    /// if that arm is then chosen for certain.
    #[inline(always)]
    fn sampling<S: Simd>(&mut self, _view: View<S>) -> Option<Sampling<'_>> {
        None
    }

    /// Asked after `choose` gave `arm`. Promises, for each k from 1 to the line's `steps`: if `arm` alone is
    /// pulled k more times and its sum is then above the line,
    /// `choose` would give it again, without a random draw.
    #[inline(always)]
    fn barrier<S: Simd>(&self, _view: View<S>, _arm: usize, _steps: u64) -> Option<Line> {
        None
    }

    /// Asked after `choose` gave `arm`. Promises that `choose` would give it again, without a random draw, for any
    /// statistics in which all arms are on their sides of the fence. They need not be so now.
    #[inline(always)]
    fn fence<S: Simd>(&self, _view: View<S>, _arm: usize, _leeway: Leeway) -> Option<Fence> {
        None
    }

    /// Promises what `barrier` does, but while the rewards of an `other` arm arrive and its sum stays in the corridor.
    #[inline(always)]
    fn bystander<S: Simd>(
        &self,
        view: View<S>,
        (arm, other): (usize, usize),
        steps: u64,
    ) -> Option<Corridor> {
        self.fence(view, arm, Leeway::for_rivals(steps))?.corridor(view, (arm, other), steps)
    }

    /// Whether the noise has no part in a choice while some arm's mean reaches the level. A stretch of such choices need not
    /// end where a new estimate of it is due.
    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        false
    }

    /// For a rule that first tosses a coin: the barrier holds only while it comes up false,
    /// and each step that it vouches for takes one toss.
    #[inline(always)]
    fn coin(&self) -> Option<Coin> {
        None
    }

    /// For a barrier that also needs the sum to stay low: a line that the negated sum must clear.
    #[inline(always)]
    fn ceiling<S: Simd>(&self, _view: View<S>, _arm: usize, _steps: u64) -> Option<Line> {
        None
    }
}
