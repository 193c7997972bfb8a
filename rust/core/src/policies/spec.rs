//! Builds a policy from its description.

use super::{Build, Named, Setting};
use crate::{Result, memory::Aim, table::Table};
use serde::Deserialize;
use std::sync::OnceLock;

/// A policy's name, and the drivers that it suits.
pub struct Entry {
    pub name: &'static str,
    pub leaps: bool,
    pub live: bool,
    pub late: bool,
    pub forgets: bool,
}

impl Entry {
    pub(super) const fn of<P: Build>(name: &'static str) -> Self {
        Entry { name, leaps: P::LEAPS, live: P::LIVE, late: P::LATE, forgets: P::FORGETS }
    }
}

/// Makes `REGISTRY`, and `Named`: a name with its options.
macro_rules! registry {
    ($($name:literal => $file:ident::$policy:ident,)*) => {
        pub const REGISTRY: &[Entry] = &[$(Entry::of::<$file::$policy>($name)),*];

        #[derive(Clone, Copy, Debug, serde::Deserialize)]
        #[serde(tag = "name")]
        enum Named {
            $(#[serde(rename = $name)] $policy(<$file::$policy as Build>::Options)),*
        }

        impl Named {
            fn build<V: Visitor>(self, shared: spec::Shared, visitor: V) -> V::Output {
                match self {
                    $(Named::$policy(options) => visitor.visit(Maker::<$file::$policy>::new(shared, options))),*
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

    /// Tables of t get so many `entries`, and are for the usual `noise`.
    pub fn build<V: Visitor>(&self, noise: f64, entries: usize, visitor: V) -> V::Output {
        self.named.build(Shared { noise, minimize: self.minimize, entries }, visitor)
    }
}

/// What is the same in all runs.
#[derive(Clone, Copy)]
pub(super) struct Shared {
    noise: f64,
    minimize: bool,
    entries: usize,
}

/// Builds a fresh policy for each run.
pub struct Maker<P: Build> {
    shared: Shared,
    options: P::Options,
    clock: OnceLock<Table>,
}

impl<P: Build> Maker<P> {
    pub(super) fn new(shared: Shared, options: P::Options) -> Self {
        Maker { shared, options, clock: OnceLock::new() }
    }

    /// Only policies for the usual noise share a table. Any other noise is an estimate, which will not last.
    #[inline(never)]
    pub fn make(&self, Aim { level, noise }: Aim) -> P {
        let (Shared { minimize, entries, .. }, unshared) = (self.shared, OnceLock::new());
        let (entries, clock) =
            if noise == self.shared.noise { (entries, &self.clock) } else { (0, &unshared) };
        P::new(Setting { level, noise, minimize, entries, clock }, self.options)
    }
}
