//! Rational numbers and rows of them, and their conversion to and from floats.

use num_rational::BigRational;
use num_traits::ToPrimitive;

pub(crate) type Row = Vec<BigRational>;

pub(crate) fn whole(value: usize) -> BigRational {
    BigRational::from_integer(value.into())
}

pub(crate) fn fraction(numerator: usize, denominator: usize) -> BigRational {
    whole(numerator) / whole(denominator)
}

pub(crate) fn to_float(value: &BigRational) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

/// Rows of length 1, given as (how many, value).
pub(crate) fn clusters(parts: &[(usize, BigRational)]) -> Vec<Row> {
    parts.iter().flat_map(|(count, value)| vec![vec![value.clone()]; *count]).collect()
}

pub(crate) fn to_floats(rows: &[Row]) -> Vec<Vec<f64>> {
    rows.iter().map(|row| row.iter().map(to_float).collect()).collect()
}

/// Finite floats, without rounding.
pub(crate) fn from_floats(values: &[f64]) -> Row {
    values.iter().filter_map(|&value| BigRational::from_float(value)).collect()
}
