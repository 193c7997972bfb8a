//! A simulation: a policy plays to the horizon, and is measured. Steps are skipped where the policy and the job allow.

mod cohort;
mod environments;
mod late_draws;
mod pilot;

use crate::job::{Control, Job, Order, Skipping, pool};
use crate::learner::index::terms::first_windows;
use crate::learner::{Batch, BuiltInLearner, BuiltInPolicy, CompiledIndex, CompiledRule, IndexLearner};
use crate::learner::{Chooser, Kind, Learner, Pausable, PythonLearner, RuleLearner, Scene, play_audited};
use crate::memory::{Knowledge, LANES, PolicyOptions};
use crate::skip::{barrier::INTERLEAVED, bounds, built_in, leap, loan};
use crate::{Result, measure::Outcome, policies::Spec, require, table::Entries, world::Feedback};
use cohort::Cohort;
use pilot::Pilot;
use std::{ops::Range, sync::LazyLock};

/// The order's `watch` is called about ten times a second with the steps done, and can stop the work.
pub fn simulate<I: CompiledIndex, R: CompiledRule>(
    job: &Job,
    kind: Kind<I, R>,
    order: Order,
) -> Result<Outcome> {
    let together = |skips| if skips { INTERLEAVED } else { LANES };
    match kind {
        Kind::BuiltIn(spec) => simulate_built_in(job, &spec, order),
        Kind::Index(code) if job.skipping == Skipping::Leap => {
            require(code.leaps() && job.is_classical(), "the leap engine cannot play this")?;
            pool::share(job, order, 1, &|runs, control| leap::index::play(job, &*code, runs, control))
        }
        Kind::Index(code) => {
            let shared = first_windows(&*code, job.arms as u64 + 1, job.horizon());
            let stepwise = |runs, control: &Control| {
                play_in_turn(job, runs, control, |runs| {
                    IndexLearner::new(&code, job.cpu, shared.clone(), runs).abreast(job)
                })
            };
            let skips = bounds::suits(job) && code.has_bounds();
            pool::share(job, order, together(skips), &|runs, control| match skips {
                true => Scene::complete(bounds::play(job, &*code, &shared, runs, control), |run, _| {
                    stepwise(run, control)
                }),
                false => stepwise(runs, control),
            })
        }
        Kind::Rule(code) => {
            require(code.facts().arms == job.arms, "wrong shape")?;
            let is_lent = loan::suits(job, code.facts());
            let is_large = job.is_large() || (code.facts().reads.rewards && job.has_long_histories());
            let play = |runs, control: &Control| {
                let audited = |runs: Range<u64>| {
                    let start = || Cohort::new(job, runs.clone(), RuleLearner::new(&code, runs.clone()));
                    play_audited(&*code, runs.clone(), job.horizon(), || Ok(InTurn(start()?, job, control)))
                };
                let played = match is_lent {
                    true => loan::play(job, &*code, runs, control),
                    false => by_cohorts(job, runs, is_large, |runs| Ok(audited(runs)?.0)),
                };
                Scene::complete(played, |run, at| {
                    play_in_turn(job, run, control, |run| RuleLearner::new(&code, run).replaying(&[at]))
                })
            };
            // However few the steps, one choice can take for ever.
            pool::share_on_threads(job, order, together(is_lent), &|runs, control| {
                code.under(&control.stop, || play(runs, control))
            })
        }
        Kind::Python(callback) => {
            let Order { runs, watch, .. } = order;
            let (batch, mut report) =
                (Batch::new(callback, job.cpu, runs.clone()), pool::reporting_to(watch));
            let learner = |runs| PythonLearner::new(&batch, runs);
            let mut outcome = Outcome::new(&job.measures, runs.clone().count())?;
            let cohorts = pieces(runs, LANES).map(|runs| Cohort::new(job, runs.clone(), learner(runs)));
            let mut cohorts = cohorts.collect::<Result<Vec<_>>>()?;
            cohort::advance(job, &mut cohorts, (job.horizon(), Batch::TURNS), &mut report)?;
            for (place, cohort) in cohorts.into_iter().enumerate() {
                cohort.add_to(job, &mut outcome, place * LANES);
            }
            Ok(outcome)
        }
    }
}

fn simulate_built_in(job: &Job, spec: &Spec, order: Order) -> Result<Outcome> {
    // A table pays only if its entries are read more than once.
    let entries = if order.runs.end.saturating_sub(order.runs.start) > 2 || job.options.forgets() {
        job.table_entries()
    } else {
        Entries::NONE
    };
    let spec = &spec.among(job.arms, job.horizon());
    let policy = BuiltInPolicy::new(spec, job.aim(0), Entries::NONE);
    let options = PolicyOptions {
        hears: policy.hears,
        keeps_history: policy.hears && !policy.unhears,
        variances: policy.reads_variances(),
        ..job.options
    };
    let job = &Job { options, ..job.clone() };
    let slides = policy.unhears && options.half_life.is_none() && !options.estimate_noise;
    require(
        policy.live || slides || options.is_steady(),
        "this policy cannot forget, or estimate the noise",
    )?;
    require(policy.late || job.feedback == Feedback::AT_ONCE, "this policy cannot take late feedback")?;
    let (pilot, runs) = (Pilot::new(job, &policy, &order), order.runs.clone());
    let is_stepwise = pilot.foresees_too_many(job, spec, (runs.start, runs.count() as u64))?;
    let skipping = if is_stepwise { None } else { built_in::find(job, spec, entries) };
    if let Some(play) = skipping.as_ref().filter(|_| pilot.always_skips()) {
        return pool::share(job, order, INTERLEAVED, &**play);
    }
    require(job.skipping != Skipping::Leap, "the leap engine cannot play this")?;
    let policy = LazyLock::new(|| BuiltInPolicy::new(spec, job.aim(0), entries));
    let learner = |runs: Range<u64>| {
        let aims: Vec<_> = runs.map(|run| job.aim(run)).collect();
        BuiltInLearner::new(&policy, job.cpu, &aims).abreast(&job.options, job.arms)
    };
    pool::share(job, order, LANES, &|runs, control| match &skipping {
        Some(play) if !pilot.has_seen_too_many(control) => play(runs, control),
        _ => play_in_turn(job, runs, control, learner),
    })
}

/// Plays `runs` step by step on the calling thread, a cohort at a time.
fn play_in_turn<L: Learner<Knowledge>>(
    job: &Job,
    runs: Range<u64>,
    control: &Control,
    learner: impl Fn(Range<u64>) -> L,
) -> Result<Outcome> {
    by_cohorts(job, runs, job.is_large(), |runs| {
        let mut playing = InTurn(Cohort::new(job, runs.clone(), learner(runs))?, job, control);
        playing.play(job.horizon(), true).map(|()| playing.0)
    })
}

/// `play` takes a cohort of these runs to the horizon. A run that `is_large` goes alone, to save memory.
fn by_cohorts<L: Learner<Knowledge>>(
    job: &Job,
    runs: Range<u64>,
    is_large: bool,
    play: impl Fn(Range<u64>) -> Result<Cohort<L>>,
) -> Result<Outcome> {
    let mut outcome = Outcome::new(&job.measures, runs.clone().count())?;
    let lanes = if job.arms <= 2000 && !is_large { LANES } else { 1 };
    for some in pieces(runs.clone(), lanes) {
        play(some.clone())?.add_to(job, &mut outcome, (some.start - runs.start) as usize);
    }
    Ok(outcome)
}

/// A cohort that plays by itself on the calling thread.
#[derive(Clone)]
struct InTurn<'a, L>(Cohort<L>, &'a Job, &'a Control);

impl<L: Learner<Knowledge>> InTurn<'_, L> {
    fn play(&mut self, until: u64, counts: bool) -> Result<()> {
        let InTurn(cohort, job, control) = self;
        let mut report = |steps| control.report(if counts { steps } else { 0 });
        cohort::advance(job, std::slice::from_mut(cohort), (until, job.turns_between_reports()), &mut report)
    }
}

impl<R: CompiledRule> Pausable for InTurn<'_, RuleLearner<R>> {
    fn advance(&mut self, until: u64, is_replay: bool) -> Result<()> {
        self.play(until, !is_replay)
    }

    fn choosers(&mut self) -> impl Iterator<Item = &mut Chooser> {
        self.0.learner.choosers()
    }
}

fn pieces(runs: Range<u64>, size: usize) -> impl Iterator<Item = Range<u64>> {
    runs.clone().step_by(size).map(move |first| first..runs.end.min(first + size as u64))
}
