//! Running loops on the widest vector instructions of the processor.

/// Samples are processed in groups of this many, one a vector lane.
pub(crate) const GROUP: usize = 16;

/// Compiles `work` for each instruction set and runs the best. The closure and what it calls must
/// be `#[inline(always)]`, or they are compiled without that set.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
