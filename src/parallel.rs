//! Threads. Callers split work by the shape of the input alone, never by the number of threads,
//! and combine results in order; that keeps the bits the same on any pool.

#[cfg(feature = "rayon")]
use std::sync::Mutex;

#[cfg(feature = "rayon")]
use rayon::prelude::*;

/// The work, in values read, that is worth handing to another thread.
pub(crate) const GRAIN: usize = 1 << 16;

#[cfg(feature = "rayon")]
fn is_worthwhile(work: usize) -> bool {
    work >= 2 * GRAIN && rayon::current_num_threads() > 1
}

/// Rayon's machinery is slow to build, so it is built here once and not for every job.
#[cfg(feature = "rayon")]
#[inline(never)]
fn share_out(count: usize, job: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(job);
}

/// Applies `job` to each item, on the pool if the total `work` repays that.
pub(crate) fn map<I: Send, R: Send>(
    items: Vec<I>,
    work: usize,
    job: impl Fn(I) -> R + Send + Sync,
) -> Vec<R> {
    #[cfg(feature = "rayon")]
    if is_worthwhile(work) {
        let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
        share_out(slots.len(), &|index| {
            let mut slot = slots[index].lock().expect("each slot is locked once");
            slot.1 = slot.0.take().map(&job);
        });
        return slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect();
    }
    let _ = work;
    items.into_iter().map(job).collect()
}

/// Runs `job` on a thread of the pool, so that the pool is woken once and not for every pass.
pub(crate) fn on_pool<R: Send>(work: usize, job: impl FnOnce() -> R + Send) -> R {
    #[cfg(feature = "rayon")]
    if is_worthwhile(work) {
        return rayon::scope(|_| job());
    }
    let _ = work;
    job()
}
