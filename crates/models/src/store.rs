//! Where the values of a result go.

use std::sync::{Mutex, PoisonError};

use byzopt_formats::Dtype;

use crate::error::{Result, zeros};
use crate::view::Working;

/// Takes the values of a result in pieces: in any order, from several threads, and maybe more than
/// once. The last piece for a place counts.
pub trait Store: Sync {
    /// Writes `bytes` from `offset` on into the array that [`Value::Array`](crate::Value::Array)
    /// describes with this `slot`.
    fn put(&self, slot: usize, offset: usize, bytes: &[u8]) -> Result<()>;
}

/// Rounds `values` to `dtype`, and puts them in `slot` from the value `first` on.
pub(crate) fn put_floats<T: Working>(
    store: &dyn Store,
    (slot, dtype): (usize, Dtype),
    first: usize,
    values: &[T],
) -> Result<()> {
    const BLOCK: usize = 1 << 17;
    let mut bytes = Vec::new();
    for (first, block) in (first..).step_by(BLOCK).zip(values.chunks(BLOCK)) {
        bytes.clear();
        dtype.encode(block, &mut bytes);
        store.put(slot, first * dtype.part().size(), &bytes)?;
    }
    Ok(())
}

/// A store in memory. A slot takes none until something is put in it.
pub struct Buffers(Vec<(usize, Mutex<Vec<u8>>)>);

impl Buffers {
    /// For slots of so many bytes.
    pub(crate) fn new(sizes: Vec<usize>) -> Self {
        Self(sizes.into_iter().map(|size| (size, Mutex::default())).collect())
    }

    /// Gives away the content of a slot.
    pub fn take(&self, slot: usize) -> Vec<u8> {
        std::mem::take(&mut self.0[slot].1.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Store for Buffers {
    fn put(&self, slot: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        let (size, buffer) = &self.0[slot];
        let mut buffer = buffer.lock().unwrap_or_else(PoisonError::into_inner);
        if buffer.is_empty() {
            *buffer = zeros(*size)?;
        }
        buffer[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}
