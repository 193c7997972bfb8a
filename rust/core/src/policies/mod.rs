//! The policies, and their registry. Each is written once, for every engine, reward family and CPU level.

// What they are made of.
mod bag;
mod change_test;
mod clock;
mod divergence;
mod draws;
mod fence;
mod line;
mod notes;
mod policy;
mod rival;
mod round;
mod sampling;
mod scores;
mod shares;
mod spec;
mod unit;
mod wheel;

// A file for each.
mod cheapest_ucb;
mod conservative_ucb;
mod epsilon_ts;
mod glr_klucb;
mod greedy;
mod imed;
mod kl_ucb;
mod known_level;
mod maillard;
mod moss;
mod npts;
mod pot_sat;
mod rb_sda;
mod rising_level;
mod rs;
mod sat_imed;
mod sat_route;
mod sat_ucb;
mod sat_ucb_plus;
mod sat_ucl;
mod satisficing_ts;
mod select;
mod simple_sat;
mod thompson;
mod threshold_ucb;
mod tsallis_inf;
mod ucb1;
mod ucb_alpha;
mod ucb_v;
mod ucl;
mod uniform;

pub use fence::{Fence, Leeway};
pub use line::{Corridor, Line, Reason, slack};
pub use notes::{Change, MANY_ARMS, Notes, Race};
pub use policy::{Build, Policy};
pub use sampling::Sampling;
pub use spec::{Maker, RegistryEntry, Spec, Visitor};

use crate::memory::Opening;
use clock::Clock;
use policy::{NoOptions, Setting};

spec::registry! {
    "simple-sat" => simple_sat::SimpleSat,
    "pot-sat" => pot_sat::PotSat,
    "sat-ucb" => sat_ucb::SatUcb,
    "sat-ucb-plus" => sat_ucb_plus::SatUcbPlus,
    "ucb1" => ucb1::Ucb1,
    "ucb-alpha" => ucb_alpha::UcbAlpha,
    "ucl" => ucl::Ucl,
    "sat-ucl" => sat_ucl::SatUcl,
    "sat-imed" => sat_imed::SatImed,
    "rising-level" => rising_level::RisingLevel,
    "rs" => rs::Rs,
    "known-level" => known_level::KnownLevel,
    "select" => select::Select,
    "thompson" => thompson::Thompson,
    "epsilon-ts" => epsilon_ts::EpsilonTs,
    "satisficing-ts" => satisficing_ts::SatisficingTs,
    "kl-ucb" => kl_ucb::KlUcb,
    "imed" => imed::Imed,
    "moss" => moss::Moss,
    "ucb-v" => ucb_v::UcbV,
    "maillard" => maillard::Maillard,
    "npts" => npts::Npts,
    "rb-sda" => rb_sda::RbSda,
    "tsallis-inf" => tsallis_inf::TsallisInf,
    "glr-klucb" => glr_klucb::GlrKlUcb,
    "conservative-ucb" => conservative_ucb::ConservativeUcb,
    "threshold-ucb" => threshold_ucb::ThresholdUcb,
    "sat-route" => sat_route::SatRoute,
    "cheapest-ucb" => cheapest_ucb::CheapestUcb,
    "greedy" => greedy::Greedy,
    "uniform" => uniform::Uniform,
}
