//! A built-in policy on the plain engine.
//!
//! A policy that can be `sure` is asked about all runs at once. Where it is not, or has no such rule, it gets one run's
//! statistics, laid out as in the other engines.

use super::cohort::{Cohort, Team};
use crate::cpu::on_cpu;
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::{Knowledge, LANES, Needs, News, Tally, Width};
use crate::policies::{Build, Change, MANY_ARMS, Maker, Notes, Opening, Policy};
use crate::{Result, bits::Bits, job::Job, memory::view::View, table::Table};
use fearless_simd::{f64x8, prelude::*};
use std::ops::Range;

/// Each doubt takes a copy of all arms. Trying stops for `REST` steps once doubts have been this far ahead of one in three.
const PATIENCE: u64 = 500;
const REST: u64 = 1024;

struct Seat<P> {
    policy: P,
    /// The noise that it was built for.
    noise: f64,
    stats: Stats,
    /// The step at which it will have missed no news.
    current_at: u64,
}

pub struct BuiltIn<'a, P: Build> {
    maker: &'a Maker<P>,
    widths: &'a Table,
    seats: Vec<Seat<P>>,
    levels: [f64; LANES],
    /// The step from which `sure` is tried, and how far its doubts are ahead.
    tried_from: u64,
    doubts: u64,
}

impl<'a, P: Build> BuiltIn<'a, P> {
    pub fn new(job: &Job, maker: &'a Maker<P>, widths: &'a Table, runs: Range<u64>) -> Self {
        let levels = std::array::from_fn(|lane| job.aim((runs.start + lane as u64).min(runs.end - 1)));
        let seat = |&level| Seat {
            policy: maker.make(level),
            noise: job.options.noise,
            stats: Stats::default(),
            current_at: u64::MAX,
        };
        let seats = levels[..runs.count()].iter().map(seat).collect();
        // Among many arms the notes are quicker, unless each step makes them blank.
        let tries = P::SURE
            && !job.options.estimate_noise
            && (job.options.half_life.is_some() || job.arms < MANY_ARMS);
        BuiltIn { maker, widths, seats, levels, tried_from: if tries { 0 } else { u64::MAX }, doubts: 0 }
    }

    /// Returns the lanes that are left to decide.
    #[inline(always)]
    fn try_all(&mut self, job: &Job, cohort: &mut Cohort) -> u64 {
        let left = P::choose_if_sure(&self.seats[0].policy, job, cohort, &self.levels);
        self.doubts = self.doubts.saturating_sub(self.seats.len() as u64);
        if left != 0 {
            self.doubts += 3 * u64::from(left.count_ones());
            if self.doubts > PATIENCE {
                (self.tried_from, self.doubts) = (cohort.played + REST, PATIENCE / 2);
            }
        }
        left
    }

    #[cold]
    fn follow_noise(&mut self, knowledge: &Knowledge) {
        for ((seat, level), noise) in self.seats.iter_mut().zip(self.levels).zip(knowledge.noise) {
            if seat.noise != noise {
                (seat.policy, seat.noise, seat.current_at) =
                    (self.maker.make_for_noise(level, noise), noise, u64::MAX);
            }
        }
    }
}

impl<P: Build> Team for BuiltIn<'_, P> {
    fn opening(&self) -> Opening {
        self.seats[0].policy.opening()
    }

    fn needs(&self) -> Needs {
        let (tries, is_plain) = (self.tried_from == 0, self.seats[0].policy.width() == Width::INVERSE_ROOT);
        let widths = (tries && is_plain).then(|| self.widths.clone());
        Needs {
            roots: tries && P::ROOTS,
            widths,
            pending: P::TRAFFIC,
            spreads: self.seats[0].policy.spreads(),
        }
    }

    fn choose(&mut self, job: &Job, cohort: &mut Cohort) -> Result<()> {
        if job.options.estimate_noise {
            self.follow_noise(&cohort.knowledge);
        }
        let widths = (job.options.half_life.is_none() && !job.options.estimate_noise).then_some(self.widths);
        if !P::SURE || cohort.played < self.tried_from {
            P::decide_each(&mut self.seats, job, cohort, u64::MAX, widths);
        } else if let left @ 1.. = self.try_all(job, cohort) {
            P::decide_each(&mut self.seats, job, cohort, left, widths);
        }
        Ok(())
    }
}

/// Methods, so that their code is built with the policy's: see `engine::Engines`.
trait Plainly: Policy {
    /// Returns the lanes that are asked, and in which it is not sure.
    #[inline(never)]
    fn choose_if_sure(&self, job: &Job, cohort: &mut Cohort, levels: &[f64; LANES]) -> u64 {
        on_cpu!(job.cpu, simd => {
            let sure = self.sure(cohort.knowledge.abreast(simd, levels));
            let arms = sure.arms.to_array().map(|arm| arm as usize);
            if cohort.are_all_asked() {
                cohort.arms = arms;
            } else {
                cohort.arms = std::array::from_fn(|lane| if cohort.is_asked(lane) { arms[lane] } else { cohort.arms[lane] });
            }
            cohort.asked & !sure.holds.bits()
        })
    }

    /// Brings the seats in these `lanes` up to date, and asks those that are asked. `widths` is for whole n and the first noise.
    #[inline(never)]
    fn decide_each(
        seats: &mut [Seat<Self>],
        job: &Job,
        cohort: &mut Cohort,
        lanes: u64,
        widths: Option<&Table>,
    ) {
        on_cpu!(job.cpu, simd => {
            // All writing first, so that no vector load waits for it.
            for (lane, seat) in seats.iter_mut().enumerate() {
                if lanes >> lane & 1 == 1 {
                    seat.hear(simd, cohort, lane, widths);
                }
            }
            let asked = lanes & cohort.asked;
            for (lane, ((seat, environment), arm)) in seats.iter_mut().zip(&mut cohort.environments).zip(&mut cohort.arms).enumerate() {
                if asked >> lane & 1 == 1 {
                    *arm = seat.policy.decide(View { simd, stats: &seat.stats }, &mut environment.run.rng);
                    if Self::ARRIVALS {
                        seat.stats.arrive(*arm, cohort.played);
                    }
                }
            }
        });
    }
}

impl<P: Policy> Plainly for P {}

impl<P: Policy> Seat<P> {
    #[inline(always)]
    fn hear<S: Simd>(&mut self, simd: S, cohort: &Cohort, lane: usize, widths: Option<&Table>) {
        let (knowledge, width) = (&cohort.knowledge, self.policy.width());
        let heard_until = std::mem::replace(&mut self.current_at, cohort.played + 1);
        if heard_until != cohort.played || knowledge.news == News::Much {
            copy_all(simd, &mut self.stats, cohort, lane, (P::ROOTS, P::WIDTHS.then_some((width, widths))));
            self.policy.notes().forget();
        } else if knowledge.news == News::One && knowledge.fades() {
            let arm = knowledge.last[lane].0;
            let was = self.stats.get(arm).mean;
            copy_all(simd, &mut self.stats, cohort, lane, (P::ROOTS, P::WIDTHS.then_some((width, widths))));
            self.policy.notes().fade();
            self.policy
                .notes()
                .note(View { simd, stats: &self.stats }, Change { arm, was, is: self.stats.get(arm).mean });
        } else if knowledge.news == News::One {
            for arm in knowledge.changed(lane) {
                let (was, Tally { n, sum, mean, .. }) =
                    (self.stats.get(arm).mean, knowledge.tally(lane, arm));
                let width = if P::WIDTHS {
                    widths.map_or_else(|| width.of(n), |table| table.at(n as i64 as u64))
                } else {
                    0.0
                };
                self.stats.set_some(
                    arm,
                    ArmStats { n, sum, mean, root: n.sqrt(), width },
                    P::ROOTS,
                    P::WIDTHS,
                );
                self.policy.notes().note(View { simd, stats: &self.stats }, Change { arm, was, is: mean });
            }
        }
        if P::TRAFFIC {
            for (traffic, arms) in self.stats.traffic_mut().iter_mut().zip(cohort.pending.chunks(8)) {
                traffic.pending.iter_mut().zip(arms).for_each(|(slot, arm)| *slot = arm[lane % LANES]);
            }
        }
        if self.policy.spreads() {
            copy_spreads(&mut self.stats, knowledge, lane);
        }
        (self.stats.t, self.stats.unseen) = (knowledge.t, cohort.played - knowledge.rewards);
    }
}

#[inline(never)]
fn copy_spreads(stats: &mut Stats, knowledge: &Knowledge, lane: usize) {
    let squares = (0..stats.arms()).map(|arm| knowledge.tally(lane, arm).squares);
    stats.squares.clear();
    stats.squares.extend(squares);
    stats.overall = knowledge.overall[lane];
}

/// `wanted` is whether the roots are, and the widths' function and table if they are.
#[inline(never)]
fn copy_all<S: Simd>(
    simd: S,
    stats: &mut Stats,
    cohort: &Cohort,
    lane: usize,
    wanted: (bool, Option<(Width, Option<&Table>)>),
) {
    if stats.arms() == 0 {
        // This brings the prices, and the ranks of a shuffled opening.
        stats.clone_from(&cohort.environments[lane].run.stats);
    }
    cohort.knowledge.copy(lane, stats.groups_mut());
    crate::cpu::vectorized!(
        simd,
        for group in stats.groups_mut() {
            let n = f64x8::load_array_ref(simd, &group.n);
            if wanted.0 {
                group.root = n.sqrt().to_array();
            }
            let widths = match wanted.1 {
                Some((_, Some(table))) => f64x8::load_array(simd, group.n.map(|n| table.at(n as i64 as u64))),
                Some((width, None)) => width.of_eight(n),
                None => continue,
            };
            let is_spare = f64x8::load_array_ref(simd, &group.mean).simd_eq(f64::NEG_INFINITY);
            group.width = is_spare.select(f64x8::splat(simd, 0.0), widths).to_array();
        }
    );
}
