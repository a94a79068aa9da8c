//! Reading files of updates, and writing files.

#[cfg(test)]
mod fuzz;
mod limits;
mod model;
mod npy;
mod text;
mod updates;
mod whole;
mod write;

use std::path::Path;

use byzopt_tasks::formats::encoding::decode;
use byzopt_tasks::formats::foreign;
use byzopt_tasks::formats::npy::MAGIC;

pub use model::{ModelFormat, Models};
pub use text::TextOptions;
pub use updates::{Clients, Updates, Values};
pub use whole::{refuse_overwriting, remove_drafts, require_folder, write_whole};
pub use write::{Format, Stored, inert, write_rows, write_vector};

use crate::console;
use crate::error::{Error, Result};
use limits::{LONGEST_ARRAY, LONGEST_CONFIG, LONGEST_TEXT, read_within, reserve};

/// What a reader skipped or assumed.
#[derive(Debug, Default)]
struct Remarks {
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// Reads a file with one row a client, and says on standard error what was skipped or assumed.
pub fn read_updates(path: &Path, options: &TextOptions, f: usize) -> Result<Updates> {
    let mut remarks = Remarks::default();
    let updates = read(path, options, f, &mut remarks);
    // Also on failure: what was skipped often explains it.
    let placed = |remark: &String| format!("{}: {remark}", path.display());
    remarks.notes.iter().map(placed).for_each(console::note);
    remarks.warnings.iter().map(placed).for_each(console::warning);
    updates.map_err(|error| error.in_file(path))
}

/// Reads text in whatever encoding and with whatever line ends an editor saved it.
pub fn read_text(path: &Path) -> Result<String> {
    read_text_within(path, LONGEST_TEXT)
}

/// [`read_text`] for a config that a user gives.
pub fn read_config(path: &Path) -> Result<String> {
    read_text_within(path, LONGEST_CONFIG)
}

/// Whether this is a file of named tensors. A pipe is left unread.
pub fn is_model(path: &Path) -> bool {
    path.is_file() && read_within(path, |_| None).is_ok_and(|start| model::has_names(&start))
}

fn read_text_within(path: &Path, longest: u64) -> Result<String> {
    let bytes = read_within(path, |_| Some(longest)).map_err(|error| error.in_file(path))?;
    decode(&bytes, &mut Vec::new()).map_err(|cause| Error::new(cause).in_file(path))
}

fn read(path: &Path, options: &TextOptions, f: usize, remarks: &mut Remarks) -> Result<Updates> {
    let mut bytes = read_within(path, |start| {
        let is_other = model::has_names(start) || foreign::identify(start).is_some();
        match start {
            _ if start.starts_with(MAGIC) => Some(LONGEST_ARRAY),
            [0, 0, ..] => None,
            _ => (!is_other).then_some(LONGEST_TEXT),
        }
    })?;
    if model::has_names(&bytes) {
        bytes = model::sole_array(path)?;
        remarks.notes.push("read its only array, with one row a client".into());
    }
    let is_unknown = !bytes.is_empty() && foreign::identify(&bytes).is_none();
    if is_unknown && !bytes.starts_with(MAGIC) && matches!(Format::of(path), Ok(Format::Npy)) {
        return Err(Error::new("the name ends in .npy, but the file does not begin as one does"));
    }
    parse(&bytes, options, f, remarks)
}

fn parse(bytes: &[u8], options: &TextOptions, f: usize, remarks: &mut Remarks) -> Result<Updates> {
    if bytes.is_empty() {
        return Err(Error::new("the file is empty"));
    }
    if let Some(rest) = bytes.strip_prefix(MAGIC) {
        if *options != TextOptions::default() {
            remarks.warnings.push("this is a NumPy array, so the flags for text do nothing".into());
        }
        return npy::read(rest, remarks);
    }
    if let Some(kind) = foreign::identify(bytes) {
        return Err(Error::new(format!("the file is {kind}; save the rows as .npy or CSV")));
    }
    text::read(bytes, options, f, remarks)
}
