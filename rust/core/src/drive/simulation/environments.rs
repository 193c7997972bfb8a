//! The world's side of a cohort: its pulls, their measures, and the rewards that are still on their way.

use super::late_draws::LateDraws;
use crate::cpu::{apart, each, for_lanes, vectorized};
use crate::job::{Environment, Job};
use crate::world::{Bar, Draws};
use crate::{Result, measure::outcome::zeros, memory::LANES};
use fearless_simd::{f64x8, prelude::*};
use std::ops::Range;

/// The rows of lanes come first, so that none lies across two lines of the cache.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Environments {
    /// The next pulls.
    pub arms: [usize; LANES],
    /// The last pulls; and the switches that the ledgers have not heard of, if they are behind at all.
    before: [usize; LANES],
    switches: [i64; LANES],
    is_behind: bool,
    pub environments: Vec<Environment>,
    /// A ring with a row for each pull that may be unseen, and an arm and a reward for each run.
    late: Vec<(usize, f64)>,
    /// In a world with bars, the draws behind those rewards.
    draws: Option<Box<LateDraws>>,
    /// Where the next row goes, and where the oldest is.
    head: usize,
    tail: usize,
    /// Pulls before this step need not be told to the ledgers one by one.
    due: u64,
}

impl Environments {
    pub fn new(job: &Job, runs: Range<u64>) -> Result<Self> {
        let environments: Vec<_> = runs.map(|run| Environment::new(job, run)).collect();
        let rows = (job.feedback.delay + job.feedback.batch).min(job.horizon());
        Ok(Environments {
            late: zeros(rows as usize, environments.len())?,
            draws: job.world.bars().map(|bars| Box::new(LateDraws::new(bars, rows as usize))),
            environments,
            arms: [0; LANES],
            head: 0,
            tail: 0,
            due: 0,
            before: [0; LANES],
            switches: [0; LANES],
            is_behind: false,
        })
    }

    /// Plays step `t` of each run, and returns the arms with their rewards.
    #[inline(always)]
    pub fn pull<S: Simd>(&mut self, simd: S, job: &Job, t: u64) -> &[(usize, f64)] {
        let (arms, newest) = (self.arms, self.head);
        if t < self.due {
            let row = &mut self.late[self.head..];
            // With a full cohort, the loop is written out.
            match (self.environments.first_chunk_mut::<LANES>(), row.first_chunk_mut::<LANES>()) {
                (Some(environments), Some(row)) if !job.world.changes() => {
                    for ((environment, slot), &arm) in environments.iter_mut().zip(row).zip(&self.arms) {
                        *slot = (arm, environment.draw(simd, arm));
                        environment.note_quietly(t, *slot);
                    }
                }
                _ if self.draws.is_some() => self.pull_under_bar(simd, t),
                _ => {
                    // The draws are seldom in the nearest cache. In a pass of their own, the waits for them overlap.
                    for ((environment, slot), &arm) in
                        self.environments.iter_mut().zip(&mut *row).zip(&self.arms)
                    {
                        *slot = (arm, environment.draw(simd, arm));
                    }
                    for (environment, slot) in self.environments.iter_mut().zip(row) {
                        slot.1 = environment.pay(simd, job, t, *slot);
                        environment.note_quietly(t, *slot);
                    }
                }
            }
            for ((switches, before), arm) in self.switches.iter_mut().zip(self.before).zip(arms) {
                *switches += i64::from(arm != before);
            }
            self.is_behind = true;
        } else {
            let this = &mut *self;
            apart!(simd, this.pull_and_measure(simd, job, t));
        }
        (self.before, self.head) = (arms, self.after(newest));
        &self.late[newest..][..self.environments.len()]
    }

    /// The quiet step under a bar. A call or a branch between the draws would send them through memory to their vector.
    #[inline(never)]
    fn pull_under_bar<S: Simd>(&mut self, simd: S, t: u64) {
        vectorized!(simd, {
            let Some(draws) = &mut self.draws else { return };
            let (t, bar, arms, environments) = (t, draws.next_bar(), &self.arms, &mut self.environments[..]);
            let row = &mut self.late[self.head..][..environments.len()];
            for_lanes(row.len(), each!(|lane| environments[lane].get_ready(simd, arms[lane])));
            let pull = each!(|environment: &mut Environment, slot: &mut (usize, f64), arm| {
                let draw = environment.pull_quietly_under((t, bar), arm);
                *slot = (arm, bar.pays(draw));
                draw
            });
            draws.send(match (environments.first_chunk_mut::<LANES>(), row.first_chunk_mut::<LANES>()) {
                (Some(all), Some(row)) => {
                    f64x8::from_fn(simd, each!(|lane| pull(&mut all[lane], &mut row[lane], arms[lane])))
                }
                _ => f64x8::from_fn(simd, |lane| {
                    environments
                        .get_mut(lane)
                        .map_or(0.0, |environment| pull(environment, &mut row[lane], arms[lane]))
                }),
            });
        });
    }

    #[inline(always)]
    fn pull_and_measure<S: Simd>(&mut self, simd: S, job: &Job, t: u64) {
        for (lane, (environment, slot)) in
            self.environments.iter_mut().zip(&mut self.late[self.head..]).enumerate()
        {
            if self.is_behind {
                environment.catch_up(t, std::mem::take(&mut self.switches[lane]), self.before[lane]);
            }
            *slot = (self.arms[lane], environment.pull(simd, job, self.arms[lane]));
        }
        if let Some(draws) = &mut self.draws {
            let draw = |lane| {
                self.environments.get(lane).map_or(0.0, |one: &Environment| one.last_draw(self.arms[lane]))
            };
            draws.send(f64x8::from_fn(simd, draw));
        }
        let due = self.environments.iter().map(|environment| environment.run.ledger.due()).min();
        (self.due, self.is_behind) = (due.unwrap_or(0), false);
    }

    /// The oldest pulls whose rewards have not been handed over.
    #[inline(always)]
    pub fn take_oldest(&mut self) -> &[(usize, f64)] {
        let oldest = self.tail;
        self.tail = self.after(oldest);
        &self.late[oldest..][..self.environments.len()]
    }

    /// `take_oldest` with the draws behind the rewards, in a world with bars.
    #[inline(always)]
    pub fn take_oldest_draws(&mut self) -> Option<Draws<'_>> {
        let oldest = self.tail;
        self.tail = self.after(oldest);
        Some(self.draws.as_mut()?.take_oldest(&self.late[oldest..][..self.environments.len()]))
    }

    /// The bar of the next step, in a world with bars.
    #[inline(always)]
    pub fn bar(&self) -> Option<Bar> {
        self.draws.as_ref().map(|draws| draws.next_bar())
    }

    #[inline(always)]
    fn after(&self, row: usize) -> usize {
        if row + self.environments.len() == self.late.len() { 0 } else { row + self.environments.len() }
    }
}
