//! How far a long call has come.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::error::{Error, Result};

/// Counts that the working threads raise and another thread reads. A rule decides as it goes how
/// many passes over the models it needs, so there is no total.
#[derive(Debug, Default)]
pub struct Progress {
    pass: AtomicU64,
    values: AtomicU64,
    done: AtomicU64,
    is_stopped: Arc<AtomicBool>,
}

impl Progress {
    /// The pass that is under way, from 1, and the share of it that is done.
    pub fn position(&self) -> (u64, f64) {
        let share = self.done.load(Relaxed) as f64 / self.values.load(Relaxed).max(1) as f64;
        (self.pass.load(Relaxed).max(1), share.min(1.0))
    }

    /// Makes the call fail soon, with [`Error::Stopped`].
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// What [`stop`](Self::stop) sets, for a signal handler.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.is_stopped.clone()
    }

    pub(crate) fn begin_pass(&self, values: usize) {
        self.pass.fetch_add(1, Relaxed);
        self.values.store(values as u64, Relaxed);
        self.done.store(0, Relaxed);
    }

    /// Counts so many `values` as read, unless the call is to stop.
    pub(crate) fn advance(&self, values: usize) -> Result<()> {
        self.done.fetch_add(values as u64, Relaxed);
        if self.is_stopped.load(Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }
}
