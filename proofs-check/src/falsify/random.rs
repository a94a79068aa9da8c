//! The random draws that the starts and the moves share.

use std::ops::Range;
use std::rc::Rc;

use nalgebra::DVector;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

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

/// An order of the n rows, of which the last f attack: as they are, reversed or shuffled. With
/// `shares`, the attackers are mostly the f heaviest rows, or else the next f.
pub(super) fn positions(
    rng: &mut ChaCha8Rng,
    n: usize,
    f: usize,
    shares: Option<&[f64]>,
) -> Rc<[usize]> {
    let mut positions: Vec<usize> = (0..n).collect();
    match rng.random_range(0..3) {
        0 => {}
        1 => positions.reverse(),
        _ => positions.shuffle(rng),
    }
    if let Some(shares) = shares.filter(|_| rng.random_ratio(3, 4)) {
        positions.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let spared = one_of(rng, &[0, 0, f]);
        positions[spared..].rotate_left(f);
        if rng.random_bool(0.5) {
            positions[spared..n - f].shuffle(rng);
        }
    }
    positions.into()
}
