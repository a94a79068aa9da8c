//! Short names for rational numbers.

use num_rational::BigRational;
use num_traits::ToPrimitive;

pub(crate) fn whole(value: usize) -> BigRational {
    BigRational::from_integer(value.into())
}

pub(crate) fn fraction(numerator: usize, denominator: usize) -> BigRational {
    whole(numerator) / whole(denominator)
}

pub(crate) fn to_float(value: &BigRational) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}
