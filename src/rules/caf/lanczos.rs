//! The top eigenpair of a symmetric matrix, by Lanczos iteration with full reorthogonalisation.

use pulp::Arch;

use super::symmetric::dot;
use crate::error::Error;
use crate::floats::{Real, vectorised};
use crate::memory;
use crate::rules::splitmix::splitmix;

#[inline(always)]
fn add_multiple<T: Real>(target: &mut [T], factor: T, vector: &[T]) {
    for (target, &value) in target.iter_mut().zip(vector) {
        *target += factor * value;
    }
}

vectorised! {
    /// Makes `target` orthogonal to each of the unit vectors that follow one another in `basis`.
    fn remove_overlaps<'a, T>(_, basis: &'a [T], target: &'a mut [T]) -> () {
        for vector in basis.chunks(target.len()) {
            let overlap = dot(vector, target);
            add_multiple(target, -overlap, vector);
        }
    }
}

/// Scales `vector` to length 1, unless it is zero, and returns the length it had.
fn normalise(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|value| *value /= length.max(f64::MIN_POSITIVE));
    length
}

/// A vector that looks random, and is the same in every call.
pub(super) fn fixed_start(size: usize) -> Vec<f64> {
    (0..size as u64).map(|i| splitmix(i) as i64 as f64).collect()
}

/// An eigenvalue of the matrix that `multiply` applies, and its eigenvector. It is at least the
/// Rayleigh quotient of `start`, and is the greatest unless `start` is almost orthogonal to the top
/// eigenvector. `tolerance` is the residual to reach, relative to the eigenvalue.
pub(super) fn top_eigenpair(
    start: Vec<f64>,
    tolerance: f64,
    multiply: impl Fn(&[f64]) -> Vec<f64>,
) -> Result<(f64, Vec<f64>), Error> {
    let (size, mut next) = (start.len(), start);
    normalise(&mut next);
    let (mut basis, mut diagonal, mut off_diagonal) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let product = multiply(&next);
        diagonal.push(dot(&product, &next));
        memory::extend(&mut basis, std::mem::replace(&mut next, product))?;
        // This is done twice, because cancellation leaves an overlap after the first time.
        remove_overlaps(Arch::new(), &basis, &mut next);
        remove_overlaps(Arch::new(), &basis, &mut next);
        let length = normalise(&mut next);
        let (value, mixture) = tridiagonal_eigenpair(&diagonal, &off_diagonal);
        let steps = diagonal.len();
        if steps == size || length * mixture[steps - 1].abs() <= tolerance * value.abs() {
            let mut vector = vec![0.0; size];
            basis
                .chunks(size)
                .zip(mixture)
                .for_each(|(part, share)| add_multiple(&mut vector, share, part));
            return Ok((value, vector));
        }
        off_diagonal.push(length);
    }
}

/// The top eigenvalue by bisection, and its unit eigenvector by inverse iteration.
fn tridiagonal_eigenpair(diagonal: &[f64], off_diagonal: &[f64]) -> (f64, Vec<f64>) {
    let size = diagonal.len();
    let scale =
        diagonal.iter().chain(off_diagonal).fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
    // The LDLᵀ pivots of shift·I − T/scale. All are positive exactly above the top eigenvalue.
    let mut pivots = vec![0.0; size];
    let mut is_above = |shift: f64| {
        (0..size).all(|k| {
            let fill =
                if k == 0 { 0.0 } else { (off_diagonal[k - 1] / scale).powi(2) / pivots[k - 1] };
            pivots[k] = shift - diagonal[k] / scale - fill;
            pivots[k] > 0.0
        })
    };
    let (mut low, mut high) = (-4.0, 4.0);
    for _ in 0..54 {
        let middle = 0.5 * (low + high);
        *(if is_above(middle) { &mut high } else { &mut low }) = middle;
    }
    is_above(high + f64::EPSILON);

    // The entries next to the diagonal are positive, and so are the eigenvector's.
    let mut vector = vec![1.0; size];
    for _ in 0..2 {
        for k in 1..size {
            vector[k] += off_diagonal[k - 1] / scale / pivots[k - 1] * vector[k - 1];
        }
        for k in (0..size).rev() {
            let later = if k + 1 < size { off_diagonal[k] / scale * vector[k + 1] } else { 0.0 };
            vector[k] = (vector[k] + later) / pivots[k];
        }
        normalise(&mut vector);
    }
    (high * scale, vector)
}
