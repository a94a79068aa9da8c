//! The rows that a kernel sees. Every transform is linear, so any chain of them is one matrix.

use crate::passes::Transform;

/// Some of a device's rows, and what is made of them before they are rounded to `f32` again.
#[derive(Clone, Debug)]
pub struct View {
    /// By their indices on the device.
    pub rows: Vec<usize>,
    /// What is made of them.
    pub mixing: Mixing,
}

/// How the rows of a view follow from those of the device.
#[derive(Clone, Debug)]
pub enum Mixing {
    /// They are the same.
    Plain,
    /// Each is multiplied by its factor.
    Factors(Vec<f64>),
    /// Each is a sum of all, with one row of this matrix as the weights.
    Matrix(Vec<Vec<f64>>),
}

impl View {
    /// These rows as they are.
    pub fn of(rows: Vec<usize>) -> Self {
        Self { rows, mixing: Mixing::Plain }
    }

    /// The number of rows after mixing.
    pub fn n(&self) -> usize {
        if let Mixing::Matrix(matrix) = &self.mixing { matrix.len() } else { self.rows.len() }
    }

    /// The `chosen` rows of this view. Those that are not needed for them are not read.
    pub(super) fn select(&self, chosen: &[usize]) -> Self {
        fn pick<V: Clone>(values: &[V], chosen: &[usize]) -> Vec<V> {
            chosen.iter().map(|&i| values[i].clone()).collect()
        }
        match &self.mixing {
            Mixing::Plain => Self::of(pick(&self.rows, chosen)),
            Mixing::Factors(factors) => Self {
                rows: pick(&self.rows, chosen),
                mixing: Mixing::Factors(pick(factors, chosen)),
            },
            Mixing::Matrix(matrix) => {
                Self { rows: self.rows.clone(), mixing: Mixing::Matrix(pick(matrix, chosen)) }
            }
        }
    }

    /// The first row that is made just as row `i` is.
    pub(super) fn first_alike(&self, i: usize) -> usize {
        let Mixing::Matrix(matrix) = &self.mixing else { return i };
        matrix.iter().position(|row| *row == matrix[i]).unwrap_or(i)
    }

    pub(super) fn after(&self, transform: Transform) -> Self {
        match transform {
            Transform::Mix { groups, size } => self.sums(
                groups
                    .chunks(size)
                    .map(|group| group.iter().map(|&i| (i, 1.0 / group.len() as f64)).collect()),
            ),
            Transform::Blend(shares) => self
                .sums(shares.chunks(self.n()).map(|row| row.iter().copied().enumerate().collect())),
            Transform::Scale(roots) => {
                let (chosen, mut factors): (Vec<_>, Vec<_>) =
                    roots.iter().map(|&(i, root)| (i, root * root)).unzip();
                let Self { rows, mixing } = self.select(&chosen);
                match mixing {
                    Mixing::Plain => {}
                    Mixing::Factors(old) => factors.iter_mut().zip(old).for_each(|(a, b)| *a *= b),
                    Mixing::Matrix(_) => {
                        return self.sums(chosen.into_iter().zip(factors).map(|term| vec![term]));
                    }
                }
                Self { rows, mixing: Mixing::Factors(factors) }
            }
        }
    }

    /// One row for each list of rows of this view and their weights.
    fn sums(&self, lists: impl Iterator<Item = Vec<(usize, f64)>>) -> Self {
        let sum = |terms: Vec<(usize, f64)>| {
            let mut row = vec![0.0; self.rows.len()];
            for (i, weight) in terms {
                match &self.mixing {
                    Mixing::Plain => row[i] += weight,
                    Mixing::Factors(factors) => row[i] += weight * factors[i],
                    Mixing::Matrix(matrix) => {
                        row.iter_mut().zip(&matrix[i]).for_each(|(sum, old)| *sum += weight * old);
                    }
                }
            }
            row
        };
        Self { rows: self.rows.clone(), mixing: Mixing::Matrix(lists.map(sum).collect()) }
    }
}
