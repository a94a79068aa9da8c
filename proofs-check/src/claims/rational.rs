//! Short names for rational numbers.

use num_rational::BigRational;
use num_traits::ToPrimitive;

pub(super) fn whole(value: usize) -> BigRational {
    BigRational::from_integer(value.into())
}

pub(super) fn fraction(numerator: usize, denominator: usize) -> BigRational {
    whole(numerator) / whole(denominator)
}

pub(super) fn to_float(value: &BigRational) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}
