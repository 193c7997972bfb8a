//! Fences: conditions on every arm's statistics under which a choice stays, however they came about.
//!
//! A barrier needs the chosen arm to be the only one that changes. Under late feedback or forgetting it is not.

use super::line::{Corridor, slack};
use crate::cpu::each;
use crate::memory::{LEAST_N, stats::ArmStats, view::View};
use fearless_simd::{Simd, prelude::*};

/// What a policy is told when it is asked for a fence.
#[derive(Clone, Copy)]
pub struct Leeway {
    /// How far t may advance.
    pub steps: u64,
    /// How much of the lead the rivals should get. The chosen arm gets the rest.
    pub share: f64,
}

impl Leeway {
    /// For when the chosen arm stands still.
    #[inline(always)]
    pub fn for_rivals(steps: u64) -> Self {
        Leeway { steps, share: 0.97 }
    }

    /// A score between those of the runner-up and the winner.
    #[inline(always)]
    pub fn bar(self, rival: f64, top: f64) -> f64 {
        rival + self.share * (top - rival)
    }
}

/// The condition that `side` × (m − `level`)√n is above `least`.
#[derive(Clone, Copy)]
pub struct Bound {
    side: f64,
    level: f64,
    least: f64,
    /// `least` squared, with its sign. That saves the test a root.
    square: f64,
}

impl Bound {
    #[inline(always)]
    fn new(side: f64, (level, z): (f64, f64)) -> Self {
        let least = side * z + slack(z.abs());
        let square = least * least.abs() + 1e-290;
        Bound { side, level: level + side * slack(level.abs()), least, square }
    }

    #[inline(always)]
    fn standing(self, n: f64, mean: f64) -> f64 {
        let lead = (mean - self.level) * self.side;
        lead * lead.abs() * n
    }

    /// Whether an arm with these statistics is within it.
    #[inline(always)]
    pub fn admits(self, n: f64, mean: f64) -> bool {
        self.standing(n, mean) > self.square
    }

    /// For how many steps an arm that has this `standing` keeps within it, if ln n loses `decay` in each.
    #[inline(always)]
    fn lasts(self, standing: f64, decay: f64) -> u64 {
        match standing > self.square {
            true if decay > 0.0 && self.square > 0.0 => (0.99 * (standing / self.square).ln() / decay) as u64,
            true => u64::MAX,
            false => 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Fence {
    leader: Bound,
    rivals: Bound,
    /// It says nothing once t has advanced by more.
    pub steps: u64,
}

impl Fence {
    /// Each pair is a level and a z. The chosen arm's (m − level)√n stays above its z, and each rival's below theirs.
    #[inline(always)]
    pub fn new(leader: (f64, f64), rivals: (f64, f64), steps: u64) -> Self {
        Fence { leader: Bound::new(1.0, leader), rivals: Bound::new(-1.0, rivals), steps }
    }

    /// The same pair parts the chosen arm from its rivals, at any t.
    #[inline(always)]
    pub fn at(level: f64, z: f64) -> Self {
        Fence::new((level, z), (level, z), u64::MAX)
    }

    #[inline(always)]
    pub fn side(&self, is_chosen: bool) -> Bound {
        if is_chosen { self.leader } else { self.rivals }
    }

    /// For how many steps the arms that get no reward and lose none stay on their sides, if ln n loses `decay` in each.
    /// It is 0 unless all arms are on their sides now.
    #[inline(always)]
    pub fn lasts<S: Simd>(&self, view: View<S>, (chosen, gainer): (usize, usize), decay: f64) -> u64 {
        let nearest = view.rival(
            chosen,
            each!(|arms| {
                let lead = arms.mean - self.rivals.level;
                lead * lead.abs() * arms.n.max(LEAST_N)
            }),
        );
        let ArmStats { n, mean, .. } = view.stats.get(chosen);
        let own =
            self.leader.lasts(self.leader.standing(n, mean), if chosen == gainer { 0.0 } else { decay });
        own.min(self.rivals.lasts(-nearest, decay))
    }

    /// Where the sum of `other` must stay, if it alone gets rewards and nothing is forgotten.
    #[inline(always)]
    pub fn corridor<S: Simd>(
        &self,
        view: View<S>,
        (chosen, other): (usize, usize),
        steps: u64,
    ) -> Option<Corridor> {
        let (seen, steps) = (view.stats.get(other), steps.min(self.steps));
        let Bound { level, least, .. } = self.rivals;
        if self.lasts(view, (chosen, other), 0.0) > 0 {
            Some(Corridor::below(seen, steps, least, level))
        } else {
            None
        }
    }
}
