//! The truth about one run's arms, step after step.

use super::{regret::Truth, requested::Requested};
use crate::world::excess;
use crate::world::motion::{Motion, place_in_span};
use fearless_simd::Simd;

#[derive(Clone)]
pub struct Outlook {
    run: u64,
    reads_prices: bool,
    /// The present phase, and the first step after it.
    phase: usize,
    end: u64,
    /// It has the means while they drift.
    motion: Option<Box<Motion>>,
    /// These two hold before step `until`.
    best: f64,
    least_price: f64,
    until: u64,
}

impl Outlook {
    pub fn new(Requested { world, regrets, .. }: &Requested, run: u64) -> Self {
        // The instance's first run stands for this one, which saves divisions at every step.
        let run = world.row(run) as u64;
        Outlook {
            run,
            reads_prices: regrets.iter().any(|regret| regret.inputs().prices),
            phase: 0,
            end: world.end_of(run, 0).unwrap_or(u64::MAX),
            motion: world.drifts().then(|| Box::new(Motion::new(run))),
            best: 0.0,
            least_price: 0.0,
            until: 0,
        }
    }

    /// The arm at step `t`, and the first step at which that may be otherwise. Steps must not go back.
    #[inline(always)]
    pub fn truth<S: Simd>(&mut self, simd: S, requested: &Requested, arm: usize, t: u64) -> (Truth, u64) {
        if t >= self.until {
            self.renew(simd, requested, t);
        }
        let Requested { world, lenience, .. } = requested;
        let truth = Truth {
            mean: self.mean(requested, arm, t),
            best: self.best,
            level: world.level(self.run),
            lenience: *lenience,
            price: self.prices(requested).get(arm).copied().unwrap_or(0.0),
            least_satisficing_price: self.least_price,
        };
        (truth, self.until)
    }

    #[inline(always)]
    fn renew<S: Simd>(&mut self, simd: S, requested: &Requested, t: u64) {
        let world = &requested.world;
        if let Some(bars) = world.bars() {
            (self.phase, self.end) = (bars.at(t).phase, t + 1);
        }
        while t >= self.end {
            self.phase += 1;
            self.end = world.end_of(self.run, self.phase).unwrap_or(u64::MAX);
        }
        // Nothing drifts in the last phase.
        self.motion.take_if(|_| self.end == u64::MAX);
        (self.best, self.until) = match &mut self.motion {
            Some(motion) => {
                while t >= motion.until {
                    motion.advance(simd, world);
                }
                (motion.best[place_in_span(t)], t + 1)
            }
            None => (world.best_mean(simd, self.run, self.phase), self.end),
        };
        let enough = world.level(self.run).min(self.best);
        let prices = self.prices(requested).iter().enumerate();
        let offers = prices.filter(|&(arm, _)| excess(enough, self.mean(requested, arm, t)) == 0.0);
        self.least_price = offers.map(|(_, &price)| price).reduce(f64::min).unwrap_or(0.0);
    }

    #[inline(always)]
    fn mean(&self, requested: &Requested, arm: usize, t: u64) -> f64 {
        match &self.motion {
            Some(motion) => motion.mean(arm, t),
            None => requested.world.means(self.run, self.phase)[arm] + 0.0,
        }
    }

    #[inline(always)]
    fn prices<'a>(&self, requested: &'a Requested) -> &'a [f64] {
        if self.reads_prices { requested.world.prices(self.run) } else { &[] }
    }
}
