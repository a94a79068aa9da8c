//! Working memory that grows and is reused between calls.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use pulp::Arch;

use crate::error::Error;
use crate::floats::LINE;
use crate::memory;

/// Memory that starts on a cache line.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u64>, Option<Box<[Buffer; 2]>>);

impl Buffer {
    /// `length` values, left as the last user wrote them.
    pub(crate) fn take<U: Pod>(&mut self, length: usize) -> Result<&mut [U], Error> {
        let words = (length * size_of::<U>() + LINE).div_ceil(size_of::<u64>());
        if self.0.len() < words {
            // The old block goes first, so that the two are never held together.
            self.0 = Vec::new();
            self.0 = memory::filled(0, words)?;
        }
        let skip = self.0.as_ptr().addr().wrapping_neg() % LINE / size_of::<u64>();
        Ok(&mut bytemuck::cast_slice_mut(&mut self.0[skip..])[..length])
    }

    /// Two more buffers, for a kernel that holds the results of others.
    pub(crate) fn split(&mut self) -> &mut [Self; 2] {
        self.1.get_or_insert_default()
    }
}

/// What one thread needs during a pass.
#[derive(Default)]
pub(crate) struct Buffers {
    /// One to gather a tile in, then one for each transform.
    pub(crate) tiles: Vec<Buffer>,
    /// For the kernel.
    pub(crate) work: Buffer,
    /// For a window of the rows, if they have to be read.
    pub(crate) window: Buffer,
    /// For a window of the point, if it is not stored.
    pub(crate) point: Buffer,
}

/// The memory of one aggregator.
pub(crate) struct Scratch {
    pub(crate) arch: Arch,
    idle: Mutex<Vec<Buffers>>,
}

impl Scratch {
    /// Lends `job` a set of buffers that no other thread is using.
    pub(crate) fn with_buffers<R>(&self, job: impl FnOnce(&mut Buffers) -> R) -> R {
        let mut buffers = lock(&self.idle).pop().unwrap_or_default();
        let result = job(&mut buffers);
        lock(&self.idle).push(buffers);
        result
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self { arch: Arch::new(), idle: Mutex::default() }
    }
}

/// A clone starts empty: the contents never outlive a call.
impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self { arch: self.arch, ..Self::default() }
    }
}

fn lock<V>(mutex: &Mutex<V>) -> MutexGuard<'_, V> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
