//! Delimited text as people save it, from bytes to cells and numbers.
//!
//! [`encoding::decode`] gives the text, a [`Sheet`] splits it into lines of cells, and
//! [`Sheet::notation`] says how to read the numbers in the columns that the caller chooses. Which
//! lines are titles or a header depends on what the rows mean, so that is left to the caller.

pub mod cell;
pub mod decimal;
pub mod encoding;
pub mod libsvm;
pub mod lines;
pub mod notation;
pub mod separator;
mod sheet;

pub use cell::{Kind, all_floats, counts, is_number, is_whole, is_word, kind, non_finite};
pub use lines::{Line, SPACES, record};
pub use notation::{Mark, Notation};
pub use sheet::{Content, Sheet};
