//! The clients' floats as rows for the rules, and the search for clients whose floats are faulty.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use byzopt::Rows;
use byzopt_formats::Dtype;

use crate::error::{Error, Faults, Result, require_few, room_for};
use crate::median::{self, Median};
use crate::node::Origin;
use crate::values::{Entry, Values, Working};
use crate::vote::majority;

/// The values, laid out for rules that compute in `T`. It can be sent to another thread.
///
/// Each rule has a block of columns, in which its entries follow one another. A faulty client keeps
/// its row, with a NaN in it, so that the rules drop it and all others keep their indices.
pub struct Table<'a, T: Working> {
    pub(crate) n: usize,
    pub(crate) f: usize,
    /// In the order of the columns.
    pub(crate) floats: Vec<Floats<'a, T>>,
    pub(crate) integers: Vec<Integers<'a>>,
    pub(crate) faults: Faults,
    /// Whether the model has more than one entry.
    pub(crate) has_several: bool,
    /// A NaN, and then as many zeros as the widest entry has values.
    filler: Vec<T>,
}

/// An entry that a rule aggregates.
pub(crate) struct Floats<'a, T: Working> {
    pub(crate) entry: &'a Entry,
    pub(crate) columns: Range<usize>,
    /// Each client's values, or why they do not fit.
    pub(crate) cells: Vec<Result<&'a [T], &'a str>>,
    /// What the rule sees the differences from, with zero for each value that is not finite.
    pub(crate) base: Option<Cow<'a, [T]>>,
    differences: Vec<Vec<T>>,
    /// The values of n − f clients, if the result takes them as they are. The rule sees zeros in
    /// their place, so that the columns of a rule's state are the same in every round.
    pub(crate) passed: Option<&'a [T]>,
}

/// An entry that takes its median.
pub(crate) struct Integers<'a> {
    pub(crate) entry: &'a Entry,
    /// Empty for a faulty client.
    pub(crate) cells: Vec<(Dtype, &'a [u8])>,
    pub(crate) median: Median,
    /// What a rule of the user's gave in place of the median.
    pub(crate) adopted: Option<Vec<f64>>,
}

impl<B: Deref<Target = [u8]>> Values<B> {
    /// Converts the floats that are not of type `T` already.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn table<T: Working>(&mut self) -> Result<Table<'_, T>> {
        let (n, f) = (self.n, self.f);
        for (entry, cells) in self.entries.iter_mut().filter(|(entry, _)| entry.rule.is_some()) {
            for cell in cells.iter_mut().flatten().flatten() {
                cell.convert::<T>(entry.dtype)?;
            }
        }
        // Plain numbers beside strings or arrays, as in an optimiser's state, are its settings.
        let has_arrays = self.entries.iter().any(|(entry, _)| entry.origin == Origin::Typed);
        let is_setting = |origin| match origin {
            Origin::Typed => false,
            Origin::Plain => self.others > 0,
            Origin::Indices => self.others > 0 || has_arrays,
        };
        let (mut floats, mut integers) = (Vec::new(), Vec::new());
        for (entry, cells) in &self.entries {
            if entry.rule.is_none() {
                let cells = cells[..n].iter().map(|cell| match cell {
                    Some(Ok(cell)) => cell.bytes(),
                    _ => (entry.dtype, &[][..]),
                });
                let (cells, median) = (cells.collect(), Median::default());
                integers.push(Integers { entry, cells, median, adopted: None });
                continue;
            }
            let cells = cells.iter().map(|cell| match cell {
                Some(cell) => cell.as_ref().map(|cell| cell.floats()).map_err(String::as_str),
                None => Err("is faulty"),
            });
            let mut own = Floats::new(entry, cells.collect(), n)?;
            own.passed = if is_setting(entry.origin) { own.agreed(n - f) } else { None };
            floats.push(own);
        }
        floats.sort_by_key(|floats| floats.entry.rule);
        let mut end = 0;
        for floats in &mut floats {
            floats.columns = end..end + floats.entry.width;
            end = floats.columns.end;
        }
        let widest = floats.iter().map(|floats| floats.entry.width).max().unwrap_or(0);
        // Pages of zeros take no memory until they are written to.
        let mut filler =
            bytemuck::try_zeroed_vec(widest + 1).map_err(|()| Error::OutOfMemory(widest))?;
        filler[0] = T::nan();
        let (faults, has_several) = (self.faults.clone(), self.entries.len() + self.others > 1);
        Ok(Table { n, f, floats, integers, faults, has_several, filler })
    }
}

impl<'a, T: Working> Floats<'a, T> {
    /// `cells` has those of `n` clients, and then that of the base, if there is one.
    fn new(entry: &'a Entry, mut cells: Vec<Result<&'a [T], &'a str>>, n: usize) -> Result<Self> {
        let base =
            cells.split_off(n).pop().transpose().map_err(|cause| Error::Like(cause.into()))?;
        let finite = |&value: &T| if value.is_finite() { value } else { T::zero() };
        let base = base.map(|base| match all_finite(base) {
            true => Cow::Borrowed(base),
            false => base.iter().map(finite).collect(),
        });
        let mut differences = Vec::new();
        for cell in cells.iter().map(|cell| cell.unwrap_or(&[])) {
            let Some(base) = base.as_deref() else { break };
            let mut difference = room_for(cell.len())?;
            difference.extend(cell.iter().zip(base).map(|(&value, &base)| value - base));
            differences.push(difference);
        }
        Ok(Self { entry, columns: 0..0, cells, base, differences, passed: None })
    }

    /// The values that at least `least` clients have exactly.
    fn agreed(&self, least: usize) -> Option<&'a [T]> {
        let (values, count) = majority(&self.cells)?;
        values.ok().filter(|_| count >= least)
    }
}

impl<'a, T: Working> Table<'a, T> {
    /// The number of columns, which is the length of a result.
    pub fn width(&self) -> usize {
        self.floats.last().map_or(0, |floats| floats.columns.end)
    }

    /// The number of clients, faulty ones included.
    pub fn n(&self) -> usize {
        self.n
    }

    /// All columns, for an attack to be computed from. Any row of their length can then be made
    /// into an update.
    ///
    /// # Errors
    ///
    /// If a client's values do not fit their dtype, or memory runs out.
    pub fn honest_rows(&mut self) -> Result<Rows<'_, T>> {
        self.pass_masks();
        for floats in self.floats.iter().filter(|floats| floats.passed.is_none()) {
            for (client, cell) in floats.cells.iter().enumerate() {
                let &Err(cause) = cell else { continue };
                self.faults.entry(client).or_insert(cause.into());
            }
        }
        require_few(&self.faults, self.f)?;
        self.take_medians()?;
        self.rows(&self.floats)
    }

    pub(crate) fn rows<'s>(&'s self, entries: &'s [Floats<'a, T>]) -> Result<Rows<'s, T>> {
        let row = |client| entries.iter().map(move |floats| self.cell(floats, client));
        Ok(Rows::from_segments((0..self.n).map(row))?)
    }

    /// What the rule sees of this client in this entry.
    fn cell<'s>(&'s self, floats: &'s Floats<'a, T>, client: usize) -> &'s [T] {
        let (nan, zeros) =
            (&self.filler[..floats.entry.width], &self.filler[1..][..floats.entry.width]);
        match floats.cells[client] {
            _ if self.faults.contains_key(&client) => nan,
            _ if floats.passed.is_some() => zeros,
            Ok(values) => floats.differences.get(client).map_or(values, Vec::as_slice),
            Err(_) => nan,
        }
    }

    pub(crate) fn kept(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.n).filter(|client| !self.faults.contains_key(client))
    }

    /// Finds the entries that are passed through, and then every faulty client.
    pub(crate) fn screen(&mut self) -> Result<()> {
        self.pass_masks();
        self.explain(0..self.n);
        require_few(&self.faults, self.f)
    }

    /// Notes the first entry in which each of `clients` has values that no rule takes, if any.
    pub(crate) fn explain(&mut self, clients: impl IntoIterator<Item = usize>) {
        for client in clients {
            let is_faulty = |floats: &&Floats<'a, T>| !all_finite(self.cell(floats, client));
            if let Some(floats) = self.floats.iter().find(is_faulty) {
                let cause =
                    floats.cells[client].map_or_else(String::from, |_| floats.entry.not_finite());
                self.faults.entry(client).or_insert(cause);
            }
        }
    }

    /// An infinity that n − f clients share is meant, as in a mask for attention.
    fn pass_masks(&mut self) {
        for floats in self.floats.iter_mut().filter(|own| self.has_several && own.passed.is_none())
        {
            floats.passed = floats.agreed(self.n - self.f).filter(|values| !all_finite(values));
        }
    }

    pub(crate) fn take_medians(&mut self) -> Result<()> {
        let kept: Vec<usize> = self.kept().collect();
        for integers in &mut self.integers {
            let cells: Vec<_> = kept.iter().map(|&client| integers.cells[client]).collect();
            integers.median = median::lower(&cells, integers.entry)?;
        }
        Ok(())
    }
}

/// Whole blocks are tested without a branch, which lets the compiler use vector instructions.
pub(crate) fn any<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> bool {
    values.chunks(256).any(|block| block.iter().fold(false, |found, &value| found | test(value)))
}

fn all_finite<T: Working>(values: &[T]) -> bool {
    !any(values, |value| !value.is_finite())
}
