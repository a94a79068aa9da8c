//! Reading files of updates, and writing files.

#[cfg(test)]
mod fuzz;
mod model;
mod npy;
mod text;
mod updates;

use std::path::Path;

use byzopt_formats::foreign;
use byzopt_formats::npy::MAGIC;

pub use byzopt_formats::{
    Format, Stored, inert, read_config, read_text, refuse_overwriting, remove_drafts,
    require_folder, write_rows, write_vector, write_whole,
};
pub use model::{ModelFormat, Models};
pub use text::TextOptions;
pub use updates::{Clients, Updates, Values};

use crate::console;
use byzopt_formats::limits::{self, LONGEST_ARRAY, LONGEST_TEXT, read_within, reserve};
use byzopt_formats::{Error, Result};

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

/// Whether this is a file of named tensors. A pipe is left unread.
pub fn is_model(path: &Path) -> bool {
    path.is_file() && read_within(path, |_| None).is_ok_and(|start| model::has_names(&start))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::{self, Remarks, TextOptions, Values};

    fn assert_round_trip<T: Stored>(rows: &[Vec<T>]) {
        let folder = tempfile::tempdir().unwrap();
        for name in ["rows.npy", "rows.csv"] {
            let (path, mut remarks) = (folder.path().join(name), Remarks::default());
            files::write_rows(&path, rows).unwrap();
            let updates = files::read(&path, &TextOptions::default(), 0, &mut remarks).unwrap();
            let read: Vec<u64> = match updates.values {
                Values::Single(values) => values.iter().map(|&x| f64::from(x).to_bits()).collect(),
                Values::Double(values) => values.iter().map(|x| x.to_bits()).collect(),
            };
            let written: Vec<u64> = rows.concat().iter().map(|&x| x.into().to_bits()).collect();
            assert_eq!((updates.clients.count(), read), (rows.len(), written));
            assert!(remarks.notes.is_empty() && remarks.warnings.is_empty(), "{remarks:?}");
        }
    }

    #[test]
    fn rows_that_resemble_labels_come_back_without_doubt() {
        assert_round_trip(&[vec![0.0, 1.0, 2.0], vec![1.0, 0.5, 0.25], vec![2.0, 1.234, 7.5]]);
        assert_round_trip(&[vec![0.0, 5.0], vec![1.0, 25.0], vec![2.0, 1e20]]);
        assert_round_trip(&[vec![0.0], vec![1.234], vec![2.345]]);
    }

    #[test]
    fn every_bit_comes_back() {
        assert_round_trip(&[
            vec![f64::MAX, -0.0, 5e-324],
            vec![f64::NAN, f64::INFINITY, 0.1 + 0.2],
        ]);
        assert_round_trip(&[vec![f32::MIN, 0.1], vec![1e-45, f32::NEG_INFINITY]]);
    }

    #[test]
    fn ragged_rows_are_not_written() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.csv");
        assert!(write_rows(&path, &[vec![1.0], vec![1.0, 2.0]]).is_err());
        assert!(!path.exists());
    }
}
