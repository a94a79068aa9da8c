//! An input under test: n rows, and which of them are honest.

use std::ops::Range;
use std::rc::Rc;

use nalgebra::{DMatrix, DVector};

use super::options::Restriction;

/// n rows, of which the first `honest` are the set S of the inequality.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Candidate {
    /// Each client's row is a column here, so that its values lie together.
    pub(super) points: DMatrix<f64>,
    pub(super) honest: usize,
    /// The rule sees point i as its row `positions[i]`. That matters to ties and to favoured rows.
    pub(super) positions: Rc<[usize]>,
    /// The weight of each of the rule's rows, if they differ.
    pub(super) shares: Option<Rc<[f64]>>,
}

impl Candidate {
    pub(super) fn n(&self) -> usize {
        self.points.ncols()
    }

    pub(super) fn d(&self) -> usize {
        self.points.nrows()
    }

    pub(super) fn point(&self, index: usize) -> &[f64] {
        &self.points.as_slice()[index * self.d()..][..self.d()]
    }

    pub(super) fn point_mut(&mut self, index: usize) -> &mut [f64] {
        let d = self.d();
        &mut self.points.as_mut_slice()[index * d..][..d]
    }

    fn weight(&self, index: usize) -> f64 {
        self.shares.as_ref().map_or(1.0, |shares| shares[self.positions[index]])
    }

    /// The honest points or the attackers', whichever `index` is among.
    pub(super) fn side_of(&self, index: usize) -> Range<usize> {
        if index < self.honest { 0..self.honest } else { self.honest..self.n() }
    }

    /// Writes the rows as the rule sees them.
    pub(super) fn write_rows(&self, rows: &mut Vec<Vec<f64>>) {
        rows.resize(self.n(), Vec::new());
        for (index, &position) in self.positions.iter().enumerate() {
            self.point(index).clone_into(&mut rows[position]);
        }
    }

    /// Clamps the values that are too large, and zeroes those that are too small or NaN.
    pub(super) fn clamp_to_range(&mut self, range: f64) {
        let least = range.recip();
        for value in self.points.as_mut_slice() {
            *value = if value.abs() >= least { value.clamp(-range, range) } else { 0.0 };
        }
    }

    pub(super) fn restrict(&mut self, restriction: Restriction) {
        match restriction {
            Restriction::Honest(row) => {
                if let Some(index) = (self.honest..self.n()).find(|&i| self.positions[i] == row) {
                    Rc::make_mut(&mut self.positions).swap(0, index);
                }
            }
            Restriction::LastColumnZero => self.points.fill_row(self.d() - 1, 0.0),
        }
    }

    /// Measures the honest points in units of their largest value, so that no square overflows.
    pub(super) fn honest_moments(&self) -> Moments {
        let (d, weights) = (self.d(), || (0..self.honest).map(|i| self.weight(i)));
        let mass: f64 = weights().sum();
        let values = &self.points.as_slice()[..self.honest * d];
        let unit = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
        // Sums start from a point that counts, or a tight cluster far out would lose its digits.
        let base = self.point(weights().position(|weight| weight > 0.0).unwrap_or(0));
        let offset = |point: &[f64], j: usize| (point[j] / 2.0 - base[j] / 2.0) / unit * 2.0;
        let mut variance = 0.0;
        let mean = DVector::from_fn(d, |j, _| {
            let terms = || values.chunks(d).map(|point| offset(point, j)).zip(weights());
            let centre = terms().map(|(x, weight)| weight * x).sum::<f64>() / mass;
            variance +=
                terms().map(|(x, weight)| weight * (x - centre).powi(2)).sum::<f64>() / mass;
            base[j] + centre * unit
        });
        Moments { mean, spread: variance.sqrt() * unit, largest: unit }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Moments {
    pub(super) mean: DVector<f64>,
    /// The square root of the variance.
    pub(super) spread: f64,
    /// The largest size of an honest value.
    pub(super) largest: f64,
}

/// The Euclidean distance, also where its square would overflow or underflow.
pub(super) fn distance(a: &[f64], b: &[f64]) -> f64 {
    let gaps = || a.iter().zip(b).map(|(a, b)| a - b);
    let squares: f64 = gaps().map(|gap| gap * gap).sum();
    if squares.is_normal() { squares.sqrt() } else { gaps().fold(0.0, f64::hypot) }
}
