//! A user's own table, from its file to standardised training and test rows.

mod array;
mod categories;
mod columns;
mod layout;
mod limits;
mod names;
mod npz;
mod prepare;
mod text;

use std::path::Path;

use byzopt_formats::foreign;
use byzopt_formats::numpy::archive::{EMPTY_ZIP, ZIP_MAGIC};
use byzopt_formats::numpy::header::MAGIC;

use super::contents::Contents;
use super::files;
use super::options::DataOptions;
use crate::error::{Error, require};
use limits::MOST_BYTES;
pub(super) use prepare::Table;

/// The file's content chooses the reader.
pub(super) fn load(path: &Path, options: &DataOptions) -> Result<Contents, Error> {
    require(options.fold < 5, "the fold", "from 0 to 4", options.fold)?;
    let (bytes, mut notes) = (files::read(path, MOST_BYTES)?, Vec::new());
    let table = if bytes.starts_with(ZIP_MAGIC) || bytes.starts_with(EMPTY_ZIP) {
        npz::read(&bytes, options, &mut notes)
    } else if bytes.starts_with(MAGIC) {
        Err("a .npy file has no labels; save with numpy.savez(path, x=features, y=labels)".into())
    } else if let Some(format) = foreign::identify(&bytes) {
        Err(format!("this is {format}; save the table as CSV in UTF-8, or with numpy.savez"))
    } else {
        text::read(&bytes, options, &mut notes).map_err(|error| error.to_string())
    };
    table.and_then(|table| table.prepare(options, notes)).map_err(|cause| Error::file(path, cause))
}
