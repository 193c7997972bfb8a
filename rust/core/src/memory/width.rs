//! The function of n that a policy wants kept for each arm.

use crate::{cpu::each, math::branchless_log, math::eight_logs, table::Entries, table::Table};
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

    pub fn table(self, entries: Entries) -> Table {
        match self {
            Width::Log => {
                Table::new(entries, each!(|n| if n > 0.0 { branchless_log(n) } else { f64::NEG_INFINITY }))
            }
            Width::InverseRoot { prior, scale } => {
                Table::new(entries, each!(move |n| Width::InverseRoot { prior, scale }.of(n)))
            }
        }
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
            Width::Log => eight_logs(n),
        }
    }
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
            assert_eq!(n.map(branchless_log), n.map(libm::log));
        }
    }
}
