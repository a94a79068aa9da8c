//! Reading files of updates, and writing files.

mod npy;
mod text;
mod updates;
mod whole;
mod write;

use std::fs;
use std::path::Path;

use byzopt_tasks::formats::encoding::decode;
use byzopt_tasks::formats::foreign;
use byzopt_tasks::formats::npy::MAGIC;

pub use text::TextOptions;
pub use updates::{Clients, Updates, Values};
pub use whole::{refuse_overwriting, remove_drafts, require_folder, write_whole};
pub use write::{Format, Stored, inert, write_rows, write_vector};

use crate::console;
use crate::error::{Error, Result};

/// What a reader skipped or assumed.
#[derive(Debug, Default)]
struct Remarks {
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// Reads a file with one row a client, and says on standard error what was skipped or assumed.
pub fn read_updates(path: &Path, options: &TextOptions) -> Result<Updates> {
    let mut remarks = Remarks::default();
    let updates = read(path, options, &mut remarks);
    // Also on failure: what was skipped often explains it.
    let placed = |remark: &String| format!("{}: {remark}", path.display());
    remarks.notes.iter().map(placed).for_each(console::note);
    remarks.warnings.iter().map(placed).for_each(console::warning);
    updates.map_err(|error| error.in_file(path))
}

/// Reads text in whatever encoding and with whatever line ends an editor saved it.
pub fn read_text(path: &Path) -> Result<String> {
    let refusal = |cause: String| Error::new(cause).in_file(path);
    let bytes = fs::read(path).map_err(|cause| refusal(format!("cannot read it: {cause}")))?;
    decode(&bytes, &mut Vec::new()).map_err(|_| refusal("it is not text".into()))
}

fn read(path: &Path, options: &TextOptions, remarks: &mut Remarks) -> Result<Updates> {
    let bytes = fs::read(path).map_err(|cause| Error::new(format!("cannot read it: {cause}")))?;
    if bytes.is_empty() {
        return Err(Error::new("the file is empty"));
    }
    if let Some(rest) = bytes.strip_prefix(MAGIC) {
        if *options != TextOptions::default() {
            remarks.warnings.push("this is a .npy file, so the flags for text do nothing".into());
        }
        return npy::read(rest, remarks);
    }
    if let Some(kind) = foreign::identify(&bytes) {
        return Err(Error::new(format!("the file is {kind}; save the rows as .npy or CSV")));
    }
    if matches!(Format::of(path), Ok(Format::Npy)) {
        return Err(Error::new("the name ends in .npy, but the file does not begin as one does"));
    }
    text::read(&bytes, options, remarks)
}
