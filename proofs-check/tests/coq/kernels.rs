//! The fast kernels against Coq: their sorting networks, their rounding, and many rows.

mod bits;
mod many_rows;
mod networks;

use byzopt::{Real, Rows};

use super::{float, list};

/// Binds n, d and the rows x for `term`.
fn given(rows: &[Vec<f64>], term: &str) -> String {
    let (n, d) = (rows.len(), rows[0].len());
    let values = list(rows.iter().map(|row| list(row.iter().copied().map(float))));
    format!("let n := {n} in let d := {d} in let x := rows_of {values} in {term}")
}

/// The library's output in the type `T`, on rows that each hold their values `repeats` times.
fn fast<T: Real>(rule: &str, rows: &[Vec<f64>], f: usize, repeats: usize) -> Vec<f64> {
    let long = |row: &Vec<f64>| Vec::from_iter(row.iter().copied().map(T::narrow)).repeat(repeats);
    let rows = Vec::from_iter(rows.iter().map(long));
    let output = byzopt::aggregate(&Rows::from_slices(&rows).unwrap(), rule, f).unwrap();
    output.into_iter().map(T::widen).collect()
}
