//! Measures one run by the regrets that were asked for. It sees only the stretches that one of them needs.

use super::{meter::Meter, outlook::Outlook, requested::Requested};
use crate::{cpu::each, cpu::vectorized, memory::stats::Stats};
use fearless_simd::{Fallback, Simd};
use std::sync::Arc;

/// Rewards are drawn again at least once in so many steps, which leaves time to stop for Ctrl-C.
const LONGEST_BACKLOG: u64 = 1 << 18;

#[derive(Clone)]
pub struct Meters {
    requested: Arc<Requested>,
    meters: Vec<Meter>,
    outlook: Outlook,
    /// Up to this step, some meter needs every stretch.
    follows_until: u64,
    backlog_due: u64,
    /// A row of the regrets for each checkpoint so far, and how many rows that is.
    pub curve: Vec<f64>,
    rows: usize,
}

impl Meters {
    pub fn new(requested: &Arc<Requested>, run: u64) -> Self {
        let mut outlook = Outlook::new(requested, run);
        let mut first_truths = || {
            (0..requested.world.arms())
                .map(|arm| outlook.truth(Fallback::new(), requested, arm, 1).0)
                .collect()
        };
        let meters: Vec<_> = requested
            .regrets
            .iter()
            .map(|regret| Meter::new(requested, regret, run, &mut first_truths))
            .collect();
        let last_step = |meter: &Meter| if let Meter::InOrder(meter) = meter { meter.last_step } else { 0 };
        Meters {
            requested: requested.clone(),
            follows_until: meters.iter().map(last_step).max().unwrap_or(0),
            backlog_due: if requested.reads_rewards() { LONGEST_BACKLOG } else { u64::MAX },
            meters,
            outlook,
            curve: Vec::new(),
            rows: 0,
        }
    }

    /// Notes so many pulls of an arm, given the `stats` from before them. Returns the next step that it must see.
    #[inline(never)]
    pub fn note<S: Simd>(
        &mut self,
        simd: S,
        checkpoints: &[u64],
        stats: &Stats,
        (arm, count): (usize, u64),
    ) -> u64 {
        vectorized!(simd, {
            let (mut t, end) = (stats.t, stats.t + count);
            while t < end {
                let checkpoint = checkpoints[self.rows];
                let next = self.follow(simd, arm, t, end.min(checkpoint + 1));
                if next > checkpoint.min(self.backlog_due) {
                    self.read(simd, stats, (arm, next - stats.t), next > checkpoint);
                }
                t = next;
            }
            let checkpoint = checkpoints.get(self.rows).copied().unwrap_or(u64::MAX);
            if end <= self.follows_until { 0 } else { checkpoint.min(self.backlog_due) }
        })
    }

    /// Enters the arm's pulls from step `t` on, for as long as it stays the same. Returns the next step, at most `end`.
    #[inline(always)]
    fn follow<S: Simd>(&mut self, simd: S, arm: usize, t: u64, end: u64) -> u64 {
        if t > self.follows_until {
            return end;
        }
        let (truth, until) = self.outlook.truth(simd, &self.requested, arm, t);
        for meter in &mut self.meters {
            if let Meter::InOrder(meter) = meter {
                meter.add(simd, &self.requested, (arm, &truth), t..end.min(until));
            }
        }
        end.min(until)
    }

    /// Brings the meters up to `more` pulls of the arm, and at a checkpoint writes their totals down.
    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, stats: &Stats, (arm, more): (usize, u64), is_checkpoint: bool) {
        let (step, pulls) = (
            stats.t - 1 + more,
            each!(|other| stats.get(other).n as i64 as u64 + more * u64::from(other == arm)),
        );
        for meter in &mut self.meters {
            let total = match meter {
                Meter::ByCounts(meter) => meter.total(simd, &self.requested, pulls),
                Meter::InOrder(meter) => meter.total(step),
            };
            self.curve.extend(is_checkpoint.then_some(total));
        }
        self.rows += usize::from(is_checkpoint);
        self.backlog_due = self.backlog_due.max(step + LONGEST_BACKLOG);
    }

    /// The totals at the last checkpoint so far.
    pub fn latest(&self) -> &[f64] {
        &self.curve[self.curve.len().saturating_sub(self.meters.len())..]
    }
}
