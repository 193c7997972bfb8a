//! Ways to avoid asking a policy at every step.

pub(crate) mod barrier;
pub mod bounds;
pub(crate) mod leap;
pub mod path;
pub mod rule;
mod tape;
