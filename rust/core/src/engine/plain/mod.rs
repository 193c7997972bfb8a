//! The plain engine: one step at a time, for all that barriers and tapes do not suit. That is changing arms, late
//! feedback, forgetting, an estimated noise, and policies that the core does not hold.

mod built_in;
mod cohort;
mod course;
mod guided;

pub use built_in::BuiltIn;
pub use cohort::{Cohort, Team, play};
pub use course::Course;
pub use guided::{Guided, Shown};
