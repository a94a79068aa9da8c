//! The entries that bypass the rules. Integers and booleans take the coordinate-wise lower median,
//! which is always a value that some client sent, and lies within the honest clients' range.

use std::cmp::Ordering;
use std::ops::Range;

use byzopt_formats::Dtype;

use crate::error::Result;
use crate::parallel;
use crate::store::{Store, put_floats};
use crate::table::{Integers, Table};
use crate::values::Entry;
use crate::view::{BLOCK, View};

/// The most values of all clients together that one thread decodes at a time.
const MOST_DECODED: usize = 1 << 18;

pub(super) struct Median {
    /// In the entry's dtype.
    pub(super) bytes: Vec<u8>,
    /// Whether the clients differ anywhere.
    is_disputed: bool,
}

impl<'a> Table<'a> {
    /// Stores the floats that are passed through.
    pub(super) fn store_passed(&self, store: &dyn Store) -> Result<()> {
        for floats in &self.floats {
            let (entry, Some(passed)) = (floats.entry, &floats.passed) else { continue };
            for first in (0..entry.width).step_by(BLOCK) {
                let mut values = vec![0.0_f64; BLOCK.min(entry.width - first)];
                passed.read(first, &mut values)?;
                put_floats(store, (entry.index, entry.dtype), first, &values)?;
            }
        }
        Ok(())
    }

    /// Stores the medians of the integers. Returns the entries on which the clients differ.
    pub(super) fn store_medians(&self, store: Option<&dyn Store>) -> Result<Vec<&'a Entry>> {
        let (mut disputed, size) = (Vec::new(), (MOST_DECODED / self.n).clamp(1, BLOCK));
        for integers @ &Integers { entry, .. } in &self.integers {
            let (count, work) = (entry.width.div_ceil(size), self.n.saturating_mul(entry.width));
            let blocks = parallel::map(count, work, &|block| {
                let first = block * size;
                let median = self.median(integers, first..entry.width.min(first + size))?;
                let offset = first * entry.dtype.size();
                store.map_or(Ok(()), |store| store.put(entry.index, offset, &median.bytes))?;
                Ok(median.is_disputed)
            })?;
            disputed.extend(blocks.contains(&true).then_some(entry));
        }
        Ok(disputed)
    }

    /// The medians of these values of an entry, over the clients that are kept.
    pub(super) fn median(&self, integers: &Integers, values: Range<usize>) -> Result<Median> {
        self.options.progress.advance(0)?;
        let cells =
            Vec::from_iter(self.kept().filter_map(|client| integers.cells[client].as_ref()));
        let (dtype, mut bytes) = (integers.entry.dtype, Vec::new());
        let is_disputed = if dtype.is_whole() {
            let decode = |own: Dtype, block: &[u8], out: &mut Vec<_>| {
                own.each_integer(block, |x| out.push(x))
            };
            let push = |x: i128| bytes.extend(&x.to_le_bytes()[..dtype.size()]);
            columns(&cells, values, decode, i128::cmp, push)?
        } else {
            let mut medians = Vec::new();
            let differ =
                columns(&cells, values, Dtype::decode, f64::total_cmp, |x| medians.push(x))?;
            dtype.encode(&medians, &mut bytes);
            differ
        };
        Ok(Median { bytes, is_disputed })
    }
}

/// Gives each column's lower median to `push`, and says whether any column has two values.
fn columns<V: Copy + PartialEq>(
    cells: &[&View],
    values: Range<usize>,
    decode: impl Fn(Dtype, &[u8], &mut Vec<V>),
    compare: impl Fn(&V, &V) -> Ordering,
    mut push: impl FnMut(V),
) -> Result<bool> {
    let (mut block, mut column, mut is_disputed) = (Vec::new(), Vec::new(), false);
    for cell in cells {
        cell.with_bytes(values.clone(), |bytes| decode(cell.part, bytes, &mut block))?;
    }
    for offset in 0..values.len() {
        column.clear();
        column.extend(block[offset..].iter().step_by(values.len()));
        let differs = column.iter().any(|value| *value != block[offset]);
        if differs {
            column.select_nth_unstable_by((cells.len() - 1) / 2, &compare);
        }
        is_disputed |= differs;
        push(column[(cells.len() - 1) / 2]);
    }
    Ok(is_disputed)
}
