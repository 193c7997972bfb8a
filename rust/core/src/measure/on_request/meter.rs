//! Adds up one regret in one run. Its bits depend on neither the checkpoints nor how the pulls fell into stretches.

use super::regret::{Regret, Truth};
use super::{requested::Requested, witness::Witness};
use crate::world::Feedback;
use fearless_simd::Simd;
use std::{ops::Range, sync::Arc};

#[derive(Clone)]
pub enum Meter {
    ByCounts(ByCounts),
    InOrder(InOrder),
}

impl Meter {
    /// `first_truths` gives each arm at step 1.
    pub fn new(
        requested: &Requested,
        regret: &Arc<dyn Regret>,
        run: u64,
        first_truths: impl FnOnce() -> Vec<Truth>,
    ) -> Self {
        let (inputs, regret) = (regret.inputs(), regret.clone());
        let (witness, changes) =
            (inputs.rewards.then(|| Witness::new(requested, run)), requested.world.changes_in(run));
        if changes || inputs.steps || (inputs.rewards && requested.feedback != Feedback::AT_ONCE) {
            let last_step = regret.last_step();
            return Meter::InOrder(InOrder {
                regret,
                witness,
                changes,
                last_step,
                closed: 0.0,
                cost: 0.0,
                since: 1,
            });
        }
        let costly = |(arm, truth)| CostlyArm { arm, truth, cost: regret.cost(&truth), waived: 0 };
        let arms = first_truths().into_iter().enumerate().map(costly);
        Meter::ByCounts(ByCounts {
            arms: arms.filter(|costly| costly.cost != 0.0).collect(),
            regret,
            witness,
        })
    }
}

/// Where the order of the pulls does not matter, nothing is done between checkpoints.
#[derive(Clone)]
pub struct ByCounts {
    regret: Arc<dyn Regret>,
    witness: Option<Witness>,
    /// An arm that costs nothing is left out.
    arms: Vec<CostlyArm>,
}

#[derive(Clone)]
struct CostlyArm {
    arm: usize,
    truth: Truth,
    cost: f64,
    waived: u64,
}

impl ByCounts {
    /// After each arm has had so many `pulls`.
    #[inline(always)]
    pub fn total<S: Simd>(&mut self, simd: S, requested: &Requested, pulls: impl Fn(usize) -> u64) -> f64 {
        let mut total = 0.0;
        for CostlyArm { arm, truth, cost, waived } in &mut self.arms {
            let pulls = pulls(*arm);
            if let Some(witness) = &mut self.witness {
                for _ in witness.pulls(*arm)..pulls {
                    let evidence = witness.evidence(requested, *arm);
                    *waived +=
                        u64::from(evidence.is_some_and(|evidence| self.regret.waives(truth, evidence)));
                    witness.hear(simd, requested, *arm, (1, truth.mean));
                }
            }
            total += *cost * (pulls - *waived) as i64 as f64;
        }
        total
    }
}

/// It must hear of every step up to its `last_step`. Steps in a row that cost the same are entered together.
#[derive(Clone)]
pub struct InOrder {
    regret: Arc<dyn Regret>,
    witness: Option<Witness>,
    changes: bool,
    pub last_step: u64,
    /// The total before step `since`, and what each step has cost from then on.
    closed: f64,
    cost: f64,
    since: u64,
}

impl InOrder {
    /// The arm was played at these `steps`, and was the same at all of them.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        requested: &Requested,
        (arm, truth): (usize, &Truth),
        steps: Range<u64>,
    ) {
        let cost = self.regret.cost(truth);
        // The rewards of an arm that will never cost anything are of no use.
        if self.witness.is_none() || (cost == 0.0 && !self.changes) {
            return self.charge(cost, steps.start);
        }
        for t in steps {
            let Some(witness) = &mut self.witness else { return };
            witness.reach(simd, requested, (t, arm, truth.mean));
            let is_waived = cost != 0.0
                && witness
                    .evidence(requested, arm)
                    .is_some_and(|evidence| self.regret.waives(truth, evidence));
            self.charge(if is_waived { 0.0 } else { cost }, t);
        }
    }

    /// From step `t` on.
    #[inline(always)]
    fn charge(&mut self, cost: f64, t: u64) {
        if cost != self.cost {
            (self.closed, self.cost, self.since) = (self.total(t - 1), cost, t);
        }
    }

    /// After step `t`.
    #[inline(always)]
    pub fn total(&self, t: u64) -> f64 {
        match (t.min(self.last_step) + 1).saturating_sub(self.since) {
            count @ 1.. if self.cost != 0.0 => {
                self.closed + self.cost * self.regret.weight(self.since, count)
            }
            _ => self.closed,
        }
    }
}
