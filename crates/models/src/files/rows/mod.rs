//! One file with a row for each client: an array or delimited text, as its content shows.

mod array;
mod commas;
mod header;
mod names;
mod reading;
mod text;
mod updates;

use std::path::Path;

use byzopt_formats::numpy::header::MAGIC;
use byzopt_formats::read::{LONGEST_TEXT, read_within};
use byzopt_formats::tensor_file::has_names;
use byzopt_formats::{Error, Format, Result, foreign};

use super::limits::LONGEST_ARRAY;
pub use reading::{Reading, TextOptions};
pub use updates::{Floats, Updates};

impl Updates {
    /// Reads a file or a pipe.
    pub(super) fn read(path: &Path, reading: &mut Reading) -> Result<Self> {
        let bytes = read_within(path, |start| match start {
            _ if start.starts_with(MAGIC) => Some(LONGEST_ARRAY),
            [0, 0, ..] => None,
            _ => (!has_names(start) && foreign::identify(start).is_none()).then_some(LONGEST_TEXT),
        })?;
        // The reader of tensors knows what to say about PyTorch's pickles, old and new.
        if has_names(&bytes) || bytes.starts_with(foreign::TORCH_PICKLE) {
            return array::from_sole_tensor(path, reading);
        }
        let is_unknown = !bytes.is_empty() && foreign::identify(&bytes).is_none();
        if is_unknown && !bytes.starts_with(MAGIC) && matches!(Format::of(path), Ok(Format::Npy)) {
            let cause = "the name ends in .npy, but the file does not begin as one does";
            return Err(Error::new(cause));
        }
        Self::parse(bytes, reading)
    }

    /// Reads the content of a `.npy` or text file, or says why it holds no rows.
    pub fn parse(bytes: Vec<u8>, reading: &mut Reading) -> Result<Self> {
        match foreign::identify(&bytes) {
            Some(kind) => Err(format!("the file is {kind}; save the rows as .npy or CSV").into()),
            None if bytes.is_empty() => Err(Error::new("the file is empty")),
            None if bytes.starts_with(MAGIC) => array::from_npy(bytes, reading),
            None => text::read(&bytes, reading),
        }
    }
}

#[cfg(test)]
mod tests {
    use byzopt_formats::{Stored, write_rows};

    use super::*;

    fn assert_round_trip<T: Stored>(rows: &[Vec<T>]) {
        let folder = tempfile::tempdir().unwrap();
        for name in ["rows.npy", "rows.csv"] {
            let path = folder.path().join(name);
            let mut reading = Reading::new(TextOptions::default(), 0);
            write_rows(&path, rows).unwrap();
            let updates = Updates::read(&path, &mut reading).unwrap();
            let read: Vec<u64> = match updates.values {
                Floats::Single(values) => values.iter().map(|&x| f64::from(x).to_bits()).collect(),
                Floats::Double(values) => values.iter().map(|x| x.to_bits()).collect(),
            };
            let written: Vec<u64> = rows.concat().iter().map(|&x| x.into().to_bits()).collect();
            assert_eq!((updates.count, read), (rows.len(), written));
            assert_eq!((reading.notes, reading.warnings), (vec![], vec![]));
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
