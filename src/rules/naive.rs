//! The plain arithmetic that the twins are written in. It shares nothing with the tuned paths.

use std::cmp::Ordering;

use num_traits::Num;

/// `f64` or an exact rational.
pub(super) trait Number: Num + Clone + PartialOrd {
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
    let total: f64 = weights.iter().sum();
    let column = |j: usize| sum(rows.iter().zip(&weights).map(|(row, w)| row[j] * (w / total)));
    (0..point.len()).map(column).collect()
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
