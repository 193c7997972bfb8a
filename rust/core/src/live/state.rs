//! All that an agent must store to go on exactly where it was. Its size grows only until its window is full.

use super::Record;
use crate::memory::{Part, Window, estimate_noise, fading_factor, is_noise_due};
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
    /// With one, the arms' tallies follow from it.
    #[serde(default)]
    window: Option<Window>,
}

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Invalid(format!("its state is damaged: {error}")))
}

impl State {
    /// A new agent's state, from its settings, its noise, `binary`, its arms and its window's size. Its policy draws what it
    /// would in run 0 of a simulation.
    pub fn from_draft(json: &str, seed: u64) -> Result<Self> {
        let (settings, noise, binary, arms, size): (_, _, _, Vec<Record>, Option<usize>) = parse(json)?;
        let window = size.map(|size| Window::new(size, (1, arms.len())));
        let updates = arms.iter().fold(0u64, |total, record| total.saturating_add(record.replies));
        // Arms that are added later must rank after those of a log.
        let selections = arms.iter().map(|record| record.arrival).max().unwrap_or(0);
        let mut state = State {
            settings,
            noise,
            updates,
            selections,
            binary,
            arms,
            rng: PolicyRng::new(seed, 0),
            window,
        };
        state.estimate_noise();
        Ok(state)
    }

    pub fn from_json(json: &str) -> Result<Self> {
        parse(json)
    }

    pub fn to_json(&self) -> Result<String> {
        let mut state = self.clone();
        state.read_window();
        serde_json::to_string(&state).map_err(|error| Error::Invalid(error.to_string()))
    }

    pub(super) fn check(&self) -> Result<()> {
        let Settings { half_life, max_pending, probe, range: (low, high), .. } = self.settings;
        let settings = half_life.is_none_or(|h| h >= 1.0) && max_pending > 0 && (0.0..=1.0).contains(&probe);
        let arms = self.arms.iter().all(|arm| {
            arm.is_valid() && (low - 1e-9 * low.abs()..=high + 1e-9 * high.abs()).contains(&arm.mean)
        });
        let counts = self.updates.max(self.selections) < 1 << 62 && low.abs().max(high.abs()) <= 1e100;
        let window = self.window.as_ref().is_none_or(|window| {
            let agrees = |(arm, record): (usize, &Record)| {
                let tally = window.part(0, arm).tally();
                (tally.n, tally.sum, tally.mean) == (record.n, record.sum, record.mean)
            };
            window.arms() == self.arms.len()
                && half_life.is_none()
                && window.oldest_first(0).all(|(_, reward)| self.accepts(reward))
                && self.arms.iter().enumerate().all(agrees)
        });
        require(
            settings
                && arms
                && counts
                && window
                && self.rng.is_valid()
                && (1e-100..=1e101).contains(&self.noise),
            "its state is damaged",
        )
    }

    /// The step about to be played, as the policy counts.
    pub(super) fn t(&self) -> u64 {
        1 + self.window.as_ref().map_or(self.updates, |window| window.kept() as u64)
    }

    pub fn add_arm(&mut self) -> Result<()> {
        if let Some(window) = &mut self.window {
            require(window.arms() < window.size(), "the window must be at least the number of arms")?;
            window.add_arm();
        }
        self.arms.push(Record::default());
        Ok(())
    }

    pub fn remove_arm(&mut self, arm: usize) {
        self.arms.remove(arm);
        self.window.iter_mut().for_each(|window| window.remove_arm(arm));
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
            self.learn(arm, reward);
            self.arms[arm].count_reply();
            self.updates += 1;
            self.binary &= reward == 0.0 || reward == self.settings.success;
            if is_noise_due(self.updates, self.window.as_ref().map_or(0, Window::kept)) {
                self.estimate_noise();
            }
        }
        Ok(())
    }

    fn learn(&mut self, arm: usize, reward: f64) {
        if let Some(window) = &mut self.window {
            let set = |arms: &mut Vec<Record>, _, arm: usize, part: &Part| arms[arm].set(part.tally());
            window.make_room();
            return window.push(&[(arm, reward)], &mut self.arms, set, set);
        }
        if let Some(factor) = self.settings.half_life.map(fading_factor) {
            self.arms.iter_mut().for_each(|record| record.set(record.tally().faded(factor)));
        }
        let record = &mut self.arms[arm];
        record.set(record.tally().plus(reward));
    }

    /// Brings the squares up to date too.
    fn read_window(&mut self) {
        let tallies = self.window.iter().flat_map(|window| window.tallies(0));
        self.arms.iter_mut().zip(tallies).for_each(|(record, tally)| record.set(tally));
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

    fn estimate_noise(&mut self) {
        if self.settings.estimate_noise {
            self.read_window();
            self.noise =
                estimate_noise(self.arms.iter().map(Record::tally), self.binary).unwrap_or(self.noise);
        }
    }
}
