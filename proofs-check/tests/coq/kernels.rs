//! The fast kernels against Coq: their sorting networks, their rounding, and many rows.

mod bits;
mod many_rows;
mod networks;

use byzopt::{Real, Rows};

/// The library's output in the type `T`, on rows that each hold their values `repeats` times.
fn fast<T: Real>(rule: &str, rows: &[Vec<f64>], f: usize, repeats: usize) -> Vec<f64> {
    let long = |row: &Vec<f64>| Vec::from_iter(row.iter().copied().map(T::narrow)).repeat(repeats);
    let rows = Vec::from_iter(rows.iter().map(long));
    let output = byzopt::aggregate(&Rows::from_slices(&rows).unwrap(), rule, f).unwrap();
    output.into_iter().map(T::widen).collect()
}
