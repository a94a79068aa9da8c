//! Jobs on models that are files, against the kernel on the same values in memory.

mod agreement;
mod changes;
mod checkpoints;
