//! Vectors whose allocation may fail.
//!
//! `Vec` aborts the process when memory runs out, so whatever grows with the input is made here.
//! The exception is a list with a few words for each row, where the rows are limited to some
//! thousands. A table of n × n values is allocated as one block. As n small vectors it could use up
//! the memory without an error, and the next such list would abort.

use crate::error::Error;

/// An empty vector with room for `length` values.
pub(crate) fn with_capacity<V>(length: usize) -> Result<Vec<V>, Error> {
    let mut values = Vec::new();
    reserve(&mut values, length)?;
    Ok(values)
}

/// Makes room for `length` values in all.
pub(crate) fn reserve<V>(values: &mut Vec<V>, length: usize) -> Result<(), Error> {
    values
        .try_reserve_exact(length.saturating_sub(values.len()))
        .map_err(|_| Error::OutOfMemory { bytes: length.saturating_mul(size_of::<V>()) })
}

/// `vec![value; length]`.
pub(crate) fn filled<V: Clone>(value: V, length: usize) -> Result<Vec<V>, Error> {
    let mut values = with_capacity(length)?;
    values.resize(length, value);
    Ok(values)
}

/// `values.push(value)`.
#[inline]
pub(crate) fn push<V>(values: &mut Vec<V>, value: V) -> Result<(), Error> {
    if values.len() == values.capacity() {
        reserve(values, (2 * values.len()).max(4))?;
    }
    values.push(value);
    Ok(())
}

/// `values.extend(items)`.
pub(crate) fn extend<V>(
    values: &mut Vec<V>,
    items: impl IntoIterator<Item = V>,
) -> Result<(), Error> {
    let mut items = items.into_iter();
    let (count, at_most) = items.size_hint();
    if at_most != Some(count) {
        return items.try_for_each(|item| push(values, item));
    }
    if values.capacity() - values.len() < count {
        reserve(values, values.len().saturating_add(count.max(values.len())))?;
    }
    values.extend(items);
    Ok(())
}

/// `items.collect()`.
pub(crate) fn collect<V>(items: impl IntoIterator<Item = V>) -> Result<Vec<V>, Error> {
    let mut values = Vec::new();
    extend(&mut values, items)?;
    Ok(values)
}
