//! Distances that are worked out from the products of the rows, without another pass.
//!
//! With Gᵢⱼ = ⟨xᵢ − c, xⱼ − c⟩ for a centre c, the squared distance between two rows is
//! Gᵢᵢ + Gⱼⱼ − 2Gᵢⱼ, and there is a like formula for any weighted mean of rows. The subtraction
//! cancels for points that are much closer to each other than to c. So each distance is checked,
//! and withheld if it fails. A bad centre costs time, never accuracy.

use super::pairs::entries_before;
use crate::error::Error;
use crate::floats::Magnitude;
use crate::memory;

/// The most that the subtraction may magnify the products' rounding errors.
pub(crate) const MAX_CANCELLATION: f64 = 8.0;

/// How far each Gᵢⱼ may be from its exact value.
#[derive(Clone, Copy)]
pub(crate) struct Accuracy {
    /// A bound on the rounding error, relative to √(Gᵢᵢ·Gⱼⱼ).
    pub(crate) error: f64,
    /// A square below this may have lost terms to underflow.
    pub(crate) least_safe: f64,
}

/// The table G. Entries that overflowed are allowed: they fail the check.
pub(crate) struct Products {
    n: usize,
    /// Row `i` holds its entries for the rows up to and including itself.
    triangle: Vec<f64>,
    pub(crate) accuracy: Accuracy,
}

impl Products {
    /// Asks `product` for each Gᵢⱼ with j ≤ i.
    pub(crate) fn new(
        n: usize,
        accuracy: Accuracy,
        product: impl Fn(usize, usize) -> f64,
    ) -> Result<Self, Error> {
        let mut triangle = memory::with_capacity(entries_before(n + 1))?;
        (0..n).for_each(|i| triangle.extend((0..=i).map(|j| product(i, j))));
        Ok(Self { n, triangle, accuracy })
    }

    pub(crate) fn get(&self, i: usize, j: usize) -> f64 {
        self.triangle[entries_before(i.max(j) + 1) + i.min(j)]
    }

    /// For each row, its squared distance from c + Σ weightsⱼ·(xⱼ − c), and the size of the terms
    /// that cancel in it. The error of the first is at most twice the size times that of G. No
    /// weight may be negative.
    pub(crate) fn squares_after_step(&self, weights: &[f64]) -> Vec<(f64, f64)> {
        let weighted = |value: &dyn Fn(usize) -> f64| -> f64 {
            weights.iter().enumerate().map(|(j, weight)| weight * value(j)).sum()
        };
        let with_step: Vec<f64> = (0..self.n).map(|i| weighted(&|j| self.get(i, j))).collect();
        let squared_step = weighted(&|j| with_step[j]);
        // The rounding errors grow with the length that the step has before its terms cancel.
        let uncancelled = weighted(&|j| self.get(j, j).sqrt());
        let square = |i: usize| {
            let own = self.get(i, i);
            (own + squared_step - 2.0 * with_step[i], own + uncancelled * uncancelled)
        };
        (0..self.n).map(square).collect()
    }

    /// Each row's distance from c + Σ weightsⱼ·(xⱼ − c), if all can be trusted.
    pub(crate) fn distances_after_step(&self, weights: &[f64]) -> Option<Vec<Magnitude>> {
        let distance = |(square, size)| {
            Some(Magnitude::new(trusted_distance(square, size, self.accuracy.least_safe)?).sqrt())
        };
        self.squares_after_step(weights).into_iter().map(distance).collect()
    }
}

/// A squared distance that was found by subtracting terms of this `size`, if it can be trusted.
/// One below `least_safe` may have lost terms to underflow.
#[inline]
pub(crate) fn trusted_distance(square: f64, size: f64, least_safe: f64) -> Option<f64> {
    (square >= least_safe.max(size / MAX_CANCELLATION) && square.is_finite()).then_some(square)
}
