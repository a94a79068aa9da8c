//! Threads, for work that repays them.

use rayon::prelude::*;

use crate::error::Result;

/// The results of `job` for `0..count`, in order. `work` is the number of values that all touch.
pub(crate) fn map<R: Send>(
    count: usize,
    work: usize,
    job: &(dyn Fn(usize) -> Result<R> + Sync),
) -> Result<Vec<R>> {
    if work < 1 << 18 {
        return (0..count).map(job).collect();
    }
    (0..count).into_par_iter().map(job).collect()
}
