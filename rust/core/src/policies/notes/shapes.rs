//! Each arm's Beta posterior: one more than its wins, and one more than its losses.

use super::{Change, Notes};
use crate::stats::Stats;
use crate::{policies::unit::Unit, random::Pairs, view::View};
use fearless_simd::Simd;

#[derive(Clone)]
pub struct Shapes {
    unit: Unit,
    /// If there is one, a win takes this much reward, and only whole wins count.
    cap: Option<f64>,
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

    #[cold]
    fn fill(&mut self, stats: &Stats) {
        self.pairs.resize(stats.groups().len(), Pairs::SPARE);
        (0..stats.arms()).for_each(|arm| self.set(stats, arm));
    }

    #[inline(always)]
    fn set(&mut self, stats: &Stats, arm: usize) {
        let Some(pairs) = self.pairs.get_mut(arm / 8) else { return };
        let (seen, wins) = (stats.get(arm), self.unit.wins(stats.get(arm)));
        let wins = self.cap.map_or(wins, |cap| (wins / cap).floor().min(seen.n));
        pairs.set(arm % 8, 1.0 + wins, 1.0 + (seen.n - wins));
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
