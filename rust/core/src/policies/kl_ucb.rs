//! KL-UCB (Garivier and Cappé, 2011), with the paper's f(t).

use super::{Build, NoOptions, Policy, Setting, scores::Scores, unit::Unit};
use crate::math::{kl, kl_upper, log_f};
use crate::{random::PolicyRng, stats::Seen, table::Table, view::View};
use fearless_simd::Simd;

#[derive(Clone)]
pub struct KlUcb {
    unit: Unit,
    budget: Table,
    indices: Scores,
    /// The last choice. It is only a guess at a high index, and never changes the next one.
    hint: usize,
}

impl Build for KlUcb {
    type Options = NoOptions;

    fn new(setting: Setting, _: NoOptions) -> Self {
        let budget = Table::new(setting.entries, log_f);
        KlUcb { unit: Unit::new(setting), budget, indices: Scores::default(), hint: 0 }
    }
}

impl Policy for KlUcb {
    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let (unit, budget) = (self.unit, self.budget.at(view.t()));
        let index = |seen: Seen| kl_upper(unit.rate(seen.mean), budget / seen.n);
        // Solving is slow, so it is skipped for an arm whose index is plainly below the hint's.
        let bar = index(view.stats.get(self.hint.min(view.stats.arms() - 1))) - 1e-6;
        let indices = self.indices.fill(view, |seen| {
            let rate = unit.rate(seen.mean);
            if rate < bar && kl(rate, bar) > budget / seen.n + 1e-12 { 0.0 } else { index(seen) }
        });
        self.hint = indices.argmax(view, rng);
        self.hint
    }
}
