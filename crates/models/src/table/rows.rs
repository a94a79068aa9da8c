//! Some entries of the table as the kernel's rows.

use std::ops::Range;

use byzopt::stream::Lent;
use byzopt::{RowReader, Rows};

use super::{Floats, Table};
use crate::error::Result;
use crate::view::Working;

/// Enough values to repay a call to the system. Shorter reads would keep a window in the second-level
/// cache, but take longer all the same.
const LONG_READ: usize = 1 << 16;

/// Entries that follow one another in the table, with a row for each client.
#[derive(Clone, Copy)]
pub(crate) struct TableRows<'t> {
    table: &'t Table<'t>,
    entries: &'t [Floats<'t>],
    /// Whether these are the differences from the base, in the entries that have one.
    is_relative: bool,
    /// Whether reading them counts as a pass of the call's progress.
    is_counted: bool,
}

impl<'t> TableRows<'t> {
    /// As the clients sent them.
    pub(crate) fn as_sent(table: &'t Table<'t>, entries: &'t [Floats<'t>]) -> Self {
        Self { table, entries, is_relative: false, is_counted: false }
    }

    /// As their rule sees them.
    pub(crate) fn for_rule(table: &'t Table<'t>, entries: &'t [Floats<'t>]) -> Self {
        Self { is_relative: true, ..Self::as_sent(table, entries) }
    }

    pub(crate) fn counted(self) -> Self {
        Self { is_counted: true, ..self }
    }

    pub(crate) fn width(&self) -> usize {
        let ends = self.entries.first().zip(self.entries.last());
        ends.map_or(0, |(first, last)| last.columns.end - first.columns.start)
    }

    /// The same rows without a copy, if all of them lie in memory just as the rule needs them.
    pub(crate) fn borrowed<T: Working>(&self) -> Result<Option<Rows<'t, T>>> {
        if !self.table.faults.is_empty() || self.entries.iter().any(|own| self.needs_work(own)) {
            return Ok(None);
        }
        let row = |client: usize| -> Option<Vec<&[T]>> {
            self.entries.iter().map(|own| own.cells[client].as_ref().ok()?.as_slice()).collect()
        };
        let rows: Option<Vec<_>> = (0..self.table.n).map(row).collect();
        Ok(rows.map(Rows::from_segments).transpose()?)
    }

    /// Whether these rows have other values in this entry than the clients sent.
    fn needs_work(&self, floats: &Floats) -> bool {
        floats.passed.is_some() || self.is_relative && floats.base.is_some()
    }

    /// Tells the call's progress that `length` values are read.
    fn count(&self, client: usize, first: usize, length: usize) -> Result<()> {
        let progress = &self.table.options.progress;
        if self.is_counted && first == 0 && self.table.kept().next() == Some(client) {
            progress
                .begin_pass(self.width().saturating_mul(self.table.n - self.table.faults.len()));
        }
        progress.advance(if self.is_counted { length } else { 0 })
    }

    /// Values that do not fit their entry read as NaN, so that the rules drop their client.
    pub(crate) fn fill<T: Working>(
        &self,
        client: usize,
        first: usize,
        out: &mut [T],
    ) -> Result<()> {
        self.count(client, first, out.len())?;
        for (floats, first, part) in pieces(self.entries, first, out.len()) {
            let out = &mut out[part];
            match &floats.cells[client] {
                _ if floats.passed.is_some() => out.fill(T::zero()),
                Err(_) => out.fill(T::nan()),
                Ok(values) => {
                    values.read(first, out)?;
                    if self.is_relative {
                        floats.with_base(first, out, |value, base| value - base)?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl<T: Working> RowReader<T> for TableRows<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.table.n, self.width())
    }

    fn read(&self, row: usize, first: usize, out: &mut [T]) -> Result<(), byzopt::Error> {
        Ok(self.fill(row, first, out)?)
    }

    fn lend(&self, row: usize, first: usize) -> Option<Lent<'_, T>> {
        let (floats, first, _) = pieces(self.entries, first, 1).next()?;
        floats.cells[row].as_ref().ok().filter(|_| !self.needs_work(floats))?.lend(first)
    }

    fn read_halves(&self, row: usize, first: usize, out: &mut [u16]) -> Result<(), byzopt::Error> {
        self.count(row, first, out.len())?;
        for (floats, first, part) in pieces(self.entries, first, out.len()) {
            let mut cell = floats.cells[row].iter();
            cell.try_for_each(|own| {
                own.copy(first, bytemuck::cast_slice_mut(&mut out[part.clone()]))
            })?;
        }
        Ok(())
    }

    fn is_faulty(&self, row: usize) -> bool {
        self.table.faults.contains_key(&row)
    }

    fn preferred_columns(&self) -> usize {
        let mut cells = self.entries.iter().take(1).flat_map(|floats| &floats.cells).flatten();
        if cells.any(|cell| cell.prefers_long_reads()) { LONG_READ } else { 0 }
    }
}

/// Cuts a window of `length` columns, from the column `first` of these `entries`, where one entry
/// ends. Each piece has its entry, its first value in that entry, and its part of the window.
pub(crate) fn pieces<'e, 'a>(
    entries: &'e [Floats<'a>],
    first: usize,
    length: usize,
) -> impl Iterator<Item = (&'e Floats<'a>, usize, Range<usize>)> {
    let start = entries.first().map_or(0, |floats| floats.columns.start) + first;
    let before = entries.partition_point(|floats| floats.columns.end <= start);
    entries[before..].iter().map_while(move |floats| {
        let (from, to) = (floats.columns.start.max(start), floats.columns.end.min(start + length));
        (from < start + length)
            .then(|| (floats, from - floats.columns.start, from - start..to - start))
    })
}
