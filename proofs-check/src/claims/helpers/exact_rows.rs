//! Inputs of a rule in rational numbers, and their conversion to and from floats.

use byzopt::{Rows, aggregate};
use num_rational::BigRational;

use crate::claims::types::*;
use crate::rational::to_float;

pub(crate) type Row = Vec<BigRational>;

/// Every n up to `most` with every f from 1 that leaves an honest majority.
pub(crate) fn sizes(most: usize) -> impl Iterator<Item = (usize, usize)> {
    (3..=most).flat_map(|n| (1..n.div_ceil(2)).map(move |f| (n, f)))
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

/// What the library's tuned path returns, for rows that floats hold exactly.
pub(crate) fn library_output(rule: &str, rows: &[Row], f: usize) -> Fallible<Row> {
    Ok(from_floats(&aggregate(&Rows::from_slices(&to_floats(rows))?, rule, f)?))
}

pub(crate) fn witness(description: String, rows: &[Row]) -> Witness {
    Witness::new(description).with_rows(to_floats(rows))
}
