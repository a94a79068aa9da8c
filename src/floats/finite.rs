//! The scan for NaN and infinity.

use pulp::Arch;

use super::real::Real;
use super::simd::vectorised;

pub(crate) fn all_finite<T: Real>(values: &[T]) -> bool {
    // Block by block, so that a bad row is seldom read to its end.
    values.chunks(1 << 14).all(|block| block_is_finite(Arch::new(), block))
}

vectorised! {
    fn block_is_finite<'a, T>(_, values: &'a [T]) -> bool {
        let mut finite = true;
        for value in values {
            finite &= value.abs() <= T::max_value();
        }
        finite
    }
}
