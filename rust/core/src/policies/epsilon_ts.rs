//! ε-Thompson sampling, for lenient regret (Merlis and Mannor, 2021).

use super::{Build, Opening, Policy, Setting, scores::Scores, unit::Unit};
use crate::random::{PolicyRng, beta};
use crate::view::View;
use fearless_simd::Simd;

#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Options {
    epsilon: Option<f64>,
}

#[derive(Clone)]
pub struct EpsilonTs {
    unit: Unit,
    /// 1 − ε, as a rate of success and as a mean.
    cap: f64,
    threshold: f64,
    draws: Scores,
}

impl Build for EpsilonTs {
    type Options = Options;

    fn new(setting: Setting, options: Options) -> Self {
        let unit = Unit::new(setting);
        let (cap, threshold) = match options.epsilon {
            None => (unit.rate(setting.level), setting.level),
            Some(epsilon) => (1.0 - epsilon, (1.0 - unit.shift) - epsilon),
        };
        EpsilonTs { unit, cap, threshold, draws: Scores::default() }
    }
}

impl Policy for EpsilonTs {
    fn opening(&self) -> Opening {
        Opening::Rounds(0)
    }

    #[inline(always)]
    fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.draws.fill(view.stats, |seen| {
            if seen.n > 0.0 && seen.mean > self.threshold {
                return self.unit.rate(seen.mean);
            }
            let a = (self.unit.wins(seen) / self.cap).floor().min(seen.n) + 1.0;
            self.cap * beta(a, seen.n + 2.0 - a, rng)
        });
        view.argmax(rng, crate::cpu::each!(|arms| self.draws.of(arms)))
    }
}
