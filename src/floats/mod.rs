//! The lowest layer: the two float types, vector arithmetic on them, and numbers of wider range.

mod finite;
mod magnitude;
mod powers;
mod real;
mod simd;
mod vectors;

pub(crate) use finite::all_finite;
pub(crate) use magnitude::{Magnitude, add_up, argmin, least, square_roots, sum_in_any_order};
pub(crate) use powers::{headroom, power_of_two};
pub use real::Real;
pub(crate) use real::saturate;
pub(crate) use simd::{LINE, prefetch, vector_bytes, vectorised};
pub(crate) use vectors::Vectors;
