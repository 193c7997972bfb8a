//! A simulator for satisficing multi-armed bandits. It knows nothing of Python.
//!
//! Higher rewards are always better here. When the user minimises, rewards and levels are negated: see [`target`].

mod bits;
pub mod cpu;
pub mod drive;
pub mod job;
pub mod learner;
pub mod math;
pub mod mdp;
pub mod measure;
pub mod memory;
pub mod pairwise;
pub mod policies;
pub mod random;
pub mod skip;
pub mod sum;
pub mod table;
pub mod target;
pub mod world;

/// Raised whenever a release changes what a seed draws.
pub const STREAM_VERSION: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("the result does not fit in memory")]
    OutOfMemory,
    #[error("the rewards that the rule reads pass half of the memory; give it a window")]
    HistoriesTooLong,
    #[error("stopped before the end")]
    Stopped,
    /// A user's policy failed. This holds the scene of the failure, or the exception that Python raised.
    #[error("{0}")]
    Failed(Box<dyn std::error::Error + Send + Sync>),
}

pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(condition: bool, message: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(message.into())) }
}

/// Reads a description that Python wrote.
pub(crate) fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Invalid(error.to_string()))
}
