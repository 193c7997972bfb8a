//! Ways to avoid asking a policy at every step. Each gives the outcome that a simulation step by step would give,
//! except the leap engine, which draws its own rewards.
//!
//! Each is a loop of its own, and must pay for that. `python -m benches skipping leap` times them.

pub(crate) mod barrier;
pub(crate) mod bounds;
pub(crate) mod built_in;
pub(crate) mod leap;
pub(crate) mod loan;
mod progress;
mod queue;
mod tape;

pub use leap::{Path, probe};
