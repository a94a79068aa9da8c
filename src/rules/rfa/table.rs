//! Weiszfeld steps on the table of distances between the rows, which cost nothing in d.
//!
//! For v = Σ wⱼ·xⱼ, ‖xᵢ − v‖² = Σⱼ wⱼ·Dᵢⱼ − ½·Σⱼₖ wⱼ·wₖ·Dⱼₖ. That cancels when a row is far off
//! or v is near a row, so every result is checked, and the caller goes back to the rows if it fails.

use crate::engine::Fault;
use crate::engine::pairs::Pairs;
use crate::engine::source::Source;
use crate::magnitude::Magnitude;
use crate::real::Real;

/// The most that the subtraction may magnify the table's rounding errors.
const MAX_CANCELLATION: f64 = 16.0;

/// Making the table costs about as much as one step on the rows for every so many rows.
const ROWS_PER_STEP: usize = 8;

/// The table, if it is likely to be usable and to save time. `distances` are those from the start.
pub(super) fn if_worthwhile<T: Real>(
    source: &Source<T>,
    distances: &[Magnitude],
    steps: usize,
) -> Result<Option<Pairs>, Fault> {
    let n = source.n();
    let nearest = distances.iter().copied().min().unwrap_or(Magnitude::ZERO);
    let is_even = distances.iter().all(|&distance| distance < nearest * MAX_CANCELLATION);
    let saves_time = n < (ROWS_PER_STEP * (steps - 1)).min(source.d() / 16).min(1024);
    (is_even && saves_time).then(|| Pairs::of(source)).transpose()
}

/// The distance from Σ weightsⱼ·rowⱼ to each row, unless too much of one cancels.
pub(super) fn distances_from<T: Real>(pairs: &Pairs, weights: &[T]) -> Option<Vec<Magnitude>> {
    let total: f64 = weights.iter().map(|weight| weight.widen()).sum();
    let average = |value: &dyn Fn(usize) -> Magnitude| -> Magnitude {
        weights.iter().enumerate().map(|(j, weight)| value(j) * (weight.widen() / total)).sum()
    };
    let means: Vec<Magnitude> = (0..weights.len()).map(|i| average(&|j| pairs.get(i, j))).collect();
    let variance = average(&|j| means[j]) * 0.5;
    let distance = |&mean: &Magnitude| {
        let share = if mean.is_zero() { 0.0 } else { 1.0 - (variance / mean).to_f64() };
        (share * MAX_CANCELLATION >= 1.0).then(|| (mean * share).sqrt())
    };
    means.iter().map(distance).collect()
}
