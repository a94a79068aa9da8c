//! Results that are never held whole: see [`Aggregator::stream`](crate::Aggregator::stream).
//!
//! Shared between the byzopt crates; not part of the public interface.

pub use crate::certificate::{certify_last_row, certify_on_device};
pub use crate::engine::{Plan, Sink};
pub use crate::reader::{Half, Lent};
