//! The caller's rows, in memory or behind a reader, and their tiles before any transform.

use std::ops::Range;

use bytemuck::Pod;
use pulp::Arch;

use super::scratch::Buffer;
use super::tile::{Tile, line_width, stride};
use super::upcoming::Upcoming;
use crate::error::Error;
use crate::floats::{LINE, Real};
use crate::reader::{Half, Lent, RowReader, Selection};
use crate::rows::Rows;
use crate::{memory, parallel};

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
    /// Each row from the column `first` on, up to the end of a line.
    Slices {
        rows: Vec<&'a [T]>,
        first: usize,
    },
    /// The same in half precision.
    Halves {
        format: Half,
        rows: Vec<&'a [u16]>,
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

    /// Copies one row, without a pass over the others.
    pub(super) fn copy_row(&self, index: usize, out: &mut [T]) -> Result<(), Error> {
        let (work, size) = (4 * out.len(), parallel::GRAIN);
        let runs = memory::collect((0..).step_by(size).zip(out.chunks_mut(size)))?;
        let copied = parallel::map(runs, work, |(first, out)| match self {
            Self::Borrowed(rows) => rows.read(index, first, out),
            Self::Read(Selection { reader, rows }) => reader.read(rows[index], first, out),
        });
        copied.into_iter().collect()
    }

    /// About how many columns are read at a time.
    pub(super) fn window_columns(&self) -> usize {
        let Self::Read(selection) = self else { return self.d().max(1) };
        let within = |bytes: usize| (bytes / (self.n() * size_of::<T>())).max(1);
        let preferred = selection.reader.preferred_columns();
        preferred.clamp(within(USUAL_WINDOW_BYTES), within(MOST_WINDOW_BYTES))
    }

    /// A window on the first tiles of `columns`, and its length. A tile is `width` columns.
    pub(super) fn load<'w>(
        &'w self,
        columns: Range<usize>,
        width: usize,
        buffer: &'w mut Buffer,
    ) -> Result<(Window<'w, T>, usize), Error> {
        let selection = match self {
            Self::Borrowed(rows) => return Ok((Window::Borrowed(rows), columns.len())),
            Self::Read(selection) => *selection,
        };
        let (Selection { reader, rows }, first) = (selection, columns.start);
        let most_read = columns.len().min(self.window_columns().next_multiple_of(width));
        let in_tiles = |length: usize| length.min(columns.len()) / width * width;
        Ok(match lent(selection, first, width)?.filter(|_| columns.len() >= width) {
            Some((Loan::Own(rows), length)) => (Window::Slices { rows, first }, in_tiles(length)),
            Some((Loan::Halves(format, rows), length)) => {
                (Window::Halves { format, rows, first }, in_tiles(length))
            }
            Some((Loan::Unread(format), length)) => {
                let length = in_tiles(length.min(most_read));
                let rows =
                    read(rows, length, buffer, |row, out| reader.read_halves(row, first, out))?;
                (Window::Halves { format, rows, first }, length)
            }
            None => {
                let rows = read(rows, most_read, buffer, |row, out| reader.read(row, first, out))?;
                (Window::Slices { rows, first }, most_read)
            }
        })
    }
}

/// What a reader lends of all rows alike.
enum Loan<'a, T> {
    Own(Vec<&'a [T]>),
    Halves(Half, Vec<&'a [u16]>),
    Unread(Half),
}

/// The loan from the column `first` on, and its length, unless that is below `least`.
fn lent<'a, T: Real>(
    Selection { reader, rows }: Selection<'a, T>,
    first: usize,
    least: usize,
) -> Result<Option<(Loan<'a, T>, usize)>, Error> {
    let (mut loan, mut length) = (None, usize::MAX);
    for &row in rows {
        let Some(lent) = reader.lend(row, first) else { return Ok(None) };
        let loan = loan.get_or_insert(match lent {
            Lent::Own(_) => Loan::Own(Vec::new()),
            Lent::Halves(format, _) => Loan::Halves(format, Vec::new()),
            Lent::Unread(format, _) => Loan::Unread(format),
        });
        length = length.min(match (loan, lent) {
            (Loan::Own(all), Lent::Own(own)) => memory::push(all, own).map(|()| own.len())?,
            (Loan::Halves(format, all), Lent::Halves(its, own)) if *format == its => {
                memory::push(all, own).map(|()| own.len())?
            }
            (Loan::Unread(format), Lent::Unread(its, length)) if *format == its => length,
            _ => 0,
        });
        if length < least {
            return Ok(None);
        }
    }
    Ok(loan.map(|loan| (loan, length)))
}

/// Has `fill` write `length` values of each of `rows`, and pads them with zeros to a whole line.
fn read<'b, V: Pod>(
    rows: &[usize],
    length: usize,
    buffer: &'b mut Buffer,
    fill: impl Fn(usize, &mut [V]) -> Result<(), Error>,
) -> Result<Vec<&'b [V]>, Error> {
    let stride = stride::<V>(length.next_multiple_of(line_width::<V>()));
    let values = buffer.take(rows.len() * stride)?;
    for (target, &row) in values.chunks_exact_mut(stride).zip(rows) {
        let (target, padding) = target.split_at_mut(length);
        fill(row, target)?;
        padding.fill(V::zeroed());
    }
    memory::collect(values.chunks_exact(stride))
}

impl<T: Real> Window<'_, T> {
    /// Borrows the columns if they are whole lines of one segment, and copies them otherwise. Only
    /// the window's last tile may end within a line.
    pub(super) fn tile<'t>(
        &'t self,
        arch: Arch,
        columns: Range<usize>,
        keeps_halves: bool,
        buffer: &'t mut Buffer,
    ) -> Result<Tile<'t, T>, Error> {
        let width = columns.len().next_multiple_of(line_width::<T>());
        let [for_values, for_starts] = buffer.split();
        let (rows, start) = match self {
            Self::Slices { rows, first } => (&rows[..], columns.start - first),
            Self::Halves { format, rows, first } => {
                let start = columns.start - first;
                let upcoming = after(rows, start, width, for_starts)?;
                let tile =
                    Tile::of_halves(arch, *format, rows, start..start + width).before(upcoming);
                return if keeps_halves { Ok(tile) } else { tile.without_halves(for_values) };
            }
            Self::Borrowed(all) => match all.spans(columns.clone()).next() {
                Some((rows, part)) if part.len() == width => (rows, part.start),
                _ => return gather(arch, all, columns, for_values),
            },
        };
        let upcoming = after(rows, start, width, for_starts)?;
        Ok(Tile::borrowed(arch, rows, start, width).before(upcoming))
    }
}

/// What follows the `width` values of `rows` from `start` on.
fn after<'b, V>(
    rows: &[&[V]],
    start: usize,
    width: usize,
    buffer: &'b mut Buffer,
) -> Result<Upcoming<'b>, Error> {
    let starts = buffer.take(rows.len())?;
    // A row that starts within a line shares that one with the tile before, and ends in one more.
    for (address, row) in starts.iter_mut().zip(rows) {
        *address = row[start..].as_ptr().addr().next_multiple_of(LINE);
    }
    Ok(Upcoming::next_tile(starts, width * size_of::<V>()))
}

/// A copy of columns that cross segments, or end within a line.
fn gather<'b, T: Real>(
    arch: Arch,
    all: &Rows<T>,
    columns: Range<usize>,
    buffer: &'b mut Buffer,
) -> Result<Tile<'b, T>, Error> {
    let width = columns.len().next_multiple_of(line_width::<T>());
    let values = buffer.take(all.n() * stride::<T>(width))?;
    if columns.len() < width {
        values.fill(T::zero());
    }
    let mut column = 0;
    for (rows, part) in all.spans(columns) {
        for (target, row) in values.chunks_exact_mut(stride::<T>(width)).zip(rows) {
            target[column..][..part.len()].copy_from_slice(&row[part.clone()]);
        }
        column += part.len();
    }
    Ok(Tile::packed(arch, values, width, None))
}
