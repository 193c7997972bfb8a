//! Tabular Markov decision processes under the average reward. They share the random streams, the pool and the measures'
//! columns and moments with the bandits.

mod chain;
mod counts;
mod job;
mod learners;
mod optimism;
mod planning;
mod process;
mod run;
mod scatter;
mod solve;
mod tabular;
mod walk;

pub use counts::Counts;
pub use job::MdpJob;
pub use learners::{EpisodeLearner, LearnerSpec};
pub use process::{Mdp, TIE, Transition};
pub use solve::{Solution, gains, solve};

use crate::job::pool::{self, Order, Watch, Whole};
use crate::{Result, measure::Outcome, random::PolicyRng};
use {learners::BuiltInMdpLearner, planning::Layout, run::MdpRun};

pub fn play_built_in(job: &MdpJob, spec: &LearnerSpec, order: Order) -> Result<Outcome> {
    let layout = Layout { states: job.mdp.states, actions: job.mdp.actions };
    pool::share_on_threads(job, order, 1, &|runs, control| {
        let mut outcome = <Outcome as Whole<_>>::new(job, runs.clone().count())?;
        for (row, number) in runs.enumerate() {
            let (rng, mut run) = (PolicyRng::new(job.settings.seed, number), MdpRun::new(job, number));
            run.play(&mut BuiltInMdpLearner::new(spec, layout, rng, job.cpu), &mut |steps| {
                control.report(steps)
            })?;
            run.enter(&mut outcome, row);
        }
        Ok(outcome)
    })
}

/// Plays one run on the calling thread.
pub fn play_own(
    job: &MdpJob,
    learner: &mut dyn EpisodeLearner,
    number: u64,
    watch: Watch,
) -> Result<Outcome> {
    let (mut outcome, mut run) = (<Outcome as Whole<_>>::new(job, 1)?, MdpRun::new(job, number));
    run.play(learner, &mut pool::reporting_to(watch))?;
    run.enter(&mut outcome, 0);
    Ok(outcome)
}
