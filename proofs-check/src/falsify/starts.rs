//! Random inputs with structure.
//!
//! Worst cases are rarely clouds of noise. They are a few clusters of equal rows whose sizes sit at
//! a threshold, such as f or half of n, at distances that differ by orders of magnitude.

use std::ops::Range;
use std::rc::Rc;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::candidate::Candidate;
use super::options::Options;

/// Short rows come up most: they are cheap, and easy to climb in.
const DIMENSIONS: [usize; 12] = [1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 6, 16];

pub(super) fn one_of<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

/// A power of ten with a uniform exponent.
pub(super) fn magnitude(rng: &mut ChaCha8Rng, exponents: Range<f64>) -> f64 {
    10_f64.powf(rng.random_range(exponents))
}

/// A vector whose length is about 1: along an axis, along a diagonal, or anywhere.
pub(super) fn direction(rng: &mut ChaCha8Rng, d: usize) -> DVector<f64> {
    let (axis, sign) = (rng.random_range(0..d), one_of(rng, &[-1.0, 1.0]));
    let share = (d as f64).sqrt().recip();
    match rng.random_range(0..4) {
        0 | 1 => DVector::from_fn(d, |j, _| if j == axis { sign } else { 0.0 }),
        2 => DVector::from_element(d, sign * share),
        _ => DVector::from_fn(d, |_, _| share * rng.sample::<f64, _>(StandardNormal)),
    }
}

/// A factor for all rows. Thresholds and smoothing constants show only at their own scale.
pub(super) fn any_scale(rng: &mut ChaCha8Rng, range: f64) -> f64 {
    let widest = range.log10() + 1.0;
    let reach = one_of(rng, &[3.0, 10.0, widest]);
    magnitude(rng, -reach..reach).min(range)
}

pub(super) fn seats(rng: &mut ChaCha8Rng, n: usize) -> Rc<[usize]> {
    let mut seats: Vec<usize> = (0..n).collect();
    match rng.random_range(0..3) {
        0 => {}
        1 => seats.reverse(),
        _ => seats.shuffle(rng),
    }
    seats.into()
}

/// The length of the rows, and their scale. The kind of input that holds the worst case may be slow
/// to show it, so the search keeps climbers of each kind.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    d: usize,
    scale: Scale,
}

/// The spread of the honest rows, compared with the rule's [units](super::units).
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Any,
    Near,
    Below,
}

impl Kind {
    pub(super) fn draw(rng: &mut ChaCha8Rng, options: &Options, units: &[f64]) -> Self {
        let d = options.dimension.unwrap_or_else(|| one_of(rng, &DIMENSIONS));
        let scales = [Scale::Any, Scale::Near, Scale::Near, Scale::Below];
        Self { d, scale: if units.is_empty() { Scale::Any } else { one_of(rng, &scales) } }
    }

    /// All lengths above 1 count as the same.
    pub(super) fn is_like(self, other: Self) -> bool {
        (self.d == 1, self.scale) == (other.d == 1, other.scale)
    }
}

/// `kind` must have been drawn with the same `units`.
pub(super) fn draw(
    rng: &mut ChaCha8Rng,
    options: &Options,
    kind: Kind,
    units: &[f64],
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
        Scale::Near => one_of(rng, units) * magnitude(rng, -1.5..0.0),
        Scale::Below => one_of(rng, units) * magnitude(rng, -6.0..-2.0),
    };
    Candidate { points, honest, seats: seats(rng, n) }
}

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
