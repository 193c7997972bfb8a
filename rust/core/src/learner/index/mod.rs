//! A user's compiled index function.

pub(crate) mod eight;
pub(crate) mod windows;
