//! What a policy knows of the rewards that it has seen: all of them, all with fading weights, or the last so many.
//! The live agent does the same arithmetic, in `tally` and `window`.

mod abreast;
mod fading;
mod knowledge;
mod options;
mod overall;
pub(crate) mod stats;
mod tally;
pub(crate) mod view;
mod width;
mod window;

pub use abreast::{Abreast, LANES, ROUGHNESS, Sure};
pub use knowledge::{Knowledge, Needs, News};
pub use options::PolicyOptions;
pub use overall::{Overall, Span};
pub use tally::{LEAST_N, Tally, estimate_noise, fading_factor, is_noise_due, usual_half_life};
pub use width::Width;
pub use window::{Part, Window};
