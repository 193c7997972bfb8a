//! Measures one run as it goes. The names and the order of a result's columns are here, and Python asks for them.

use super::costs::{COSTS, Charge, Column, Costs, Instance, MEASURES, measure};
use super::{course::Course, floor::Deficit, measures::Measures, on_request::Meters};
use crate::{cpu::vectorized, memory::stats::Stats, policies::Reason, world::Bar, world::motion::Pace};
use fearless_simd::prelude::*;
use std::sync::Arc;

/// Whole numbers that a run ends with.
pub(crate) const EVENTS: &[Column<Ledger, i64>] =
    &[("last_miss", |ledger| ledger.last_miss as i64), ("switches", |ledger| ledger.switches)];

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

/// Pulls of one arm in a row, all but the first vouched for by a barrier.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub arm: usize,
    pub count: u64,
    pub reason: Option<Reason>,
}

#[derive(Clone)]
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
    /// With a bar for each step: the instance's charges, which are quicker to reach here, and the sums of their costs so far.
    by_bar: Arc<[Charge]>,
    totals: Costs,
    deficit: Option<Box<Deficit>>,
    pub(super) meters: Option<Box<Meters>>,
    /// If the arms change, this has their means. It measures all but the switches, and hands that over at the horizon.
    /// An instance that stands still among others that change is measured by its counts, as it would be alone.
    pub course: Option<Box<Course>>,
}

impl Ledger {
    pub fn new(measures: &Measures, run: u64) -> Self {
        let curve = Vec::with_capacity(measures.checkpoints.len());
        let (instance, has_bars) = (measures.instance(run), measures.world.bars().is_some());
        // The first pull is not a switch.
        Ledger {
            curve,
            stretches: Vec::new(),
            switches: -1,
            last_miss: 0,
            last_arm: usize::MAX,
            due: 0,
            by_bar: instance.by_bar.clone(),
            instance,
            totals: [0.0; _],
            deficit: measures.deficit(run).filter(|_| has_bars || !measures.world.changes_in(run)),
            meters: measures.requested.as_ref().map(|requested| Box::new(Meters::new(requested, run))),
            course: (measures.world.changes() && !has_bars).then(|| Box::new(Course::new(measures, run))),
        }
    }

    /// `stats` are those from before the stretch.
    #[inline(always)]
    pub fn note<S: Simd>(&mut self, simd: S, measures: &Measures, stats: &Stats, stretch: Stretch) {
        let end = self.count(simd, measures, stats, stretch);
        self.last_miss =
            std::hint::select_unpredictable(self.instance.satisficing[stretch.arm], self.last_miss, end);
    }

    /// `note`, except that the misses are left to `note_misses`. Returns the stretch's last step.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, measures: &Measures, stats: &Stats, stretch: Stretch) -> u64 {
        let Stretch { arm, count, reason } = stretch;
        let end = stats.t - 1 + count;
        self.switch_to(arm);
        if end >= self.due {
            self.write_apart(simd, measures, stats, (arm, count), reason);
        }
        end
    }

    /// Where the arms change: one's pace from step `t` on, and for how many steps it holds.
    #[inline(always)]
    pub fn pace<S: Simd>(&mut self, simd: S, measures: &Measures, arm: usize, t: u64) -> (Pace, u64) {
        match &mut self.course {
            Some(course) => course.pace(simd, measures, arm, t),
            None => Default::default(),
        }
    }

    /// Where the arms may change, this must come before `note` or `count` for a stretch that starts at step `t`.
    #[inline(always)]
    pub fn follow_course<S: Simd>(&mut self, simd: S, measures: &Measures, t: u64, stretch: Stretch) {
        if let Some(course) = &mut self.course {
            course.play(simd, measures, (stretch.arm, stretch.count), t);
        }
    }

    /// With a bar for each step, this must come for each pull, before any `note` of it.
    #[inline(always)]
    pub fn charge(&mut self, (t, bar): (u64, Bar), arm: usize) {
        let charge = &self.by_bar[bar.row + arm];
        self.totals = std::array::from_fn(|column| self.totals[column] + charge.costs[column]);
        self.last_miss = std::hint::select_unpredictable(charge.is_miss, t, self.last_miss);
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

    /// Notes steps at which nothing was due, except for their misses.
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
        measures: &Measures,
        stats: &Stats,
        (arm, count): (usize, u64),
        reason: Option<Reason>,
    ) {
        vectorized!(simd, self.write(simd, measures, stats, Stretch { arm, count, reason }));
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, simd: S, measures: &Measures, stats: &Stats, stretch: Stretch) {
        if let Some(bars) = measures.world.bars() {
            self.measure_charges(measures, (stats.t, bars.at(stats.t)), stretch.arm);
        } else if self.instance.changes {
            self.close_course(simd, measures, stats.t - 1 + stretch.count);
        } else {
            self.measure_counts(simd, measures, stats, stretch);
        }
        if let Some(meters) = &mut self.meters {
            let due = meters.note(simd, &measures.checkpoints, stats, (stretch.arm, stretch.count));
            self.due = self.due.min(due);
        }
        if measures.keep_stretches {
            self.stretches.push(stretch);
            self.due = 0;
        }
    }

    #[inline(always)]
    fn measure_counts<S: Simd>(&mut self, simd: S, measures: &Measures, stats: &Stats, stretch: Stretch) {
        let start = stats.t - 1;
        self.due = u64::MAX;
        for &step in &measures.checkpoints[self.curve.len()..] {
            if step > start + stretch.count {
                self.due = step;
                break;
            }
            self.curve.push(measure(simd, &self.instance, stats, stretch.arm, step - start));
        }
        if let Some(deficit) = &mut self.deficit {
            deficit.add_stretch(simd, stats, stretch.arm, stretch.count);
            self.due = 0;
        }
    }

    /// Once the pull of step `t` has been charged.
    fn measure_charges(&mut self, measures: &Measures, (t, bar): (u64, Bar), arm: usize) {
        if measures.checkpoints[self.curve.len()] == t {
            let mut row = [f64::from(self.last_miss != t); MEASURES];
            row[..COSTS.len()].copy_from_slice(&self.totals);
            self.curve.push(row);
        }
        self.due = measures.checkpoints.get(self.curve.len()).copied().unwrap_or(u64::MAX);
        if let Some(deficit) = &mut self.deficit {
            deficit.add_step(self.by_bar[bar.row + arm].mean);
            self.due = 0;
        }
    }

    /// Takes over what the course has measured, if step `end` is the last.
    fn close_course<S: Simd>(&mut self, simd: S, measures: &Measures, end: u64) {
        self.due = measures.horizon();
        if let Some(course) = self.course.as_mut().filter(|_| end == self.due) {
            let account = course.close(simd, measures);
            (self.curve, self.deficit) = (std::mem::take(&mut account.curve), account.deficit.take());
            self.last_miss = account.last_miss;
        }
    }
}
