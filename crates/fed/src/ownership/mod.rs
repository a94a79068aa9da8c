//! Entries of x that belong to one client, such as the weights of its samples.
//!
//! A rule cannot aggregate them. It judges a client by how far it is from the others, and in such an
//! entry the one client that differs is the only one that knows anything. A rule that discards it
//! leaves the entry where it is, or to the attackers.

mod detector;
mod owners;
mod warning;

pub(crate) use self::detector::Detector;
pub(crate) use self::owners::Owners;
pub use self::warning::ownership_warning;
