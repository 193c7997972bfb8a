//! Plays a compiled rule. Where arms stand still and answer at once, its machine code takes their rewards by itself.

use crate::drive::simulation::{cohort, compiled::Rules};
use crate::job::{Control, Job, Watch, environment::Environment, pool};
use crate::learner::{Latest, Progress, RuleStats, Scene};
use crate::measure::Outcome;
use crate::{Error, Result, cpu::on_cpu, random::PolicyRng, world::rewards::Rewards};
use fearless_simd::Simd;
use std::ops::Range;

pub trait CompiledRule: Sync {
    /// How many times each arm is played before the first choice.
    fn opening(&self) -> u64;

    /// The rule's fields at the start of a run.
    fn first_state(&self) -> &[u64];

    /// How many words at the start of the state come back with the outcome.
    fn reported(&self) -> usize;

    /// Does `work`, during which a choice that takes long gives up when `control` is stopped.
    fn under<T>(&self, control: &Control, work: impl FnOnce() -> T) -> T;

    /// Chooses, and takes the arm's next reward into `known`, for as long as its source has lent one and `batch` has room.
    /// Returns the choice that it could not play, which is no arm's number if the rule fails.
    fn choose(
        &self,
        known: &mut RuleStats,
        state: &mut [u64],
        rng: &mut PolicyRng,
        sources: &[Rewards],
        batch: &mut Batch,
    ) -> i64;

    /// Ends a run: frees the lists in the state, and leaves what is reported of them.
    fn finish(&self, known: &mut RuleStats, state: &mut [u64], rng: &mut PolicyRng);
}

/// The steps that one call of [`CompiledRule::choose`] plays by itself.
pub struct Batch {
    /// How many it may play.
    pub room: u64,
    /// Set to how many of them changed the arm.
    pub switches: i64,
    /// Each arm's last step in any batch, or 0.
    pub latest: Vec<u64>,
}

impl Batch {
    pub(crate) fn new(job: &Job) -> Self {
        Batch { room: 0, switches: 0, latest: vec![0; job.arms] }
    }
}

/// The most steps between two looks at whether to stop.
const ROOM: u64 = 256;

struct RuleRun {
    environment: Environment,
    known: RuleStats,
    state: Vec<u64>,
}

impl RuleRun {
    fn new(job: &Job, rule: &impl CompiledRule, run: u64) -> Self {
        let (environment, known) = (Environment::new(job, run), RuleStats::new(job, run));
        RuleRun { environment, known, state: rule.first_state().to_vec() }
    }

    /// Plays the steps up to `last`, and no choice beyond. Returns whether the rule got there without failing.
    #[inline(always)]
    fn play<S: Simd>(
        &mut self,
        simd: S,
        job: &Job,
        rule: &impl CompiledRule,
        last: u64,
        control: &Control,
    ) -> Result<bool> {
        let RuleRun { environment, known, state } = self;
        let (arms, mut progress) = (job.arms as u64, Progress::new(control));
        let opening = rule.opening().saturating_mul(arms);
        let (mut batch, mut behind) = (Batch::new(job), false);
        let mut choice = match opening {
            0 if last > 0 => {
                rule.choose(known, state, &mut environment.run.rng, &environment.sources, &mut batch)
            }
            _ => 0,
        };
        while environment.run.stats.t <= last {
            if choice as u64 >= arms {
                return Ok(false);
            }
            let (t, arm) = (environment.run.stats.t, choice as usize);
            // The horizon is due too, so the totals are true at the end.
            if t >= environment.run.ledger.due() && std::mem::take(&mut behind) {
                for (arm, (&count, &sum)) in known.counts.iter().zip(&known.sums).enumerate() {
                    environment.run.stats.set_totals(arm, count as f64, sum);
                }
            }
            environment.run.stats.set_totals(arm, known.counts[arm] as f64, known.sums[arm]);
            let reward = environment.pull(simd, job, arm);
            let (source, seen) = (&mut environment.sources[arm], environment.run.stats.get(arm));
            let pulls = known.counts[arm] as u64 + 1;
            source.streak.note(pulls - 1, reward);
            (known.counts[arm], known.sums[arm]) = (pulls as i64, seen.sum);
            known.means[arm] = source.streak.mean(pulls, seen.sum);
            known.now = Latest { t: t as i64 + 1, last_arm: choice, last_reward: reward };
            source.lend(pulls);
            if t < opening {
                choice = (t % arms) as i64;
            } else if t < last {
                batch.room = environment.run.ledger.due().min(last).saturating_sub(t + 1).min(ROOM);
                choice =
                    rule.choose(known, state, &mut environment.run.rng, &environment.sources, &mut batch);
                environment.run.ledger.skip(batch.switches, known.now.last_arm as usize);
                (environment.run.stats.t, behind) =
                    (known.now.t as u64, behind | (known.now.t as u64 > t + 1));
            }
            progress.reach(t)?;
        }
        environment.run.ledger.note_misses(batch.latest.iter().copied());
        progress.report(last).map(|()| true)
    }
}

#[inline(never)]
fn play_to(
    job: &Job,
    rule: &impl CompiledRule,
    run: u64,
    last: u64,
    control: &Control,
) -> Result<(RuleRun, bool)> {
    let mut runner = RuleRun::new(job, rule, run);
    let whole =
        rule.under(control, || on_cpu!(job.cpu, simd => runner.play(simd, job, rule, last, control)))?;
    Ok((runner, whole))
}

fn play_lent(job: &Job, rule: &impl CompiledRule, runs: Range<u64>, control: &Control) -> Result<Outcome> {
    let mut outcome = Outcome::new(job, (runs.end - runs.start) as usize)?;
    for (row, run) in runs.enumerate() {
        let (RuleRun { mut environment, mut known, mut state }, whole) =
            play_to(job, rule, run, job.horizon(), control)?;
        if !whole {
            let step = known.now.t as u64;
            let (RuleRun { environment, known, state }, _) = play_to(job, rule, run, step - 1, control)?;
            return Err(Error::Failed(Box::new(Scene { run, step, known, state, rng: environment.run.rng })));
        }
        rule.finish(&mut known, &mut state, &mut environment.run.rng);
        on_cpu!(job.cpu, simd => outcome.add_run(simd, row, &environment.run.stats, &mut environment.run.ledger));
        outcome.states.extend(&state[..rule.reported()]);
    }
    Ok(outcome)
}

fn play_plain(job: &Job, rule: &impl CompiledRule, runs: Range<u64>, control: &Control) -> Result<Outcome> {
    let until = |runs, stop| {
        rule.under(control, || {
            cohort::play(job, runs, control, &|runs| Box::new(Rules::new(job, rule, control, runs, stop)))
        })
    };
    match until(runs, u64::MAX) {
        Err(Error::Failed(scene)) => until(scene.run..scene.run + 1, scene.step),
        outcome => outcome,
    }
}

/// A choice that fails may have changed the state and drawn, so its run is played again up to it for the scene.
pub fn play_rule(
    job: &Job,
    rule: &impl CompiledRule,
    runs: Range<u64>,
    threads: usize,
    watch: Watch,
) -> Result<Outcome> {
    let player = |runs, control: &Control| match job.is_plain() {
        true => play_plain(job, rule, runs, control),
        false => play_lent(job, rule, runs, control),
    };
    // However few the steps, one choice can take for ever.
    pool::share_on_threads(job, runs, threads, &player, watch)
}
