//! What every driver of simulated runs works with: the job, one run's true state, and the threads.

mod environment;
pub(crate) mod pool;
mod run;
mod settings;

pub use environment::Environment;
pub use pool::{Control, Order, Watch};
pub(crate) use run::Run;
pub use settings::{Job, Skipping};
