//! The float types.

use std::fmt::{Debug, Display};

use num_traits::{Float, NumAssign};

use crate::engine::simd::Lanes;
use crate::rules::Dispatch;

/// `f32` or `f64`. The trait is sealed.
pub trait Real:
    Float + NumAssign + Debug + Display + Default + Send + Sync + 'static + Lanes + Dispatch
{
    /// The same value as an `f64`.
    fn widen(self) -> f64;

    /// The nearest value of this type; infinite if `value` is out of range.
    fn narrow(value: f64) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn widen(self) -> f64 {
        f64::from(self)
    }

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }
}

/// Rounds an average of finite values, which only rounding can have pushed out of range.
#[inline(always)]
pub(crate) fn saturate<T: Real>(value: f64) -> T {
    let largest = T::max_value().widen();
    T::narrow(value.clamp(-largest, largest))
}

/// 2 to a power in the normal range of `f64`.
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// A factor that is exact to apply and keeps a sum of `terms` finite values finite.
pub(crate) fn headroom(terms: usize) -> f64 {
    1.0 / terms.next_power_of_two() as f64
}
