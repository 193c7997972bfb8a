//! Each arm's Beta posterior: one more than its wins, and one more than its losses.

use super::{Change, Notes};
use crate::memory::stats::{ArmStats, Stats};
use crate::{memory::view::View, policies::unit::Unit, random::Pairs};
use fearless_simd::Simd;

pub struct Shapes {
    unit: Unit,
    /// If there is one, a win takes this much reward, and only whole wins count.
    pub cap: Option<f64>,
    /// Empty while blank.
    pairs: Vec<Pairs>,
}

impl Shapes {
    pub fn new(unit: Unit, cap: Option<f64>) -> Self {
        Shapes { unit, cap, pairs: Vec::new() }
    }

    #[inline(always)]
    pub fn update(&mut self, stats: &Stats) -> &[Pairs] {
        if self.pairs.is_empty() {
            self.fill(stats);
        }
        &self.pairs
    }

    /// Under a half-life, and in the agent, this comes before every choice.
    #[inline(never)]
    fn fill(&mut self, stats: &Stats) {
        for (index, group) in stats.groups().iter().enumerate() {
            let seen =
                |lane: usize| ArmStats { n: group.n[lane], sum: group.sum[lane], ..ArmStats::default() };
            let shapes = std::array::from_fn(|lane| self.of(seen(lane)));
            self.pairs.push(Pairs::new(shapes, stats.arms() - 8 * index));
        }
    }

    #[inline(always)]
    fn set(&mut self, stats: &Stats, arm: usize) {
        if arm / 8 < self.pairs.len() {
            let (a, b) = self.of(stats.get(arm));
            self.pairs[arm / 8].set(arm % 8, a, b);
        }
    }

    #[inline(always)]
    pub fn of(&self, seen: ArmStats) -> (f64, f64) {
        let wins = self.unit.wins(seen);
        let wins = self.cap.map_or(wins, |cap| (wins / cap).floor().min(seen.n));
        (1.0 + wins, 1.0 + (seen.n - wins))
    }
}

impl Notes for Shapes {
    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, change: Change) {
        self.set(view.stats, change.arm);
    }

    fn forget(&mut self) {
        self.pairs.clear();
    }
}
