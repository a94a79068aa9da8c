//! The record of the worst subset met so far.
//!
//! For a subset of h rows let E be the sum of their squared distances to the output and P the sum
//! over their pairs. Then V_S = P/h², ‖output − μ_S‖² = E/h − V_S, and the ratio is h·E/P − 1.
//!
//! With weights, each distance is first multiplied by the counts of its rows, and h is the sum of
//! the subset's counts.

use super::subset::{Rounding, SubsetCheck};
use crate::floats::Magnitude;
use crate::passes::Pairs;

/// A bound on the relative error of E and P. A violation counts only if it is larger.
const TABLE_ERROR: f64 = 1e-11;

/// The sums E and P of a set of rows.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    pub(super) to_output: Magnitude,
    pub(super) pairs: Magnitude,
}

pub(super) struct Worst<'a> {
    /// The squared distances between the rows and, as row n, the output, times the rows' counts.
    pub(super) table: &'a Pairs,
    /// How many times each row counts. The mean is 1.
    pub(super) counts: &'a [f64],
    rounding: &'a Rounding,
    kappa: Option<f64>,
    pub(super) subset: Vec<usize>,
    /// The mean count of `subset` times its E/P; none if that is infinite.
    record: Option<Magnitude>,
    pub(super) violated: bool,
    /// A subset for which that is at most this changes nothing; none if no subset can.
    threshold: Option<Magnitude>,
}

impl<'a> Worst<'a> {
    pub(super) fn new(
        table: &'a Pairs,
        counts: &'a [f64],
        rounding: &'a Rounding,
        size: usize,
        kappa: Option<f64>,
    ) -> Self {
        let (subset, record) = ((0..size).collect(), Some(Magnitude::ZERO));
        Self { table, counts, rounding, kappa, subset, record, violated: false, threshold: record }
    }

    pub(super) fn n(&self) -> usize {
        self.rounding.n
    }

    pub(super) fn size(&self) -> usize {
        self.subset.len()
    }

    /// Considers a subset whose counts sum to `total`. `members` lists it on the rare occasions that
    /// it matters.
    #[inline(always)]
    pub(super) fn offer(&mut self, sums: Sums, total: f64, members: impl FnOnce() -> Vec<usize>) {
        // This runs for millions of subsets, and without weights the factor is 1.
        let size = self.size() as f64;
        let to_output =
            if total == size { sums.to_output } else { sums.to_output * (total / size) };
        if self.threshold.is_some_and(|threshold| to_output > threshold * sums.pairs) {
            self.examine(sums, total, members());
        }
    }

    fn examine(&mut self, sums: Sums, total: f64, members: Vec<usize>) {
        let (size, mean_count) = (Magnitude::new(total), total / self.size() as f64);
        let variance = sums.pairs / size.squared();
        let mean_square = sums.to_output / size;
        let error_share = 1.0 - (variance / mean_square).to_f64();
        let slack = self.rounding.slack(&members);
        let check = |share: f64| SubsetCheck {
            squared_error: mean_square * share.max(0.0),
            variance,
            slack,
        };

        if let Some(kappa) = self.kappa {
            self.violated |= !check(error_share - TABLE_ERROR).holds(kappa);
        }
        let value = (!sums.pairs.is_zero()).then(|| sums.to_output * mean_count / sums.pairs);
        let is_record = self.record.is_some_and(|record| value.is_none_or(|value| value > record));
        if is_record && !check(error_share).holds(0.0) {
            (self.record, self.subset) = (value, members);
        }
        let size = Magnitude::new(self.size() as f64);
        let open_bound =
            self.kappa.filter(|_| !self.violated).map(|k| Magnitude::new(1.0 + k) / size);
        self.threshold = self.record.into_iter().chain(open_bound).min();
    }
}
