//! Who asks a policy for arms: a simulation, a search, or the live agent.

pub mod live;
pub mod search;
pub mod simulation;
