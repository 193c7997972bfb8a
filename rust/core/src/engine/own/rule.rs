//! Plays a compiled rule on the plain engine.

use super::{Known, Now, Progress, Scene};
use crate::engine::{Job, Outcome, Stretch, Watch, plain::Course, pool, pool::Control};
use crate::{Error, Result, cpu::on_cpu, random::PolicyRng};
use fearless_simd::Simd;
use std::ops::Range;

pub trait Chooser: Sync {
    /// How many times each arm is played before the first choice.
    fn opening(&self) -> u64;

    /// The rule's fields at the start of a run.
    fn first_state(&self) -> &[u64];

    /// How many words at the start of the state come back with the outcome.
    fn reported(&self) -> usize;

    /// Does `work`, during which a choice that takes long gives up when `control` is stopped.
    fn under<T>(&self, control: &Control, work: impl FnOnce() -> T) -> T;

    /// The arm to play, or a number that is no arm if the rule fails. While it chooses the last arm again and
    /// `rewards` last, it takes the next of them into `known` and chooses anew, so that a stretch costs one call.
    fn choose(&self, known: &mut Known, state: &mut [u64], rng: &mut PolicyRng, rewards: &[f64]) -> i64;
}

struct Runner {
    course: Course,
    known: Known,
    state: Vec<u64>,
}

impl Runner {
    fn new(job: &Job, rule: &impl Chooser, run: u64) -> Self {
        let (course, known) = (Course::new(job, run), Known::new(job.arms.len()));
        Runner { course, known, state: rule.first_state().to_vec() }
    }

    /// Plays the steps up to `last`, and no choice beyond. Returns whether the rule got there without failing.
    #[inline(always)]
    fn play<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        rule: &impl Chooser,
        last: u64,
        control: &Control,
    ) -> Result<bool> {
        let Runner { course, known, state } = self;
        let (arms, mut progress) = (job.arms.len() as u64, Progress::new(control));
        let opening = rule.opening().saturating_mul(arms);
        let mut choice = match opening {
            0 if last > 0 => rule.choose(known, state, &mut course.run.rng, &[]),
            _ => 0,
        };
        while course.run.stats.t <= last {
            if choice as u64 >= arms {
                return Ok(false);
            }
            let arm = choice as usize;
            let (t, pulls) = (course.run.stats.t, known.counts[arm] as u64 + 1);
            let reward = course.draw(simd, job, arm, pulls - 1);
            let (source, sum) = (&mut course.sources[arm], known.sums[arm] + reward);
            (known.counts[arm], known.sums[arm]) = (pulls as i64, sum);
            known.means[arm] = source.streak.mean(pulls, sum);
            known.now = Now { t: t as i64 + 1, last_arm: arm as i64, last_reward: reward };
            if t < opening {
                choice = (t % arms) as i64;
            } else if t < last {
                // The rule only divides, so a streak's means stay with the engine.
                let most = if source.streak.is_open(pulls) { 0 } else { last - t - 1 };
                choice = rule.choose(known, state, &mut course.run.rng, source.drawn(most));
            }
            let count = known.now.t as u64 - t;
            source.skip(count as usize - 1);
            let stretch = Stretch { arm, count, reason: None };
            course.run.tally(simd, job, stretch, known.counts[arm] as f64, known.sums[arm]);
            progress.reach(t)?;
        }
        progress.report(last).map(|()| true)
    }
}

#[inline(never)]
fn play_to(job: &Job, rule: &impl Chooser, run: u64, last: u64, control: &Control) -> Result<(Runner, bool)> {
    let mut runner = Runner::new(job, rule, run);
    let whole =
        rule.under(control, || on_cpu!(job.cpu, simd => runner.play(simd, job, rule, last, control)))?;
    Ok((runner, whole))
}

pub fn play_rule(
    job: &Job,
    rule: &impl Chooser,
    runs: Range<u64>,
    threads: usize,
    watch: Watch,
) -> Result<Outcome> {
    let player = |runs: Range<u64>, control: &Control| {
        let mut outcome = Outcome::new(job, (runs.end - runs.start) as usize)?;
        for (row, run) in runs.enumerate() {
            let (Runner { mut course, known, state }, whole) =
                play_to(job, rule, run, job.horizon(), control)?;
            if !whole {
                // The choice that failed may have changed the state and drawn, so the run is played again up to it.
                let (Runner { course, known, state }, _) =
                    play_to(job, rule, run, known.now.t as u64 - 1, control)?;
                return Err(Error::Failed(Box::new(Scene { run, known, state, rng: course.run.rng })));
            }
            on_cpu!(job.cpu, simd => outcome.add_run(simd, row, &course.run.stats, &mut course.run.ledger));
            outcome.states.extend(&state[..rule.reported()]);
        }
        Ok(outcome)
    };
    // However few the steps, one choice can take for ever.
    pool::share_on_threads(job, runs, threads, &player, watch)
}
