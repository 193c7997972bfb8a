//! UCB1 (Auer, Cesa-Bianchi and Fischer, 2002), with the confidence width of the paper's equation 1.

use super::{Build, Line, NoOptions, Policy, Setting, rival::Rival};
use crate::{cpu::each, math::log_f, random::PolicyRng, table::Table, view::View};
use fearless_simd::Simd;

#[derive(Clone)]
pub struct Ucb1 {
    /// c(t) = σ√(2 ln f(t)), so that UCB = m + c/√n.
    pub(super) radius: Table,
}

impl Build for Ucb1 {
    type Options = NoOptions;

    fn new(Setting { noise, entries, .. }: Setting, _: NoOptions) -> Self {
        Ucb1 { radius: Table::new(entries, move |t| noise * (2.0 * log_f(t)).sqrt()) }
    }

    fn as_ucb(&self) -> Option<Ucb1> {
        Some(self.clone())
    }
}

impl Ucb1 {
    #[inline(always)]
    pub(super) fn rival<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Rival {
        Rival::new(view, arm, &self.radius, (view.t(), steps), each!(|arms, c| arms.ucb(c)))
    }
}

impl Policy for Ucb1 {
    const LEAPS: bool = true;

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        let c = self.radius.at(view.t());
        view.argmax(rng, each!(|arms| arms.ucb(c)))
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, steps: u64) -> Option<Line> {
        Some(self.rival(view, arm, steps).beaten(view.stats.get(arm)))
    }
}
