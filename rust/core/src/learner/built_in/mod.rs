//! A built-in policy as a learner.
//!
//! A policy that has a `sure` rule is asked about all runs at once. Where it is not sure, or has no such rule, it is
//! shown one run's eligible arms as [`Stats`].

mod instances;
mod policy;

pub use policy::BuiltInPolicy;

use super::interface::{Learner, Request};
use crate::cpu::{Cpu, on_cpu};
use crate::memory::stats::{ArmStats, Stats};
use crate::memory::{Aim, LANES, Memory, Needs, News, Opening, PolicyOptions, Tally, Width};
use crate::policies::{Change, MANY_ARMS};
use crate::{Result, random::PolicyRng, table::Table};
use fearless_simd::{f64x8, prelude::*};
use instances::{Instances, Shown, Turn, Unnoted, Upkeep};
use std::sync::Arc;

/// A doubt costs a copy of all arms. Once the doubts are this many ahead of one in three choices, `sure` is left alone
/// for `REST` turns.
const PATIENCE: u64 = 500;
const REST: u64 = 1024;

pub struct BuiltInLearner {
    policy: Arc<BuiltInPolicy>,
    cpu: Cpu,
    instances: Box<dyn Instances>,
    runs: Vec<Shown>,
    /// How many choices have been prepared.
    turn: u64,
    /// The turn from which `sure` is tried, and how far its doubts are ahead.
    tried_from: u64,
    doubts: u64,
    /// The arms that `sure` gave, and as bits the lanes that are left to the policy's `choose`.
    sure_arms: [usize; LANES],
    left: u64,
}

impl BuiltInLearner {
    /// `aims` has one for each run.
    pub fn new(policy: &Arc<BuiltInPolicy>, cpu: Cpu, aims: &[Aim]) -> Self {
        let unnoted = Unnoted { kind: Upkeep::Forget, count: 0, changes: Default::default() };
        let show = |&aim| Shown { stats: Stats::default(), unnoted, aim, width: policy.width, current_at: 0 };
        BuiltInLearner {
            policy: policy.clone(),
            cpu,
            instances: (policy.start)(aims),
            runs: aims.iter().map(show).collect(),
            turn: 0,
            tried_from: u64::MAX,
            doubts: 0,
            sure_arms: [0; LANES],
            left: 0,
        }
    }

    /// Lets it use `sure`, for a driver that keeps its runs side by side and all arms eligible.
    pub fn abreast(mut self, options: &PolicyOptions, arms: usize) -> Self {
        // Among many arms the notes are quicker, unless each step makes them blank.
        if self.policy.sure && !options.estimate_noise && (options.half_life.is_some() || arms < MANY_ARMS) {
            self.tried_from = 0;
        }
        self
    }

    #[inline(always)]
    fn count_doubts(&mut self) {
        self.doubts = self.doubts.saturating_sub(self.runs.len() as u64);
        if self.left != 0 {
            self.doubts += 3 * u64::from(self.left.count_ones());
            if self.doubts > PATIENCE {
                (self.tried_from, self.doubts) = (self.turn + REST, PATIENCE / 2);
            }
        }
    }

    /// Brings the statistics of the lanes that are left up to date.
    #[inline(always)]
    fn catch_up(&mut self, memory: &impl Memory, request: Request) {
        let (policy, news, fades) = (&*self.policy, memory.news(), memory.fades());
        for (lane, run) in self.runs.iter_mut().enumerate() {
            if self.left >> lane & 1 == 0 {
                continue;
            }
            let mut is_current = std::mem::replace(&mut run.current_at, self.turn + 1) == self.turn;
            if run.aim != memory.aim(lane) {
                (run.aim, is_current) = (memory.aim(lane), false);
                run.width = self.instances.rebuild(lane, run.aim);
            }
            // A policy that is not live may have a function of n that only its table knows.
            let has_table = !policy.live || !policy.table.values().is_empty();
            let table = (has_table && !fades && run.aim.noise == policy.noise).then_some(&policy.table);
            let reader = Reader { memory, request, lane, policy, table };
            (run.unnoted.kind, run.unnoted.count) = (Upkeep::Changes, 0);
            if !is_current || news == News::Much {
                reader.copy_all(self.cpu, run);
                run.unnoted.kind = Upkeep::Forget;
            } else if news == News::One {
                let (gainer, loser) = memory.changed(lane);
                reader.copy_one(run, gainer);
                if let Some(loser) = loser {
                    reader.copy_one(run, loser);
                }
                if fades {
                    reader.copy_all(self.cpu, run);
                    run.unnoted.kind = Upkeep::Fade;
                }
            }
            (run.stats.t, run.stats.unseen) = (memory.t(), memory.unseen());
            if policy.needs.traffic | policy.needs.arrivals | policy.needs.spreads {
                reader.copy_extras(run);
            }
        }
    }
}

impl<M: Memory> Learner<M> for BuiltInLearner {
    fn opening(&self) -> Opening {
        self.policy.opening
    }

    fn needs(&self) -> Needs {
        let (policy, tries) = (&self.policy, self.tried_from == 0);
        let widths = (tries && policy.width == Width::INVERSE_ROOT).then(|| policy.table.clone());
        Needs { roots: tries && policy.roots, widths, ..policy.needs }
    }

    #[inline(always)]
    fn prepare(&mut self, memory: &M, request: Request) {
        (self.turn, self.left) = (self.turn + 1, u64::MAX);
        if self.turn >= self.tried_from
            && let Some(columns) = memory.columns()
        {
            self.left = request.asked & !self.instances.sure(self.cpu, columns, &mut self.sure_arms);
            self.count_doubts();
        }
        if self.left != 0 {
            self.catch_up(memory, request);
        }
    }

    #[inline(always)]
    fn choose(&mut self, request: Request, rngs: &mut [PolicyRng], arms: &mut [usize]) -> Result<()> {
        if self.left != u64::MAX {
            match arms.first_chunk_mut().filter(|_| request.asked == (1 << self.runs.len()) - 1) {
                Some(arms) => *arms = self.sure_arms,
                None => (0..LANES)
                    .filter(|&lane| request.asks(lane))
                    .for_each(|lane| arms[lane] = self.sure_arms[lane]),
            }
        }
        if self.left != 0 {
            self.instances.choose(self.cpu, Turn { lanes: self.left, request, runs: &self.runs, rngs, arms });
        }
        Ok(())
    }
}

/// Copies from one lane of the memory into the layout that the policies read.
struct Reader<'a, M> {
    memory: &'a M,
    request: Request<'a>,
    lane: usize,
    policy: &'a BuiltInPolicy,
    /// The widths, if they can be looked up.
    table: Option<&'a Table>,
}

impl<M: Memory> Reader<'_, M> {
    #[inline(always)]
    fn copy_one(&self, run: &mut Shown, arm: usize) {
        let Some(place) = self.request.place_of(arm) else { return };
        let (Tally { n, sum, mean, .. }, BuiltInPolicy { roots, widths, .. }) =
            (self.memory.tally(self.lane, arm), self.policy);
        run.unnoted.changes[run.unnoted.count % 2] =
            Change { arm: place, was: run.stats.get(place).mean, is: mean };
        run.unnoted.count += 1;
        if self.memory.fades() {
            return;
        }
        let width = match self.table {
            _ if !widths => 0.0,
            Some(table) => table.at(n as i64 as u64),
            None => run.width.of(n),
        };
        run.stats.set(place, ArmStats { n, sum, mean, root: if *roots { n.sqrt() } else { 0.0 }, width });
    }

    #[inline(always)]
    fn copy_all(&self, cpu: Cpu, run: &mut Shown) {
        let (eligible, stats) = (self.request.eligible, &mut run.stats);
        if stats.arms() != eligible.len() {
            stats.reset(eligible.len());
        }
        self.memory.copy(self.lane, eligible, stats.groups_mut());
        if self.policy.roots | self.policy.widths {
            let widths = self.policy.widths.then_some((run.width, self.table));
            fill_functions_of_n(cpu, stats, self.policy.roots, widths);
        }
    }

    #[inline(never)]
    fn copy_extras(&self, Shown { stats, unnoted, .. }: &mut Shown) {
        let (memory, eligible, lane, needs) =
            (self.memory, self.request.eligible, self.lane, &self.policy.needs);
        let is_new = unnoted.kind == Upkeep::Forget;
        if needs.traffic {
            stats.unseen = 0;
            for (place, &arm) in eligible.iter().enumerate() {
                let (pending, traffic) = (memory.pending(lane, arm), &mut stats.traffic_mut()[place / 8]);
                traffic.pending[place % 8] = pending as i64 as f64;
                if is_new {
                    traffic.price[place % 8] = memory.price(arm);
                }
                stats.unseen += pending;
            }
        }
        if needs.arrivals {
            // Unless rewards are late, only an arm that has just gained one can have had its first pull.
            let gainer = unnoted.changes[0].arm;
            let places = if is_new || memory.unseen() > 0 {
                0..eligible.len()
            } else {
                gainer..gainer + unnoted.count.min(1)
            };
            places.for_each(|place| stats.set_arrival(place, memory.arrival(lane, eligible[place])));
        }
        if needs.spreads {
            stats.squares.clear();
            stats.squares.extend(eligible.iter().map(|&arm| memory.tally(lane, arm).squares));
            stats.overall = memory.overall(lane);
        }
    }
}

/// Sets each arm's root if `roots`, and its width if there is a function or a table for that.
#[inline(never)]
fn fill_functions_of_n(cpu: Cpu, stats: &mut Stats, roots: bool, widths: Option<(Width, Option<&Table>)>) {
    on_cpu!(cpu, simd => for group in stats.groups_mut() {
        let n = f64x8::load_array_ref(simd, &group.n);
        if roots {
            group.root = n.sqrt().to_array();
        }
        let widths = match widths {
            Some((_, Some(table))) => f64x8::load_array(simd, group.n.map(|n| table.at(n as i64 as u64))),
            Some((width, None)) => width.of_eight(n),
            None => continue,
        };
        let is_spare = f64x8::load_array_ref(simd, &group.mean).simd_eq(f64::NEG_INFINITY);
        group.width = is_spare.select(f64x8::splat(simd, 0.0), widths).to_array();
    });
}
