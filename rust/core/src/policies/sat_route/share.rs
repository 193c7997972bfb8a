//! For a share: all good arms are equally good, so price and load choose among them.

use crate::memory::view::{View, only};
use crate::policies::{Setting, notes::Shapes, scores::Scores, unit::Unit};
use crate::{cpu::each, random::PolicyRng};
use fearless_simd::prelude::*;

pub struct ForShare {
    /// The share of calls that may miss, 1 − S.
    allowed: f64,
    /// How much of a surge counts. Under a low level, all of it would keep a good arm from gaining calls.
    caution: f64,
    pub shapes: Shapes,
    /// Each arm's x, and ∞ in the spare lanes.
    miss_rates: Scores,
}

impl ForShare {
    pub fn new(setting: Setting) -> Self {
        let unit = Unit::new(setting.minimize);
        let allowed = 1.0 - unit.rate(setting.level);
        ForShare {
            allowed,
            caution: 0.1 / allowed.max(0.1),
            shapes: Shapes::new(unit, None),
            miss_rates: Scores::default(),
        }
    }

    #[inline(always)]
    fn draw<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) {
        let stats = view.stats;
        if self.miss_rates.rows().len() != stats.groups().len() {
            self.miss_rates.blank(stats);
        }
        let rows = self.miss_rates.rows();
        rng.betas(view.simd, self.shapes.update(stats), stats.arms(), rows);
        if stats.unseen == 0 {
            return view
                .for_each(each!(|arms| rows[arms.group()].0 = rows[arms.group()].0.map(|hits| 1.0 - hits)));
        }
        // A record says little of an arm that carries far more calls than it did while it earned it.
        let usual = stats.unseen as f64 / stats.iter().fold(0.0, |weight, seen| weight + (seen.n + 1.0));
        view.for_each(each!(|arms| {
            let surge = (view.pending(arms) + 1.0) / ((arms.n + 1.0) * usual + 1.0);
            let factor = (surge.max(1.0) - 1.0) * self.caution + 1.0;
            self.miss_rates.rows()[arms.group()].0 = ((1.0 - self.miss_rates.of(arms)) * factor).to_array();
        }));
    }

    #[inline(always)]
    pub fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.draw(view, rng);
        let (allowed, rates) = (self.allowed, &self.miss_rates);
        // Two misses are forgiven, so that a cheap arm is not written off for an unlucky start.
        let thrift = each!(|arms| {
            let excess = (rates.of(arms) - allowed) * (arms.n + 2.0);
            only(excess.simd_le(2.0), -view.prices(arms))
        });
        // If no arm seems good, all have the top of −∞.
        let top = view.max(thrift);
        view.argmax(
            rng,
            each!(|arms| {
                let x = rates.of(arms).max(allowed / 2.0);
                only(thrift(arms).simd_eq(top), -(x * x * x * (view.pending(arms) + 1.0)))
            }),
        )
    }
}
