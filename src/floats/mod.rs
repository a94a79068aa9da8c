//! The lowest layer: the two float types, vector arithmetic on them, and numbers of wider range.

pub(crate) mod finite;
pub(crate) mod magnitude;
pub(crate) mod powers;
pub(crate) mod real;
pub(crate) mod simd;
pub(crate) mod vectors;
