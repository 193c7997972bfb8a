//! Plays a compiled index function.
//!
//! An arm's index depends on its own pulls and on t. So it is bounded over a window of steps, for the arm's next
//! eight pulls at once, and the leader is played for as long as its low bound beats every rival's high one.
//! Only a choice that the bounds leave open takes the exact scores.

use super::windows::{Window, first_windows};
use super::{Known, Progress, Scene};
use crate::engine::{Job, Outcome, Stretch, Watch, fast, plain, pool, pool::Control, run::Run, tape::Tape};
use crate::{Error, Result, cpu::on_cpu, policies::Opening, table::Table};
use fearless_simd::{f64x8, mask64x8, prelude::*};
use std::ops::Range;

/// Eight states of arms, and what the formula makes of them.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Eight {
    arm: [f64; 8],
    n: [f64; 8],
    mean: [f64; 8],
    low: [f64; 8],
    high: [f64; 8],
    score: [f64; 8],
}

pub trait Formula: Sync {
    /// How many of its parts depend on t alone.
    fn terms(&self) -> usize;

    /// Writes a row of terms for each step from `start`. The steps are a multiple of eight.
    fn fill_terms(&self, start: u64, rows: &mut [f64]);

    /// Sets `score`, given one step's terms.
    fn score(&self, terms: &[f64], groups: &mut [Eight]);

    /// Sets `low` and `high`, given the span of each term. They are −∞ and ∞ where the score may be NaN.
    fn bound(&self, spans: &[f64], groups: &mut [Eight]);
}

/// An arm's states after the eight pulls that its tape is at.
#[derive(Clone, Copy, Default)]
struct Ahead {
    states: Eight,
    /// The end of the window that their bounds are for.
    until: u64,
}

struct Runner<'a, F> {
    job: &'a Job,
    formula: &'a F,
    run: Run,
    tapes: Vec<Tape>,
    /// The arms as they are now.
    now: Vec<Eight>,
    ahead: Vec<Ahead>,
}

impl<'a, F: Formula> Runner<'a, F> {
    #[inline(always)]
    fn start<S: Simd>(simd: S, job: &'a Job, formula: &'a F, widths: &Table, run: u64) -> Self {
        let (run, tapes) = fast::open(simd, job, Opening::Rounds(1), widths, run);
        let arms = job.arms.len();
        let mut now = vec![Eight::default(); arms.div_ceil(8)];
        for lane in 0..8 * now.len() {
            // Spare lanes repeat the last arm, so that the formula meets only real states.
            let (group, arm) = (&mut now[lane / 8], lane.min(arms - 1));
            let seen = run.stats.get(arm);
            (group.arm[lane % 8], group.n[lane % 8], group.mean[lane % 8]) = (arm as f64, seen.n, seen.mean);
        }
        Runner { job, formula, run, tapes, now, ahead: vec![Ahead::default(); arms] }
    }

    /// Plays to the end of the window or the horizon. Returns false if a score is NaN.
    #[inline(always)]
    fn play<S: Simd>(&mut self, simd: S, window: &Window, progress: &mut Progress) -> Result<bool> {
        self.formula.bound(&window.spans, &mut self.now);
        let spare = self.tapes.len() - 8 * (self.now.len() - 1)..;
        if let Some(last) = self.now.last_mut() {
            last.low[spare.clone()].fill(f64::NEG_INFINITY);
            last.high[spare].fill(f64::NEG_INFINITY);
        }
        let end = window.end.min(self.job.horizon() + 1);
        while self.run.stats.t < end {
            let Some((arm, rival)) = self.choose(simd, window) else { return Ok(false) };
            self.pull(simd, window, arm, rival, (end - self.run.stats.t).min(Progress::EVERY));
            progress.reach(self.run.stats.t - 1)?;
        }
        Ok(true)
    }

    /// The arm to play, and the highest bound of any other.
    #[inline(always)]
    fn choose<S: Simd>(&mut self, simd: S, window: &Window) -> Option<(usize, f64)> {
        let (first, top, second) = top_two(simd, &self.now);
        let floor = self.now[first / 8].low[first % 8];
        if floor > second {
            return Some((first, second));
        }
        let arm = self.settle(window, floor)?;
        Some((arm, if arm == first { second } else { top }))
    }

    /// Chooses by the exact scores of the arms that may reach `floor`.
    #[inline(never)]
    fn settle(&mut self, window: &Window, floor: f64) -> Option<usize> {
        let terms = window.terms_at(self.run.stats.t);
        for group in &mut self.now {
            if group.high.iter().fold(false, |any, &high| any | (high >= floor)) {
                self.formula.score(terms, std::slice::from_mut(group));
            } else {
                group.score = group.high;
            }
        }
        let scores = (0..self.tapes.len()).map(|arm| (arm, self.now[arm / 8].score[arm % 8]));
        plain::argmax(scores, &mut self.run.rng)
    }

    /// Pulls `arm` once, and again while it is sure to beat `rival`: `limit` times at most.
    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S, window: &Window, arm: usize, rival: f64, limit: u64) {
        let (tape, Ahead { states, until }) = (&mut self.tapes[arm], &mut self.ahead[arm]);
        let mut count = 0;
        loop {
            let used = tape.pulls % 8;
            if used == 0 || *until != window.end {
                let (n, mean) = tape.eight(simd, &self.job.arms);
                (states.arm, states.n, states.mean) = ([arm as f64; 8], n.to_array(), mean.to_array());
                self.formula.bound(&window.spans, std::slice::from_mut(states));
                *until = window.end;
            }
            let clear = f64x8::load_array_ref(simd, &states.low).simd_gt(rival).to_bitmask() >> used;
            // A branch that is foreseen lets the next eight start before these are done.
            if clear == 0xff >> used && limit - count > 8 - used {
                (tape.pulls, count) = (tape.pulls + 8 - used, count + 8 - used);
                continue;
            }
            let sure = (u64::from(clear.trailing_ones()) + 1).min(limit - count);
            (tape.pulls, count) = (tape.pulls + sure, count + sure);
            break;
        }
        let (from, now) = ((tape.pulls - 1) as usize % 8, &mut self.now[arm / 8]);
        (now.n[arm % 8], now.mean[arm % 8]) = (states.n[from], states.mean[from]);
        now.low[arm % 8] = states.low[from];
        // A whole vector is stored, since the next choice loads it at once.
        let lane = mask64x8::from_bitmask(simd, 1 << (arm % 8));
        now.high = lane
            .select(f64x8::splat(simd, states.high[from]), f64x8::load_array_ref(simd, &now.high))
            .to_array();
        self.run.tally(simd, self.job, Stretch { arm, count, reason: None }, states.n[from], tape.sum());
    }

    #[cold]
    fn scene(self, run: u64) -> Error {
        let mut known = Known::new(self.tapes.len());
        known.now.t = self.run.stats.t as i64;
        for (arm, tape) in self.tapes.iter().enumerate() {
            (known.counts[arm], known.means[arm]) = (tape.pulls as i64, self.now[arm / 8].mean[arm % 8]);
        }
        Error::Failed(Box::new(Scene { run, known, state: Vec::new(), rng: self.run.rng }))
    }
}

/// An arm with the highest bound, that bound, and the highest of all other arms.
#[inline(always)]
fn top_two<S: Simd>(simd: S, groups: &[Eight]) -> (usize, f64, f64) {
    let none = f64x8::splat(simd, f64::NEG_INFINITY);
    let (mut tops, mut seconds, mut arms) = (none, none, f64x8::splat(simd, 0.0));
    for group in groups {
        let high = f64x8::load_array_ref(simd, &group.high);
        arms = high.simd_gt(tops).select(f64x8::load_array_ref(simd, &group.arm), arms);
        (tops, seconds) = (tops.max(high), seconds.max(tops.min(high)));
    }
    let top = tops.reduce_max();
    let lane = tops.simd_eq(top).to_bitmask().trailing_zeros() as usize % 8;
    let second = mask64x8::from_bitmask(simd, 1 << lane).select(seconds, tops).reduce_max();
    (arms.to_array()[lane] as i64 as usize, top, second)
}

#[inline(always)]
fn play<S: Simd>(
    simd: S,
    job: &Job,
    formula: &impl Formula,
    shared: &[Window],
    runs: Range<u64>,
    control: &Control,
) -> Result<Outcome> {
    let mut outcome = Outcome::new(job, (runs.end - runs.start) as usize)?;
    let (widths, mut late) = (Table::new(0, |_| 0.0), Window::default());
    for (row, run) in runs.enumerate() {
        let (mut runner, mut shared) = (Runner::start(simd, job, formula, &widths, run), shared.iter());
        let mut progress = Progress::new(control);
        while runner.run.stats.t <= job.horizon() {
            let window = match shared.next() {
                Some(window) => window,
                None => {
                    late.open(formula, runner.run.stats.t);
                    &late
                }
            };
            if !runner.play(simd, window, &mut progress)? {
                return Err(runner.scene(run));
            }
        }
        progress.report(job.horizon())?;
        outcome.add_run(simd, row, &runner.run.stats, &mut runner.run.ledger);
    }
    Ok(outcome)
}

pub fn play_index(
    job: &Job,
    formula: &impl Formula,
    runs: Range<u64>,
    threads: usize,
    watch: Watch,
) -> Result<Outcome> {
    let shared = first_windows(formula, job.arms.len() as u64 + 1, job.horizon());
    let player =
        |runs, control: &Control| on_cpu!(job.cpu, simd => play(simd, job, formula, &shared, runs, control));
    pool::share(job, runs, threads, &player, watch)
}
