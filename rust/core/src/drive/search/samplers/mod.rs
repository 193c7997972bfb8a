//! The samplers, and how a description becomes one.

mod aug_ucb;
mod hdoc;
mod head_start;
mod ladder;
mod lucb_km;
mod policy;
mod scan;
mod st2;
mod steady;

pub use policy::PolicySampler;

use super::{findings::Findings, play::play};
use super::{question::Goal, setup::SearchSetup};
use crate::{Error, Result, job::pool};
use {aug_ucb::AugUcb, hdoc::Hdoc, st2::St2, steady::Steady};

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
    // Each has a copy without its ladder, since even asking for that costs a small search 4%.
    macro_rules! by_size {
        ($sampler:ident $(, $shared:ident)?) => {
            Box::new(move |runs, control| match setup.job.arms >= ladder::MANY_ARMS {
                true => play(setup, runs, control, &|search| $sampler::<true>::new($(&$shared,)? search)),
                false => play(setup, runs, control, &|search| $sampler::<false>::new($(&$shared,)? search)),
            })
        };
    }
    let steady = |kind| -> Box<pool::Play<Findings>> {
        let formula = steady::SteadyIndex::new(setup, kind);
        by_size!(Steady, formula)
    };
    Ok(match (crate::parse(json)?, setup.question.goal) {
        (NamedSampler::Hdoc, _) => {
            let tables = hdoc::Tables::new(setup);
            by_size!(Hdoc, tables)
        }
        (NamedSampler::LucbG, _) => steady(steady::SteadyRule::LucbG),
        (NamedSampler::Apt { epsilon }, _) => steady(steady::SteadyRule::Apt(epsilon)),
        (NamedSampler::Apgai, _) => steady(steady::SteadyRule::Apgai),
        (NamedSampler::AugUcb, _) if setup.has_budget() => by_size!(AugUcb),
        (NamedSampler::St2, Goal::EpsilonGood) => {
            let widths = st2::widths(setup);
            by_size!(St2, widths)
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
