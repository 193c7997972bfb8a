//! How Thompson sampling and its relatives choose, in the form that the leap engine thins.

use super::notes::Shapes;
use crate::memory::stats::{ArmStats, Stats};
use crate::{memory::view::Podium, random::Posterior};

/// Each arm has a draw from its posterior, and the highest is played.
#[derive(Clone, Copy)]
pub struct Sampling<'a> {
    /// Without these, the posteriors are normal.
    pub(super) shapes: Option<&'a Shapes>,
    /// If there is one, a played arm that comes so close to the highest draw goes first, and among those the earliest.
    pub tolerance: Option<f64>,
}

impl Sampling<'_> {
    #[inline(always)]
    pub fn posterior(self, seen: ArmStats) -> Posterior {
        match self.shapes.map(|shapes| shapes.of(seen)) {
            Some((a, b)) => Posterior::Beta { a, b },
            None => Posterior::Normal { mean: seen.mean, sd: seen.width },
        }
    }

    /// The mean that takes the arm's posterior down by `fall`, and a posterior that is no better than any which more pulls
    /// and a higher mean can give.
    pub fn lowered(self, seen: ArmStats, fall: f64) -> (f64, Posterior) {
        // A cap scales the mean, and rounds down by up to one win.
        let cap = self.shapes.and_then(|shapes| shapes.cap);
        let mean = seen.mean - fall * cap.unwrap_or(1.0);
        (mean, self.posterior(ArmStats { mean, sum: seen.n * mean - cap.unwrap_or(0.0), ..seen }))
    }

    /// The `leader` is chosen if the draw of no other arm exceeds its own by more than this.
    #[inline(always)]
    pub fn allowance(self, stats: &Stats, leader: usize, arm: usize) -> f64 {
        self.tolerance.map_or(0.0, |tolerance| tolerance.copysign(stats.arrival(arm) - stats.arrival(leader)))
    }

    /// The choice among arms and their draws.
    #[inline(always)]
    pub fn pick(self, stats: &Stats, draws: &[(usize, f64)]) -> usize {
        let start = |arm| Podium { arm, top: f64::NEG_INFINITY, rival: f64::NEG_INFINITY };
        let highest = draws.iter().fold(start(draws[0].0), |best, &(arm, draw)| best.challenged(arm, draw));
        let Some(tolerance) = self.tolerance else { return highest.arm };
        let near = draws.iter().filter(|(_, draw)| draw + tolerance >= highest.top);
        near.fold(start(highest.arm), |first, &(arm, _)| first.challenged(arm, -stats.arrival(arm))).arm
    }
}
