//! Builds a policy from its description.

use super::{Policy, Rule, Setting};
use crate::{Error, Result, require, target::sign};
use serde::Deserialize;

/// A policy's name, and what it suits besides the fast engine.
pub struct Entry {
    pub name: &'static str,
    pub leaps: bool,
    pub live: bool,
}

/// Makes `REGISTRY`, and `Rule`: a name with its options.
macro_rules! registry {
    ($($name:literal => $file:ident::$policy:ident,)*) => {
        pub const REGISTRY: &[Entry] =
            &[$(Entry { name: $name, leaps: $file::$policy::LEAPS, live: $file::$policy::LIVE }),*];

        #[derive(Clone, Copy, Debug, serde::Deserialize)]
        #[serde(tag = "name")]
        enum Rule {
            $(#[serde(rename = $name)] $policy(<$file::$policy as Build>::Options)),*
        }

        impl Rule {
            fn build<V: Visitor>(self, setting: Setting, visitor: V) -> V::Output {
                match self {
                    $(Rule::$policy(options) => visitor.visit($file::$policy::new(setting, options))),*
                }
            }
        }
    };
}

pub(super) use registry;

/// A policy's name and options, in the user's units, which Python has checked and completed.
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
        let level = sign(self.minimize) * self.level;
        let setting = Setting { level, noise: self.noise, minimize: self.minimize, entries };
        self.rule.build(setting, visitor)
    }
}
