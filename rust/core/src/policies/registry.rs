//! Builds a policy from its description.

use super::shortlist::{MANY_ARMS, Shortlist};
use super::*;
use crate::{Error, Result, require};
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
enum Rule {
    SimpleSat,
    PotSat(pot_sat::Options),
    SatUcb(sat_ucb::Options),
    SatUcbPlus(sat_ucb_plus::Options),
    Ucb1,
    UcbAlpha(ucb_alpha::Options),
    Ucl(ucl::Options),
    SatUcl(ucl::Options),
    Rs,
    KnownLevel,
    Select,
    Thompson(thompson::Options),
    EpsilonTs(epsilon_ts::Options),
    SatisficingTs(satisficing_ts::Options),
    KlUcb,
    Imed(imed::Options),
    SatImed(imed::Options),
    Greedy(greedy::Greedy),
    Uniform,
}

/// A policy's name and options, which Python has checked and completed.
#[derive(Clone, Debug, Deserialize)]
pub struct Spec {
    #[serde(flatten)]
    rule: Rule,
    pub level: f64,
    pub noise: f64,
    pub minimize: bool,
}

/// Work that is compiled for each policy.
pub trait Visitor {
    type Output;
    fn visit<P: Policy>(self, policy: P) -> Self::Output;
}

impl Spec {
    pub fn parse(json: &str) -> Result<Self> {
        let spec: Spec = serde_json::from_str(json).map_err(|error| Error::Invalid(error.to_string()))?;
        require(spec.noise > 0.0, "noise must be above 0")?;
        Ok(spec)
    }

    /// `arms` is the number of arms if it is fixed and every pull is the policy's own choice, or else 0.
    pub fn build<V: Visitor>(&self, entries: usize, arms: usize, visitor: V) -> V::Output {
        let setting = Setting { level: self.level, noise: self.noise, minimize: self.minimize, entries };
        match self.rule {
            Rule::SimpleSat => visitor.visit(simple_sat::SimpleSat::new(setting)),
            Rule::PotSat(options) => visitor.visit(pot_sat::PotSat::new(setting, options)),
            Rule::SatUcb(options) => visitor.visit(sat_ucb::SatUcb::new(setting, options)),
            Rule::SatUcbPlus(options) => visitor.visit(sat_ucb_plus::SatUcbPlus::new(setting, options)),
            Rule::Ucb1 if arms >= MANY_ARMS => visitor.visit(Shortlist::new(ucb1::Ucb1::new(setting))),
            Rule::Ucb1 => visitor.visit(ucb1::Ucb1::new(setting)),
            Rule::UcbAlpha(options) => visitor.visit(ucb_alpha::UcbAlpha::new(setting, options)),
            Rule::Ucl(options) => {
                let ucl = ucl::Ucl::new(setting, options);
                match ucl.as_ucb() {
                    Some(rule) if arms >= MANY_ARMS => visitor.visit(Shortlist::new(rule)),
                    _ => visitor.visit(ucl),
                }
            }
            Rule::SatUcl(options) => visitor.visit(sat_ucl::SatUcl::new(setting, options)),
            Rule::Rs => visitor.visit(rs::Rs::new(setting)),
            Rule::KnownLevel => visitor.visit(known_level::KnownLevel::new(setting)),
            Rule::Select => visitor.visit(select::Select::new(setting)),
            Rule::Thompson(options) => visitor.visit(thompson::Thompson::new(setting, options)),
            Rule::EpsilonTs(options) => visitor.visit(epsilon_ts::EpsilonTs::new(setting, options)),
            Rule::SatisficingTs(options) => {
                visitor.visit(satisficing_ts::SatisficingTs::new(setting, options))
            }
            Rule::KlUcb => visitor.visit(kl_ucb::KlUcb::new(setting)),
            Rule::Imed(options) => visitor.visit(imed::Imed::new(setting, options)),
            Rule::SatImed(options) => visitor.visit(sat_imed::SatImed::new(setting, options)),
            Rule::Greedy(greedy) => visitor.visit(greedy),
            Rule::Uniform => visitor.visit(uniform::Uniform),
        }
    }
}
