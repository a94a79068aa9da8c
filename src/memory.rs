//! Vectors whose allocation may fail.
//!
//! `Vec` aborts the process when memory runs out. So whatever grows with n², with d or with n·d is
//! made here. A table is one block, or its rows could use up the memory unnoticed, and leave none
//! for the few words a row that are still allocated in the ordinary way.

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
    items.into_iter().try_for_each(|item| push(values, item))
}

/// `items.collect()`.
pub(crate) fn collect<V>(items: impl IntoIterator<Item = V>) -> Result<Vec<V>, Error> {
    let items = items.into_iter();
    let mut values = with_capacity(items.size_hint().0)?;
    extend(&mut values, items)?;
    Ok(values)
}
