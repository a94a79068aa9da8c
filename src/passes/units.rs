//! The rows as seen from the point: a length and a unit vector for each.
//!
//! Unit vectors are computed in `f64` and lengths are [`Magnitude`]s, so rows at every scale take
//! part on equal terms. `gm` and `rfa` rely on that.

use crate::error::Error;
use crate::floats::{Magnitude, power_of_two, square_roots};
use crate::memory;

/// Names the unit vectors from the point to the rows, until the point moves. A row that lies on the
/// point has the zero vector.
#[derive(Clone)]
pub(crate) struct UnitVectors {
    /// The distance of each row from the point.
    pub(crate) lengths: Vec<Magnitude>,
    /// What turns each row's difference from the point into its unit vector.
    pub(crate) inverses: Vec<Factor>,
}

impl UnitVectors {
    /// From the rows' squared distances to the point.
    pub(crate) fn new(squared_distances: Vec<Magnitude>) -> Result<Self, Error> {
        let lengths = square_roots(squared_distances);
        let inverse = |&length: &Magnitude| {
            let Factor { shrink, root } = Factor::new(length);
            Factor { shrink, root: if length.is_zero() { 0.0 } else { 1.0 / root } }
        };
        Ok(Self { inverses: memory::collect(lengths.iter().map(inverse))?, lengths })
    }
}

/// A factor that may be beyond the range of `f64`. Coordinates are first multiplied by `shrink`, so
/// that their sums and differences cannot overflow. Multiplying twice by `root` then converts
/// between those shrunk coordinates and unit vectors.
#[derive(Clone, Copy)]
pub(crate) struct Factor {
    pub(crate) shrink: f64,
    pub(crate) root: f64,
}

impl Factor {
    /// The factor that stretches a unit vector to `length`.
    pub(crate) fn new(length: Magnitude) -> Self {
        // Halving costs subnormal values a bit, so it is done only where overflow threatens.
        let shrink = if length > Magnitude::new(power_of_two(960)) { 0.5 } else { 1.0 };
        Self { shrink, root: (length * shrink).sqrt().to_f64() }
    }
}

/// What one pass finds out about the direction q = Σ weightsᵢ·unitᵢ.
pub(crate) struct Direction {
    /// ‖q‖.
    pub(crate) norm: f64,
    /// The cosine between q and each row's unit vector; 0 where either is zero.
    pub(crate) cosines: Vec<f64>,
    /// The norm of a second weighted sum of the unit vectors.
    pub(crate) second_norm: f64,
}

/// The distance to a row at `length` from the point, after the point moves by `step` in a
/// direction with this `cosine` to the row. Below 1e-7 of the step, rounding dominates it.
pub(crate) fn distance_after(length: Magnitude, cosine: f64, step: Magnitude) -> Magnitude {
    let (short, long) = (length.min(step), length.max(step));
    if short.is_zero() {
        return long;
    }
    let along = (short / long).to_f64() - cosine;
    long * (along * along + (1.0 - cosine * cosine)).sqrt()
}
