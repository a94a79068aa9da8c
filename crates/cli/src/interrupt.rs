//! Ctrl-C during a merge. The draft of a large model must not stay behind on the disk.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use byzopt_models::Progress;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// Does `work`, which a signal stops through its `progress`. Once it has cleaned up, the signal ends
/// the process as usual. A second signal does so at once.
pub fn cleanly<R>(progress: &Progress, work: impl FnOnce() -> R) -> io::Result<R> {
    let received = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, progress.stop_flag())?;
        flag::register_usize(signal, received.clone(), signal as usize)?;
        flag::register(signal, progress.stop_flag())?;
    }
    let result = work();
    progress.stop();
    match received.load(Ordering::Relaxed) {
        0 => Ok(result),
        signal => low_level::emulate_default_handler(signal as i32).map(|()| result),
    }
}
