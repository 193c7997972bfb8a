//! The samplers, and how a description becomes one.

mod aug_ucb;
mod hdoc;
mod lucb_km;
mod policy;
mod scan;
mod st2;
mod steady;

pub use policy::PolicySampler;

use super::{findings::Findings, play::play};
use super::{question::Goal, setup::SearchSetup};
use crate::{Error, Result, job::pool};

/// The rules that only sample.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
enum NamedSampler {
    Hdoc,
    LucbG,
    Apt { epsilon: f64 },
    Apgai,
    AugUcb,
    St2,
    LucbKm,
}

/// `json` has the sampler's name and options.
pub fn find<'a>(setup: &'a SearchSetup, json: &str) -> Result<Box<pool::Play<'a, Findings>>> {
    let steady = |kind| -> Box<pool::Play<Findings>> {
        let formula = steady::SteadyIndex::new(setup, kind);
        Box::new(move |runs, control| {
            play(setup, runs, control, &|search| steady::Steady::new(&formula, search))
        })
    };
    Ok(match (crate::parse(json)?, setup.question.goal) {
        (NamedSampler::Hdoc, _) => {
            let tables = hdoc::Tables::new(setup);
            Box::new(move |runs, control| {
                play(setup, runs, control, &|search| hdoc::Hdoc::new(&tables, search))
            })
        }
        (NamedSampler::LucbG, _) => steady(steady::SteadyRule::LucbG),
        (NamedSampler::Apt { epsilon }, _) => steady(steady::SteadyRule::Apt(epsilon)),
        (NamedSampler::Apgai, _) => steady(steady::SteadyRule::Apgai),
        (NamedSampler::AugUcb, _) if setup.has_budget() => {
            Box::new(move |runs, control| play(setup, runs, control, &|search| aug_ucb::AugUcb::new(search)))
        }
        (NamedSampler::St2, Goal::EpsilonGood) => {
            let widths = st2::widths(setup);
            Box::new(move |runs, control| {
                play(setup, runs, control, &|search| st2::St2::new(&widths, search))
            })
        }
        (NamedSampler::LucbKm, Goal::KOfM) => {
            let radii = lucb_km::radii(setup);
            Box::new(move |runs, control| {
                play(setup, runs, control, &|search| lucb_km::LucbKm::new(&radii, search))
            })
        }
        _ => return Err(Error::Invalid("this sampler does not suit the goal".into())),
    })
}
