//! Functions whose last bit decides ties. The Python reference calls these too.

use crate::cpu::each;
use fearless_simd::{f64x8, prelude::*, u64x8};
use libm::{exp, log, log1p, sqrt};
use std::ops::{Add, Div, Mul, Sub};

/// A whole number below 2⁵² as an index. The sum has it in its last bits, which is cheaper than a cast that saturates.
#[inline(always)]
pub(crate) fn whole(n: f64) -> usize {
    const SHIFT: f64 = (1u64 << 52) as f64;
    ((n + SHIFT).to_bits() ^ SHIFT.to_bits()) as usize
}

const ROOT_HALF: u64 = 0x3fe6_a09e << 32;
const WHOLE: f64 = (1u64 << 52) as f64;
/// In two parts, of which the first has digits to spare.
const LN_2: (f64, f64) = (0.6931471803691238, 1.9082149292705877e-10);

/// Gives the bits of `libm::log` for normal numbers above 0. It has no branch, so the compiler turns a loop of them into
/// vectors.
#[inline(always)]
pub(crate) fn branchless_log(x: f64) -> f64 {
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - ROOT_HALF);
    log_of_parts(
        f64::from_bits((bits >> 52) | WHOLE.to_bits()),
        f64::from_bits((bits & ((1 << 52) - 1)) + ROOT_HALF),
    )
}

#[inline(always)]
pub(crate) fn eight_logs<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let bits = x.bitcast::<u64x8<S>>() + (1f64.to_bits() - ROOT_HALF);
    log_of_parts(((bits >> 52) | WHOLE.to_bits()).bitcast(), ((bits & ((1 << 52) - 1)) + ROOT_HALF).bitcast())
}

/// The parts of x = 2ᵏ(1 + f) are 2⁵² + 1023 + k, and 1 + f. With s = f/(2 + f), ln(1 + f) is an odd series in s.
#[inline(always)]
fn log_of_parts<T>(exponent: T, fraction: T) -> T
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
    T: Add<f64, Output = T> + Sub<f64, Output = T> + Mul<f64, Output = T>,
{
    const ODD: [f64; 4] = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
    const EVEN: [f64; 3] = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];
    let (k, f) = (exponent - (WHOLE + 1023.0), fraction - 1.0);
    let (half_square, s) = (f * 0.5 * f, f / (f + 2.0));
    let (z, w) = (s * s, (s * s) * (s * s));
    let series =
        z * (w * (w * (w * ODD[3] + ODD[2]) + ODD[1]) + ODD[0]) + w * (w * (w * EVEN[2] + EVEN[1]) + EVEN[0]);
    s * (half_square + series) + k * LN_2.1 - half_square + f + k * LN_2.0
}

/// Gives the bits of `libm::exp` for sizes up to 700.
#[inline(always)]
pub(crate) fn eight_exps<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const SERIES: [f64; 5] = [
        0.16666666666666602,
        -0.0027777777777015593,
        6.613756321437934e-5,
        -1.6533902205465252e-6,
        4.1381367970572385e-8,
    ];
    // libm tells its cases apart by the upper half of the bits.
    let is_below = each!(|upper: u64| x.abs().simd_lt(f64::from_bits(upper << 32)));
    let (zero, one) = (f64x8::splat(x.simd, 0.0), f64x8::splat(x.simd, 1.0));
    // With x = k·ln 2 + r, eʳ is a ratio of series in r.
    let far = (x * std::f64::consts::LOG2_E + (one * 0.5).copysign(x)).trunc();
    let k = is_below(0x3fd6_2e43).select(zero, is_below(0x3ff0_a2b2).select(one.copysign(x), far));
    let (high, low) = (x - k * LN_2.0, k * LN_2.1);
    let (r, square) = (high - low, (high - low) * (high - low));
    let series =
        square * (square * (square * (square * SERIES[4] + SERIES[3]) + SERIES[2]) + SERIES[1]) + SERIES[0];
    let c = r - square * series;
    let power = ((k + (WHOLE + 1023.0)).bitcast::<u64x8<S>>() << 52).bitcast::<f64x8<S>>();
    is_below(0x3e30_0001).select(x + 1.0, (r * c / (2.0 - c) - low + high + 1.0) * power)
}

/// The sum of eight lanes, in one order on every CPU, which is that of the twins' `total_by_eights`.
#[inline(always)]
pub(crate) fn total_of_lanes<S: Simd>(parts: f64x8<S>) -> f64 {
    let (low, high) = parts.split();
    let (low, high) = (low + high).split();
    (low + high)[0] + (low + high)[1]
}

/// ln f(t), with the paper's f(t) = 1 + t ln²t.
#[inline(always)]
pub fn log_f(t: f64) -> f64 {
    let log_t = branchless_log(t);
    branchless_log(1.0 + t * (log_t * log_t))
}

/// The Kullback-Leibler divergence between Bernoulli distributions with means p and q.
pub fn kl(p: f64, q: f64) -> f64 {
    let term = |x: f64, y: f64| if x > 0.0 { x * log(x / y) } else { 0.0 };
    (term(p, q) + term(1.0 - p, 1.0 - q)).max(0.0)
}

/// The same for a q that is very close to p, where the logarithms of `kl` lose most of their digits.
fn close_kl(p: f64, q: f64) -> f64 {
    let term = |x: f64, gain: f64| if x > 0.0 { -x * log1p(gain / x) } else { 0.0 };
    (term(p, q - p) + term(1.0 - p, p - q)).max(0.0)
}

/// Below this budget, `kl_upper` is right to its last digits. Above it, it has the rounding of `kl`.
pub const TINY_BUDGET: f64 = 1e-8;

/// The largest q ≥ p with kl(p, q) ≤ `budget`.
pub fn kl_upper(p: f64, budget: f64) -> f64 {
    if p >= 1.0 {
        return 1.0;
    }
    // Two upper bounds: Pinsker's, and one from dropping p ln(1/q). kl is convex, so Newton descends from there.
    let entropy = std::f64::consts::LN_2 - kl(p, 0.5);
    let mut q = (p + sqrt(0.5 * budget)).min(1.0 - exp(-(budget + entropy) / (1.0 - p)));
    let kl = if budget < TINY_BUDGET { close_kl } else { kl };
    for _ in 0..100 {
        let next = q - (kl(p, q) - budget) * (q * (1.0 - q)) / (q - p);
        if !(p < next && next < q) {
            break;
        }
        q = next;
    }
    q.max(p)
}

/// The x with ln P(N(0, 1) > x) = `log_p`, for a chance of at most one half.
/// Wichura (1988), "Algorithm AS 241: the percentage points of the normal distribution".
pub fn upper_quantile(log_p: f64) -> f64 {
    const CENTRE: [[f64; 8]; 2] = [
        [
            2509.0809287301227,
            33430.57558358813,
            67265.7709270087,
            45921.95393154987,
            13731.69376550946,
            1971.5909503065513,
            133.14166789178438,
            3.3871328727963665,
        ],
        [
            5226.495278852854,
            28729.085735721943,
            39307.89580009271,
            21213.794301586597,
            5394.196021424751,
            687.1870074920579,
            42.31333070160091,
            1.0,
        ],
    ];
    const NEAR: [[f64; 8]; 2] = [
        [
            0.0007745450142783414,
            0.022723844989269184,
            0.2417807251774506,
            1.2704582524523684,
            3.6478483247632045,
            5.769497221460691,
            4.630337846156546,
            1.4234371107496835,
        ],
        [
            1.0507500716444169e-09,
            0.0005475938084995345,
            0.015198666563616457,
            0.14810397642748008,
            0.6897673349851,
            1.6763848301838038,
            2.053191626637759,
            1.0,
        ],
    ];
    const FAR: [[f64; 8]; 2] = [
        [
            2.0103343992922881e-07,
            2.7115555687434876e-05,
            0.0012426609473880784,
            0.026532189526576124,
            0.29656057182850487,
            1.7848265399172913,
            5.463784911164114,
            6.657904643501103,
        ],
        [
            2.0442631033899397e-15,
            1.421511758316446e-07,
            1.8463183175100548e-05,
            0.0007868691311456133,
            0.014875361290850615,
            0.1369298809227358,
            0.599832206555888,
            1.0,
        ],
    ];
    let ratio = |rows: [[f64; 8]; 2], x: f64| {
        let [above, below] = rows.map(|row| row.iter().fold(0.0, |value, c| value * x + c));
        above / below
    };
    match sqrt(-log_p) {
        r if r > 5.0 => ratio(FAR, r - 5.0),
        r if r > 1.61 => ratio(NEAR, r - 1.6),
        _ => {
            let q = 0.5 - exp(log_p);
            q * ratio(CENTRE, 0.180625 - q * q)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};

    #[test]
    fn eight_exponentials_have_the_bits_of_one() {
        let edges = [0x3e30_0001u64, 0x3fd6_2e43, 0x3ff0_a2b2].map(|upper| f64::from_bits(upper << 32));
        let spread = (0..200_000).map(|step| exp(f64::from(step) * 1.5e-4 - 23.5));
        for size in edges.into_iter().chain([0.0, 1.5 * std::f64::consts::LN_2]).chain(spread) {
            let [a, b, c, d] = [size, size.next_down(), size.next_up(), size * 0.999_999_9];
            let x = [a, b, c, d, -a, -b, -c, -d];
            for (_, cpu) in Cpu::available() {
                assert_eq!(
                    on_cpu!(cpu, simd => eight_exps(f64x8::load_array(simd, x)).to_array()),
                    x.map(exp)
                );
            }
        }
    }
}
