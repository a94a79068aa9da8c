//! A symmetric matrix that is stored as one triangle, so that a product reads half as much.

use pulp::Arch;

use crate::error::Error;
use crate::floats::{Real, vectorised};
use crate::passes::entries_before;
use crate::{memory, parallel};

/// The jobs that a large product is cut into. The size alone decides on them, and so on its bits.
const BANDS: usize = 8;

pub(super) struct Symmetric {
    size: usize,
    /// Row `i` holds its entries up to and including the diagonal.
    triangle: Vec<f64>,
}

impl Symmetric {
    pub(super) fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Result<Self, Error> {
        let mut triangle = memory::with_capacity(entries_before(size + 1))?;
        (0..size).for_each(|i| triangle.extend((0..=i).map(|j| entry(i, j))));
        Ok(Self { size, triangle })
    }

    /// The entry in row `i` and a column `j` ≤ `i`.
    pub(super) fn get(&self, i: usize, j: usize) -> f64 {
        self.triangle[entries_before(i + 1) + j]
    }

    pub(super) fn into_triangle(self) -> Vec<f64> {
        self.triangle
    }

    /// Replaces each entry by what `change` makes of its row, its column and its value.
    pub(super) fn update(&mut self, change: impl Fn(usize, usize, f64) -> f64) {
        for i in 0..self.size {
            let row = self.triangle[entries_before(i + 1)..][..=i].iter_mut();
            row.enumerate().for_each(|(j, entry)| *entry = change(i, j, *entry));
        }
    }

    /// As [`times`](Self::times), more slowly. Each sum is taken in the order of the columns, so
    /// equal rows give equal values.
    pub(super) fn times_in_order(&self, vector: &[f64]) -> Vec<f64> {
        let mut product: Vec<f64> = Vec::with_capacity(self.size);
        for i in 0..self.size {
            let row = &self.triangle[entries_before(i + 1)..][..=i];
            product.iter_mut().zip(row).for_each(|(sum, entry)| *sum += entry * vector[i]);
            product.push(row.iter().zip(vector).map(|(entry, value)| entry * value).sum());
        }
        product
    }

    pub(super) fn times(&self, vector: &[f64]) -> Vec<f64> {
        let bands = (self.triangle.len() / (parallel::GRAIN / 2)).clamp(1, BANDS);
        // The bands have equal areas.
        let start = |band: usize| (self.size * self.size * band / bands).isqrt();
        let parts = parallel::map((0..bands).collect(), 2 * self.triangle.len(), |band| {
            let mut part = vec![0.0; start(band + 1)];
            add_rows(Arch::new(), &self.triangle, start(band), vector, &mut part);
            part
        });
        let mut product = vec![0.0; self.size];
        for part in parts {
            product.iter_mut().zip(part).for_each(|(sum, term)| *sum += term);
        }
        product
    }
}

vectorised! {
    /// Adds what the rows from `first` on, and their mirror images, give. `sums` ends with them.
    fn add_rows<'a, T>(v, triangle: &'a [T], first: usize, vector: &'a [T], sums: &'a mut [T]) -> () {
        // Two vectors at a time, since each sum has to wait for the one before it.
        let lanes = 2 * size_of::<T::Vector<S>>() / size_of::<T>();
        for i in first..sums.len() {
            let (row, whole) = (&triangle[entries_before(i + 1)..][..=i], i - i % lanes);
            let (entries, factor) = (v.view(&row[..whole]).as_chunks::<2>().0, v.splat(vector[i]));
            let targets = v.view_mut(&mut sums[..whole]).as_chunks_mut::<2>().0;
            let mut own = [v.zero(); 2];
            let given = v.view(&vector[..whole]).as_chunks::<2>().0;
            for ((entries, targets), given) in entries.iter().zip(targets).zip(given) {
                for k in 0..2 {
                    targets[k] = v.mul_add(entries[k], factor, targets[k]);
                    own[k] = v.mul_add(entries[k], given[k], own[k]);
                }
            }
            let mut own = v.total(v.add(own[0], own[1])) + row[i] * vector[i];
            for j in whole..i {
                sums[j] += row[j] * vector[i];
                own += row[j] * vector[j];
            }
            sums[i] += own;
        }
    }
}

#[inline(always)]
pub(super) fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    // Separate sums, which the compiler may keep in vector lanes.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [T::zero(); 16];
    for (a, b) in a.iter().zip(b) {
        for k in 0..16 {
            sums[k] += a[k] * b[k];
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| a * b);
    sums.into_iter().chain(rest).fold(T::zero(), |sum, term| sum + term)
}
