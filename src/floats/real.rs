//! The float types.

use std::fmt::{Debug, Display};

use num_traits::{Float, NumAssign};
use pulp::Simd;

use super::vectors::{Lanes, Vectors};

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

impl<S: Simd> Vectors<f64, S> {
    /// Vector number `index` of `values`, once they are widened.
    #[inline(always)]
    pub(crate) fn widened<T: Real>(self, values: &[T], index: usize) -> S::f64s {
        let mut vector = [self.zero()];
        let lanes: &mut [f64] = bytemuck::cast_slice_mut(&mut vector);
        let values = &values[index * lanes.len()..(index + 1) * lanes.len()];
        for lane in 0..lanes.len() {
            lanes[lane] = values[lane].widen();
        }
        vector[0]
    }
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
