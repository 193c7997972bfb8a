//! The generalised likelihood ratio test for a change in the mean of one arm's rewards, which lie in [0, 1].
//!
//! The rule tries every fifth split. But its statistic is convex in the point (s, sum of the first s rewards), so it is
//! largest at a corner of those points' convex hull. A hull has about 2 ln n corners, and only a near miss tries all splits.

use crate::math::{branchless_log, kl};

/// The rewards between two splits, and between two tests.
const SPLIT: usize = 5;
const TEST: usize = 10;
/// Far more than rounding can hide of the statistic at a point that the hull leaves out.
const MARGIN: f64 = 0.01;

#[derive(Clone, Default)]
pub struct ChangeTest {
    pub n: usize,
    pub sum: f64,
    /// The sum at each split.
    sums: Vec<f64>,
    /// The corners of the upper and the lower hull, without the origin.
    hulls: [Vec<(f64, f64)>; 2],
}

impl ChangeTest {
    /// Takes in a reward, and says whether a change shows. `rarity` is ln(1/δ).
    #[inline(always)]
    pub fn add(&mut self, reward: f64, rarity: f64) -> bool {
        (self.n, self.sum) = (self.n + 1, self.sum + reward);
        self.n.is_multiple_of(SPLIT) && self.split(rarity)
    }

    #[inline(never)]
    fn split(&mut self, rarity: f64) -> bool {
        let (n, sum) = (self.n as f64, self.sum);
        self.sums.push(sum);
        for (hull, side) in self.hulls.iter_mut().zip([1.0, -1.0]) {
            while let Some((&(s, part), earlier)) = hull.split_last()
                && let (first, start) = earlier.last().copied().unwrap_or_default()
                && side * ((part - start) * (n - first) - (sum - start) * (s - first)) <= 0.0
            {
                hull.pop();
            }
            hull.push((n, sum));
        }
        let mean = sum / n;
        if !(self.n.is_multiple_of(TEST) && 0.0 < mean && mean < 1.0) {
            return false;
        }
        let statistic =
            |s: f64, part: f64| s * kl(part / s, mean) + (n - s) * kl((sum - part) / (n - s), mean);
        let threshold = 1.5 * branchless_log(n) + rarity;
        // Pearson's χ² is at least the statistic, and takes no logarithm.
        let (bar, spread) = (threshold - MARGIN, mean * (1.0 - mean) / n);
        let is_near = |&(s, part): &(f64, f64)| {
            (part - s * mean).powi(2) >= bar * spread * s * (n - s) && statistic(s, part) >= bar
        };
        let mut splits = (SPLIT..self.n).step_by(SPLIT).zip(&self.sums);
        self.hulls.iter().any(|hull| hull[..hull.len() - 1].iter().any(is_near))
            && splits.any(|(s, &part)| statistic(s as f64, part) > threshold)
    }
}
