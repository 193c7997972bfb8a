//! Greedy and ε-greedy.

use super::{Build, Fence, Leeway, Line, Notes, Policy, Reason, Setting, notes::Best};
use crate::{
    memory::view::View,
    random::{Coin, PolicyRng},
};
use fearless_simd::Simd;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    epsilon: f64,
}

pub struct Greedy {
    coin: Option<Coin>,
    best: Best,
}

impl Build for Greedy {
    type Options = Options;

    fn new(_: Setting, Options { epsilon }: Options) -> Self {
        Greedy { coin: Coin::new(epsilon), best: Best::default() }
    }
}

impl Policy for Greedy {
    const WIDTHS: bool = false;

    #[inline(always)]
    fn notes(&mut self) -> impl Notes {
        &mut self.best
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        if let Some(coin) = self.coin
            && rng.toss(coin)
        {
            return rng.index(view.stats.arms());
        }
        self.best.argmax(view, rng)
    }

    #[inline(always)]
    fn barrier<S: Simd>(&self, view: View<S>, arm: usize, _steps: u64) -> Option<Line> {
        Some(Line::flat(Reason::Mean, view.stats.get(arm), self.best.podium().rival))
    }

    #[inline(always)]
    fn coin(&self) -> Option<Coin> {
        self.coin
    }

    #[inline(always)]
    fn fence<S: Simd>(&self, _view: View<S>, _arm: usize, leeway: Leeway) -> Option<Fence> {
        Some(Fence::at(leeway.bar(self.best.podium().rival, self.best.podium().top), 0.0))
    }

    #[inline(always)]
    fn exploits_without_noise(&self) -> bool {
        true
    }
}
