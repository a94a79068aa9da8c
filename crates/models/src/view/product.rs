//! Values that are the product of two matrices, worked out as they are read.

use std::ops::Range;

use pulp::Arch;

use super::{View, Working};
use crate::error::{Result, zeros};

/// `scale` times the product of two matrices.
#[derive(Clone)]
pub struct Product<'a> {
    /// With `rank` values in each row.
    pub(crate) left: View<'a>,
    /// With `rank` rows.
    pub(crate) right: View<'a>,
    pub(crate) rank: usize,
    pub(crate) scale: f64,
}

impl Product<'_> {
    pub(super) fn read<T: Working>(&self, mut first: usize, mut out: &mut [T]) -> Result<()> {
        let columns = self.right.length / self.rank;
        // At most three rectangles: the end of one row, whole rows, and the start of another.
        while !out.is_empty() {
            let (row, column) = (first / columns, first % columns);
            let width = out.len().min(columns - column);
            let height = if width == columns { out.len() / columns } else { 1 };
            let rectangle = out.split_off_mut(..height * width).unwrap_or_default();
            self.multiply(row, column..column + width, rectangle)?;
            first += height * width;
        }
        Ok(())
    }

    /// Fills `out` with these `columns` of the rows from `first_row` on. Each value is summed in the
    /// same order, whatever rectangle it is read in.
    fn multiply<T: Working>(
        &self,
        first_row: usize,
        columns: Range<usize>,
        out: &mut [T],
    ) -> Result<()> {
        let (rank, width, stride) = (self.rank, columns.len(), self.right.length / self.rank);
        let (mut left, mut right) = (zeros::<T>(out.len() / width * rank)?, zeros::<T>(width)?);
        self.left.read(first_row * rank, &mut left)?;
        left.iter_mut().for_each(|value| *value *= T::narrow(self.scale));
        out.fill(T::zero());
        for k in 0..rank {
            self.right.read(k * stride + columns.start, &mut right)?;
            Arch::new().dispatch(
                #[inline(always)]
                || {
                    for (out, factors) in out.chunks_mut(width).zip(left.chunks(rank)) {
                        let factor = factors[k];
                        out.iter_mut().zip(&right).for_each(|(sum, &x)| *sum += factor * x);
                    }
                },
            );
        }
        Ok(())
    }
}
