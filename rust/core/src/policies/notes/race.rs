//! The largest of a score, and the runner-up that its barrier needs. Among many arms, a shortlist runs for all.
//!
//! A score may depend on one number x besides the arm's statistics, and must not fall as x rises. No arm off
//! the list has a score above `floor` while x is at most `limit`. An arm that is pulled joins the list.

use super::{Change, Notes};
use crate::cpu::{apart, each, vectorized};
use crate::memory::stats::Stats;
use crate::memory::view::{Arms, LOWEST, Podium, View};
use crate::policies::line::slack;
use crate::random::PolicyRng;
use fearless_simd::{f64x8, prelude::*};

/// With fewer arms, a pass over all of them is as quick.
pub const MANY_ARMS: usize = 100;

pub struct Race {
    /// The last result.
    podium: Podium,
    again: bool,
    /// The size of a large difference in scores.
    scale: f64,
    list: Option<Box<Shortlist>>,
    /// Choices since it last forgot everything. A list pays only if it is used again.
    heats: u64,
}

#[derive(Default)]
struct Shortlist {
    stats: Stats,
    arms: Vec<usize>,
    /// Each arm's place on the list, if it is on it.
    places: Vec<usize>,
    floor: f64,
    limit: f64,
    /// How far below the best score the floor is put, as a share of the scale.
    depth: f64,
    /// The length that balances a pass over the list with the passes over all arms that renew it.
    wanted: usize,
}

impl Race {
    pub fn new(scale: f64) -> Self {
        Race { podium: Podium::default(), again: false, scale, list: None, heats: 0 }
    }

    /// Returns the largest score. `later` gives an x that may soon be reached, from the list's depth.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        view: View<S>,
        (x, later): (f64, impl Fn(f64) -> f64),
        score: impl Fn(Arms<S>, f64) -> f64x8<S>,
    ) -> f64 {
        let before = self.podium.arm;
        if view.stats.arms() < MANY_ARMS {
            self.podium = view.podium(each!(|arms| score(arms, x)));
        } else {
            self.run_many(view, x, later, score);
        }
        self.again = self.podium.arm == before;
        self.podium.top
    }

    #[inline(never)]
    fn run_many<S: Simd>(
        &mut self,
        view: View<S>,
        x: f64,
        later: impl Fn(f64) -> f64,
        score: impl Fn(Arms<S>, f64) -> f64x8<S>,
    ) {
        vectorized!(view.simd, {
            let mut podium = self.field(view).podium(each!(|arms| score(arms, x)));
            if !self.list.as_ref().is_some_and(|list| x <= list.limit && podium.top > list.floor) {
                podium = self.renew(view, podium, (x, later), &score);
            }
            let arm = self.list.as_ref().map_or(podium.arm, |list| list.arms[podium.arm]);
            self.podium = Podium { arm, top: podium.top, rival: podium.rival.max(self.floor()) };
        });
    }

    /// The arm with the largest score in the last run, which must be given again. Exact ties are broken uniformly.
    #[inline(always)]
    pub fn winner<S: Simd>(
        &mut self,
        view: View<S>,
        rng: &mut PolicyRng,
        score: impl Fn(Arms<S>) -> f64x8<S>,
    ) -> usize {
        let Podium { top, rival, .. } = self.podium;
        if top > rival {
            return self.leader();
        }
        apart!(view.simd, {
            let Some(list) = &self.list else { return view.pick_at(rng, top, score) };
            let mut tied = Vec::new();
            self.field(view).list(&mut tied, each!(|arms| score(arms).simd_eq(top)));
            tied.iter_mut().for_each(|place| *place = list.arms[*place]);
            let rank = rng.index(tied.len());
            *tied.select_nth_unstable(rank).1
        })
    }

    /// `run`, for a score that depends on the arm alone.
    #[inline(always)]
    pub fn top<S: Simd>(&mut self, view: View<S>, score: impl Fn(Arms<S>) -> f64x8<S>) -> f64 {
        self.run(view, (0.0, |_| 0.0), each!(move |arms, _x| score(arms)))
    }

    /// Both steps, for such a score.
    #[inline(always)]
    pub fn argmax<S: Simd>(
        &mut self,
        view: View<S>,
        rng: &mut PolicyRng,
        score: impl Fn(Arms<S>) -> f64x8<S> + Copy,
    ) -> usize {
        self.top(view, score);
        self.winner(view, rng, score)
    }

    /// The winner's score.
    #[inline(always)]
    pub fn best(&self) -> f64 {
        self.podium.top
    }

    /// No other arm than the winner had a score above this.
    #[inline(always)]
    pub fn rival(&self) -> f64 {
        self.podium.rival
    }

    /// The same for any arm.
    #[inline(always)]
    pub fn rival_of(&self, arm: usize) -> f64 {
        if arm == self.leader() { self.podium.rival } else { self.podium.top }
    }

    #[inline(always)]
    pub fn leader(&self) -> usize {
        self.podium.arm
    }

    /// Whether the winner seems to be that of the run before, and so may lead for long.
    #[inline(always)]
    pub fn is_repeat(&self) -> bool {
        self.again
    }

    /// The arms that ran, and the winner's place among them.
    #[inline(always)]
    pub fn field<'a, S: Simd>(&'a self, view: View<'a, S>) -> View<'a, S> {
        View { stats: self.list.as_ref().map_or(view.stats, |list| &list.stats), ..view }
    }

    #[inline(always)]
    pub fn place(&self) -> usize {
        self.list.as_ref().map_or(self.podium.arm, |list| list.places[self.podium.arm])
    }

    /// No arm outside the field has a score above this, while x is at most `limit()`.
    #[inline(always)]
    pub fn floor(&self) -> f64 {
        self.list.as_ref().map_or(LOWEST, |list| list.floor)
    }

    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.list.as_ref().map_or(-LOWEST, |list| list.limit)
    }

    /// `podium` is that of the old field. Returns that of the new one.
    #[inline(always)]
    fn renew<S: Simd>(
        &mut self,
        view: View<S>,
        podium: Podium,
        (x, later): (f64, impl Fn(f64) -> f64),
        score: &impl Fn(Arms<S>, f64) -> f64x8<S>,
    ) -> Podium {
        self.heats += 1;
        if self.heats == 1 {
            return podium;
        }
        let list = self.list.get_or_insert_with(|| Shortlist::new(view.stats.arms()));
        // A guess at the best of all, which saves a pass.
        let mut top = podium.top.max(if x <= list.limit { list.floor } else { LOWEST });
        loop {
            let floor = top - list.depth * self.scale - slack(top.abs());
            let limit = later(list.depth).max(x);
            view.list(&mut list.arms, each!(|arms| score(arms, limit).simd_gt(floor)));
            list.take(view.stats, floor, limit);
            let podium = View { stats: &list.stats, ..view }.podium(each!(|arms| score(arms, x)));
            if podium.top > floor && (podium.top <= top || list.is_short()) {
                return podium;
            }
            top = view.max(each!(|arms| score(arms, x)));
        }
    }
}

impl Shortlist {
    fn new(arms: usize) -> Box<Self> {
        let (places, wanted) = (vec![0; arms], 8 + arms.isqrt());
        Box::new(Shortlist { places, wanted, depth: 0.01, limit: f64::NEG_INFINITY, ..Shortlist::default() })
    }

    /// Completes a new list of arms.
    fn take(&mut self, stats: &Stats, floor: f64, limit: f64) {
        if self.arms.is_empty() {
            self.arms.push(0);
        }
        self.stats.reset(self.arms.len());
        for (place, &arm) in self.arms.iter().enumerate() {
            self.stats.set(place, stats.get(arm));
            self.places[arm] = place;
        }
        (self.floor, self.limit) = (floor, limit);
        self.depth = (self.depth * if self.arms.len() > self.wanted { 0.8 } else { 1.25 }).clamp(1e-7, 1e7);
    }

    /// Copies the statistics of an arm that was pulled. Returns whether the list is still of use.
    #[inline(never)]
    fn follow(&mut self, stats: &Stats, arm: usize) -> bool {
        if self.arms.get(self.places[arm]) == Some(&arm) {
            self.stats.set(self.places[arm], stats.get(arm));
            return true;
        }
        self.places[arm] = self.arms.len();
        self.arms.push(arm);
        self.stats.push(stats.get(arm));
        self.is_short()
    }

    fn is_short(&self) -> bool {
        self.arms.len() < 3 * self.wanted
    }
}

impl Notes for Race {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, change: Change) {
        if self.list.as_mut().is_some_and(|list| !list.follow(view.stats, change.arm)) {
            self.forget();
        }
    }

    #[cold]
    fn forget(&mut self) {
        (self.list, self.heats) = (None, 0);
    }

    #[inline(always)]
    fn fade(&mut self) {
        if self.heats > 0 {
            self.forget();
        }
    }
}
