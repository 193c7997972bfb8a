//! The samplers, and how a description becomes one.

mod aug_ucb;
mod borrowed;
mod built_in;
mod compiled;
mod hdoc;
mod lucb_km;
mod scan;
mod st2;
mod steady;

pub(super) use borrowed::Recall;

use super::question::Goal;
use super::{Findings, SearchSetup, play};
use crate::job::{Control, Watch, pool};
use crate::policies::Spec;
use crate::skip::{bounds::CompiledIndex, rule::CompiledRule};
use crate::{Error, Result, require};
use borrowed::Borrowed;
use std::ops::Range;

/// The rules that only sample.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
enum Rule {
    Hdoc,
    LucbG,
    Apt { epsilon: f64 },
    Apgai,
    AugUcb,
    St2,
    LucbKm,
}

pub enum Sampling<'a, F, R> {
    /// Its name and options, as JSON.
    Rule(&'a str),
    Policy(Spec),
    Index(&'a F),
    /// With the places in its state of the lists that have an entry for each arm.
    Compiled(&'a R, &'a [usize]),
}

/// Plays `runs` of one sampler. `watch` hears how many are done, and can stop the work.
pub fn identify<F: CompiledIndex, R: CompiledRule>(
    setup: &SearchSetup,
    sampling: Sampling<F, R>,
    runs: Range<u64>,
    threads: usize,
    watch: Watch,
) -> Result<Findings> {
    let job = &setup.job;
    let share = |player: &pool::Play<Findings>| pool::share_on_threads(job, runs, threads, player, watch);
    match sampling {
        Sampling::Rule(json) => share(&*player(setup, crate::parse(json)?)?),
        Sampling::Policy(spec) => {
            let kind = built_in::Kind::new(job, &spec)?;
            share(&|runs, control| {
                play(setup, runs, control, &|search| Borrowed::new(search, kind.seat(search)))
            })
        }
        Sampling::Index(formula) => share(&|runs, control| {
            play(setup, runs, control, &|search| Borrowed::new(search, compiled::Index::new(formula, search)))
        }),
        Sampling::Compiled(rule, rows) => {
            let fits =
                |&row: &usize| row.checked_add(job.arms).is_some_and(|end| end <= rule.first_state().len());
            require(rows.iter().all(fits), "wrong shape")?;
            share(&|runs, control: &Control| {
                rule.under(control, || {
                    play(setup, runs, control, &|search| {
                        Borrowed::new(search, compiled::Rule::new(rule, rows, control, search))
                    })
                })
            })
        }
    }
}

fn player<'a>(setup: &'a SearchSetup, rule: Rule) -> Result<Box<pool::Play<'a, Findings>>> {
    let steady = |kind| -> Box<pool::Play<Findings>> {
        let formula = steady::SteadyIndex::new(setup, kind);
        Box::new(move |runs, control| {
            play(setup, runs, control, &|search| steady::Steady::new(&formula, search))
        })
    };
    Ok(match (rule, setup.question.goal) {
        (Rule::Hdoc, _) => {
            let tables = hdoc::Tables::new(setup);
            Box::new(move |runs, control| {
                play(setup, runs, control, &|search| hdoc::Hdoc::new(&tables, search))
            })
        }
        (Rule::LucbG, _) => steady(steady::SteadyRule::LucbG),
        (Rule::Apt { epsilon }, _) => steady(steady::SteadyRule::Apt(epsilon)),
        (Rule::Apgai, _) => steady(steady::SteadyRule::Apgai),
        (Rule::AugUcb, _) if setup.has_budget() => {
            Box::new(move |runs, control| play(setup, runs, control, &|search| aug_ucb::AugUcb::new(search)))
        }
        (Rule::St2, Goal::EpsilonGood) => {
            let widths = st2::widths(setup);
            Box::new(move |runs, control| {
                play(setup, runs, control, &|search| st2::St2::new(&widths, search))
            })
        }
        (Rule::LucbKm, Goal::KOfM) => {
            let radii = lucb_km::radii(setup);
            Box::new(move |runs, control| {
                play(setup, runs, control, &|search| lucb_km::LucbKm::new(&radii, search))
            })
        }
        _ => return Err(Error::Invalid("this sampler does not suit the goal".into())),
    })
}
