//! The function of n that a policy wants kept for each arm.

use crate::table::Table;
use fearless_simd::{f64x8, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    /// 1/√(n + `prior`) × `scale`.
    InverseRoot {
        prior: f64,
        scale: f64,
    },
    Log,
}

impl Width {
    pub const INVERSE_ROOT: Width = Width::InverseRoot { prior: 0.0, scale: 1.0 };

    pub fn table(self, entries: usize) -> Table {
        Table::new(entries, move |n| self.of(n))
    }

    #[inline(always)]
    pub fn of(self, n: f64) -> f64 {
        match self {
            Width::InverseRoot { prior, scale } => 1.0 / (n + prior).sqrt() * scale,
            Width::Log => libm::log(n),
        }
    }

    /// Gives the same bits as `of` for each n above 0.
    #[inline(always)]
    pub fn of_eight<S: Simd>(self, n: f64x8<S>) -> f64x8<S> {
        match self {
            Width::InverseRoot { prior, scale } => 1.0 / (n + prior).sqrt() * scale,
            Width::Log => log(n),
        }
    }
}

/// Rounds at every step as `libm::log` does, for normal numbers above 0. With x = 2ᵏ(1 + f) and s = f/(2 + f),
/// ln(1 + f) is an odd series in s.
#[inline(always)]
fn log<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const ODD: [f64; 4] = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
    const EVEN: [f64; 3] = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];
    const LN_2: (f64, f64) = (0.6931471803691238, 1.9082149292705877e-10);
    const ROOT_HALF: u64 = 0x3fe6_a09e << 32;
    const WHOLE: f64 = (1u64 << 52) as f64;
    let bits = x.bitcast::<fearless_simd::u64x8<S>>() + (1f64.to_bits() - ROOT_HALF);
    let k = ((bits >> 52) | WHOLE.to_bits()).bitcast::<f64x8<S>>() - (WHOLE + 1023.0);
    let f = ((bits & ((1 << 52) - 1)) + ROOT_HALF).bitcast::<f64x8<S>>() - 1.0;
    let (half_square, s) = (f * 0.5 * f, f / (f + 2.0));
    let (z, w) = (s * s, (s * s) * (s * s));
    let series =
        z * (w * (w * (w * ODD[3] + ODD[2]) + ODD[1]) + ODD[0]) + w * (w * (w * EVEN[2] + EVEN[1]) + EVEN[0]);
    s * (half_square + series) + k * LN_2.1 - half_square + f + k * LN_2.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::{Cpu, on_cpu};
    use crate::random::{SplitMix, Words};

    #[test]
    fn eight_widths_have_the_bits_of_one() {
        let mut words = SplitMix(1);
        for round in 0..50_000 {
            let edges = [1.0, 2.0, 0.5f64.sqrt(), 2f64.sqrt(), 1e-6, 1f64.next_down(), 1f64.next_up(), 1e12];
            let n = if round == 0 { edges } else { edges.map(|_| libm::exp(42.0 * words.uniform() - 14.0)) };
            for width in [Width::Log, Width::InverseRoot { prior: 0.3, scale: 1.7 }] {
                for (_, cpu) in Cpu::available() {
                    let eight = on_cpu!(cpu, simd => width.of_eight(f64x8::load_array(simd, n)).to_array());
                    assert_eq!(eight, n.map(|n| width.of(n)));
                }
            }
        }
    }
}
