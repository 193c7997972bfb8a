//! What a regret on request must say of itself.

use crate::{Result, world::Standing};
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// The truth about an arm at the step at which it is pulled, in the core's units.
#[derive(Clone, Copy)]
pub struct Truth {
    pub mean: f64,
    pub best: f64,
    pub level: f64,
    pub lenience: f64,
    /// These two are 0 unless a regret reads them. If no arm is satisficing, the best arms stand in for those.
    pub price: f64,
    pub least_satisficing_price: f64,
}

impl Truth {
    pub fn standing(&self) -> Standing {
        Standing::new(self.mean, self.best, self.level, self.lenience)
    }
}

/// The count and the mean of an arm's rewards that arrived before a pull, and the problem's noise. The count is above 0.
#[derive(Clone, Copy)]
pub struct Evidence {
    pub n: f64,
    pub mean: f64,
    pub noise: f64,
}

/// What a regret needs beyond the true means. The less that is, the less it slows a simulation.
#[derive(Clone, Copy, Default)]
pub struct Inputs {
    pub prices: bool,
    /// It has a `weight`.
    pub steps: bool,
    /// It has a `waives`. The leap engine draws no rewards, and so cannot measure it.
    pub rewards: bool,
}

/// The sum over the steps of each pull's `cost` times its `weight`, except for the pulls that it `waives`.
pub trait Regret: Send + Sync {
    fn inputs(&self) -> Inputs {
        Inputs::default()
    }

    fn cost(&self, truth: &Truth) -> f64;

    /// The total weight of so many steps, from the `first` on.
    fn weight(&self, _first: u64, count: u64) -> f64 {
        count as f64
    }

    /// Later steps have no weight.
    fn last_step(&self) -> u64 {
        u64::MAX
    }

    fn waives(&self, _truth: &Truth, _evidence: Evidence) -> bool {
        false
    }
}

pub fn build<R: Regret + DeserializeOwned + 'static>(options: &str) -> Result<Arc<dyn Regret>> {
    Ok(Arc::new(crate::parse::<R>(options)?))
}
