//! The table of squared distances between the rows, and the questions that rules ask of it.

use crate::error::Error;
use crate::floats::{Magnitude, argmin, least, sum_in_any_order};
use crate::{memory, parallel};

/// A symmetric table with a zero diagonal.
pub(crate) struct Pairs {
    n: usize,
    triangle: Vec<Magnitude>,
}

/// Where a row starts in a triangle whose row i has i entries.
pub(crate) fn entries_before(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

impl Pairs {
    /// The table for this many rows takes 2 GiB.
    pub(crate) const MAX_ROWS: usize = 16_384;

    /// Refuses a table for too many rows. A provider calls it before it allocates one.
    pub(crate) fn limit_rows(n: usize) -> Result<(), Error> {
        if n <= Self::MAX_ROWS {
            return Ok(());
        }
        Err(Error::RowCount(format!(
            "this needs the distances between all {n} rows, and the limit for that is {}",
            Self::MAX_ROWS
        )))
    }

    /// `triangle` holds, row after row, each row's entries for the rows before it.
    pub(crate) fn new(n: usize, triangle: Vec<Magnitude>) -> Self {
        debug_assert_eq!(triangle.len(), entries_before(n));
        Self { n, triangle }
    }

    pub(crate) fn n(&self) -> usize {
        self.n
    }

    #[inline]
    pub(crate) fn get(&self, i: usize, j: usize) -> Magnitude {
        if i == j { Magnitude::ZERO } else { self.triangle[entries_before(i.max(j)) + i.min(j)] }
    }

    /// Multiplies each entry by the `factor` of its two rows.
    pub(crate) fn scale(&mut self, factor: impl Fn(usize) -> f64) {
        let rows = (0..self.n).flat_map(|i| (0..i).map(move |j| (i, j)));
        for (entry, (i, j)) in self.triangle.iter_mut().zip(rows) {
            *entry = *entry * (factor(i) * factor(j));
        }
    }

    /// Row `i` of the table.
    pub(crate) fn row(&self, i: usize) -> Vec<Magnitude> {
        let mut row = Vec::with_capacity(self.n);
        row.extend(&self.triangle[entries_before(i)..][..i]);
        row.push(Magnitude::ZERO);
        row.extend((i + 1..self.n).map(|j| self.triangle[entries_before(j) + i]));
        row
    }

    /// The sum of row `i`'s `count` least entries, its own apart.
    pub(crate) fn sum_of_nearest(&self, i: usize, count: usize) -> Magnitude {
        let mut row = self.row(i);
        let largest = *row.select_nth_unstable(count).1;
        sum_in_any_order(&row[..=count], largest)
    }

    /// The first row around which the least ball holds `size` rows, and its squared radius.
    pub(crate) fn tightest_ball(&self, size: usize) -> (usize, Magnitude) {
        let radii = self.map_rows(|i| *self.row(i).select_nth_unstable(size - 1).1);
        let centre = argmin(&radii);
        (centre, radii[centre])
    }

    /// The `size` rows nearest to row `i`, in ascending order. Ties go to the lowest index, so a
    /// copy may stand in for the row itself.
    pub(crate) fn neighbourhood(&self, i: usize, size: usize) -> Vec<usize> {
        least(&self.row(i), size)
    }

    /// Applies `job` to every row's index, for work that is about linear in n for each.
    pub(crate) fn map_rows<R: Send>(&self, job: impl Fn(usize) -> R + Send + Sync) -> Vec<R> {
        parallel::map((0..self.n).collect(), 32 * self.n * self.n, job)
    }

    /// A flat table with `width` values for each row, which `job` writes. It starts out `blank`.
    pub(crate) fn tabulate<V: Clone + Send>(
        &self,
        blank: V,
        width: usize,
        job: impl Fn(usize, &mut [V]) + Send + Sync,
    ) -> Result<Vec<V>, Error> {
        let mut table = memory::filled(blank, self.n * width)?;
        let rows = table.chunks_mut(width).enumerate().collect();
        parallel::map(rows, 32 * self.n * self.n, |(i, values)| job(i, values));
        Ok(table)
    }
}
