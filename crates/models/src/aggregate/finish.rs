//! What happens to each window of a rule's output: the base is added back, values that may need
//! repair are noted, and the rest is rounded and stored.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock};

use super::repair::{Watch, watches};
use crate::error::Result;
use crate::store::{Store, put_floats};
use crate::table::{Floats, Table, pieces};
use crate::view::Working;

pub(super) struct Finisher<'t> {
    table: &'t Table<'t>,
    store: Option<&'t dyn Store>,
    /// Whether the windows are parts of a row that the caller keeps.
    is_row: bool,
    /// For each entry by its index, what to look for, and whether it was found. It is empty if the
    /// values are final as they come.
    watches: Vec<(Watch, AtomicBool)>,
    /// The clients that the rule uses.
    kept: RwLock<Vec<usize>>,
}

impl<'t> Finisher<'t> {
    /// For values that only have to be stored.
    pub(super) fn of_final_values(
        table: &'t Table<'t>,
        store: Option<&'t dyn Store>,
        is_row: bool,
    ) -> Self {
        Self { table, store, is_row, watches: Vec::new(), kept: RwLock::default() }
    }

    /// For the output of the policy's rules.
    pub(super) fn of_rules(
        table: &'t Table<'t>,
        store: Option<&'t dyn Store>,
        is_row: bool,
    ) -> Self {
        let watches = watches(table).into_iter().map(|watch| (watch, false.into())).collect();
        Self { watches, ..Self::of_final_values(table, store, is_row) }
    }

    /// Forgets what was found in these entries: their rule starts again without the `dropped`.
    pub(super) fn begin(&self, entries: &[Floats], dropped: &[usize]) {
        let watches = entries.iter().filter_map(|floats| self.watches.get(floats.entry.index));
        watches.for_each(|(_, is_found)| is_found.store(false, Relaxed));
        let kept = (0..self.table.n).filter(|client| dropped.binary_search(client).is_err());
        *self.kept.write().unwrap_or_else(PoisonError::into_inner) = kept.collect();
    }

    /// Takes the `values` from the column `first` of these `entries` on, and leaves them final.
    pub(super) fn finish<T: Working>(
        &self,
        entries: &[Floats],
        first: usize,
        values: &mut [T],
    ) -> Result<()> {
        let kept = self.kept.read().unwrap_or_else(PoisonError::into_inner);
        for (floats, first, part) in pieces(entries, first, values.len()) {
            let (entry, values) = (floats.entry, &mut values[part]);
            if let Some((watch, is_found)) = self.watches.get(entry.index) {
                restore(floats, first, values)?;
                let f = self.table.options.f - (self.table.n - kept.len());
                if !is_found.load(Relaxed) && watch.finds(floats, first, values, &kept, f)? {
                    is_found.store(true, Relaxed);
                }
            }
            let is_stored_elsewhere = floats.passed.is_some()
                || entry.factors.is_some()
                || self.is_row && self.table.stands_in_row(floats);
            if let Some(store) = self.store.filter(|_| !is_stored_elsewhere) {
                put_floats(store, (entry.index, entry.dtype), first, values)?;
            }
        }
        Ok(())
    }

    /// The entries in which something was found, by their places in the table.
    pub(super) fn suspects(&self) -> Vec<usize> {
        let is_found = |floats: &Floats| self.watches[floats.entry.index].1.load(Relaxed);
        (0..self.table.floats.len()).filter(|&place| is_found(&self.table.floats[place])).collect()
    }
}

/// Turns a rule's `values` of an entry, from the value `first` on, into those of a model. It also
/// clears an entry that is passed through, where a rule's state may have left something.
pub(super) fn restore<T: Working>(floats: &Floats, first: usize, values: &mut [T]) -> Result<()> {
    if floats.passed.is_some() {
        values.fill(T::zero());
        return Ok(());
    }
    let add = |value: T, base: T| (value + base).max(T::min_value()).min(T::max_value());
    floats.with_base(first, values, add)
}
