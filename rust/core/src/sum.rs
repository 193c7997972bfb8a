//! Sums that round once, so that neither the order of the terms nor the CPU changes them.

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
