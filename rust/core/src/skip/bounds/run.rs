//! One run of a compiled index function, and the phases of its turn: rank, score, settle, look ahead and pull.

use super::ahead::{Applied, Lead, NextStates};
use crate::job::{Job, Run};
use crate::learner::index::group::{IndexGroup, best, top_two};
use crate::learner::index::scene::{index_scene, keep_sample};
use crate::learner::{Audit, AuditSchedule, CompiledIndex, Scene, index::terms::TermWindow};
use crate::memory::{Opener, Opening};
use crate::skip::{queue::Queue, tape::Tape};
use crate::{Error, Result, cpu::each, measure::Stretch, random::PolicyRng};
use fearless_simd::{f64x8, mask64x8, prelude::*};

/// What a choice by bounds costs, in scores of eight arms.
const TURN: usize = 2;

/// With more close rivals than this, a duel costs more than it saves.
const DUELLED: usize = 3;

#[derive(Clone, Copy, Default)]
struct Leader {
    arm: usize,
    /// The highest bound of any other arm.
    rival: f64,
    /// The best score of any other arm, or ∞ if the choice took no exact scores.
    runner_up: f64,
}

pub struct IndexRun<'a, F> {
    pub job: &'a Job,
    formula: Applied<'a, F>,
    pub schedule: AuditSchedule,
    /// The scene of a step on the schedule and its scores, while that step is played.
    held: Option<(Scene, Vec<IndexGroup>)>,
    pub run: Run,
    rng: PolicyRng,
    /// Under a delay, a step is played when its reward arrives, and its choice waits here till then.
    queue: Option<Box<Queue>>,
    /// The arm that is pulled in this turn, and how many times at most.
    next: (usize, u64),
    /// The arms as they are now.
    now: Vec<IndexGroup>,
    ahead: Vec<NextStates>,
    terms: Vec<[f64; 8]>,
    /// Room for one arm at eight steps.
    rival: IndexGroup,
    choice: Leader,
    /// The bounds of the arm with the highest one.
    floor: f64,
    top: f64,
    /// The first `scored` are the groups that hold an arm that can win.
    open: Vec<usize>,
    scored: usize,
    /// What the window has cost, in scores of eight arms.
    pub work: usize,
}

impl<'a, F: CompiledIndex> IndexRun<'a, F> {
    /// Plays the opening.
    #[inline(always)]
    pub fn start<S: Simd>(simd: S, job: &'a Job, formula: &'a F, number: u64) -> Result<Self> {
        let (mut tapes, arms, run) = (Vec::new(), job.arms, Run::new(job, number));
        Tape::start_all(simd, job, (number, run.arms()), &mut tapes);
        let ahead = tapes.into_iter().enumerate().map(|(arm, tape)| NextStates::new(arm, tape)).collect();
        let queue = if job.feedback.delay > 0 { Some(Box::new(Queue::new(job)?)) } else { None };
        let mut runner = IndexRun {
            job,
            formula: Applied::new(formula, job.aim(number)),
            schedule: formula.audit().schedule(number),
            held: None,
            run,
            rng: PolicyRng::new(job.seed, number),
            queue,
            next: (0, 0),
            now: IndexGroup::numbered(arms),
            ahead,
            terms: vec![[0.0; 8]; formula.terms()],
            rival: IndexGroup::SPARE,
            choice: Leader::default(),
            floor: 0.0,
            top: 0.0,
            open: vec![0; arms.div_ceil(8)],
            scored: 0,
            work: 0,
        };
        let mut opener = Opener::new(Opening::Rounds(1), arms);
        // Under a delay, so many choices are made before the first reward arrives.
        let early = job.feedback.delay.min(job.horizon() - 1);
        if let Some(queue) = &mut runner.queue {
            (0..early).for_each(|pulls| queue.push(opener.next_until_seen(pulls, &mut runner.rng), 1));
        }
        for pulls in early..early + job.horizon().min(arms as u64) {
            let arm = opener.next_until_seen(pulls, &mut runner.rng);
            runner.play(simd, arm);
        }
        Ok(runner)
    }

    /// Bounds all arms for a new window.
    #[inline(always)]
    pub fn enter(&mut self, window: &TermWindow) {
        self.formula.bound(&window.spans, &mut self.now);
        self.work = 2 * self.now.len();
    }

    /// Chooses by the bounds, if they can tell.
    #[inline(always)]
    pub fn rank<S: Simd>(&mut self, simd: S) {
        let (arm, top, rival) = top_two(simd, self.now.iter(), |group| &group.high);
        (self.choice, self.top) = (Leader { arm, rival, runner_up: f64::INFINITY }, top);
        (self.floor, self.work) = (self.now[arm / 8].low[arm % 8], self.work + TURN);
    }

    #[inline(always)]
    pub fn is_sure(&self) -> bool {
        self.floor > self.choice.rival
    }

    /// Takes the exact scores of the arms that can win.
    #[inline(always)]
    pub fn score<S: Simd>(&mut self, simd: S, window: &TermWindow) {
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
    pub fn settle<S: Simd>(&mut self, simd: S) -> bool {
        let open = self.open[..self.scored].iter().map(|&index| &self.now[index]);
        let Some((arm, runner_up)) = best(simd, open, &mut self.rng) else { return false };
        let rival = std::hint::select_unpredictable(arm == self.choice.arm, self.choice.rival, self.top);
        self.choice = Leader { arm, rival, runner_up };
        true
    }

    /// The lanes of the leader's states in which it wins by exact scores, given that `lane` is for step `t`.
    /// A leader can stay too close to a rival for the bounds for many steps, and this settles eight of them at once.
    #[inline(always)]
    fn duel<S: Simd>(&mut self, simd: S, window: &TermWindow, t: u64, lane: u64) -> u64 {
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

    /// Sends off the choice, if any is left to be made. Returns the arm of the next step, and for how many it can go on.
    #[inline(always)]
    fn send(&mut self, arm: usize) -> (usize, u64) {
        let Some(queue) = &mut self.queue else { return (arm, u64::MAX) };
        if queue.open() > 0 {
            queue.push(arm, 1);
        }
        queue.front()
    }

    #[inline(always)]
    pub fn look_ahead<S: Simd>(&mut self, simd: S, window: &TermWindow) {
        let (arm, most) = self.send(self.choice.arm);
        let (ahead, t) = (&mut self.ahead[arm], self.run.stats.t);
        let is_stale = ahead.is_stale(window, t);
        let steps =
            ahead.tape.ready_at(simd, t, each!(|| self.run.ledger.pace(simd, &self.job.measures, arm, t)));
        if is_stale {
            ahead.bound(simd, &self.formula, window);
        }
        (self.next, self.work) = ((arm, most.min(steps)), self.work + 2 * usize::from(is_stale));
    }

    /// Pulls the next arm once, and again while the choice is sure to stay: `limit` times at most.
    #[inline(always)]
    pub fn pull<S: Simd>(&mut self, simd: S, window: &TermWindow, limit: u64) {
        let (Leader { arm: chosen, mut rival, mut runner_up }, arm) = (self.choice, self.next.0);
        let (before, mut won, mut limit) = (self.ahead[arm].tape.pulls, 0, limit.min(self.next.1));
        if arm != chosen {
            // No other arm changes, so the chosen one must beat them by the bounds alone.
            let floor = self.now[chosen / 8].low[chosen % 8];
            (limit, rival, runner_up) = (if floor > rival { limit } else { 1 }, floor, f64::INFINITY);
        }
        let pulls = loop {
            let ahead = &mut self.ahead[arm];
            let lead = Lead { rival, trails: arm != chosen, won, last: before + limit };
            let pulls = ahead.stay(simd, &self.formula, window, lead);
            let lane = (pulls - 1) % 8;
            if (ahead.states.high[lane as usize] <= runner_up) | (pulls == before + limit) {
                break pulls;
            }
            won = self.duel(simd, window, self.run.stats.t + pulls - before, lane) | ((1 << lane) - 1);
            if won >> lane & 1 == 0 {
                break pulls;
            }
        };
        let NextStates { tape, states, .. } = &mut self.ahead[arm];
        let count = pulls - before;
        (tape.pulls, self.work) = (pulls, self.work + 2 * ((before % 8 + count - 1) / 8) as usize);
        let (from, now, to) = ((tape.pulls - 1) as usize % 8, &mut self.now[arm / 8], arm % 8);
        (now.n[to], now.mean[to]) = (states.n[from], states.mean[from]);
        (now.low[to], now.high[to]) = (states.low[from], states.high[from]);
        let totals = (states.n[from], tape.sum());
        self.tally(simd, (arm, count), totals);
    }

    #[inline(always)]
    fn tally<S: Simd>(&mut self, simd: S, (arm, count): (usize, u64), (n, sum): (f64, f64)) {
        let stretch = Stretch { arm, count, reason: None };
        self.run.ledger.follow_course(simd, &self.job.measures, self.run.stats.t, stretch);
        self.run.tally(simd, self.job, stretch, n, sum);
        if let Some(queue) = &mut self.queue {
            queue.pop(count);
        }
    }

    #[inline(always)]
    pub fn score_all(&mut self, window: &TermWindow) {
        window.at(self.run.stats.t, &mut self.terms);
        self.formula.score(&self.terms, &mut self.now);
    }

    /// Plays one step by the scores alone. Returns false if one is NaN.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S) -> bool {
        let Some((arm, _)) = best(simd, self.now.iter(), &mut self.rng) else { return false };
        self.play(simd, arm);
        true
    }

    /// Plays one step, after a choice of this arm.
    #[inline(always)]
    pub fn play<S: Simd>(&mut self, simd: S, chosen: usize) {
        let ((arm, _), t) = (self.send(chosen), self.run.stats.t);
        let (tape, now) = (&mut self.ahead[arm].tape, &mut self.now[arm / 8]);
        tape.ready_at(simd, t, each!(|| self.run.ledger.pace(simd, &self.job.measures, arm, t)));
        tape.pulls += 1;
        let (n, sum) = (tape.pulls as i64 as f64, tape.sum());
        now.show(arm % 8, n, tape.mean(sum));
        self.tally(simd, (arm, 1), (n, sum));
    }

    /// The t of the next choice that is on the audit's schedule.
    pub fn due(&self) -> u64 {
        self.schedule.next.saturating_sub(self.job.feedback.delay)
    }

    /// Copies the next step's scene, if that is on the schedule.
    #[cold]
    pub fn hold_scene(&mut self, window: &TermWindow) {
        let (run, t) = (self.schedule.run, self.run.stats.t);
        if self.due() <= t {
            self.schedule.pass(t + self.job.feedback.delay);
            self.score_all(window);
            let scene = index_scene(
                [run, t + self.job.feedback.delay, t],
                self.job.aim(run),
                self.job.arms,
                &self.now,
                false,
            );
            self.held = Some((scene, self.now.clone()));
        }
    }

    /// After that step, the counts show which arm it played, or the queue which it will.
    #[cold]
    pub fn hand_in(&mut self, audit: &Audit) {
        if let Some((scene, before)) = self.held.take() {
            let arm =
                (0..self.job.arms).find(|arm| self.now[arm / 8].n[arm % 8] != before[arm / 8].n[arm % 8]);
            keep_sample(audit, scene, &before, self.queue.as_ref().map(|queue| queue.arm).or(arm));
        }
    }

    #[cold]
    pub fn failure(&self) -> Error {
        Scene::at(self.schedule.run, self.run.stats.t + self.job.feedback.delay).into()
    }
}
