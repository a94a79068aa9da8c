//! Powers of two. Multiplying by one is exact, unless the product leaves the normal range.

/// 2 to a power in the normal range of `f64`.
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The power of two by which to multiply `terms` finite values so that their sum cannot overflow.
pub(crate) fn headroom(terms: usize) -> f64 {
    1.0 / terms.next_power_of_two() as f64
}
