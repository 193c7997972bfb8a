//! Plays a compiled index function.
//!
//! An arm's index depends on its own pulls and on t. So it is bounded over a window of steps, for the arm's next
//! eight pulls at once, and the leader is played for as long as its low bound beats every rival's high one.
//! Only a choice that the bounds leave open takes the exact scores.

use super::eight::{Eight, best, top_two};
use super::windows::{Window, first_windows};
use super::{Known, Progress, Scene};
use crate::engine::{Job, Outcome, Stretch, Watch, fast, pool, pool::Control, run::Run, tape::Tape};
use crate::{Error, Result, cpu::on_cpu, policies::Opening, table::Table};
use fearless_simd::{f64x8, mask64x8, prelude::*};
use std::ops::Range;

pub trait Formula: Sync {
    /// How many of its parts depend on t alone.
    fn terms(&self) -> usize;

    /// Writes each term for the eight steps from `start`.
    fn fill_terms(&self, start: u64, terms: &mut [[f64; 8]]);

    /// Sets `score`, given the terms for each lane. A spare lane gets −∞, here and in `bound`.
    fn score(&self, terms: &[[f64; 8]], groups: &mut [Eight]);

    /// Sets `low` and `high`, given the span of each term. They are −∞ and ∞ where the score may be NaN.
    fn bound(&self, spans: &[f64], groups: &mut [Eight]);
}

/// An arm's states after the eight pulls that its tape is at.
#[derive(Clone, Copy)]
struct Ahead {
    states: Eight,
    /// The end of the window that their bounds are for.
    until: u64,
}

/// A choice is one long chain of dependent instructions. Runs take turns, so that their chains overlap.
const INTERLEAVED: usize = 4;

/// What a choice by bounds costs, in scores of eight arms.
const TURN: usize = 2;

/// With more close rivals than this, a duel costs more than it saves.
const DUELLED: usize = 3;

#[derive(Clone, Copy, Default)]
struct Choice {
    arm: usize,
    /// The highest bound of any other arm.
    rival: f64,
    /// The best score of any other arm, or ∞ if the choice took no exact scores.
    runner_up: f64,
}

struct Runner<'a, F> {
    job: &'a Job,
    formula: &'a F,
    number: u64,
    run: Run,
    tapes: Vec<Tape>,
    /// The arms as they are now.
    now: Vec<Eight>,
    ahead: Vec<Ahead>,
    terms: Vec<[f64; 8]>,
    /// Room for one arm at eight steps.
    rival: Eight,
    choice: Choice,
    /// The bounds of the arm with the highest one.
    floor: f64,
    top: f64,
    /// The first `scored` are the groups that hold an arm that can win.
    open: Vec<usize>,
    scored: usize,
    /// What the window has cost, in scores of eight arms.
    work: usize,
}

impl<'a, F: Formula> Runner<'a, F> {
    #[inline(always)]
    fn start<S: Simd>(simd: S, job: &'a Job, formula: &'a F, widths: &Table, number: u64) -> Self {
        let (run, tapes) = fast::open(simd, job, Opening::Rounds(1), widths, number);
        let arms = job.arms.len();
        let mut now = vec![Eight::SPARE; arms.div_ceil(8)];
        for (arm, seen) in run.stats.iter().enumerate() {
            let (group, lane) = (&mut now[arm / 8], arm % 8);
            (group.arm[lane], group.n[lane], group.mean[lane]) = (arm as f64, seen.n, seen.mean);
        }
        let (ahead, terms) =
            (vec![Ahead { states: Eight::SPARE, until: 0 }; arms], vec![[0.0; 8]; formula.terms()]);
        Runner {
            job,
            formula,
            number,
            run,
            tapes,
            now,
            ahead,
            terms,
            rival: Eight::SPARE,
            choice: Choice::default(),
            floor: 0.0,
            top: 0.0,
            open: vec![0; arms.div_ceil(8)],
            scored: 0,
            work: 0,
        }
    }

    #[inline(always)]
    fn enter(&mut self, window: &Window) {
        self.formula.bound(&window.spans, &mut self.now);
        self.work = 2 * self.now.len();
    }

    /// Chooses by the bounds, if they can tell.
    #[inline(always)]
    fn rank<S: Simd>(&mut self, simd: S) {
        let (arm, top, rival) = top_two(simd, self.now.iter(), |group| &group.high);
        (self.choice, self.top) = (Choice { arm, rival, runner_up: f64::INFINITY }, top);
        (self.floor, self.work) = (self.now[arm / 8].low[arm % 8], self.work + TURN);
    }

    #[inline(always)]
    fn is_sure(&self) -> bool {
        self.floor > self.choice.rival
    }

    /// Takes the exact scores of the arms that can win.
    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, window: &Window) {
        window.at(self.run.stats.t, &mut self.terms);
        self.scored = 0;
        for (index, group) in self.now.iter().enumerate() {
            self.open[self.scored] = index;
            self.scored +=
                usize::from(f64x8::load_array_ref(simd, &group.high).simd_ge(self.floor).any_true());
        }
        for &index in &self.open[..self.scored] {
            self.formula.score(&self.terms, std::slice::from_mut(&mut self.now[index]));
        }
        self.work += self.scored;
    }

    /// Chooses by those scores. Returns false if one is NaN.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S) -> bool {
        let open = self.open[..self.scored].iter().map(|&index| &self.now[index]);
        let Some((arm, runner_up)) = best(simd, open, &mut self.run.rng) else { return false };
        let rival = std::hint::select_unpredictable(arm == self.choice.arm, self.choice.rival, self.top);
        self.choice = Choice { arm, rival, runner_up };
        true
    }

    /// The lanes of the leader's states in which it wins by exact scores, given that `lane` is for step `t`.
    /// A leader can stay too close to a rival for the bounds for many steps, and this settles eight of them at once.
    #[inline(always)]
    fn duel<S: Simd>(&mut self, simd: S, window: &Window, t: u64, lane: u64) -> u64 {
        let leader = self.choice.arm;
        let states = &mut self.ahead[leader].states;
        let (mut close, mut count, mut rest) = ([0; DUELLED], 0, f64x8::splat(simd, f64::NEG_INFINITY));
        for (index, group) in self.now.iter().enumerate() {
            let high = f64x8::load_array_ref(simd, &group.high);
            let own = u64::from(index == leader / 8) << (leader % 8);
            let mut lanes = high.simd_ge(states.low[lane as usize]).to_bitmask() & !own;
            rest = mask64x8::from_bitmask(simd, lanes | own).select(rest, rest.max(high));
            while lanes != 0 {
                let Some(slot) = close.get_mut(count) else { return 0 };
                (*slot, count, lanes) =
                    (8 * index + lanes.trailing_zeros() as usize, count + 1, lanes & (lanes - 1));
            }
        }
        window.around(t, lane, &mut self.terms);
        self.work += 1 + count;
        self.formula.score(&self.terms, std::slice::from_mut(states));
        let scores = f64x8::load_array_ref(simd, &states.score);
        let mut wins = scores.simd_gt(rest.reduce_max());
        for &arm in &close[..count] {
            let (group, rival) = (&self.now[arm / 8], &mut self.rival);
            (rival.arm, rival.n, rival.mean) =
                ([group.arm[arm % 8]; 8], [group.n[arm % 8]; 8], [group.mean[arm % 8]; 8]);
            self.formula.score(&self.terms, std::slice::from_mut(rival));
            wins &= scores.simd_gt(f64x8::load_array_ref(simd, &rival.score));
        }
        wins.to_bitmask()
    }

    /// Makes sure that the chosen arm's next states are bounded.
    #[inline(always)]
    fn look_ahead<S: Simd>(&mut self, simd: S, window: &Window) {
        let arm = self.choice.arm;
        let (tape, Ahead { states, until }) = (&mut self.tapes[arm], &mut self.ahead[arm]);
        if tape.pulls % 8 == 0 || *until != window.end {
            let (n, mean) = tape.eight(simd, &self.job.arms);
            (states.arm, states.n, states.mean) = ([arm as i64 as f64; 8], n.to_array(), mean.to_array());
            self.formula.bound(&window.spans, std::slice::from_mut(states));
            (*until, self.work) = (window.end, self.work + 2);
        }
    }

    /// Pulls the chosen arm once, and again while it is sure to win: `limit` times at most.
    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S, window: &Window, limit: u64) {
        let (Choice { arm, rival, runner_up }, mut count) = (self.choice, 0);
        loop {
            let (used, low) =
                (self.tapes[arm].pulls % 8, f64x8::load_array_ref(simd, &self.ahead[arm].states.low));
            let mut clear = low.simd_gt(rival).to_bitmask() >> used;
            let sure = u64::from(clear.trailing_ones());
            let high = self.ahead[arm].states.high[(used + sure) as usize % 8];
            if (high > runner_up) & (sure < (8 - used).min(limit - count - 1)) {
                clear |= self.duel(simd, window, self.run.stats.t + count + sure + 1, used + sure) >> used;
            }
            // A branch that is foreseen lets the next eight start before these are done.
            if clear != 0xff >> used || limit - count <= 8 - used {
                let sure = (u64::from(clear.trailing_ones()) + 1).min(limit - count);
                (self.tapes[arm].pulls, count) = (self.tapes[arm].pulls + sure, count + sure);
                break;
            }
            (self.tapes[arm].pulls, count) = (self.tapes[arm].pulls + 8 - used, count + 8 - used);
            self.look_ahead(simd, window);
        }
        let (tape, states) = (&self.tapes[arm], &self.ahead[arm].states);
        let (from, now, to) = ((tape.pulls - 1) as usize % 8, &mut self.now[arm / 8], arm % 8);
        (now.n[to], now.mean[to]) = (states.n[from], states.mean[from]);
        (now.low[to], now.high[to]) = (states.low[from], states.high[from]);
        self.run.tally(simd, self.job, Stretch { arm, count, reason: None }, states.n[from], tape.sum());
    }

    /// Plays one step by the scores alone. Returns false if one is NaN.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S) -> bool {
        let Some((arm, _)) = best(simd, self.now.iter(), &mut self.run.rng) else { return false };
        let (tape, now) = (&mut self.tapes[arm], &mut self.now[arm / 8]);
        let sum = tape.pull(simd, &self.job.arms);
        (now.n[arm % 8], now.mean[arm % 8]) = (tape.pulls as i64 as f64, tape.mean(sum));
        self.run.tally(simd, self.job, Stretch { arm, count: 1, reason: None }, now.n[arm % 8], sum);
        true
    }

    #[cold]
    fn scene(&self) -> Error {
        let mut known = Known::new(self.tapes.len());
        known.now.t = self.run.stats.t as i64;
        for (arm, tape) in self.tapes.iter().enumerate() {
            (known.counts[arm], known.means[arm]) = (tape.pulls as i64, self.now[arm / 8].mean[arm % 8]);
        }
        Error::Failed(Box::new(Scene {
            run: self.number,
            known,
            state: Vec::new(),
            rng: self.run.rng.clone(),
        }))
    }
}

/// Takes the runs to the end of the window, or to the horizon, by scoring every arm at every step.
#[inline(always)]
fn score_window<S: Simd, F: Formula>(
    simd: S,
    runners: &mut [Runner<F>],
    window: &Window,
    progress: &mut Progress,
) -> Result<()> {
    for t in runners[0].run.stats.t..window.end.min(runners[0].job.horizon() + 1) {
        for Runner { formula, terms, now, .. } in &mut *runners {
            window.at(t, terms);
            formula.score(terms, now);
        }
        for runner in &mut *runners {
            if !runner.step(simd) {
                return Err(runner.scene());
            }
        }
        progress.reach(t * runners.len() as u64)?;
    }
    Ok(())
}

/// The same by bounds.
#[inline(always)]
fn bound_window<S: Simd, F: Formula>(
    simd: S,
    runners: &mut [Runner<F>],
    window: &Window,
    progress: &mut Progress,
) -> Result<()> {
    let end = window.end.min(runners[0].job.horizon() + 1);
    let mut going: Vec<_> = runners.iter_mut().collect();
    let mut steps = (going[0].run.stats.t - 1) * going.len() as u64;
    going.iter_mut().for_each(|runner| runner.enter(window));
    while !going.is_empty() {
        for runner in &mut going {
            runner.rank(simd);
        }
        // Listed without a branch, which could not be foreseen.
        let (mut unsure, mut count) = ([0; INTERLEAVED + 1], 0);
        for (index, runner) in going.iter().enumerate() {
            (unsure[count], count) = (index, count + usize::from(!runner.is_sure()));
        }
        for &index in &unsure[..count] {
            going[index].score(simd, window);
        }
        for &index in &unsure[..count] {
            if !going[index].settle(simd) {
                return Err(going[index].scene());
            }
        }
        for runner in &mut going {
            runner.look_ahead(simd, window);
        }
        let mut ended = false;
        for runner in &mut going {
            let t = runner.run.stats.t;
            runner.pull(simd, window, (end - t).min(Progress::EVERY));
            (steps, ended) = (steps + runner.run.stats.t - t, ended | (runner.run.stats.t == end));
        }
        if ended {
            going.retain(|runner| runner.run.stats.t < end);
        }
        progress.reach(steps)?;
    }
    Ok(())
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
    // With very many arms, one run fills the cache and has enough independent work of its own.
    let slots = if job.arms.len() <= 2000 { INTERLEAVED } else { 1 };
    for first in runs.clone().step_by(slots) {
        let mut runners = Vec::with_capacity(slots);
        for run in first..runs.end.min(first + slots as u64) {
            runners.push(Runner::start(simd, job, formula, &widths, run));
        }
        let (mut shared, mut progress, mut scored_until) = (shared.iter(), Progress::new(control), 0);
        while runners[0].run.stats.t <= job.horizon() {
            let window = match shared.next() {
                Some(window) => window,
                None => {
                    late.open(formula, runners[0].run.stats.t);
                    &late
                }
            };
            let t = runners[0].run.stats.t;
            if t < scored_until {
                score_window(simd, &mut runners, window, &mut progress)?;
                continue;
            }
            bound_window(simd, &mut runners, window, &mut progress)?;
            let (work, steps) =
                (runners.iter().map(|runner| runner.work).sum::<usize>(), runners[0].run.stats.t - t);
            // Bounds do not pay early on, while the lead changes at every step, or where they are loose.
            if work as u64 > steps * (runners.len() * (runners[0].now.len() + 1)) as u64 {
                scored_until = window.end.saturating_add(t / 2);
            }
        }
        progress.report(job.horizon() * runners.len() as u64)?;
        for Runner { run, number, .. } in &mut runners {
            outcome.add_run(simd, (*number - runs.start) as usize, &run.stats, &mut run.ledger);
        }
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
