//! A user's own table, from its file to standardised training and test rows.

mod array;
mod categories;
mod columns;
mod footer;
mod layout;
mod limits;
mod names;
mod npz;
mod prepare;
mod read;
mod text;

pub(super) use prepare::Table;
pub(super) use read::load;
