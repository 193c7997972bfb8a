//! The distributions that a rule's `rng` draws numbers from. Plain and compiled rules both come here.

use super::continuous::{gamma, log_gamma_draw};
use super::discrete::{binomial, poisson};
use super::{PolicyRng, Words, Ziggurat, exponential::standard_exponential, student_t};
use libm::{exp, expm1, log, log1p, pow};

/// Beyond this, a float no longer holds every whole number.
pub(super) const MOST_WHOLE: f64 = (1u64 << 53) as f64;
/// The counts up to which the discrete samplers have been checked.
const MOST_TRIALS: f64 = 1e12;

/// A distribution with up to two parameters, which are NumPy's.
pub struct Law {
    pub name: &'static str,
    /// What it asks of its parameters, for a message.
    pub needs: &'static str,
    pub parameters: usize,
    pub is_whole: bool,
    /// It gives NaN if the parameters are refused.
    pub draw: extern "C" fn(&mut PolicyRng, f64, f64) -> f64,
    /// The same for a whole array, whose words are floats, or integers if it `is_whole`. Each list of parameters
    /// starts again when it ends. It returns the first pair that is refused.
    pub fill: Fill,
}

type Fill = fn(&mut PolicyRng, &[f64], &[f64], &mut [u64]) -> Option<(f64, f64)>;

macro_rules! law {
    ($name:literal, $kind:ident, $needs:literal, |$rng:ident, $a:ident $(, $b:ident)?| if $fits:expr => $draw:expr) => {{
        #[inline(always)]
        fn checked($rng: &mut PolicyRng, $a: f64, _second: f64) -> f64 {
            $(let $b = _second;)?
            if $fits { $draw } else { f64::NAN }
        }
        extern "C" fn draw(rng: &mut PolicyRng, a: f64, b: f64) -> f64 {
            checked(rng, a, b)
        }
        let fill: Fill = |rng, a, b, out| fill(a, b, out, $kind, |a, b| checked(rng, a, b));
        let parameters = [stringify!($a) $(, stringify!($b))?].len();
        Law { name: $name, needs: $needs, parameters, is_whole: $kind, draw, fill }
    }};
}

const WHOLE: bool = true;
const REAL: bool = false;

pub static LAWS: [Law; 16] = [
    law!("uniform", REAL, "a finite low and high, in that order", |rng, low, high|
        if (0.0..f64::INFINITY).contains(&(high - low)) => low + (high - low) * rng.uniform()),
    law!("normal", REAL, "a loc, and a scale of at least 0", |rng, loc, scale|
        if scale >= 0.0 => loc + scale * normal(rng)),
    law!("lognormal", REAL, "a mean, and a sigma of at least 0", |rng, mean, sigma|
        if sigma >= 0.0 => exp(mean + sigma * normal(rng))),
    law!("standard_t", REAL, "a finite df above 0", |rng, df|
        if df > 0.0 && df.is_finite() => student_t(df, rng.word())),
    law!("exponential", REAL, "a scale of at least 0", |rng, scale|
        if scale >= 0.0 => scale * standard_exponential(rng)),
    law!("gumbel", REAL, "a loc, and a scale of at least 0", |rng, loc, scale|
        if scale >= 0.0 => loc - scale * log(standard_exponential(rng))),
    law!("laplace", REAL, "a loc, and a scale of at least 0", |rng, loc, scale|
        if scale >= 0.0 => loc + scale * (standard_exponential(rng) - standard_exponential(rng))),
    law!("logistic", REAL, "a loc, and a scale of at least 0", |rng, loc, scale|
        if scale >= 0.0 => loc + scale * log(standard_exponential(rng) / standard_exponential(rng))),
    law!("weibull", REAL, "a shape above 0", |rng, shape|
        if shape > 0.0 => pow(standard_exponential(rng), 1.0 / shape)),
    law!("pareto", REAL, "a shape above 0", |rng, shape|
        if shape > 0.0 => expm1(standard_exponential(rng) / shape)),
    law!("gamma", REAL, "a finite shape and a scale, both at least 0", |rng, shape, scale|
        if (0.0..f64::INFINITY).contains(&shape) && scale >= 0.0 => scale * standard_gamma(rng, shape)),
    law!("beta", REAL, "two shapes above 0, from 1e-100 to 1e100", |rng, a, b|
        if (1e-100..=1e100).contains(&a) && (1e-100..=1e100).contains(&b) => rng.beta(a, b)),
    law!("integers", WHOLE, "a low below its high, both within ±2**53", |rng, low, high|
        if -MOST_WHOLE < low && (low as i64) < high as i64 && high < MOST_WHOLE =>
            (low as i64 + exactly_below(rng, (high as i64 - low as i64) as u64) as i64) as f64),
    law!("binomial", WHOLE, "an n from 0 to 1e12, and a p from 0 to 1", |rng, n, p|
        if (0.0..=MOST_TRIALS).contains(&n) && (0.0..=1.0).contains(&p) => successes(rng, n as i64 as u64, p)),
    law!("poisson", WHOLE, "a lam from 0 to 1e12", |rng, mean|
        if (0.0..=MOST_TRIALS).contains(&mean) => poisson(mean, rng)),
    law!("geometric", WHOLE, "a p from 1e-12 to 1", |rng, p|
        if (1e-12..=1.0).contains(&p) => (standard_exponential(rng) / -log1p(-p)).ceil().max(1.0)),
];

#[inline(always)]
fn fill(
    a: &[f64],
    b: &[f64],
    out: &mut [u64],
    is_whole: bool,
    mut draw: impl FnMut(f64, f64) -> f64,
) -> Option<(f64, f64)> {
    for (slot, (&a, &b)) in out.iter_mut().zip(a.iter().cycle().zip(b.iter().cycle())) {
        let value = draw(a, b);
        if value.is_nan() {
            return Some((a, b));
        }
        *slot = if is_whole { value as i64 as u64 } else { value.to_bits() };
    }
    None
}

#[inline(always)]
fn normal(rng: &mut PolicyRng) -> f64 {
    Ziggurat::get().sample(rng.word())
}

#[inline(always)]
pub fn standard_gamma(rng: &mut PolicyRng, shape: f64) -> f64 {
    match shape {
        1.0 => standard_exponential(rng),
        1.0.. => gamma(shape, rng),
        0.0 => 0.0,
        _ => exp(log_gamma_draw(shape, rng)),
    }
}

/// Uniform on `0..count`, by Lemire (2019), "Fast random integer generation in an interval".
#[inline(always)]
pub fn exactly_below(rng: &mut PolicyRng, count: u64) -> u64 {
    loop {
        let (whole, fraction) = super::scale(rng.word(), count);
        if fraction >= count || fraction >= count.wrapping_neg() % count {
            return whole;
        }
    }
}

/// A word is 64 tosses of a fair coin, which is what a perturbed history draws. One trial is one comparison.
#[inline(always)]
pub(super) fn successes(rng: &mut PolicyRng, n: u64, p: f64) -> f64 {
    match (n, p) {
        (1, _) => f64::from(rng.uniform() < p),
        (..=4096, 0.5) => {
            let heads =
                (0..n).step_by(64).map(|done| (rng.word() >> 64u64.saturating_sub(n - done)).count_ones());
            heads.sum::<u32>().into()
        }
        _ => binomial(n as i64 as f64, p, rng),
    }
}
