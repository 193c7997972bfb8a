//! The regrets that are measured only on request, and their registry.

// What they are made of.
mod meter;
mod meters;
mod outlook;
mod regret;
mod requested;
mod witness;

// A file for each.
mod belief;
mod cost;
mod discounted;
mod lenient;

pub(super) use meters::Meters;
pub use regret::Regret;
pub use requested::Requested;

/// The regret of this name. Its `options` are JSON, which Python has checked and completed.
pub fn regret(name: &str, options: &str) -> crate::Result<std::sync::Arc<dyn Regret>> {
    match name {
        "belief_regret" => regret::build::<belief::Belief>(options),
        "discounted_regret" => regret::build::<discounted::Discounted>(options),
        "lenient_regret" => regret::build::<lenient::Lenient>(options),
        "cost_regret" => regret::build::<cost::Cost>(options),
        _ => Err(crate::Error::Invalid(format!("there is no measure {name}"))),
    }
}
