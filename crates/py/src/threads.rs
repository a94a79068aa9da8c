//! Which threads do the work.
//!
//! Rayon's global pool is the quickest to reach, since the kernel then leaves the calling thread
//! only when that pays. But it is built once: it cannot be resized, and in a forked child its
//! threads are gone and a job would wait for ever. In both cases a private pool takes over.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::arguments::{Object, count};

const MAX_THREADS: usize = 4096;

/// With fewer operations than this, waking a private pool costs more than it saves.
const WORTH_WAKING: usize = 1 << 21;

#[derive(Clone)]
enum Pool {
    Global(usize),
    Private(Arc<ThreadPool>),
}

struct Choice {
    /// 0 leaves the number to rayon.
    threads: usize,
    pool: Option<Pool>,
}

/// Only a thread that holds the interpreter lock takes this one, so a fork never finds it taken.
fn choice(_: Python) -> MutexGuard<'static, Choice> {
    static CHOICE: Mutex<Choice> = Mutex::new(Choice { threads: 0, pool: None });
    CHOICE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cannot_start(cause: ThreadPoolBuildError) -> PyErr {
    PyRuntimeError::new_err(format!("cannot start threads: {cause}"))
}

impl Pool {
    fn current(py: Python) -> PyResult<Self> {
        let mut choice = choice(py);
        if let Some(pool) = &choice.pool {
            return Ok(pool.clone());
        }
        let builder = || {
            let named = ThreadPoolBuilder::new().thread_name(|index| format!("byzopt-{index}"));
            named.num_threads(choice.threads)
        };
        let pool = match builder().build_global() {
            Ok(()) => Self::Global(rayon::current_num_threads()),
            Err(_) => Self::Private(Arc::new(builder().build().map_err(cannot_start)?)),
        };
        Ok(choice.pool.insert(pool).clone())
    }

    fn threads(&self) -> usize {
        match self {
            Self::Global(threads) => *threads,
            Self::Private(pool) => pool.current_num_threads(),
        }
    }
}

/// Makes this thread a pool of its own for good, so that nothing on it reaches the global pool.
fn confine() -> PyResult<()> {
    if rayon::current_thread_index().is_none() {
        let alone = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
        std::mem::forget(alone.map_err(cannot_start)?);
    }
    Ok(())
}

/// Where a job starts: on a private pool, or else on the calling thread.
pub(crate) struct Workers(Option<Arc<ThreadPool>>);

impl Workers {
    /// For a job of about `work` operations.
    pub(crate) fn choose(py: Python, work: usize) -> PyResult<Self> {
        match Pool::current(py)? {
            Pool::Global(_) => Ok(Self(None)),
            Pool::Private(pool) if work >= WORTH_WAKING && pool.current_num_threads() > 1 => {
                Ok(Self(Some(pool)))
            }
            Pool::Private(_) => confine().map(|()| Self(None)),
        }
    }

    /// For a job that starts on a new thread, which is not confined.
    pub(crate) fn for_new_thread(py: Python) -> PyResult<Self> {
        Ok(Self(if let Pool::Private(pool) = Pool::current(py)? { Some(pool) } else { None }))
    }

    pub(crate) fn run<R: Send>(&self, job: impl FnOnce() -> R + Send) -> R {
        match &self.0 {
            Some(pool) => pool.install(job),
            None => job(),
        }
    }
}

/// Runs `job` of about `work` operations without the interpreter lock.
pub(crate) fn run<R: Send>(py: Python, work: usize, job: impl FnOnce() -> R + Send) -> PyResult<R> {
    let workers = Workers::choose(py, work)?;
    Ok(py.detach(|| workers.run(job)))
}

/// As [`run`], for a job that calls the user's code. That must stay on the calling thread, which
/// receives Ctrl-C and holds PyTorch's modes.
pub(crate) fn run_here<R: Send>(py: Python, job: impl FnOnce() -> R + Send) -> PyResult<R> {
    run(py, 0, job)
}

/// Sets the number of threads that rules and attacks use. No result depends on it.
#[pyfunction]
pub(crate) fn set_threads(threads: Object) -> PyResult<()> {
    let (py, threads) = (threads.py(), count("the number of threads", &threads)?);
    if !(1..=MAX_THREADS).contains(&threads) {
        let cause = format!("the number of threads must be from 1 to {MAX_THREADS}, not {threads}");
        return Err(PyValueError::new_err(cause));
    }
    let mut choice = choice(py);
    choice.threads = threads;
    choice.pool.take_if(|pool| pool.threads() != threads);
    Ok(())
}

/// The number of threads that rules and attacks use: by default RAYON_NUM_THREADS, or one a core.
#[pyfunction]
pub(crate) fn get_threads(py: Python) -> PyResult<usize> {
    Ok(Pool::current(py)?.threads())
}

#[pyfunction]
pub(crate) fn after_fork(py: Python) {
    // Dropping the pool would signal threads that this process does not have.
    std::mem::forget(choice(py).pool.take());
}
