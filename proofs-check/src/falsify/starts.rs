//! Random inputs with structure.
//!
//! Worst cases are rarely clouds of noise. They are a few clusters of equal rows whose sizes sit at
//! a threshold, such as f or half of n, at distances that differ by orders of magnitude.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::candidate::Candidate;
use super::options::Options;
use super::random::{any_scale, direction, magnitude, one_of, positions};

/// Short rows are drawn most often: they are cheap, and leave the search few directions to try.
const DIMENSIONS: [usize; 12] = [1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 6, 16];

/// The length of the rows, and their scale. The kind of input that holds the worst case may be slow
/// to show it, so the search keeps climbers of each kind.
#[derive(Clone, Copy)]
pub(super) struct StartKind {
    d: usize,
    scale: Scale,
}

/// The spread of the honest rows, compared with the rule's own [lengths](super::length_scales).
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Any,
    Near,
    Below,
}

impl StartKind {
    pub(super) fn draw(rng: &mut ChaCha8Rng, options: &Options, lengths: &[f64]) -> Self {
        let d = options.dimension.unwrap_or_else(|| one_of(rng, &DIMENSIONS));
        let scales = [Scale::Any, Scale::Near, Scale::Near, Scale::Below];
        Self { d, scale: if lengths.is_empty() { Scale::Any } else { one_of(rng, &scales) } }
    }

    /// All rows of more than one value count as alike.
    pub(super) fn is_like(self, other: Self) -> bool {
        (self.d == 1, self.scale) == (other.d == 1, other.scale)
    }
}

/// A random input of this `kind`, which must have been drawn with the same `lengths` of the rule.
pub(super) fn draw(
    rng: &mut ChaCha8Rng,
    options: &Options,
    kind: StartKind,
    lengths: &[f64],
) -> Candidate {
    let (n, honest, d) = (options.n, options.honest(), kind.d);
    let mut points = DMatrix::zeros(d, n);
    place_clusters(rng, options, &mut points, 0..honest, 1.0);
    let reach = match rng.random_range(0..8) {
        0 | 1 => 1.0,
        2..5 => magnitude(rng, 0.0..2.0),
        5 | 6 => magnitude(rng, 2.0..6.0),
        _ => any_scale(rng, options.range),
    };
    place_clusters(rng, options, &mut points, honest..n, reach);
    // The attackers stand off to the side, in a column where the honest rows agree. An error in
    // that column comes with no honest variance.
    if d > 1 && rng.random_ratio(1, 3) {
        let mut column = points.row_mut(rng.random_range(0..d));
        column.columns_range_mut(..honest).fill(0.0);
        column.columns_range_mut(honest..).fill(reach * magnitude(rng, 0.0..2.0));
    }
    if rng.random_ratio(1, 4) {
        let shift = direction(rng, d) * magnitude(rng, 0.0..10.0);
        points.column_iter_mut().for_each(|mut point| point += &shift);
    }
    points *= match kind.scale {
        Scale::Any if rng.random_ratio(1, 3) => any_scale(rng, options.range),
        Scale::Any => 1.0,
        Scale::Near => one_of(rng, lengths) * magnitude(rng, -1.5..0.0),
        Scale::Below => one_of(rng, lengths) * magnitude(rng, -6.0..-2.0),
    };
    let shares = options.shares();
    let positions = positions(rng, n, options.f, shares.as_deref());
    Candidate { points, honest, positions, shares }
}

/// Fills the points in `left` with up to four clusters, at about `reach` from the origin.
fn place_clusters(
    rng: &mut ChaCha8Rng,
    options: &Options,
    points: &mut DMatrix<f64>,
    mut left: Range<usize>,
    reach: f64,
) {
    let (n, f, d) = (options.n, options.f, points.nrows());
    let mut clusters = one_of(rng, &[1, 2, 2, 2, 3, 4]);
    // Whole numbers make the exact ties that a continuous draw never meets.
    let is_on_grid = rng.random_bool(0.5);
    while !left.is_empty() {
        clusters -= 1;
        let any = rng.random_range(1..=left.len());
        let threshold = one_of(rng, &[1, f, n / 2, n - 2 * f, left.len() / 2, any, any]);
        let wanted = (threshold + one_of(rng, &[0, 1, 1, 2])).saturating_sub(1).max(1);
        let size = if clusters == 0 { left.len() } else { wanted.min(left.len()) };
        let centre = DVector::from_fn(d, |_, _| {
            let value = 1.5 * rng.sample::<f64, _>(StandardNormal);
            reach * if is_on_grid { value.round() } else { value }
        });
        let (shape, width) = (rng.random_range(0..8), reach * magnitude(rng, -2.0..0.5));
        for (k, index) in left.by_ref().take(size).enumerate() {
            let mut point = points.column_mut(index);
            point.copy_from(&centre);
            match shape {
                0 => point.apply(|x| *x += width * rng.sample::<f64, _>(StandardNormal)),
                // Each row on an axis of its own, as far from the others as rows can be.
                1 => point[k % d] += if (k / d).is_multiple_of(2) { width } else { -width },
                _ => {}
            }
        }
    }
}
