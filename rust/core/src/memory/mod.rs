//! What a policy knows of the rewards that it has seen: all of them, all with fading weights, or the last so many.
//! The live agent does the same arithmetic, in `tally` and `window`.

mod abreast;
mod access;
mod fading;
mod knowledge;
mod opening;
mod options;
mod overall;
mod recall;
mod spreads;
pub(crate) mod stats;
mod survival;
mod tally;
pub(crate) mod view;
mod width;
mod window;

pub use abreast::{Abreast, LANES, MOST_ABREAST, ROUGHNESS, Rough, Sure};
pub use access::{Memory, Needs, News};
pub use knowledge::Knowledge;
pub use opening::{Opener, Opening};
pub use options::{Aim, PolicyOptions};
pub use overall::{Overall, Span};
pub use recall::Recall;
pub use spreads::Spreads;
pub use tally::{
    LEAST_N, Tally, added_square, discounted_t, estimate_noise, fading_factor, is_noise_due,
    rewards_since_noise, rewards_until_noise, usual_half_life,
};
pub use width::Width;
pub use window::{Part, Window};
