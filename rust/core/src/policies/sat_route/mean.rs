//! For a mean: price counts for more, the further the rewards so far are above the level. So cheap arms that fall short
//! are mixed in for as long as the mean can afford them.

use crate::memory::Span;
use crate::policies::{Setting, scores::Scores};
use crate::{cpu::each, memory::stats::Stats, memory::view::View, random::PolicyRng};
use fearless_simd::Simd;

/// It leaves the draws to choose among equal prices.
const MOST_THRIFT: f64 = 0.95;

pub struct ForMean {
    level: f64,
    noise: f64,
    scores: Scores,
}

impl ForMean {
    pub fn new(setting: Setting) -> Self {
        ForMean { level: setting.level, noise: setting.noise, scores: Scores::default() }
    }

    #[inline(always)]
    pub fn choose<S: Simd>(&mut self, view: View<S>, rng: &mut PolicyRng) -> usize {
        self.score(view.stats, rng.normals(view.simd, view.stats.arms()));
        view.argmax(rng, each!(|arms| self.scores.of(arms)))
    }

    #[inline(never)]
    fn score(&mut self, stats: &Stats, normals: &[f32]) {
        let (prior, scores) = (self.noise * self.noise, &mut self.scores);
        let price = |arm: usize| stats.traffic(arm / 8).price[arm % 8];
        let (mut expected, mut least, mut most) = (0.0, f64::INFINITY, 0.0f64);
        scores.blank(stats);
        for (arm, seen) in stats.iter().enumerate() {
            let pending = stats.traffic(arm / 8).pending[arm % 8];
            // Pending calls narrow it, so that a doubtful arm is not flooded before its replies are in.
            let width = (stats.squares[arm] + prior).sqrt() / (seen.n + pending);
            expected += pending * (seen.mean - width - self.level);
            scores[arm] = seen.mean - self.level + width * f64::from(normals[arm]);
            (least, most) = (least.min(price(arm)), most.max(price(arm)));
        }
        // It is in standard errors, and counts the pending calls at the low end of what they may bring.
        let lead = |Span(n, mean, squares)| (n * (mean - self.level) + expected) / (squares + prior).sqrt();
        let [short @ Span(n, _, squares), long] = stats.overall.0;
        // The longer span builds a margin, and the shorter keeps an old surplus from being spent at once.
        let thrift = ((lead(short) + 4.0) / 8.0).min(lead(long) / 5.0).clamp(0.0, MOST_THRIFT);
        let odds = thrift / (1.0 - thrift);
        // The fourth power makes the balance depend little on the scales of rewards and prices.
        let worth = (odds * odds) * (odds * odds) * ((squares + prior) / (n + 1.0)).sqrt();
        for arm in (0..stats.arms()).filter(|&arm| price(arm) > least) {
            scores[arm] -= worth * ((price(arm) - least) / (most - least));
        }
    }
}
