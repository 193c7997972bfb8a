//! Identification: a sampler picks among the arms in play, and a test takes them out of play.
//!
//! It has a loop of its own, since its runs end at different steps, and since a sampler that is sure of its next choices
//! pulls a whole stretch.

mod findings;
mod lazy_table;
mod lineup;
mod lookahead;
mod play;
mod question;
mod run;
mod sampler;
mod samplers;
mod setup;
mod stopping;

pub use findings::Findings;
pub use setup::SearchSetup;

use crate::Result;
use crate::job::{Order, pool};
use crate::learner::index::terms::first_windows;
use crate::learner::{Batch, BuiltInLearner, BuiltInPolicy, CompiledIndex, CompiledRule, IndexLearner};
use crate::learner::{Kind, PythonLearner, RuleLearner, Scene};
use play::{play, play_abreast};
use samplers::PolicySampler;

/// Searches with a rule that only samples, given by its name and options as JSON. The order's `watch` hears how many
/// runs are done, and can stop the work.
pub fn search_by_name(setup: &SearchSetup, sampler: &str, order: Order) -> Result<Findings> {
    share(setup, order, &*samplers::find(setup, sampler)?)
}

/// Searches with a policy as the sampler.
pub fn search_by_policy<I: CompiledIndex, R: CompiledRule>(
    setup: &SearchSetup,
    kind: Kind<I, R>,
    order: Order,
) -> Result<Findings> {
    let job = &setup.job;
    match kind {
        Kind::BuiltIn(spec) => {
            let policy =
                BuiltInPolicy::new(&spec.among(job.arms, job.horizon()), job.aim(0), job.table_entries());
            policy.check_arms_may_leave()?;
            share(setup, order, &|runs, control| {
                // Whatever its own opening, each arm is played once for it, in order.
                play(setup, runs, control, &|search| {
                    PolicySampler::new(
                        search,
                        BuiltInLearner::new(&policy, job.cpu, &[job.aim(search.run)]),
                        1,
                    )
                })
            })
        }
        Kind::Index(code) => {
            let shared = first_windows(&*code, job.arms as u64 + 1, job.horizon());
            share(setup, order, &|runs, control| {
                play(setup, runs, control, &|search| {
                    PolicySampler::new(
                        search,
                        IndexLearner::new(&code, job.cpu, shared.clone(), search.alone()),
                        1,
                    )
                })
            })
        }
        Kind::Rule(code) => share(setup, order, &|runs, control| {
            let search = |runs, again: Option<&[(u64, u64)]>| {
                let sampler = |search: &mut run::Search| {
                    let learner = RuleLearner::new(&code, search.alone());
                    let learner = if let Some(steps) = again { learner.replaying(steps) } else { learner };
                    PolicySampler::new(search, learner, code.facts().opening)
                };
                let mut report = |runs| control.report(if again.is_some() { 0 } else { runs });
                play_abreast::<_, false>(
                    setup,
                    runs,
                    play::pace::<PolicySampler<RuleLearner<R>>>(job),
                    &mut report,
                    &sampler,
                )
            };
            code.under(&control.stop, || {
                let findings =
                    Scene::complete(search(runs.clone(), None), |run, at| search(run, Some(&[at])))?;
                for firsts in code.audit().take_firsts(&runs).chunk_by(|a, b| a.0 == b.0) {
                    search(firsts[0].0..firsts[0].0 + 1, Some(firsts))?;
                }
                Ok(findings)
            })
        }),
        Kind::Python(callback) => {
            // All runs go in step. One that is over keeps its last row in the batch, whose scores are not used.
            let Order { runs, watch, .. } = order;
            let (opening, slots) = (callback.opening(), runs.clone().count());
            let batch = Batch::new(callback, job.cpu, runs.clone());
            play_abreast::<_, true>(
                setup,
                runs,
                (slots, Batch::TURNS),
                &mut pool::reporting_to(watch),
                &|search| PolicySampler::new(search, PythonLearner::new(&batch, search.alone()), opening),
            )
        }
    }
}

fn share(setup: &SearchSetup, order: Order, play: &pool::Play<Findings>) -> Result<Findings> {
    pool::share_on_threads(&setup.job, order, sampler::INTERLEAVED, play)
}
