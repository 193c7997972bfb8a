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

/// Adds the `terms` to the `totals`, as if `count` times in turn. No number is negative, and the count is at least 1.
///
/// While a total keeps its exponent, each addition is rounded alike. Only the first can differ, where a tie is rounded to even.
/// Arrays that came by value would be copied to the stack at every call, for the sake of the rare branch.
#[inline(always)]
pub(crate) fn add_repeatedly<const N: usize>(totals: &mut [f64; N], terms: &[f64; N], count: u64) {
    let (mut sums, mut changed) = ([0.0; N], 0);
    for place in 0..N {
        let (first, term) = (totals[place] + terms[place], terms[place]);
        sums[place] = first + ((first + term) - first) * (count - 1) as i64 as f64;
        changed |= sums[place].to_bits() ^ totals[place].to_bits();
    }
    if changed >> 52 == 0 { *totals = sums } else { add_in_halves(totals, terms, count) }
}

#[cold]
#[inline(never)]
fn add_in_halves<const N: usize>(totals: &mut [f64; N], terms: &[f64; N], count: u64) {
    if count > 64 {
        add_repeatedly(totals, terms, count / 2);
        return add_repeatedly(totals, terms, count - count / 2);
    }
    *totals = (0..count).fold(*totals, |totals, _| std::array::from_fn(|place| totals[place] + terms[place]));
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
            let mut totals = [total, 1.5];
            add_repeatedly(&mut totals, &[term, 0.0], count);
            let [sum, other] = totals;
            assert_eq!(
                (sum, other),
                ((0..count).fold(total, |sum, _| sum + term), 1.5),
                "{count} × {term:e}"
            );
        }
    }
}
