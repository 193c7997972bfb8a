//! Builds a policy from its description.

use super::{Build, Named, Setting, clock::ClockTable};
use crate::{Result, memory::Aim, table::Entries};
use serde::Deserialize;

/// A policy's name, and the drivers that it suits.
pub struct RegistryEntry {
    pub name: &'static str,
    pub leaps: bool,
    pub live: bool,
    pub late: bool,
    pub forgets: bool,
}

impl RegistryEntry {
    pub(super) const fn of<P: Build>(name: &'static str) -> Self {
        RegistryEntry { name, leaps: P::LEAPS, live: P::LIVE, late: P::LATE, forgets: P::FORGETS }
    }
}

/// Makes `REGISTRY`, and `Named`: a name with its options.
macro_rules! registry {
    ($($name:literal => $file:ident::$policy:ident,)*) => {
        pub const REGISTRY: &[RegistryEntry] = &[$(RegistryEntry::of::<$file::$policy>($name)),*];

        #[derive(Clone, Copy, Debug, serde::Deserialize)]
        #[serde(tag = "name")]
        enum Named {
            $(#[serde(rename = $name)] $policy(<$file::$policy as Build>::Options)),*
        }

        impl Named {
            fn build<V: Visitor>(self, spec: &Spec, entries: $crate::table::Entries, visitor: V) -> V::Output {
                match self {
                    $(Named::$policy(options) => visitor.visit(Maker::<$file::$policy>::new(spec, entries, options))),*
                }
            }
        }
    };
}

pub(super) use registry;

/// A policy's name and its own options, in the user's units, which Python has checked and completed.
#[derive(Clone, Debug, Deserialize)]
pub struct Spec {
    #[serde(flatten)]
    named: Named,
    pub minimize: bool,
    /// The discount of t. That of the statistics is the memory's matter.
    gamma: Option<f64>,
    pub window: Option<usize>,
    /// These two are 0 unless it is `among` so many arms.
    #[serde(skip)]
    pub arms: usize,
    #[serde(skip)]
    horizon: u64,
}

/// Work that is compiled for each policy.
pub trait Visitor {
    type Output;
    fn visit<P: Build>(self, maker: Maker<P>) -> Self::Output;
}

impl Spec {
    pub fn parse(json: &str) -> Result<Self> {
        crate::parse(json)
    }

    /// For runs whose arms and horizon are known from the start.
    pub fn among(&self, arms: usize, horizon: u64) -> Self {
        Spec { arms, horizon, ..*self }
    }

    /// Tables of t get so many `entries`.
    pub fn build<V: Visitor>(&self, entries: Entries, visitor: V) -> V::Output {
        self.named.build(self, entries, visitor)
    }
}

/// Builds a fresh policy for each run. A thread that builds many should have a copy of its own.
pub struct Maker<P: Build> {
    minimize: bool,
    arms: usize,
    horizon: u64,
    options: P::Options,
    clocks: ClockTable,
}

impl<P: Build> Maker<P> {
    pub(super) fn new(spec: &Spec, entries: Entries, options: P::Options) -> Self {
        let Spec { minimize, arms, horizon, gamma, .. } = *spec;
        Maker { minimize, arms, horizon, options, clocks: ClockTable::new(entries, gamma) }
    }

    #[inline(never)]
    pub fn make(&self, Aim { level, noise }: Aim) -> P {
        let Maker { minimize, arms, horizon, options, ref clocks } = *self;
        P::new(Setting { level, noise, minimize, arms, horizon, clocks }, options)
    }
}

impl<P: Build> Clone for Maker<P> {
    fn clone(&self) -> Self {
        Maker { clocks: self.clocks.clone(), ..*self }
    }
}
