//! What a search is asked to find.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Goal {
    One,
    All,
    EpsilonGood,
    KOfM,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    Hoeffding,
    EProcess,
}

/// Python has checked it, and has left out what the goal does not use.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Question {
    pub goal: Goal,
    pub test: Option<Test>,
    /// The problem's, whatever the sampler assumes.
    pub noise: f64,
    #[serde(default)]
    pub delta: f64,
    #[serde(default)]
    pub epsilon: f64,
    #[serde(default)]
    pub k: usize,
    #[serde(default)]
    pub m: usize,
}
