//! Sums whose last bits are the same however the terms are grouped, and on every CPU.

/// The exact sum of finite values, as terms `whole × 2^shift` in units of 2^-1074, the least positive float.
pub fn exact_terms(values: impl IntoIterator<Item = f64>) -> Vec<(i128, usize)> {
    let mut by_exponent = vec![0_i128; 2048];
    for value in values {
        let exponent = (value.to_bits() >> 52) as usize & 2047;
        let whole = (value.to_bits() & ((1 << 52) - 1) | u64::from(exponent > 0) << 52) as i64;
        by_exponent[exponent] += i128::from(if value < 0.0 { -whole } else { whole });
    }
    // Subnormal numbers have the scale of the least normal ones.
    let terms = by_exponent.into_iter().enumerate().map(|(exponent, whole)| (whole, exponent.max(1) - 1));
    terms.filter(|&(whole, _)| whole != 0).collect()
}

/// What adding the `terms` to the `totals` would give, if it were done `count` times in turn. No number is negative, and
/// the count is at least 1.
///
/// While a total keeps its exponent, each addition is rounded alike. Only the first can differ, where a tie is rounded to even.
#[inline(always)]
pub(crate) fn add_repeatedly<const N: usize>(totals: [f64; N], terms: [f64; N], count: u64) -> [f64; N] {
    let (mut sums, mut changed) = (totals, 0);
    for ((sum, total), term) in sums.iter_mut().zip(totals).zip(terms) {
        let first = total + term;
        *sum = first + ((first + term) - first) * (count - 1) as i64 as f64;
        changed |= sum.to_bits() ^ total.to_bits();
    }
    if changed >> 52 == 0 { sums } else { add_in_halves(totals, terms, count) }
}

#[cold]
#[inline(never)]
fn add_in_halves<const N: usize>(totals: [f64; N], terms: [f64; N], count: u64) -> [f64; N] {
    if count > 64 {
        return add_repeatedly(add_repeatedly(totals, terms, count / 2), terms, count - count / 2);
    }
    (0..count).fold(totals, |totals, _| std::array::from_fn(|place| totals[place] + terms[place]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{SplitMix, Words};

    #[test]
    fn repeated_additions_have_the_bits_of_a_loop() {
        let mut words = SplitMix(1);
        for _ in 0..100_000 {
            let total = [0.0, 5e-324, 1.0, 1e100][words.below(4) as usize] * (1.0 + words.uniform());
            // Terms of few digits make ties, and some are too small to count.
            let digits = words.word() >> (11 + words.below(53));
            let term = digits as f64 * (total.next_up() - total) / (1 << words.below(4)) as f64;
            let count = 1 + (words.word() >> (54 + words.below(10)));
            let [sum, other] = add_repeatedly([total, 1.5], [term, 0.0], count);
            assert_eq!(
                (sum, other),
                ((0..count).fold(total, |sum, _| sum + term), 1.5),
                "{count} × {term:e}"
            );
        }
    }
}
