//! The plain arithmetic that the naive rules are written in. It shares nothing with the engine.

use std::cmp::Ordering;

use num_traits::Num;

/// `f64` or an exact rational.
pub(crate) trait Number: Num + Clone + PartialOrd {
    fn count(value: usize) -> Self;

    /// Runs a computation that needs square roots, if this type has them.
    fn with_roots(rows: &[Vec<Self>], job: impl Fn(&[Vec<f64>]) -> Vec<f64>) -> Option<Vec<Self>>;
}

impl Number for f64 {
    fn count(value: usize) -> Self {
        value as f64
    }

    fn with_roots(rows: &[Vec<f64>], job: impl Fn(&[Vec<f64>]) -> Vec<f64>) -> Option<Vec<f64>> {
        Some(job(rows))
    }
}

#[cfg(feature = "exact")]
impl Number for num_rational::BigRational {
    fn count(value: usize) -> Self {
        Self::from_integer(value.into())
    }

    fn with_roots(_: &[Vec<Self>], _: impl Fn(&[Vec<f64>]) -> Vec<f64>) -> Option<Vec<Self>> {
        None
    }
}

pub(super) fn sum<N: Number>(values: impl IntoIterator<Item = N>) -> N {
    values.into_iter().fold(N::zero(), |total, value| total + value)
}

pub(super) fn squared_distance<N: Number>(a: &[N], b: &[N]) -> N {
    sum(a.iter().zip(b).map(|(a, b)| a.clone() - b.clone()).map(|gap| gap.clone() * gap))
}

pub(super) fn distance(a: &[f64], b: &[f64]) -> f64 {
    squared_distance(a, b).sqrt()
}

/// The indices of `keys` from the least key to the greatest; equal keys in index order.
pub(super) fn ranking<N: Number>(keys: &[N]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| keys[a].partial_cmp(&keys[b]).unwrap_or(Ordering::Equal));
    order
}

/// The rows from the nearest to `point` to the farthest.
pub(super) fn by_distance<N: Number>(rows: &[Vec<N>], point: &[N]) -> Vec<usize> {
    ranking(&rows.iter().map(|row| squared_distance(row, point)).collect::<Vec<N>>())
}

pub(super) fn mean_of<N: Number>(rows: &[Vec<N>], chosen: &[usize]) -> Vec<N> {
    let column =
        |j: usize| sum(chosen.iter().map(|&i| rows[i][j].clone())) / N::count(chosen.len());
    (0..rows[0].len()).map(column).collect()
}

pub(super) fn mean<N: Number>(rows: &[Vec<N>]) -> Vec<N> {
    mean_of(rows, &(0..rows.len()).collect::<Vec<usize>>())
}

/// Applies `statistic` to each column, sorted.
pub(super) fn per_column<N: Number>(rows: &[Vec<N>], statistic: impl Fn(&[N]) -> N) -> Vec<N> {
    let sorted = |j: usize| {
        let column: Vec<N> = rows.iter().map(|row| row[j].clone()).collect();
        ranking(&column).into_iter().map(|i| column[i].clone()).collect::<Vec<N>>()
    };
    (0..rows[0].len()).map(|j| statistic(&sorted(j))).collect()
}

pub(super) fn total_distance(rows: &[Vec<f64>], point: &[f64]) -> f64 {
    rows.iter().map(|row| distance(row, point)).sum()
}

/// The mean of the rows, weighted by 1 / max(`nu`, distance to `point`).
pub(super) fn weiszfeld_step(rows: &[Vec<f64>], point: &[f64], nu: f64) -> Vec<f64> {
    let weights: Vec<f64> = rows.iter().map(|row| 1.0 / distance(row, point).max(nu)).collect();
    weighted_mean(rows, &weights)
}

/// The total distance at `new` less that at `old`, term by term so that little cancels.
pub(super) fn change_in_total_distance(rows: &[Vec<f64>], old: &[f64], new: &[f64]) -> f64 {
    let change = |row: &Vec<f64>| {
        let squares =
            (0..row.len()).map(|j| (new[j] - old[j]) * (new[j] - row[j] + old[j] - row[j]));
        sum(squares) / (distance(row, new) + distance(row, old)).max(f64::MIN_POSITIVE)
    };
    rows.iter().map(change).sum()
}

pub(super) fn norm(row: &[f64]) -> f64 {
    distance(row, &vec![0.0; row.len()])
}

/// `row`, shortened to `radius` if it is longer.
pub(super) fn clipped(row: &[f64], radius: f64) -> Vec<f64> {
    let factor = if norm(row) > radius { radius / norm(row) } else { 1.0 };
    row.iter().map(|value| value * factor).collect()
}

/// The mean of the `keep` values of each column that are nearest to its median.
pub(super) fn mean_near_median<N: Number>(rows: &[Vec<N>], keep: usize) -> Vec<N> {
    let n = rows.len();
    let middles = per_column(rows, |sorted| sorted[(n - 1) / 2].clone() + sorted[n / 2].clone());
    let column = |(j, middles): (usize, N)| {
        let values: Vec<Vec<N>> = rows.iter().map(|row| vec![row[j].clone()]).collect();
        mean_of(&values, &by_distance(&values, &[middles / N::count(2)])[..keep]).remove(0)
    };
    middles.into_iter().enumerate().map(column).collect()
}

/// Of all sets of `size` among `n` rows, in lexicographic order, the first with the least `cost`.
pub(super) fn best_subset<N: Number>(
    n: usize,
    size: usize,
    cost: impl Fn(&[usize]) -> N,
) -> Vec<usize> {
    let mut subset: Vec<usize> = (0..size).collect();
    let mut best = (cost(&subset), subset.clone());
    while let Some(k) = (0..size).rfind(|&k| subset[k] < n - size + k) {
        subset = subset[..k].iter().copied().chain(subset[k] + 1..).take(size).collect();
        let value = cost(&subset);
        if value < best.0 {
            best = (value, subset.clone());
        }
    }
    best.1
}

pub(super) fn weighted_mean(rows: &[Vec<f64>], weights: &[f64]) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    let column = |j: usize| sum(rows.iter().zip(weights).map(|(row, w)| row[j] * (w / total)));
    (0..rows[0].len()).map(column).collect()
}

/// The top eigenvalue of the weighted covariance, and each row's coordinate along its eigenvector,
/// up to a common factor. The eigenvector comes from squaring the Gram matrix again and again.
pub(super) fn principal_component(rows: &[Vec<f64>], weights: &[f64]) -> (f64, Vec<f64>) {
    let dot = |a: &[f64], b: &[f64]| sum(a.iter().zip(b).map(|(a, b)| a * b));
    let products = |left: &[Vec<f64>], right: &[Vec<f64>], factor: f64| -> Vec<Vec<f64>> {
        left.iter().map(|a| right.iter().map(|b| dot(a, b) * factor).collect()).collect()
    };
    let trace = |matrix: &[Vec<f64>]| sum((0..matrix.len()).map(|i| matrix[i][i]));
    let (mean, total) = (weighted_mean(rows, weights), sum(weights.iter().copied()));
    let centre = |row: &Vec<f64>, factor: f64| -> Vec<f64> {
        row.iter().zip(&mean).map(|(value, mean)| (value - mean) * factor).collect()
    };
    let scaled: Vec<Vec<f64>> =
        rows.iter().zip(weights).map(|(row, w)| centre(row, (w / total).sqrt())).collect();
    let mut power = products(&scaled, &scaled, 1.0);
    if trace(&power) == 0.0 {
        return (0.0, vec![0.0; rows.len()]);
    }
    for _ in 0..32 {
        power = products(&power, &power, trace(&power).powi(-2));
    }
    let longest = ranking(&power.iter().map(|row| -norm(row)).collect::<Vec<f64>>())[0];
    let axis: Vec<f64> = (0..mean.len())
        .map(|j| sum(scaled.iter().zip(&power[longest]).map(|(row, part)| row[j] * part)))
        .collect();
    let value = sum(scaled.iter().map(|row| dot(row, &axis).powi(2))) / dot(&axis, &axis);
    (value, rows.iter().map(|row| dot(&centre(row, 1.0), &axis)).collect())
}
