//! A policy behind a pointer, for a caller whose arms come and go: the live agent, and a search.

use super::{Build, Change, Maker, Notes, Opening, Policy, Spec, Visitor};
use crate::cpu::{Cpu, on_cpu};
use crate::{Result, memory::Width, memory::stats::Stats, memory::view::View, random::PolicyRng, require};

/// A method, so that its code is built with the policy's: see `engine::Engines`.
trait Decide: Send + Sync {
    fn decide_on(&mut self, cpu: Cpu, stats: &Stats, change: Option<Change>, rng: &mut PolicyRng) -> usize;
}

impl<P: Policy> Decide for P {
    fn decide_on(&mut self, cpu: Cpu, stats: &Stats, change: Option<Change>, rng: &mut PolicyRng) -> usize {
        on_cpu!(cpu, simd => {
            match change {
                Some(change) => self.notes().note(View { simd, stats }, change),
                None => self.notes().forget(),
            }
            self.decide(View { simd, stats }, rng)
        })
    }
}

/// A policy, built for this noise.
pub struct Brain {
    policy: Box<dyn Decide>,
    pub width: Width,
    pub opening: Opening,
    /// The policy's constants of these names.
    pub roots: bool,
    pub widths: bool,
    pub arrivals: bool,
    pub traffic: bool,
    pub forgets: bool,
    pub limits: bool,
    pub spreads: bool,
    pub noise: f64,
}

impl Brain {
    /// `change` is the only one since the last choice, or `None` if anything may have changed.
    #[inline(always)]
    pub fn decide(&mut self, cpu: Cpu, stats: &Stats, change: Option<Change>, rng: &mut PolicyRng) -> usize {
        self.policy.decide_on(cpu, stats, change, rng)
    }
}

/// Makes one policy for any level and noise.
pub struct Brains(Box<dyn Fn(f64, f64) -> Brain + Send + Sync>);

impl Brains {
    /// Those for this `noise` share tables of so many `entries`.
    pub fn new(spec: &Spec, noise: f64, entries: usize) -> Result<Self> {
        spec.build(noise, entries, Usual(noise))
    }

    /// The level is in the core's units.
    pub fn make(&self, level: f64, noise: f64) -> Brain {
        self.0(level, noise)
    }
}

struct Usual(f64);

impl Visitor for Usual {
    type Output = Result<Brains>;

    fn visit<P: Build>(self, maker: Maker<P>) -> Result<Brains> {
        require(P::LIVE, "this policy cannot choose among arms that come and go")?;
        Ok(Brains(Box::new(move |level, noise| {
            let policy = if noise == self.0 { maker.make(level) } else { maker.make_for_noise(level, noise) };
            let (width, opening) = (policy.width(), policy.opening());
            let (roots, widths, arrivals) = (P::ROOTS, P::WIDTHS, P::ARRIVALS);
            let (traffic, forgets, spreads) = (P::TRAFFIC, P::FORGETS, policy.spreads());
            Brain {
                policy: Box::new(policy),
                width,
                opening,
                roots,
                widths,
                arrivals,
                traffic,
                forgets,
                limits: P::LIMITS,
                spreads,
                noise,
            }
        })))
    }
}
