//! What a policy aims at and how it learns, be it built in or the user's.

use super::window::Window;
use crate::{Result, require, target::sign, world::World};

/// The level and the noise that a policy goes by. Both can differ from run to run, and are in the core's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Aim {
    pub level: f64,
    pub noise: f64,
}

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
    /// Whether a built-in policy hears each reward, and whether it reads the variances. The simulation sets these.
    #[serde(skip)]
    pub hears: bool,
    #[serde(skip)]
    pub variances: bool,
    /// Whether what it keeps of those rewards grows with every step. A policy that can unhear only counts the distinct ones.
    #[serde(skip)]
    pub keeps_history: bool,
}

impl PolicyOptions {
    pub fn parse(json: &str) -> Result<Self> {
        let options: Self = crate::parse(json)?;
        let sound = options.half_life.is_none_or(|h| h >= 1.0 && options.window.is_none());
        require(
            sound
                && options.window.is_none_or(|size| (1..=Window::LARGEST).contains(&size))
                && options.noise > 0.0,
            "not a valid way to learn",
        )?;
        Ok(options)
    }

    /// What the policy aims at when this run starts.
    pub fn aim(&self, world: &World, run: u64) -> Aim {
        let usual = || if self.on_baseline { world.means(run, 0)[0] } else { world.level(run) };
        Aim { level: self.level.map_or_else(usual, |level| sign(world.minimize) * level), noise: self.noise }
    }

    pub fn forgets(&self) -> bool {
        self.half_life.is_some() || self.window.is_some()
    }

    /// Whether an arm's statistics change only when it is pulled, and the policy never does.
    pub fn is_steady(&self) -> bool {
        !self.forgets() && !self.estimate_noise
    }
}
