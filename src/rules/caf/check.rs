//! Whether a symmetric matrix A has an eigenvalue above a limit, whatever its entries are.
//!
//! It has none exactly if I − A/limit has a Cholesky factorisation. Where that breaks down, the
//! part that is done gives a vector whose Rayleigh quotient reaches the limit.

use pulp::Arch;

use super::symmetric::{Symmetric, dot};
use crate::error::Error;
use crate::floats::{Real, vectorised};
use crate::memory;
use crate::passes::entries_before;

/// How far the top eigenvalue may lie above the one that was found, as a factor. The κ is proved
/// for 1.01, and the rest is room for rounding.
pub(super) const ALLOWANCE: f64 = 1.0 + 1.0 / 128.0;

/// The rows that are factorised together, so that they share each reading of the rows above them.
const BLOCK: usize = 32;

/// None if the matrix with these entries has no eigenvalue above `limit`. Otherwise a vector whose
/// Rayleigh quotient is within [`ALLOWANCE`] of the top eigenvalue. The matrix must be positive
/// semidefinite up to rounding. With 2,048 rows this takes at most 11 factorisations.
pub(super) fn missed_direction(
    size: usize,
    entry: impl Fn(usize, usize) -> f64,
    limit: f64,
) -> Result<Option<Vec<f64>>, Error> {
    let squares = |i: usize| (0..i).map(|j| entry(i, j).powi(2)).sum::<f64>();
    let frobenius = (0..size).map(|i| 2.0 * squares(i) + entry(i, i).powi(2)).sum::<f64>().sqrt();
    if frobenius <= limit {
        return Ok(None);
    }
    // The top eigenvalue lies between the Frobenius norm over √size and that norm.
    let (mut low, mut high) = (limit.max(frobenius / size as f64), frobenius);
    let Some(mut best) = direction_above(size, &entry, low)? else { return Ok(None) };
    while high > low * ALLOWANCE {
        let middle = low * (high / low).sqrt();
        match direction_above(size, &entry, middle)? {
            Some(direction) => (low, best) = (middle, direction),
            None => high = middle,
        }
    }
    Ok(Some(best))
}

/// A vector whose Rayleigh quotient reaches the positive `limit`, if there is one.
fn direction_above(
    size: usize,
    entry: impl Fn(usize, usize) -> f64,
    limit: f64,
) -> Result<Option<Vec<f64>>, Error> {
    let scale = 1.0 / limit;
    let mut factor =
        Symmetric::new(size, |i, j| f64::from(i == j) - entry(i, j) * scale)?.into_triangle();
    let mut columns = memory::filled([0.0; BLOCK], size)?;
    let Some((row, done)) = factorise(Arch::new(), &mut factor, &mut columns) else {
        return Ok(None);
    };

    // With L the factor of the first `done` rows and l what `row` has in their columns, the vector
    // is L⁻ᵀl there and −1 at `row`. Its quadratic form in I − A/limit is the pivot that failed.
    let part = |i: usize, length: usize| &factor[entries_before(i + 1)..][..length];
    let mut vector = part(row, done).to_vec();
    vector.resize(size, 0.0);
    vector[row] = -1.0;
    for k in (0..done).rev() {
        let solved = vector[k] / part(k, k + 1)[k];
        vector[k] = solved;
        vector.iter_mut().zip(part(k, k)).for_each(|(value, entry)| *value -= solved * entry);
        // A run of small pivots could make the entries overflow.
        let length = dot(&vector, &vector).sqrt();
        vector.iter_mut().for_each(|value| *value /= length);
    }
    Ok(Some(vector))
}

vectorised! {
    /// Overwrites `triangle` with its Cholesky factor. If a row's pivot is used up, it stops, and
    /// returns that row and the number of its entries that are done. `columns` has one item a row.
    fn factorise<'a, T>(
        _,
        triangle: &'a mut [T],
        columns: &'a mut [[T; BLOCK]],
    ) -> Option<(usize, usize)> {
        let place = |i: usize, j: usize| entries_before(i + 1) + j;
        for first in (0..columns.len()).step_by(BLOCK) {
            let end = columns.len().min(first + BLOCK);
            for j in 0..end {
                // A row's diagonal entry holds its pivot so far. Stopping as soon as one is used up
                // keeps the factor's entries from growing.
                let mut column = [T::zero(); BLOCK];
                for i in first.max(j)..end {
                    if triangle[place(i, i)] <= T::epsilon() {
                        return Some((i, j));
                    }
                    column[i - first] = triangle[place(i, j)];
                }
                if j >= first {
                    triangle[place(j, j)] = triangle[place(j, j)].sqrt();
                }
                subtract_columns(&mut column, &columns[..j], &triangle[place(j, 0)..][..j]);
                let scale = triangle[place(j, j)].recip();
                columns[j] = [T::zero(); BLOCK];
                for i in first.max(j + 1)..end {
                    let entry = column[i - first] * scale;
                    (triangle[place(i, j)], columns[j][i - first]) = (entry, entry);
                    triangle[place(i, i)] -= entry * entry;
                }
            }
        }
        None
    }
}

#[inline(always)]
fn subtract_columns<T: Real>(target: &mut [T; BLOCK], columns: &[[T; BLOCK]], factors: &[T]) {
    // A copy, which the compiler may keep in vector registers.
    let mut rest = *target;
    for (column, &factor) in columns.iter().zip(factors) {
        for k in 0..BLOCK {
            rest[k] -= column[k] * factor;
        }
    }
    *target = rest;
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// A dense matrix with these eigenvalues: the diagonal one, reflected in three random planes.
    fn with_eigenvalues(values: &[f64], rng: &mut ChaCha8Rng) -> Vec<Vec<f64>> {
        let size = values.len();
        let row = |i: usize| (0..size).map(|j| if i == j { values[i] } else { 0.0 }).collect();
        let mut matrix: Vec<Vec<f64>> = (0..size).map(row).collect();
        for _ in 0..3 {
            let normal: Vec<f64> = (0..size).map(|_| rng.random_range(-1.0..1.0)).collect();
            for _side in 0..2 {
                for row in &mut matrix {
                    let along = 2.0 * dot(row, &normal) / dot(&normal, &normal);
                    row.iter_mut().zip(&normal).for_each(|(entry, part)| *entry -= along * part);
                }
                matrix = (0..size).map(|j| matrix.iter().map(|row| row[j]).collect()).collect();
            }
        }
        matrix
    }

    #[test]
    fn the_top_eigenvalue_is_found_exactly_if_it_is_above_the_limit() {
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        for size in [2, 3, 31, 32, 33, 64, 65, 150] {
            for (top, second) in [(1.0, 0.0), (1e-100, 0.5), (7.0, 0.98), (3.0, 1.0)] {
                let mut values: Vec<f64> =
                    (0..size).map(|_| top * second * rng.random_range(0.5..1.0)).collect();
                values[rng.random_range(0..size)] = top;
                let matrix = with_eigenvalues(&values, rng);
                let missed = |limit| missed_direction(size, |i, j| matrix[i][j], limit).unwrap();
                assert_eq!(missed(top * (1.0 + 1e-9)), None, "size {size}");
                for limit in [0.0, 0.3 * top, top * (1.0 - 1e-9)] {
                    let vector = missed(limit).expect("the top eigenvalue is above the limit");
                    let product: Vec<f64> = matrix.iter().map(|row| dot(row, &vector)).collect();
                    let quotient = dot(&product, &vector) / dot(&vector, &vector);
                    assert!(quotient >= limit.max(top / ALLOWANCE), "size {size}: {quotient}");
                }
            }
        }
    }
}
