//! A user's compiled index function.

pub(crate) mod group;
pub(crate) mod terms;
