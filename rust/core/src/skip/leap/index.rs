//! A compiled index function leaps by interval arithmetic.
//!
//! The rivals stand still, so their scores have bounds over a window of steps. The leader's is bounded over a box of counts
//! and means, and the widest box that still beats them is its corridor.

use super::leaper::{Leap, Leaper};
use crate::job::{Control, Job, Run};
use crate::learner::index::group::{IndexGroup, best, top_two};
use crate::learner::index::scene::{index_scene, keep_sample};
use crate::learner::{AuditSchedule, CompiledIndex, Scene};
use crate::memory::{Aim, Opening, stats::ArmStats, view::View};
use crate::policies::{Change, Corridor, Line, Reason, slack};
use crate::table::{Entries, Table};
use crate::world::arms::{Arm, Shape};
use crate::{Result, cpu::on_cpu, measure::Outcome, random::PolicyRng};
use fearless_simd::Simd;
use std::{ops::Range, sync::Arc};

/// Fewer steps than this are played more quickly than bounded.
const SHORTEST: f64 = 4.0;

/// Bounds get looser as their window grows. They may use up this share of the lead.
const LOOSENESS: f64 = 0.25;

/// A corridor is no wider than so many deviations of the window's sum, since a path seldom leaves that.
const WIDEST: f64 = 8.0;

/// The depths that are tried first, as shares of that width, and then as shares of the way from one of those to a guess.
const COARSE: [f64; 8] = [0.0, 1.0 / 729.0, 1.0 / 243.0, 1.0 / 81.0, 1.0 / 27.0, 1.0 / 9.0, 1.0 / 3.0, 1.0];
const FINE: [f64; 8] = [0.0, 0.25, 0.5, 0.7, 0.85, 0.95, 0.99, 0.9999];

/// An arm stays chosen until the `last` step, while its mean is between these two.
#[derive(Clone, Copy)]
struct Promise {
    arm: usize,
    last: u64,
    means: [f64; 2],
}

struct IndexLeaper<'a, F> {
    formula: &'a F,
    aim: Aim,
    arms: Arc<[Arm]>,
    schedule: AuditSchedule,
    promise: Option<Promise>,
    groups: Vec<IndexGroup>,
    /// The terms at eight steps from `first`, and then at the present one.
    first: u64,
    block: Vec<[f64; 8]>,
    terms: Vec<[f64; 8]>,
    spans: Vec<[f64; 3]>,
    corners: [IndexGroup; 2],
    /// The second best score.
    runner_up: f64,
    /// What each step of a window last took from an arm's lead. It only sets the length of the next.
    losses: Vec<f64>,
}

impl<'a, F: CompiledIndex> IndexLeaper<'a, F> {
    fn new(job: &Job, formula: &'a F, run: &Run, number: u64) -> Self {
        IndexLeaper {
            formula,
            aim: job.aim(number),
            arms: run.ledger.instance.arms.clone(),
            schedule: formula.audit().schedule(number),
            promise: None,
            groups: IndexGroup::numbered(job.arms),
            first: u64::MAX / 2,
            block: vec![[0.0; 8]; formula.terms()],
            terms: vec![[0.0; 8]; formula.terms()],
            spans: vec![[0.0; 3]; formula.terms()],
            corners: [IndexGroup::SPARE; 2],
            runner_up: 0.0,
            losses: vec![0.0; job.arms],
        }
    }

    /// The highest score that another arm can have within the spans.
    #[inline(always)]
    fn rival<S: Simd>(&mut self, simd: S, arm: usize) -> f64 {
        self.formula.bound(&self.aim, &self.spans, &mut self.groups);
        let (highest, top, second) = top_two(simd, self.groups.iter(), |group| &group.high);
        if highest == arm { second } else { top }
    }

    /// The least score in each of eight boxes, whose means start at these `floors`.
    #[inline(always)]
    fn lows(&mut self, floors: [f64; 8], least: f64) -> [f64; 8] {
        self.corners[0].mean = floors.map(|floor| if floor > least { floor } else { least });
        self.formula.enclose(&self.aim, &self.spans, &mut self.corners);
        self.corners[0].low
    }

    /// The means between which the arm beats the `rival` for so many `steps`, and its least score if its mean does not fall.
    #[inline(always)]
    fn corridor(&mut self, arm: usize, seen: ArmStats, steps: f64, rival: f64) -> (Option<[f64; 2]>, f64) {
        let Arm { ref shape, factor, .. } = self.arms[arm];
        // A formula for coins need not be defined for other means.
        let (least, most) = match shape {
            Shape::Bernoulli { .. } => (factor.min(0.0), factor.max(0.0)),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        };
        let width = WIDEST * factor.abs() * steps.sqrt() / seen.n + 4.0 * slack(seen.mean.abs());
        let [from, to] = &mut self.corners;
        (from.arm, from.n) = ([arm as f64; 8], [seen.n + 1.0; 8]);
        (to.n, to.mean) = ([seen.n + steps; 8], [most.min(seen.mean + width); 8]);
        let mut floors = COARSE.map(|share| seen.mean - share * width);
        let lows = self.lows(floors, least);
        let wins = |lows: [f64; 8]| lows.iter().take_while(|&&low| low > rival).count();
        let mut place = wins(lows);
        if let 1..8 = place {
            // Most scores are nearly linear in the mean.
            let share = ((lows[place - 1] - rival) / (lows[place - 1] - lows[place])).min(1.0);
            let (start, reach) = (floors[place - 1], share * (floors[place - 1] - floors[place]));
            floors = FINE.map(|share| start - share * reach);
            place = wins(self.lows(floors, least));
        }
        (place.checked_sub(1).map(|place| [floors[place], seen.mean + width]), lows[0])
    }

    #[cold]
    fn scene(&self, t: u64) -> Scene {
        index_scene([self.schedule.run, t, t], self.aim, self.losses.len(), &self.groups, false)
    }

    /// The twin is shown the arm that a leap would have played here, if one was stopped for its sake.
    #[cold]
    fn sample(&mut self, t: u64, chosen: usize) {
        let holds = |&Promise { arm, last, means: [floor, ceiling] }: &Promise| {
            t <= last && (floor..ceiling).contains(&self.groups[arm / 8].mean[arm % 8])
        };
        let arm = self.promise.filter(holds).map_or(chosen, |promise| promise.arm);
        keep_sample(self.formula.audit(), self.scene(t), &self.groups, Some(arm));
        self.schedule.pass(t);
    }
}

impl<F: CompiledIndex> Leaper for IndexLeaper<'_, F> {
    fn opening(&self) -> Opening {
        Opening::Rounds(1)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> Result<usize> {
        let t = view.t();
        if !(self.first..self.first + 8).contains(&t) {
            self.formula.fill_terms(t, &mut self.block);
            self.first = t;
        }
        for (lanes, block) in self.terms.iter_mut().zip(&self.block) {
            *lanes = [block[(t - self.first) as usize % 8]; 8];
        }
        self.formula.score(&self.aim, &self.terms, &mut self.groups);
        let Some((arm, runner_up)) = best(view.simd, self.groups.iter(), rng) else {
            return Err(self.scene(t).into());
        };
        if self.schedule.next <= t {
            self.sample(t, arm);
        }
        (self.runner_up, self.promise) = (runner_up, None);
        Ok(arm)
    }

    #[inline(always)]
    fn leap<S: Simd>(&mut self, view: View<S>, arm: usize, steps: u64) -> Option<Leap> {
        let (t, seen, score) = (view.t(), view.stats.get(arm), self.groups[arm / 8].score[arm % 8]);
        let lead = score - self.runner_up;
        let steps = (LOOSENESS * lead / self.losses[arm]).min(steps as i64 as f64).floor();
        if steps < SHORTEST || !self.formula.has_bounds() {
            self.losses[arm] *= 0.98;
            return None;
        }
        let last = t + steps as i64 as u64;
        self.formula.span_terms([t + 1, last], &mut self.spans);
        let rival = self.rival(view.simd, arm);
        let (means, low) = self.corridor(arm, seen, steps, rival);
        let loss = ((score - low) + (rival - self.runner_up)).min(4.0 * lead);
        // An infinite score, as for an arm that must be explored, says nothing of later ones.
        self.losses[arm] = if loss.is_finite() { loss.max(0.0) / steps } else { 0.0 };
        let means @ [floor, ceiling] = means?;
        self.promise = Some(Promise { arm, last, means });
        let steps = last.min(self.schedule.next - 1) - t;
        let line = |level| Line { steps, ..Line::flat(Reason::Index, seen, level) };
        Some(Leap {
            corridor: Corridor { floor: line(floor), ceiling: Some(line(-ceiling)) },
            is_firm: false,
        })
    }

    #[inline(always)]
    fn note<S: Simd>(&mut self, view: View<S>, Change { arm, was, is }: Change) {
        let (group, n) = (&mut self.groups[arm / 8], view.stats.get(arm).n);
        group.show(arm % 8, n, is);
        // A formula that reads the variances has no bounds, so this was one pull.
        if self.formula.reads_variances() {
            group.variance[arm % 8] = (n - 1.0) * (group.variance[arm % 8] / n + (is - was) * (is - was));
        }
    }
}

pub fn play(job: &Job, formula: &impl CompiledIndex, runs: Range<u64>, control: &Control) -> Result<Outcome> {
    let start = |run: &Run, number| IndexLeaper::new(job, formula, run, number);
    let no_widths = Table::new(Entries::NONE, |_| 0.0);
    on_cpu!(job.cpu, simd => super::play(simd, job, (start, &no_widths), runs, control))
}
