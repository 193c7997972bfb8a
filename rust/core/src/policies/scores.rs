//! Room for a score for each arm, for rules that cannot compute them twice or eight at a time.

use crate::view::{Arms, View};
use crate::{
    cpu::each,
    stats::{Seen, Stats},
};
use fearless_simd::{f64x8, prelude::*};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Eight([f64; 8]);

#[derive(Clone, Default)]
pub struct Scores(Vec<Eight>);

impl Scores {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Scores the arms one at a time, in order.
    pub fn fill(&mut self, stats: &Stats, mut score: impl FnMut(Seen) -> f64) {
        self.0.clear();
        self.0.resize(stats.groups().len(), Eight([f64::NEG_INFINITY; 8]));
        for (arm, seen) in stats.iter().enumerate() {
            self[arm] = score(seen);
        }
    }

    /// Scores the arms eight at a time, and returns the largest score.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, view: View<S>, mut score: impl FnMut(Arms<S>) -> f64x8<S>) -> f64 {
        if self.0.len() != view.stats.groups().len() {
            self.fill(view.stats, |_| 0.0);
        }
        let column = self.0.as_mut_slice();
        view.max(each!(|arms| {
            let scores = score(arms);
            scores.store_array(&mut column[arms.group()].0);
            scores
        }))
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
