//! The regrets that a job asks for.

use super::regret::Regret;
use crate::world::{Feedback, World};
use std::sync::Arc;

/// With the regrets comes all that it takes to draw a run's rewards again, and to judge its pulls.
pub struct Requested {
    pub regrets: Vec<Arc<dyn Regret>>,
    pub world: Arc<World>,
    pub feedback: Feedback,
    pub seed: u64,
    pub noise: f64,
    pub lenience: f64,
}

impl Requested {
    pub fn reads_rewards(&self) -> bool {
        self.regrets.iter().any(|regret| regret.inputs().rewards)
    }
}
