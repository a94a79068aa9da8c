//! The float types.

use std::fmt::{Debug, Display};

use num_traits::{Float, NumAssign};

use super::vectors::Lanes;

/// `f32` or `f64`. The trait is sealed.
pub trait Real:
    Float + NumAssign + Debug + Display + Default + Send + Sync + 'static + Lanes
{
    /// The same value as an `f64`.
    fn widen(self) -> f64;

    /// The nearest value of this type; infinite if `value` is out of range.
    fn narrow(value: f64) -> Self;
}

/// Rounds an average of finite values, which only rounding can have pushed out of range.
#[inline(always)]
pub(crate) fn saturate<T: Real>(value: f64) -> T {
    let largest = T::max_value().widen();
    T::narrow(value.clamp(-largest, largest))
}

macro_rules! real {
    ($float:ty) => {
        impl Real for $float {
            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }
        }
    };
}
real!(f32);
real!(f64);
