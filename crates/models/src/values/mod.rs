//! The values of the clients that have the standard structure.

mod cell;
mod standard;

use byzopt_formats::Dtype;

pub(crate) use cell::{Cell, UNDECLARED};

use crate::error::{Error, Faults, Result, require_few};
use crate::node::{Failure, Node, Origin, at, dotted};
use crate::structure::{Array, Places, Structure};
use crate::view::Holder;
use crate::vote::commonest;
use cell::Misfit;
use standard::Standard;

/// Every sound client's values, entry by entry.
pub(crate) struct Values<B> {
    pub(crate) n: usize,
    pub(crate) f: usize,
    /// In the order of [`Structure::arrays`].
    pub(crate) entries: Vec<(Entry, Cells<B>)>,
    /// How many entries are not numbers.
    pub(crate) others: usize,
    /// As in [`Structure`].
    pub(crate) absent: Vec<String>,
    pub(crate) faults: Faults,
}

/// All that is settled about an entry of numbers.
pub(crate) struct Entry {
    /// Among [`Structure::arrays`].
    pub(crate) index: usize,
    /// The dotted path.
    pub(crate) name: String,
    /// The words that end a message about it.
    pub(crate) at: String,
    pub(crate) dtype: Dtype,
    /// The number of values, counting a complex one twice.
    pub(crate) width: usize,
    /// An index into the policy's rules; None for integers, which take their median.
    pub(crate) rule: Option<usize>,
    pub(crate) origin: Origin,
    /// If the entry is the product of two LoRA factors.
    pub(crate) factors: Option<Factors>,
}

/// The two factors that the result has in place of a product.
#[derive(Clone, Copy)]
pub(crate) struct Factors {
    /// Of the product, and so of the left factor, B.
    pub(crate) rows: usize,
    pub(crate) rank: usize,
    /// The slot of B in a store. A has that of the entry, which is its index.
    pub(crate) slot: usize,
}

/// Each client's values or why they do not fit, and then those of the base, if there is one.
pub(crate) type Cells<B> = Places<Result<Cell<B>, String>>;

type Read<B> = Places<Result<Cell<B>, Misfit>>;

impl<B: Holder> Values<B> {
    /// Gets hold of one client's values after another's, and `with_base` of the server's too. It
    /// fails if more than f clients are faulty.
    pub(crate) fn read<N: Node<Bytes = B>>(
        structure: &Structure<N>,
        with_base: bool,
    ) -> Result<Self> {
        let Structure { n, f, others, ref arrays, .. } = *structure;
        let mut faults = structure.faults.clone();
        let mut read: Vec<Read<B>> = arrays.iter().map(|_| Vec::new()).collect();
        for client in 0..n + usize::from(with_base && structure.has_like) {
            let is_sound = !faults.contains_key(&client);
            let own = if is_sound { read_client(arrays, client)? } else { Ok(Vec::new()) };
            let own = own.or_else(|cause| {
                if client == n {
                    return Err(Error::Like(cause));
                }
                faults.insert(client, cause);
                require_few(&faults, f).map(|()| Vec::new())
            })?;
            let mut own = own.into_iter();
            read.iter_mut().for_each(|cells| cells.push(own.next().flatten()));
        }
        let absent = structure.absent.clone();
        let mut values = Self { n, f, entries: Vec::new(), others, absent, faults };
        for (array, cells) in arrays.iter().zip(read) {
            values.settle(array, cells)?;
        }
        require_few(&values.faults, f)?;
        Ok(values)
    }

    /// Rows that have no entries, and maybe one more for the base, as one entry of this dtype.
    pub(crate) fn of_rows(rows: Vec<B>, (n, d): (usize, usize), dtype: Dtype, f: usize) -> Self {
        let (name, at, rule, origin) = (String::new(), String::new(), Some(0), Origin::Typed);
        let entry = Entry { index: 0, name, at, dtype, width: d, rule, origin, factors: None };
        let cells = rows.into_iter().map(|row| Cell::new(dtype, d, row).map(Ok)).collect();
        Self {
            n,
            f,
            entries: vec![(entry, cells)],
            others: 0,
            absent: Vec::new(),
            faults: Faults::new(),
        }
    }

    /// Gives an entry its dtype, and finds the clients whose values cannot take it.
    fn settle<N: Node>(&mut self, array: &Array<N>, cells: Read<B>) -> Result<()> {
        let numbers = |client: usize| Some(&array.places.get(client)?.as_ref()?.1);
        let sent =
            |client: usize| Some((numbers(client)?.dtype, cells[client].as_ref()?.as_ref().ok()));
        let like = numbers(self.n).map(|numbers| numbers.dtype);
        let Standard { dtype, takes_median, misfits } =
            standard::choose(&Vec::from_iter((0..self.n).map(sent)), self.f, like, array.count())?;
        let origin = commonest((0..self.n).filter_map(numbers).map(|numbers| numbers.origin));
        let entry = Entry {
            index: self.entries.len(),
            name: dotted(&array.path),
            at: at::<N>(&array.path),
            dtype,
            width: array.count() * dtype.parts(),
            rule: (!takes_median).then_some(array.rule),
            origin: origin.map_or(Origin::Typed, |vote| vote.0),
            factors: None,
        };
        let describe = |misfit| match misfit {
            Misfit::Kind(own) => format!("has {own} instead of {}{}", dtype.kind(), entry.at),
            Misfit::Overflow => {
                format!("holds a value that overflows {}{}", N::show_dtype(dtype), entry.at)
            }
        };
        let judged = cells.into_iter().enumerate().map(|(client, cell)| {
            Some(misfits.get(client).copied().flatten().map_or(cell?, Err).map_err(describe))
        });
        let cells: Cells<B> = judged.collect();
        // A misfit in an entry for the rules may still be outvoted, if the entry is passed through.
        for (client, cell) in cells[..self.n].iter().enumerate().filter(|_| takes_median) {
            let cause = match cell {
                Some(Err(cause)) => cause.clone(),
                Some(Ok(cell)) if !cell.is_finite()? => entry.not_finite(),
                _ => continue,
            };
            self.faults.entry(client).or_insert(cause);
        }
        self.entries.push((entry, cells));
        Ok(())
    }
}

impl Entry {
    pub(crate) fn not_finite(&self) -> String {
        format!("holds a NaN or an infinity{}", self.at)
    }
}

/// One client's cell of each entry, or what is wrong with the client.
fn read_client<N: Node>(
    arrays: &[Array<N>],
    client: usize,
) -> Result<Result<Read<N::Bytes>, String>> {
    let mut cells = Vec::with_capacity(arrays.len());
    for array in arrays {
        let Some((node, numbers)) = &array.places[client] else {
            cells.push(None);
            continue;
        };
        let faulty = |cause: String| Ok(Err(cause + &at::<N>(&array.path)));
        cells.push(Some(match node.read() {
            Ok(bytes) => match Cell::new(numbers.dtype, array.count(), bytes) {
                Some(cell) => Ok(cell),
                None => return faulty(UNDECLARED.into()),
            },
            Err(Failure::Overflow) => Err(Misfit::Overflow),
            Err(failure) => return faulty(failure.cause()?),
        }));
    }
    Ok(Ok(cells))
}
