//! The provider of passes for rows on another processor, such as a GPU.
//!
//! A [`Device`] holds the rows and the point, and has five kernels. Everything else stays here:
//! composing the transforms, checking distances for cancellation, and dropping faulty rows. So the
//! rules run unchanged, and only n or n × n numbers cross to the host.
//!
//! The rows have at most the range of `f32`, and the kernels sum in `f64`. No square of a difference
//! then overflows or underflows, and a sum is finite exactly if its terms are.
//!
//! Shared between the byzopt crates; not part of the public interface.

mod interface;
mod pairs;
mod provider;
#[cfg(test)]
mod tests;
mod view;

pub use interface::{Centre, Device, Uncovered};
pub(crate) use provider::on_sound_rows;
pub use view::{Mixing, View};
