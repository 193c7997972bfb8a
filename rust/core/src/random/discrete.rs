//! Binomial, Poisson and hypergeometric draws that stay accurate for counts up to 10¹².
//!
//! All use the ratio of uniforms of Stadlober (1990), "The ratio of uniforms approach for generating
//! discrete random variates". Ratios of factorials are taken about the mode, so no large terms cancel.

use super::Words;
use libm::{exp, lgamma, log, log1p, sqrt};

/// It stops at ±2⁶³. `f64::floor` is a call, unless the code is compiled for a CPU level.
#[inline(always)]
fn floor(x: f64) -> f64 {
    let whole = x as i64 as f64;
    whole - f64::from(whole > x)
}

/// ln Γ(x) less Stirling's approximation.
pub(super) fn stirling_error(x: f64) -> f64 {
    if x < 30.0 {
        return lgamma(x) - ((x - 0.5) * log(x) - x + 0.918_938_533_204_672_8);
    }
    let r = 1.0 / (x * x);
    (1.0 / 12.0 - r * (1.0 / 360.0 - r * (1.0 / 1260.0 - r / 1680.0))) / x
}

/// ln((n + d)! / n!) − d ln(n + 1).
fn factorial_excess(n: f64, d: f64) -> f64 {
    let x = n + 1.0;
    (x + d - 0.5) * log1p(d / x) - d + (stirling_error(x + d) - stirling_error(x))
}

/// A law on `0..=most`, given by ln(P(mode + d) / P(mode)).
struct Law<F> {
    mean: f64,
    variance: f64,
    mode: f64,
    most: f64,
    log_ratio: F,
}

impl<F: Fn(f64) -> f64> Law<F> {
    fn width(&self) -> f64 {
        // 2√(2/e), and 3 − 2√(3/e).
        1.715_527_769_921_413_5 * sqrt(self.variance + 0.5) + 0.898_916_162_058_898_8
    }

    fn sample(&self, words: &mut impl Words) -> f64 {
        self.sample_by(words, |u, d| self.accepts(u, d))
    }

    /// The same draw, given `bounds` on `log_ratio` that are quicker and allow for its rounding.
    #[inline(always)]
    fn squeezed(&self, words: &mut impl Words, bounds: impl Fn(f64) -> [f64; 2]) -> f64 {
        self.sample_by(words, |u, d| {
            let ([low, high], rough) = (bounds(d), 2.0 * u.ln());
            rough < low || (rough < high && self.accepts(u, d))
        })
    }

    fn accepts(&self, u: f64, d: f64) -> bool {
        2.0 * log(u) <= (self.log_ratio)(d)
    }

    #[inline(always)]
    fn sample_by(&self, words: &mut impl Words, accepts: impl Fn(f64, f64) -> bool) -> f64 {
        let (centre, width) = (self.mean - self.mode + 0.5, self.width());
        loop {
            let u = words.positive();
            let d = floor(centre + width * (words.uniform() - 0.5) / u);
            if (0.0..=self.most).contains(&(self.mode + d)) && accepts(u, d) {
                return self.mode + d;
            }
        }
    }
}

fn binomial_law(n: f64, p: f64) -> Law<impl Fn(f64) -> f64> {
    let mode = ((n + 1.0) * p).floor();
    let tilt = log((n - mode + 1.0) * p / ((mode + 1.0) * (1.0 - p)));
    let log_ratio = move |d| d * tilt - factorial_excess(mode, d) - factorial_excess(n - mode, -d);
    Law { mean: n * p, variance: n * p * (1.0 - p), mode, most: n, log_ratio }
}

/// The successes in `n` trials.
pub fn binomial(n: f64, p: f64, words: &mut impl Words) -> f64 {
    if p > 0.5 {
        return n - binomial(n, 1.0 - p, words);
    }
    if n * p >= 10.0 {
        return binomial_law(n, p).sample(words);
    }
    invert(exp(n * log1p(-p)), |k| (n - k) / (k + 1.0) * (p / (1.0 - p)), words)
}

/// For a law with a small mean. `first` is P(0), and `step(k)` is P(k + 1) / P(k).
#[inline(always)]
fn invert(first: f64, step: impl Fn(f64) -> f64, words: &mut impl Words) -> f64 {
    // Rounding can leave a sliver of chance beyond the last term, and then it starts again.
    loop {
        let (mut k, mut chance, mut u) = (0.0, first, words.uniform());
        while u >= chance && chance > 0.0 {
            u -= chance;
            chance *= step(k);
            k += 1.0;
        }
        if u < chance {
            return k;
        }
    }
}

fn poisson_law(mean: f64) -> Law<impl Fn(f64) -> f64> {
    let mode = mean.floor();
    let tilt = log1p((mean - mode - 1.0) / (mode + 1.0));
    let log_ratio = move |d| d * tilt - factorial_excess(mode, d);
    Law { mean, variance: mean, mode, most: f64::MAX, log_ratio }
}

pub fn poisson(mean: f64, words: &mut impl Words) -> f64 {
    if mean >= 10.0 {
        poisson_law(mean).sample(words)
    } else {
        invert(exp(-mean), |k| mean / (k + 1.0), words)
    }
}

#[inline(always)]
fn split_law(half: f64, wins: f64) -> Law<impl Fn(f64) -> f64> {
    // P(k) ∝ 1 / (k! (half − k)! (wins − k)! (half − wins + k)!).
    let mode = floor(wins / 2.0);
    let (up, down) = ([mode, half - wins + mode], [half - mode, wins - mode]);
    let log_ratio = move |d| {
        let tilt = log1p((down[0] - up[1]) / (up[1] + 1.0)) + log1p((down[1] - up[0]) / (up[0] + 1.0));
        d * tilt
            - (factorial_excess(up[0], d) + factorial_excess(up[1], d))
            - (factorial_excess(down[0], -d) + factorial_excess(down[1], -d))
    };
    let variance = wins / 4.0 * (2.0 * half - wins) / (2.0 * half - 1.0);
    Law { mean: wins / 2.0, variance, mode, most: wins, log_ratio }
}

/// Bounds on that law's `log_ratio`, for 25 to `half` wins.
///
/// At x from the mean, each pair of factorials has the logarithm −Σ ln(1 − x²/(a + j)²) beyond its least, with a at least
/// wins/2 + 1. Each −ln(1 − y) is between y and y/(1 − y), and Σ 1/(a + j)² is less than 0.1% below 1/(a − ½).
#[inline(always)]
fn split_bounds(half: f64, wins: f64) -> impl Fn(f64) -> [f64; 2] {
    let (start, a) = (floor(wins / 2.0) - wins / 2.0, wins / 2.0 + 1.0);
    let curvature = 4.0 * (half + 1.0) / ((wins + 1.0) * (2.0 * half - wins + 1.0));
    move |d| {
        let x = start + d;
        let fall = curvature * (x * x - start * start);
        [-1.001 * fall * (a * a) / (a * a - x * x) - 1e-6, -0.998 * fall + 1e-6]
    }
}

/// Of `wins` successes in 2 × `half` trials, how many are in the first half: a hypergeometric draw.
pub fn split(half: f64, wins: f64, words: &mut impl Words) -> f64 {
    if wins > half {
        return half - split(half, 2.0 * half - wins, words);
    }
    if wins > 24.0 {
        return split_law(half, wins).squeezed(words, split_bounds(half, wins));
    }
    let (half, mut first) = (half as u64, 0);
    for placed in 0..wins as u64 {
        first += u64::from(words.below(2 * half - placed) < half - first);
    }
    first as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::SplitMix;

    /// `step(k)` is P(k + 1) / P(k), which needs no factorial. It gives the exact law within 7 deviations.
    fn check(
        law: &Law<impl Fn(f64) -> f64>,
        step: impl Fn(f64) -> f64,
        mut draw: impl FnMut(&mut SplitMix) -> f64,
    ) {
        let reach = (7.0 * sqrt(law.variance)).ceil() + 8.0;
        let (low, high) = ((law.mode - reach).max(0.0), (law.mode + reach).min(law.most));
        let mut logs = vec![0.0];
        for k in low as u64..high as u64 {
            logs.push(logs[logs.len() - 1] + log(step(k as f64)));
        }
        let peak = logs[(law.mode - low) as usize];
        let bin = |k: f64| {
            (((k - law.mode) / sqrt(law.variance).max(4.0) * 4.0).floor().clamp(-15.0, 15.0) + 15.0) as usize
        };
        let mut chances = [0.0; 31];
        for (k, exact) in (low as u64..).map(|k| k as f64).zip(logs.iter().map(|value| value - peak)) {
            assert!(((law.log_ratio)(k - law.mode) - exact).abs() < 1e-7, "the chance of {k}");
            let farthest = (k - law.mean - 0.5).abs().max((k - law.mean + 0.5).abs());
            assert!(law.mean < 10.0 || farthest * exp(exact / 2.0) <= law.width() / 2.0, "the hat at {k}");
            chances[bin(k)] += exp(exact);
        }
        let (mut counts, mut words, draws) = ([0.0; 31], SplitMix(1), 200_000);
        (0..draws).for_each(|_| counts[bin(draw(&mut words))] += 1.0);
        for (count, chance) in counts.iter().zip(chances) {
            let expected = f64::from(draws) * chance / chances.iter().sum::<f64>();
            assert!((count - expected).abs() <= 4.5 * sqrt(expected) + 1.0, "{count} for {expected}");
        }
    }

    #[test]
    fn binomial_draws_follow_their_law() {
        for (n, p) in [
            (1.0, 0.3),
            (16.0, 0.4),
            (32.0, 0.5),
            (1024.0, 0.01),
            (1e9, 0.3),
            (1e12, 0.5),
            (1e12, 0.05),
            (1e12, 3e-12),
            (1e12, 2e-11),
        ] {
            let step = |k: f64| (n - k) / (k + 1.0) * p / (1.0 - p);
            check(&binomial_law(n, p), step, |words| binomial(n, p, words));
        }
        check(
            &binomial_law(500.0, 0.1),
            |k| (500.0 - k) / (k + 1.0) / 9.0,
            |words| 500.0 - binomial(500.0, 0.9, words),
        );
    }

    #[test]
    fn poisson_draws_follow_their_law() {
        for mean in [0.2, 1.0, 9.9, 10.0, 47.5, 1e6, 1e12] {
            check(&poisson_law(mean), |k| mean / (k + 1.0), |words| poisson(mean, words));
        }
    }

    #[test]
    fn splits_follow_their_law() {
        for (half, wins) in [
            (1.0, 1.0),
            (8.0, 5.0),
            (32.0, 25.0),
            (32.0, 32.0),
            (1e9, 7e8),
            (5e11, 5e11),
            (5e11, 1e10 + 1.0),
            (5e11, 9.0),
            (5e11, 25.0),
        ] {
            let step = |k: f64| (half - k) * (wins - k) / ((k + 1.0) * (half - wins + k + 1.0));
            check(&split_law(half, wins), step, |words| split(half, wins, words));
            check(&split_law(half, wins), step, |words| half - split(half, 2.0 * half - wins, words));
        }
    }

    #[test]
    fn a_splits_bounds_hold() {
        let mut words = SplitMix(1);
        for _ in 0..200_000 {
            let half = (32u64 << words.below(35)) as f64;
            let wins = (25.0 * exp(log(half / 25.0) * words.uniform())).round();
            let law = split_law(half, wins);
            let d = (exp(log(law.mode) * words.uniform()) - words.below(2) as f64).floor();
            for d in [d, -d] {
                let [low, high] = split_bounds(half, wins)(d);
                assert!((low + 5e-7..high - 5e-7).contains(&(law.log_ratio)(d)), "{half}, {wins}, {d}");
            }
        }
    }

    #[test]
    fn certain_coins_are_exact() {
        assert_eq!([0.0, 1.0].map(|p| binomial(1e12, p, &mut SplitMix(1))), [0.0, 1e12]);
    }
}
