//! What is measured of a run. The names and the order of a result's columns are here, and Python asks for them.

use super::floor::Deficit;
use crate::job::Job;
use crate::world::{Standing, World};
use crate::{cpu::vectorized, memory::stats::Stats, policies::Reason, world::arms::Arm};
use fearless_simd::{f64x8, mask64x8, prelude::*};
use std::sync::Arc;

type Column<Of, T> = (&'static str, fn(&Of) -> T);

/// Sums over the steps of what a pull of each arm costs. They have a value at each checkpoint.
pub(crate) const COSTS: &[Column<Standing, f64>] = &[
    ("regret", |arm| arm.gap),
    ("satisficing_regret", |arm| arm.shortfall),
    ("lenient_regret", |arm| (arm.gap - arm.lenience).max(0.0)),
    ("avoidable_regret", |arm| if arm.realizable { arm.shortfall } else { arm.gap }),
];

/// Whole numbers that a run ends with.
pub(crate) const EVENTS: &[Column<Ledger, i64>] =
    &[("last_miss", |ledger| ledger.last_miss as i64), ("switches", |ledger| ledger.switches)];

/// At a checkpoint: the costs, and 1 if the arm played was satisficing.
pub(crate) const MEASURES: usize = COSTS.len() + 1;
/// At the end: the costs, the rewards' sum, and the worst deficit, which is −1 without a floor.
pub(crate) const FINALS: usize = COSTS.len() + 2;

/// The names of the columns in each table of an [`super::Outcome`].
pub fn columns() -> [(&'static str, Vec<&'static str>); 3] {
    let costs_and = |more: &[_]| COSTS.iter().map(|column| column.0).chain(more.iter().copied()).collect();
    [
        ("curves", costs_and(&["satisficing_share"])),
        ("finals", costs_and(&["total_reward", "floor_deficit"])),
        ("events", EVENTS.iter().map(|column| column.0).collect()),
    ]
}

/// One run's arms, and what a pull of each costs for as long as they stand still.
pub struct Instance {
    pub arms: Arc<[Arm]>,
    /// For eight arms at a time.
    costs: Vec<[[f64; 8]; COSTS.len()]>,
    satisficing: Vec<bool>,
}

impl Instance {
    pub fn new(world: &World, run: u64, lenience: f64) -> Self {
        let (means, level) = (world.means(run, 0), world.level(run));
        let best = means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let (mut costs, mut satisficing) =
            (vec![[[0.0; 8]; COSTS.len()]; means.len().div_ceil(8)], Vec::with_capacity(means.len()));
        for (arm, &mean) in means.iter().enumerate() {
            let standing = Standing::new(mean, best, level, lenience);
            for (column, (_, cost)) in costs[arm / 8].iter_mut().zip(COSTS) {
                column[arm % 8] = cost(&standing);
            }
            satisficing.push(standing.is_satisficing());
        }
        Instance { arms: world.arms_of(run), costs, satisficing }
    }
}

/// Pulls of one arm in a row, all but the first vouched for by a barrier.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub arm: usize,
    pub count: u64,
    pub reason: Option<Reason>,
}

/// Measures one run as it goes.
pub struct Ledger {
    pub curve: Vec<[f64; MEASURES]>,
    pub stretches: Vec<Stretch>,
    switches: i64,
    /// The last step on a non-satisficing arm, or 0.
    last_miss: u64,
    last_arm: usize,
    /// The next step at which there is more to do than count.
    due: u64,
    pub instance: Arc<Instance>,
    pub deficit: Option<Box<Deficit>>,
}

impl Ledger {
    pub fn new(job: &Job, run: u64) -> Self {
        let curve = Vec::with_capacity(job.checkpoints.len());
        // The first pull is not a switch.
        Ledger {
            curve,
            stretches: Vec::new(),
            switches: -1,
            last_miss: 0,
            last_arm: usize::MAX,
            due: 0,
            instance: job.instance(run),
            deficit: job.floor.map(|floor| Box::new(Deficit::new(floor, &job.world, run))),
        }
    }

    /// `stats` are those from before the stretch.
    #[inline(always)]
    pub fn note<S: Simd>(&mut self, simd: S, job: &Job, stats: &Stats, stretch: Stretch) {
        let end = self.count(simd, job, stats, stretch);
        self.last_miss =
            std::hint::select_unpredictable(self.instance.satisficing[stretch.arm], self.last_miss, end);
    }

    /// The same, but for the misses, which are left to `note_misses`. Returns the stretch's last step.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, job: &Job, stats: &Stats, stretch: Stretch) -> u64 {
        let Stretch { arm, count, reason } = stretch;
        let end = stats.t - 1 + count;
        self.switch_to(arm);
        if end >= self.due {
            self.write_apart(simd, job, stats, (arm, count), reason);
        }
        end
    }

    /// In place of `note` where the arms change, so that the counts do not give the costs. `totals` has those so far.
    #[inline(always)]
    pub fn add_step(
        &mut self,
        job: &Job,
        totals: &mut [f64; MEASURES],
        (t, arm): (u64, usize),
        standing: Standing,
    ) {
        for (total, (_, cost)) in totals.iter_mut().zip(COSTS) {
            *total += cost(&standing);
        }
        self.switch_to(arm);
        self.last_miss = std::hint::select_unpredictable(standing.is_satisficing(), self.last_miss, t);
        if job.checkpoints.get(self.curve.len()) == Some(&t) {
            totals[COSTS.len()] = f64::from(standing.is_satisficing());
            self.curve.push(*totals);
        }
        if job.keep_stretches {
            self.stretches.push(Stretch { arm, count: 1, reason: None });
        }
    }

    /// The next step that `note` must see with the true counts.
    #[inline(always)]
    pub fn due(&self) -> u64 {
        self.due
    }

    #[inline(always)]
    fn switch_to(&mut self, arm: usize) {
        self.skip(i64::from(arm != self.last_arm), arm);
    }

    /// Notes steps at which nothing was due, but for their misses.
    #[inline(always)]
    pub fn skip(&mut self, switches: i64, last_arm: usize) {
        (self.switches, self.last_arm) = (self.switches + switches, last_arm);
    }

    /// Notes the misses of skipped steps, given the last such step on each arm.
    pub fn note_misses(&mut self, latest: impl Iterator<Item = u64>) {
        let misses = latest.zip(&self.instance.satisficing).filter(|(_, satisficing)| !**satisficing);
        self.last_miss = misses.fold(self.last_miss, |last, (step, _)| last.max(step));
    }

    /// The row of `finals` for a run that has reached the horizon.
    pub fn finals(&self, stats: &Stats) -> [f64; FINALS] {
        let mut row = [0.0; FINALS];
        row[..MEASURES].copy_from_slice(&self.curve[self.curve.len() - 1]);
        row[COSTS.len()] = stats.iter().map(|seen| seen.sum).sum();
        row[COSTS.len() + 1] = self.deficit.as_ref().map_or(-1.0, |deficit| deficit.worst(stats.t));
        row
    }

    /// It takes the stretch in parts, which stay in registers where a whole one would be stored at every turn.
    #[cold]
    #[inline(never)]
    fn write_apart<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        stats: &Stats,
        (arm, count): (usize, u64),
        reason: Option<Reason>,
    ) {
        vectorized!(simd, self.write(simd, job, stats, Stretch { arm, count, reason }));
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, simd: S, job: &Job, stats: &Stats, stretch: Stretch) {
        let start = stats.t - 1;
        self.due = u64::MAX;
        for &step in &job.checkpoints[self.curve.len()..] {
            if step > start + stretch.count {
                self.due = step;
                break;
            }
            self.curve.push(measure(simd, &self.instance, stats, stretch.arm, step - start));
        }
        if job.keep_stretches {
            self.stretches.push(stretch);
            self.due = 0;
        }
        if let Some(deficit) = &mut self.deficit {
            deficit.add_stretch(simd, stats, stretch.arm, stretch.count);
            self.due = 0;
        }
    }
}

/// The measures after `more` pulls of `arm`. They depend on the counts alone, not on how stretches fell.
#[inline(always)]
fn measure<S: Simd>(simd: S, instance: &Instance, stats: &Stats, arm: usize, more: u64) -> [f64; MEASURES] {
    let mut totals = [f64x8::splat(simd, 0.0); COSTS.len()];
    for index in 0..stats.groups().len() {
        let n = counts_after(simd, stats, index, (arm, more));
        for (total, costs) in totals.iter_mut().zip(&instance.costs[index]) {
            *total += n * f64x8::load_array_ref(simd, costs);
        }
    }
    let mut row = [f64::from(instance.satisficing[arm]); MEASURES];
    for (value, total) in row.iter_mut().zip(totals) {
        *value = add_lanes(total);
    }
    row
}

/// A group's counts after `more` pulls of `arm`.
#[inline(always)]
pub(crate) fn counts_after<S: Simd>(
    simd: S,
    stats: &Stats,
    group: usize,
    (arm, more): (usize, u64),
) -> f64x8<S> {
    let n = f64x8::load_array_ref(simd, &stats.groups()[group].n);
    mask64x8::from_bitmask(simd, u64::from(group == arm / 8) << (arm % 8)).select(n + more as i64 as f64, n)
}

/// In one order on every CPU.
#[inline(always)]
pub(crate) fn add_lanes<S: Simd>(lanes: f64x8<S>) -> f64 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let [a, b] = (low + high).to_array();
    a + b
}
