//! `min-max` (Shejwalkar and Houmansadr, 2021): μ + γ·p for a unit vector p, with the largest γ
//! that leaves the message within D of every honest one, where D is their diameter.
//!
//! With cᵢ = xᵢ − μ and bᵢ = ⟨cᵢ, p⟩, row i allows γ ≤ bᵢ + √(bᵢ² + D² − ‖cᵢ‖²), so no search is
//! needed. Cost: O(h²d) for h honest rows.

use std::fmt;

use byzopt::Real;

use super::statistics::Cloud;
use crate::vector::norm;

/// p is the negative of s, of μ, or of the signs of μ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Std,
    Unit,
    Sign,
}

impl Direction {
    pub(super) const ALL: [Self; 3] = [Self::Std, Self::Unit, Self::Sign];
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Std => "std",
            Self::Unit => "unit",
            Self::Sign => "sign",
        })
    }
}

pub(super) fn forge<T: Real>(cloud: &Cloud<T>, direction: Direction, out: &mut [T]) {
    let sign = |&mean: &f64| if mean == 0.0 { 0.0 } else { mean.signum() };
    let mut push = match direction {
        Direction::Std => cloud.std.clone(),
        Direction::Unit => cloud.mean.clone(),
        Direction::Sign => cloud.mean.iter().map(sign).collect(),
    };
    let length = norm(&push);
    if length > 0.0 {
        push.iter_mut().for_each(|value| *value /= -length);
    }

    let gram = cloud.gram();
    let pairs = (0..gram.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
    let squared_diameter =
        pairs.map(|(i, j)| gram[i][i] + gram[j][j] - 2.0 * gram[i][j]).fold(0.0, f64::max);
    let allowed = |(i, row): (usize, &&[T])| {
        let along = cloud.along(row, &push);
        along + (along * along + (squared_diameter - gram[i][i]).max(0.0)).sqrt()
    };
    let gamma = cloud.rows.iter().enumerate().map(allowed).fold(f64::INFINITY, f64::min);
    cloud.shifted(gamma, &push, out);
}
