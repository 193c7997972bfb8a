//! All that an agent must store to go on exactly where it was. Its size does not grow with use.

use super::Record;
use crate::{Error, Result, random::PolicyRng, require};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub half_life: Option<f64>,
    pub max_pending: u64,
    pub probe: f64,
    pub estimate_noise: bool,
    /// The least and the greatest reward that the policy can take.
    pub range: (f64, f64),
    /// What a reward of 1 arrives as: 1, or −1 if it is negated.
    pub success: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    pub settings: Settings,
    pub noise: f64,
    pub updates: u64,
    pub selections: u64,
    /// Whether every reward so far was 0 or `success`.
    pub binary: bool,
    pub arms: Vec<Record>,
    pub rng: PolicyRng,
}

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Invalid(format!("its state is damaged: {error}")))
}

impl State {
    /// A new agent's state, from its settings, its noise, `binary` and its arms. Its policy draws what it
    /// would in run 0 of a simulation.
    pub fn from_draft(json: &str, seed: u64) -> Result<Self> {
        let (settings, noise, binary, arms): (_, _, _, Vec<Record>) = parse(json)?;
        let updates = arms.iter().fold(0u64, |total, record| total.saturating_add(record.replies));
        // Arms that are added later must rank after those of a log.
        let selections = arms.iter().map(|record| record.arrival).max().unwrap_or(0);
        let mut state =
            State { settings, noise, updates, selections, binary, arms, rng: PolicyRng::new(seed, 0) };
        state.estimate_noise();
        Ok(state)
    }

    pub fn from_json(json: &str) -> Result<Self> {
        parse(json)
    }

    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|error| Error::Invalid(error.to_string()))
    }

    pub(super) fn check(&self) -> Result<()> {
        let Settings { half_life, max_pending, probe, range: (low, high), .. } = self.settings;
        let settings = half_life.is_none_or(|h| h >= 1.0) && max_pending > 0 && (0.0..=1.0).contains(&probe);
        let arms = self.arms.iter().all(|arm| {
            arm.is_valid() && (low - 1e-9 * low.abs()..=high + 1e-9 * high.abs()).contains(&arm.mean)
        });
        let counts = self.updates.max(self.selections) < 1 << 62 && low.abs().max(high.abs()) <= 1e100;
        require(
            settings && arms && counts && self.rng.is_valid() && (1e-100..=1e101).contains(&self.noise),
            "its state is damaged",
        )
    }

    pub(super) fn note_selection(&mut self, arm: usize) {
        let record = &mut self.arms[arm];
        self.selections += 1;
        (record.pending, record.unanswered) = (record.pending + 1, record.unanswered + 1);
        if record.arrival == 0 {
            record.arrival = self.selections;
        }
    }

    pub fn accepts(&self, reward: f64) -> bool {
        (self.settings.range.0..=self.settings.range.1).contains(&reward)
    }

    /// Takes all of the (arm, reward) replies, or none.
    pub fn update(&mut self, replies: &[(usize, f64)]) -> Result<()> {
        require(
            replies.iter().all(|&(arm, reward)| arm < self.arms.len() && self.accepts(reward)),
            "a bad reply",
        )?;
        for &(arm, reward) in replies {
            if let Some(half_life) = self.settings.half_life {
                let factor = libm::exp2(-1.0 / half_life);
                self.arms.iter_mut().for_each(|record| record.decay(factor));
            }
            self.arms[arm].reply(reward);
            self.updates += 1;
            self.binary &= reward == 0.0 || reward == self.settings.success;
            // A new noise means a new policy, so it is not taken at every update.
            if self.updates <= 128 || self.updates.is_multiple_of(32) {
                self.estimate_noise();
            }
        }
        Ok(())
    }

    pub fn fail(&mut self, arm: usize, reward: f64) -> Result<()> {
        self.update(&[(arm, reward)])?;
        self.arms[arm].failures += 1;
        Ok(())
    }

    pub fn withdraw(&mut self, arm: usize) -> Result<()> {
        let record = self.arms.get_mut(arm).filter(|record| record.pending > 0);
        let record = record.ok_or_else(|| Error::Invalid("the arm has no pending selection".into()))?;
        (record.pending, record.unanswered) = (record.pending - 1, record.unanswered.saturating_sub(1));
        Ok(())
    }

    /// ½ for rewards of 0 and 1. Otherwise the largest of the arms' standard deviations, where each arm's
    /// variance counts one more observation at the variance of all rewards together.
    fn estimate_noise(&mut self) {
        let n: f64 = self.arms.iter().map(|arm| arm.n).sum();
        if !self.settings.estimate_noise || n == 0.0 {
            return;
        }
        let mean = self.arms.iter().map(|arm| arm.sum).sum::<f64>() / n;
        let overall = self
            .arms
            .iter()
            .map(|arm| arm.squares + arm.n * (arm.mean - mean) * (arm.mean - mean))
            .sum::<f64>()
            / n;
        let variances =
            self.arms.iter().filter(|arm| arm.n >= 1.0).map(|arm| (arm.squares + overall) / arm.n);
        let sd = variances.fold(0.0, f64::max).sqrt();
        // While all rewards are equal, only their size gives a scale.
        self.noise = if self.binary {
            0.5
        } else if sd > 1e-12 * mean.abs() {
            sd
        } else {
            mean.abs()
        }
        .clamp(1e-100, 1e100);
    }
}
