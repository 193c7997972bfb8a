//! Builds a policy from its description.

use super::{Policy, Setting, pot_sat, sat_ucb, sat_ucb_plus, sat_ucl, simple_sat, ucb_alpha, ucb1, ucl};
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

    pub fn build<V: Visitor>(&self, entries: usize, visitor: V) -> V::Output {
        let setting = Setting { level: self.level, noise: self.noise, minimize: self.minimize, entries };
        match self.rule {
            Rule::SimpleSat => visitor.visit(simple_sat::SimpleSat::new(setting)),
            Rule::PotSat(options) => visitor.visit(pot_sat::PotSat::new(setting, options)),
            Rule::SatUcb(options) => visitor.visit(sat_ucb::SatUcb::new(setting, options)),
            Rule::SatUcbPlus(options) => visitor.visit(sat_ucb_plus::SatUcbPlus::new(setting, options)),
            Rule::Ucb1 => visitor.visit(ucb1::Ucb1::new(setting)),
            Rule::UcbAlpha(options) => visitor.visit(ucb_alpha::UcbAlpha::new(setting, options)),
            Rule::Ucl(options) => visitor.visit(ucl::Ucl::new(setting, options)),
            Rule::SatUcl(options) => visitor.visit(sat_ucl::SatUcl::new(setting, options)),
        }
    }
}
