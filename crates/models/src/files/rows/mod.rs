//! One file with a row for each client: an array, or delimited text.

mod array;
mod commas;
mod header;
mod majority;
mod names;
mod read;
mod text;
mod updates;

pub use updates::{Clients, Floats, Updates};
