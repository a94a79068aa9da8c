//! Threads. Callers split work by the shape of the input alone, never by the number of threads,
//! and combine results in order; that keeps the bits the same on any pool.

#[cfg(feature = "rayon")]
use std::{
    iter,
    ops::Range,
    sync::Mutex,
    sync::atomic::{AtomicUsize, Ordering},
};

#[cfg(feature = "rayon")]
use rayon::prelude::*;

/// The work, in values read, that is worth handing to another thread.
pub(crate) const GRAIN: usize = 1 << 16;

/// Beside this much work, the time that it takes to wake threads is negligible.
#[cfg(feature = "rayon")]
const MAX_CALLER_WORK: usize = 1 << 23;

#[cfg(feature = "rayon")]
fn is_worthwhile(work: usize) -> bool {
    work >= 2 * GRAIN && rayon::current_num_threads() > 1
}

/// Rayon's machinery is slow to build, so it is built here once and not for every job.
#[cfg(feature = "rayon")]
#[inline(never)]
fn share_out(count: usize, job: &(dyn Fn(usize) + Sync)) {
    /// About as long as it takes to wake a thread.
    const PATIENCE: usize = 200;
    if rayon::current_thread_index().is_some() {
        return (0..count).into_par_iter().with_max_len(1).for_each(job);
    }
    // Waking a thread takes as long as a small pass. So the caller does not sleep, but works in
    // place of one thread of the pool.
    let helpers = rayon::current_num_threads().min(count).saturating_sub(1);
    let (left, finished) = (Mutex::new(0..count), AtomicUsize::new(0));
    // They take from opposite ends, so each finds in its cache what it read in the pass before.
    let work = |take: fn(&mut Range<usize>) -> Option<usize>| {
        iter::from_fn(|| take(&mut *left.lock().ok()?)).for_each(job);
        finished.fetch_add(1, Ordering::Relaxed);
    };
    rayon::in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| work(Range::next_back)));
        work(Range::next);
        let waits = (0..PATIENCE).take_while(|_| finished.load(Ordering::Relaxed) <= helpers);
        waits.for_each(|_| std::thread::yield_now());
    });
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

/// Runs a long `job` on a thread of the pool, where jobs within jobs are shared out best.
pub(crate) fn on_pool<R: Send>(work: usize, job: impl FnOnce() -> R + Send) -> R {
    #[cfg(feature = "rayon")]
    if work >= MAX_CALLER_WORK && is_worthwhile(work) {
        return rayon::scope(|_| job());
    }
    let _ = work;
    job()
}
