//! Adds up one regret in one run. Its bits depend on neither the checkpoints nor how the pulls fell into stretches.

use super::regret::{Pull, Regret};
use super::{request::Request, witness::Witness};
use crate::world::Feedback;
use fearless_simd::Simd;
use std::{ops::Range, sync::Arc};

#[derive(Clone)]
pub enum Meter {
    ByCounts(ByCounts),
    InOrder(InOrder),
}

impl Meter {
    /// `first_pulls` gives each arm at step 1.
    pub fn new(
        request: &Request,
        regret: &Arc<dyn Regret>,
        run: u64,
        first_pulls: impl FnOnce() -> Vec<Pull>,
    ) -> Self {
        let (reads, regret) = (regret.reads(), regret.clone());
        let (witness, changes) =
            (reads.rewards.then(|| Witness::new(request, run)), request.world.changes_in(run));
        if changes || reads.steps || (reads.rewards && request.feedback != Feedback::AT_ONCE) {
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
        let account = |(arm, pull)| Account { arm, pull, cost: regret.cost(&pull), waived: 0 };
        let accounts = first_pulls().into_iter().enumerate().map(account);
        Meter::ByCounts(ByCounts {
            accounts: accounts.filter(|account| account.cost != 0.0).collect(),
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
    /// Those of the arms that cost anything.
    accounts: Vec<Account>,
}

#[derive(Clone)]
struct Account {
    arm: usize,
    pull: Pull,
    cost: f64,
    waived: u64,
}

impl ByCounts {
    /// After each arm has had so many `pulls`.
    #[inline(always)]
    pub fn total<S: Simd>(&mut self, simd: S, request: &Request, pulls: impl Fn(usize) -> u64) -> f64 {
        let mut total = 0.0;
        for Account { arm, pull, cost, waived } in &mut self.accounts {
            let pulls = pulls(*arm);
            if let Some(witness) = &mut self.witness {
                for _ in witness.pulls(*arm)..pulls {
                    let evidence = witness.evidence(request, *arm);
                    *waived += u64::from(evidence.is_some_and(|evidence| self.regret.waives(pull, evidence)));
                    witness.hear(simd, request, *arm, (1, pull.mean));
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
        request: &Request,
        (arm, pull): (usize, &Pull),
        steps: Range<u64>,
    ) {
        let cost = self.regret.cost(pull);
        // The rewards of an arm that will never cost anything are of no use.
        if self.witness.is_none() || (cost == 0.0 && !self.changes) {
            return self.charge(cost, steps.start);
        }
        for t in steps {
            let Some(witness) = &mut self.witness else { return };
            witness.reach(simd, request, (t, arm, pull.mean));
            let is_waived = cost != 0.0
                && witness.evidence(request, arm).is_some_and(|evidence| self.regret.waives(pull, evidence));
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
