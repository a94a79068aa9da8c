//! Working memory. It belongs to the thread, so it stays in the cache from one client to the next
//! and does not grow with their number.

use std::cell::Cell;

use byzopt::Real;

const CACHE_LINE: usize = 64;

thread_local! {
    static WORDS: Cell<Vec<u64>> = const { Cell::new(Vec::new()) };
}

/// Lends `length` stale values that start on a cache line.
pub(super) fn with<T: Real, R>(length: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    let mut words = WORDS.take();
    let needed = (length * size_of::<T>() + CACHE_LINE).div_ceil(size_of::<u64>());
    if words.len() < needed {
        words = vec![0; needed];
    }
    let values: &mut [T] = bytemuck::cast_slice_mut(&mut words);
    let start = values.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
    let result = work(&mut values[start..][..length]);
    WORDS.set(words);
    result
}
