//! What is measured of a run, and what a range of runs comes to.

pub(crate) mod costs;
mod course;
mod floor;
pub(crate) mod ledger;
mod measures;
mod moments;
pub mod on_request;
pub(crate) mod outcome;

pub use floor::Floor;
pub(crate) use floor::beyond_rounding;
pub use ledger::{Stretch, columns};
pub use measures::Measures;
pub(crate) use measures::check_checkpoints;
pub use moments::{MergeTree, Moments};
pub use outcome::Outcome;
