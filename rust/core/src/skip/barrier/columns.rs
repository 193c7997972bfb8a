//! What a policy reads of each arm besides its count, sum and mean.

use crate::memory::stats::{ArmStats, Stats};
use crate::memory::{Recall, Tally, Width};
use crate::{cpu::vectorized, policies::Change, table::Table};
use fearless_simd::Simd;

#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub roots: bool,
    pub widths: bool,
    pub width: Width,
    /// The widths for whole n, as long as `width` is what the policy started with.
    pub table: Option<&'a Table>,
}

impl Columns<'_> {
    #[inline(always)]
    pub fn show(self, stats: &mut Stats, arm: usize, Tally { n, sum, mean, .. }: Tally) -> Change {
        let width = match self.table {
            _ if !self.widths => 0.0,
            Some(table) => table.at(crate::math::whole(n) as u64),
            None => self.width.of(n),
        };
        let was = stats.get(arm).mean;
        stats.set_some(arm, ArmStats { n, sum, mean, root: n.sqrt(), width }, self.roots, self.widths);
        Change { arm, was, is: mean }
    }

    /// Works out the roots and widths of all arms, after taking the counts of a memory that has `faded`.
    #[inline(never)]
    pub fn show_all<S: Simd>(&self, simd: S, stats: &mut Stats, faded: Option<&Recall>) {
        vectorized!(simd, {
            if let Some(recall) = faded {
                recall.show_faded(simd, stats);
            }
            stats.fill_functions(simd, self.roots, self.widths.then_some(self.width), None);
        });
    }
}
