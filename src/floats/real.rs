//! The float types.

use std::fmt::{Debug, Display};

use num_traits::{Float, NumAssign};

use super::vectors::Lanes;

/// `f32` or `f64`. The trait is sealed.
pub trait Real:
    Float + NumAssign + Debug + Display + Default + Send + Sync + 'static + Lanes + Concrete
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

/// A type with a float parameter, such as `Vec<T>`, named without that parameter.
pub trait Family {
    type Of<T: 'static>;
}

/// A value of a [`Family`] whose float type is known.
pub enum ByFloat<F: Family> {
    F32(F::Of<f32>),
    F64(F::Of<f64>),
}

/// Lets generic code hand a value to a function that has no type parameter.
///
/// A generic function is compiled again in every crate that calls it. The vector code is slow to
/// build, so the public generic functions reach it through this conversion, and it is built once.
pub trait Concrete: Sized + 'static {
    fn by_float<F: Family>(value: F::Of<Self>) -> ByFloat<F>;
}

macro_rules! real {
    ($float:ty, $variant:ident) => {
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

        impl Concrete for $float {
            fn by_float<F: Family>(value: F::Of<Self>) -> ByFloat<F> {
                ByFloat::$variant(value)
            }
        }
    };
}
real!(f32, F32);
real!(f64, F64);
