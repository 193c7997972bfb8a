//! Room for a score for each arm, for rules that cannot compute them twice or eight at a time.

use crate::cpu::Row;
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::view::Arms;
use fearless_simd::{f64x8, prelude::*};
use std::ops::{Index, IndexMut};

#[derive(Default)]
pub struct Scores(Vec<Row>);

impl Scores {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives every arm −∞.
    #[inline(never)]
    pub fn blank(&mut self, stats: &Stats) {
        self.0.clear();
        self.0.resize(stats.groups().len(), Row([f64::NEG_INFINITY; 8]));
    }

    #[inline(always)]
    pub fn rows(&mut self) -> &mut [Row] {
        &mut self.0
    }

    /// Scores the arms one at a time, in order.
    pub fn fill(&mut self, stats: &Stats, mut score: impl FnMut(ArmStats) -> f64) {
        self.blank(stats);
        for (arm, seen) in stats.iter().enumerate() {
            self[arm] = score(seen);
        }
    }

    #[inline(always)]
    pub fn of<S: Simd>(&self, arms: Arms<S>) -> f64x8<S> {
        f64x8::load_array_ref(arms.n.simd, &self.0[arms.group()].0)
    }
}

impl Index<usize> for Scores {
    type Output = f64;

    #[inline(always)]
    fn index(&self, arm: usize) -> &f64 {
        &self.0[arm / 8].0[arm % 8]
    }
}

impl IndexMut<usize> for Scores {
    #[inline(always)]
    fn index_mut(&mut self, arm: usize) -> &mut f64 {
        &mut self.0[arm / 8].0[arm % 8]
    }
}
