//! Vector arithmetic that is written once for both float types and every instruction set.

use std::marker::PhantomData;

use bytemuck::Pod;
use pulp::Simd;

use super::powers::power_of_two;

/// Declares the operations once, as methods of [`Lanes`] and of [`Vectors`].
macro_rules! operations {
    ($($method:ident / $hook:ident ($($operand:ident),*) = $single:ident, $double:ident;)*) => {
        /// The vector instructions of a float type.
        pub trait Lanes: Pod {
            type Vector<S: Simd>: Pod;

            /// A sum of squares below this may have lost terms to underflow.
            const LEAST_SAFE_SUM: Self;
            /// Scales the differences behind such a sum into the normal range.
            const SCALE_UP: Self;
            /// Scales any finite values so that a tile's sum of squared differences is finite.
            const SCALE_DOWN: Self;

            fn lanes_splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
            fn lanes_total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
            fn lanes_if_less<S: Simd>(simd: S, operands: [Self::Vector<S>; 4]) -> Self::Vector<S>;
            $(fn $hook<S: Simd>(simd: S, $($operand: Self::Vector<S>),*) -> Self::Vector<S>;)*
        }

        impl<T: Lanes, S: Simd> Vectors<T, S> {
            $(
                #[inline(always)]
                pub(crate) fn $method(self, $($operand: T::Vector<S>),*) -> T::Vector<S> {
                    T::$hook(self.simd, $($operand),*)
                }
            )*
        }

        lanes!(f32, f32s, splat_f32s, reduce_sum_f32s, less_than_f32s, select_f32s, [-80, 90, -72],
            $($hook ($($operand),*) = $single;)*);
        lanes!(f64, f64s, splat_f64s, reduce_sum_f64s, less_than_f64s, select_f64s, [-900, 600, -600],
            $($hook ($($operand),*) = $double;)*);
    };
}

macro_rules! lanes {
    (
        $float:ty, $vector:ident, $splat:ident, $total:ident, $less:ident, $select:ident,
        [$least:expr, $up:expr, $down:expr],
        $($hook:ident ($($operand:ident),*) = $instruction:ident;)*
    ) => {
        impl Lanes for $float {
            type Vector<S: Simd> = S::$vector;

            const LEAST_SAFE_SUM: Self = power_of_two($least) as Self;
            const SCALE_UP: Self = power_of_two($up) as Self;
            const SCALE_DOWN: Self = power_of_two($down) as Self;

            #[inline(always)]
            fn lanes_splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn lanes_total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$total(vector)
            }

            #[inline(always)]
            fn lanes_if_less<S: Simd>(simd: S, [a, b, yes, no]: [S::$vector; 4]) -> S::$vector {
                simd.$select(simd.$less(a, b), yes, no)
            }

            $(
                #[inline(always)]
                fn $hook<S: Simd>(simd: S, $($operand: S::$vector),*) -> S::$vector {
                    simd.$instruction($($operand),*)
                }
            )*
        }
    };
}

operations! {
    add / lanes_add (a, b) = add_f32s, add_f64s;
    sub / lanes_sub (a, b) = sub_f32s, sub_f64s;
    mul / lanes_mul (a, b) = mul_f32s, mul_f64s;
    div / lanes_div (a, b) = div_f32s, div_f64s;
    min / lanes_min (a, b) = min_f32s, min_f64s;
    max / lanes_max (a, b) = max_f32s, max_f64s;
    mul_add / lanes_mul_add (a, b, c) = mul_add_e_f32s, mul_add_e_f64s;
    mul_add_rounded_once / lanes_mul_add_rounded_once (a, b, c) = mul_add_f32s, mul_add_f64s;
}

/// Arithmetic on vectors of `T` with the instruction set `S`.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<T, S> {
    simd: S,
    float: PhantomData<T>,
}

impl<T: Lanes, S: Simd> Vectors<T, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S) -> Self {
        Self { simd, float: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn splat(self, value: T) -> T::Vector<S> {
        T::lanes_splat(self.simd, value)
    }

    #[inline(always)]
    pub(crate) fn zero(self) -> T::Vector<S> {
        bytemuck::Zeroable::zeroed()
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub(crate) fn total(self, vector: T::Vector<S>) -> T {
        T::lanes_total(self.simd, vector)
    }

    /// In each lane, `yes` if `a` < `b`, and `no` otherwise.
    #[inline(always)]
    pub(crate) fn if_less(
        self,
        (a, b): (T::Vector<S>, T::Vector<S>),
        yes: T::Vector<S>,
        no: T::Vector<S>,
    ) -> T::Vector<S> {
        T::lanes_if_less(self.simd, [a, b, yes, no])
    }

    /// Views a whole number of lines as vectors.
    #[inline(always)]
    pub(crate) fn view(self, values: &[T]) -> &[T::Vector<S>] {
        bytemuck::cast_slice(values)
    }

    #[inline(always)]
    pub(crate) fn view_mut(self, values: &mut [T]) -> &mut [T::Vector<S>] {
        bytemuck::cast_slice_mut(values)
    }

    #[inline(always)]
    pub(crate) fn instructions(self) -> S {
        self.simd
    }

    /// The same instruction set on `f64`.
    #[inline(always)]
    pub(crate) fn wide(self) -> Vectors<f64, S> {
        Vectors::new(self.simd)
    }
}
