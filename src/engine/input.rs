//! The caller's rows, in memory or behind a reader, and their tiles before any transform.

use std::ops::Range;

use pulp::Arch;

use super::scratch::Buffer;
use super::tile::{Tile, line_width, stride};
use crate::error::Error;
use crate::floats::Real;
use crate::memory;
use crate::reader::Selection;
use crate::rows::Rows;

/// A window of this size stays in the second-level cache.
const USUAL_WINDOW_BYTES: usize = 256 << 10;
/// The most that a reader can ask for.
const MOST_WINDOW_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Input<'a, T> {
    Borrowed(&'a Rows<'a, T>),
    Read(Selection<'a, T>),
}

/// Some columns of all rows, from which tiles can be taken.
pub(super) enum Window<'a, T> {
    Borrowed(&'a Rows<'a, T>),
    /// Each row from the column `first` on, padded with zeros to a whole line.
    Read {
        rows: Vec<&'a [T]>,
        first: usize,
    },
}

impl<'a, T> From<&'a Rows<'a, T>> for Input<'a, T> {
    fn from(rows: &'a Rows<'a, T>) -> Self {
        Self::Borrowed(rows)
    }
}

impl<T: Real> Input<'_, T> {
    pub(crate) fn n(&self) -> usize {
        match self {
            Self::Borrowed(rows) => rows.n(),
            Self::Read(selection) => selection.rows.len(),
        }
    }

    pub(crate) fn d(&self) -> usize {
        match self {
            Self::Borrowed(rows) => rows.d(),
            Self::Read(selection) => selection.reader.shape().1,
        }
    }

    /// Where the row is that was given at `index`, unless it has been left out.
    pub(super) fn position_of(&self, index: usize) -> Option<usize> {
        match self {
            Self::Borrowed(rows) => rows.position_of(index),
            Self::Read(selection) => selection.rows.binary_search(&index).ok(),
        }
    }

    /// About how many columns to [`load`](Self::load) at a time.
    pub(super) fn window_columns(&self) -> usize {
        let Self::Read(selection) = self else { return self.d().max(1) };
        let within = |bytes: usize| (bytes / (self.n() * size_of::<T>())).max(1);
        let preferred = selection.reader.preferred_columns();
        preferred.clamp(within(USUAL_WINDOW_BYTES), within(MOST_WINDOW_BYTES))
    }

    pub(super) fn load<'w>(
        &'w self,
        columns: Range<usize>,
        buffer: &'w mut Buffer,
    ) -> Result<Window<'w, T>, Error> {
        let Selection { reader, rows } = match self {
            Self::Borrowed(rows) => return Ok(Window::Borrowed(rows)),
            Self::Read(selection) => selection,
        };
        let stride = stride::<T>(columns.len().next_multiple_of(line_width::<T>()));
        let values = buffer.take(rows.len() * stride)?;
        for (target, &row) in values.chunks_exact_mut(stride).zip(*rows) {
            let (target, padding) = target.split_at_mut(columns.len());
            reader.read(row, columns.start, target)?;
            padding.fill(T::zero());
        }
        let rows = memory::collect(values.chunks_exact(stride))?;
        Ok(Window::Read { rows, first: columns.start })
    }
}

impl<T: Real> Window<'_, T> {
    /// Borrows the columns if they are whole lines of one segment, and copies them otherwise. Only
    /// the window's last tile may end within a line.
    pub(super) fn tile<'t>(
        &'t self,
        arch: Arch,
        columns: Range<usize>,
        buffer: &'t mut Buffer,
    ) -> Result<Tile<'t, T>, Error> {
        let width = columns.len().next_multiple_of(line_width::<T>());
        let all = match self {
            Self::Read { rows, first } => {
                return Ok(Tile::borrowed(arch, rows, columns.start - first, width));
            }
            Self::Borrowed(rows) => rows,
        };
        let stride = stride::<T>(width);
        let mut spans = all.spans(columns.clone()).peekable();
        if let Some((rows, part)) = spans.next_if(|(_, part)| part.len() == width) {
            return Ok(Tile::borrowed(arch, rows, part.start, width));
        }
        let values = buffer.take(all.n() * stride)?;
        if columns.len() < width {
            values.fill(T::zero());
        }
        let mut column = 0;
        for (rows, part) in spans {
            for (target, row) in values.chunks_exact_mut(stride).zip(rows) {
                target[column..][..part.len()].copy_from_slice(&row[part.clone()]);
            }
            column += part.len();
        }
        Ok(Tile::packed(arch, values, width, None))
    }
}
