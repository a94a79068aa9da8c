//! The floats of a result before they are rounded, and the clients' rows beside them.

use std::collections::BTreeMap;
use std::slice;

use byzopt::RowReader;
use byzopt::stream::Plan;

use super::finish::restore;
use crate::error::Result;
use crate::table::{Integers, Table, TableRows, pieces};
use crate::view::Working;

/// The floats of a result: in a row, or as the plans that can work them out again.
pub struct Solution<'r, T> {
    pub(super) row: Option<&'r mut [T]>,
    /// Of each part of the table.
    pub(super) plans: Vec<Plan<T>>,
    /// Of the entries that were repaired, by their indices.
    pub(super) repairs: BTreeMap<usize, Plan<T>>,
}

impl<'r, T: Working> Solution<'r, T> {
    pub(super) fn new(row: Option<&'r mut [T]>, plans: Vec<Plan<T>>) -> Self {
        Self { row, plans, repairs: BTreeMap::new() }
    }

    /// Fills `out` from the table's column `first` on.
    pub(super) fn read(&self, table: &Table, first: usize, out: &mut [T]) -> Result<()> {
        if let Some(row) = &self.row {
            out.copy_from_slice(&row[first..][..out.len()]);
            return Ok(());
        }
        for (part, plan) in table.parts().zip(&self.plans) {
            let (rows, start) = (TableRows::for_rule(table, part), part[0].columns.start);
            let (from, to) = (first.max(start), (first + out.len()).min(start + rows.width()));
            if from < to {
                plan.read(&rows, from - start, &mut out[from - first..to - first])?;
            }
        }
        for (floats, first, part) in pieces(&table.floats, first, out.len()) {
            let rows = TableRows::as_sent(table, slice::from_ref(floats));
            match self.repairs.get(&floats.entry.index) {
                Some(plan) => plan.read(&rows, first, &mut out[part])?,
                None => restore(floats, first, &mut out[part])?,
            }
        }
        Ok(())
    }
}

/// The floats of the clients, and as one more row those of the result.
pub(super) struct FloatsAndResult<'t, T>(pub(super) &'t Table<'t>, pub(super) &'t Solution<'t, T>);

impl<T: Working> RowReader<T> for FloatsAndResult<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.0.n + 1, self.0.width())
    }

    fn read(&self, row: usize, first: usize, out: &mut [T]) -> Result<(), byzopt::Error> {
        let Self(table, solution) = self;
        let sent = TableRows::as_sent(table, &table.floats).counted();
        let read = if row < table.n {
            sent.fill(row, first, out)
        } else {
            solution.read(table, first, out)
        };
        Ok(read?)
    }

    fn is_faulty(&self, row: usize) -> bool {
        self.0.faults.contains_key(&row)
    }

    fn preferred_columns(&self) -> usize {
        RowReader::<T>::preferred_columns(&TableRows::as_sent(self.0, &self.0.floats))
    }
}

/// The integers of the clients as floats, and maybe as one more row those of the result.
pub(super) struct IntegerRows<'t> {
    table: &'t Table<'t>,
    has_result: bool,
    /// The column after the last one of each entry.
    ends: Vec<usize>,
}

impl<'t> IntegerRows<'t> {
    pub(super) fn new(table: &'t Table<'t>, has_result: bool) -> Self {
        let ends = table.integers.iter().scan(0, |end, integers| {
            *end += integers.entry.width;
            Some(*end)
        });
        Self { table, has_result, ends: ends.collect() }
    }

    fn fill(&self, integers: &Integers, row: usize, first: usize, out: &mut [f64]) -> Result<()> {
        match (integers.cells.get(row), &integers.adopted) {
            (Some(Some(cell)), _) => cell.read(first, out)?,
            (Some(None), _) => out.fill(f64::NAN),
            (None, Some(adopted)) => out.copy_from_slice(&adopted[first..][..out.len()]),
            (None, None) => {
                let median = self.table.median(integers, first..first + out.len())?;
                integers.entry.dtype.decode_into(&median.bytes, out);
            }
        }
        Ok(())
    }
}

impl RowReader<f64> for IntegerRows<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.table.n + usize::from(self.has_result), self.ends.last().copied().unwrap_or(0))
    }

    fn read(&self, row: usize, mut first: usize, mut out: &mut [f64]) -> Result<(), byzopt::Error> {
        while !out.is_empty() {
            let index = self.ends.partition_point(|&end| end <= first);
            let (integers, left) = (&self.table.integers[index], self.ends[index] - first);
            let piece = out.split_off_mut(..left.min(out.len())).unwrap_or_default();
            self.fill(integers, row, integers.entry.width - left, piece)?;
            first += piece.len();
        }
        Ok(())
    }

    fn is_faulty(&self, row: usize) -> bool {
        self.table.faults.contains_key(&row)
    }
}
