//! A narrow window of all rows, small enough to stay in cache.

use std::ops::Range;

use bytemuck::cast_slice;
use pulp::Arch;

use super::scratch::Buffer;
use super::upcoming::Upcoming;
use super::widen::widen_halves;
use crate::error::Error;
use crate::floats::{LINE, Real, vector_bytes, vectorised};
use crate::reader::Half;

/// The most columns in a tile. It bounds the rounding error of a sum within a tile.
pub(super) const MAX_WIDTH: usize = 1024;

/// The number of values in a cache line.
pub(super) const fn line_width<T>() -> usize {
    LINE / size_of::<T>()
}

/// `n` contiguous rows of `width` values, a whole number of lines.
#[derive(Clone, Copy)]
pub(super) struct Tile<'a, T> {
    pub(super) arch: Arch,
    pub(super) n: usize,
    pub(super) width: usize,
    /// How many of the last columns are zeros that only fill up the line.
    pub(super) padding: usize,
    /// What the kernel should fetch while it works on this tile.
    pub(super) upcoming: Upcoming<'a>,
    layout: Layout<'a, T>,
}

#[derive(Clone, Copy)]
enum Layout<'a, T> {
    /// In the caller's memory.
    Borrowed { rows: &'a [&'a [T]], start: usize },
    /// In a buffer, `stride` apart. With `slots`, equal rows are stored once.
    Packed { values: &'a [T], slots: Option<&'a [usize]> },
    /// Not widened. Only a pass whose tiling takes halves gets this.
    Halves { format: Half, rows: &'a [&'a [u16]], start: usize },
}

/// A tile in half precision. It begins at the value `start` of its `rows`.
#[derive(Clone, Copy)]
pub(super) struct HalfTile<'a> {
    pub(super) arch: Arch,
    pub(super) upcoming: Upcoming<'a>,
    pub(super) format: Half,
    pub(super) rows: &'a [&'a [u16]],
    pub(super) start: usize,
}

/// The distance between packed rows. Without the extra line it would often be a power of two, and
/// the values of a column would compete for the same few places in the cache.
pub(super) const fn stride<T>(width: usize) -> usize {
    width + line_width::<T>()
}

impl<'a, T: Real> Tile<'a, T> {
    pub(super) fn borrowed(arch: Arch, rows: &'a [&'a [T]], start: usize, width: usize) -> Self {
        Self::new(arch, rows.len(), width, Layout::Borrowed { rows, start })
    }

    /// Rows that lie [`stride`] apart in `values`. If given, `slots` says where each row is.
    pub(super) fn packed(
        arch: Arch,
        values: &'a [T],
        width: usize,
        slots: Option<&'a [usize]>,
    ) -> Self {
        let n = slots.map_or(values.len() / stride::<T>(width), <[usize]>::len);
        Self::new(arch, n, width, Layout::Packed { values, slots })
    }

    pub(super) fn of_halves(
        arch: Arch,
        format: Half,
        rows: &'a [&'a [u16]],
        columns: Range<usize>,
    ) -> Self {
        Self::new(
            arch,
            rows.len(),
            columns.len(),
            Layout::Halves { format, rows, start: columns.start },
        )
    }

    fn new(arch: Arch, n: usize, width: usize, layout: Layout<'a, T>) -> Self {
        Self { arch, n, width, padding: 0, upcoming: Upcoming::default(), layout }
    }

    /// This tile, with what follows it.
    pub(super) fn before(self, upcoming: Upcoming<'a>) -> Self {
        Self { upcoming, ..self }
    }

    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> &'a [T] {
        match self.layout {
            Layout::Borrowed { rows, start } => &rows[index][start..][..self.width],
            Layout::Packed { values, slots } => {
                let slot = slots.map_or(index, |slots| slots[index]);
                &values[slot * stride::<T>(self.width)..][..self.width]
            }
            Layout::Halves { .. } => unreachable!("the tile is not widened"),
        }
    }

    /// The values, if they have not been widened.
    pub(super) fn halves(&self) -> Option<HalfTile<'a>> {
        let Layout::Halves { format, rows, start } = self.layout else { return None };
        Some(HalfTile { arch: self.arch, upcoming: self.upcoming, format, rows, start })
    }

    /// This tile, or a copy in `buffer` if it has not been widened.
    pub(super) fn without_halves(self, buffer: &'a mut Buffer) -> Result<Self, Error> {
        let Layout::Halves { format, rows, start } = self.layout else { return Ok(self) };
        let values = buffer.take(self.n * stride::<T>(self.width))?;
        widen_halves(self.arch, format, rows, start..start + self.width, values);
        let layout = Layout::Packed { values, slots: None };
        Ok(Self { layout, upcoming: self.upcoming.already_read(), ..self })
    }

    /// This tile, or a copy in `buffer` if that is quicker to read a vector of every row at a time.
    ///
    /// The first-level cache holds few lines from the same place in a page, and that is where large
    /// arrays tend to start. A line would then be gone before its next vector is read.
    pub(super) fn spread_over_cache(self, buffer: &'a mut Buffer) -> Result<Self, Error> {
        const PLACES: usize = 4096 / LINE;
        const MOST_AT_ONE_PLACE: usize = 12;
        let Layout::Borrowed { rows, .. } = self.layout else { return Ok(self) };
        let mut counts = [0; PLACES];
        let is_crowded = |row: &&[T]| {
            let count = &mut counts[row.as_ptr().addr() / LINE % PLACES];
            *count += 1;
            *count > MOST_AT_ONE_PLACE
        };
        if vector_bytes(self.arch) == LINE || !rows.iter().any(is_crowded) {
            return Ok(self);
        }
        let values = buffer.take(self.n * stride::<T>(self.width))?;
        for (i, target) in values.chunks_mut(stride::<T>(self.width)).enumerate() {
            target[..self.width].copy_from_slice(self.row(i));
        }
        let layout = Layout::Packed { values, slots: None };
        Ok(Self { layout, upcoming: self.upcoming.already_read(), ..self })
    }

    /// A row, or a copy in `buffer` if it has not been widened.
    pub(super) fn row_without_halves(
        &self,
        index: usize,
        buffer: &'a mut Buffer,
    ) -> Result<&'a [T], Error> {
        let Layout::Halves { format, rows, start } = self.layout else {
            return Ok(self.row(index));
        };
        let alone =
            Self::of_halves(self.arch, format, &rows[index..=index], start..start + self.width);
        Ok(alone.without_halves(buffer)?.row(0))
    }

    /// Whether two rows have the same bits.
    pub(super) fn are_copies(&self, i: usize, j: usize) -> bool {
        let bytes = |index: usize| -> &[u8] {
            match self.layout {
                Layout::Halves { rows, start, .. } => {
                    cast_slice(&rows[index][start..][..self.width])
                }
                _ => cast_slice(self.row(index)),
            }
        };
        bytes(i) == bytes(j)
    }

    /// A packed `f64` copy in `buffer`.
    pub(super) fn widen<'b>(&self, buffer: &'b mut Buffer) -> Result<Tile<'b, f64>, Error>
    where
        'a: 'b,
    {
        let (wide, _) = self.widen_mut(buffer, 0)?;
        Ok(Tile::packed(self.arch, wide, self.width, None).before(self.upcoming))
    }

    /// That copy as values that the caller may change, and `spare` more rows of unspecified values.
    pub(super) fn widen_mut<'b>(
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
