//! What a policy aims at and how it learns, be it built in or the user's.

use crate::{Result, require};

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct PolicyOptions {
    /// In the user's units. Without one, it is that of each run's problem.
    pub level: Option<f64>,
    /// Without a level, the first arm's mean at step 1 stands for it.
    #[serde(default)]
    pub on_baseline: bool,
    /// With `estimate_noise`, it holds only until the first reward.
    pub noise: f64,
    pub estimate_noise: bool,
    pub half_life: Option<f64>,
    pub window: Option<usize>,
}

impl PolicyOptions {
    pub fn parse(json: &str) -> Result<Self> {
        let options: Self = crate::parse(json)?;
        let sound = options.half_life.is_none_or(|h| h >= 1.0 && options.window.is_none());
        require(
            sound
                && options.window.is_none_or(|size| (1..=super::Window::LARGEST).contains(&size))
                && options.noise > 0.0,
            "not a valid way to learn",
        )?;
        Ok(options)
    }

    /// Whether an arm's statistics change only when it is pulled, and the policy never does.
    pub fn is_steady(&self) -> bool {
        self.half_life.is_none() && self.window.is_none() && !self.estimate_noise
    }
}
