//! A narrow window of all rows, small enough to stay in cache.

use pulp::Arch;

use super::scratch::Buffer;
use super::simd::{LINE, vectorised};
use crate::error::Error;
use crate::real::Real;

/// The most columns in a tile. It bounds the rounding error of a sum within a tile.
pub(crate) const MAX_WIDTH: usize = 1024;

/// The number of values in a line.
pub(crate) const fn line_width<T>() -> usize {
    LINE / size_of::<T>()
}

/// `n` contiguous rows of `width` values, a whole number of lines.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a, T> {
    pub(crate) arch: Arch,
    pub(crate) n: usize,
    pub(crate) width: usize,
    layout: Layout<'a, T>,
}

#[derive(Clone, Copy)]
enum Layout<'a, T> {
    /// In the caller's memory.
    Borrowed { rows: &'a [&'a [T]], start: usize },
    /// In a buffer, `stride` apart. With `slots`, equal rows are stored once.
    Packed { values: &'a [T], slots: Option<&'a [usize]> },
}

/// The distance between packed rows. The extra line spreads a column over the cache's sets.
pub(crate) const fn stride<T>(width: usize) -> usize {
    width + line_width::<T>()
}

impl<'a, T: Real> Tile<'a, T> {
    pub(super) fn borrowed(arch: Arch, rows: &'a [&'a [T]], start: usize, width: usize) -> Self {
        Self { arch, n: rows.len(), width, layout: Layout::Borrowed { rows, start } }
    }

    /// Rows that lie [`stride`] apart in `values`. If given, `slots` says where each row is.
    pub(crate) fn packed(
        arch: Arch,
        values: &'a [T],
        width: usize,
        slots: Option<&'a [usize]>,
    ) -> Self {
        let n = slots.map_or(values.len() / stride::<T>(width), <[usize]>::len);
        Self { arch, n, width, layout: Layout::Packed { values, slots } }
    }

    #[inline(always)]
    pub(crate) fn row(&self, index: usize) -> &'a [T] {
        match self.layout {
            Layout::Borrowed { rows, start } => &rows[index][start..][..self.width],
            Layout::Packed { values, slots } => {
                let slot = slots.map_or(index, |slots| slots[index]);
                &values[slot * stride::<T>(self.width)..][..self.width]
            }
        }
    }

    /// A packed `f64` copy in `buffer`, and `spare` more rows of unspecified values after it.
    pub(crate) fn widen<'b>(
        &self,
        buffer: &'b mut Buffer,
        spare: usize,
    ) -> Result<(&'b mut [f64], &'b mut [f64]), Error> {
        let stride = stride::<f64>(self.width);
        let (wide, spare) = buffer.take((self.n + spare) * stride)?.split_at_mut(self.n * stride);
        widen_rows(self.arch, *self, wide);
        Ok((wide, spare))
    }
}

vectorised! {
    fn widen_rows<'a, T>(_, tile: Tile<'a, T>, wide: &'a mut [f64]) -> () {
        for (i, target) in wide.chunks_exact_mut(stride::<f64>(tile.width)).enumerate() {
            for (target, value) in target.iter_mut().zip(tile.row(i)) {
                *target = value.widen();
            }
        }
    }
}
