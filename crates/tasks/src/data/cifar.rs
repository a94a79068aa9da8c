//! CIFAR-10 in its binary batches.

use std::path::{Path, PathBuf};

use super::contents::{Contents, Model};
use super::files;
use super::samples::Samples;
use crate::error::Error;

const FILES: [&str; 6] = [
    "data_batch_1.bin",
    "data_batch_2.bin",
    "data_batch_3.bin",
    "data_batch_4.bin",
    "data_batch_5.bin",
    "test_batch.bin",
];
const SUBFOLDERS: [&str; 3] = ["cifar-10-batches-bin", "cifar10/cifar-10-batches-bin", "cifar10"];
const PLANE: usize = 32 * 32;
const COLOURS: usize = 3;
/// A label, then one plane a colour.
const RECORD: usize = 1 + COLOURS * PLANE;
/// The format has no header, so only this count shows a file that was cut between two records.
const RECORDS: usize = 10_000;

pub(super) fn load(folder: &Path) -> Result<Contents, Error> {
    files::search("cifar10", (folder, &SUBFOLDERS), FILES, |paths| {
        let (training, test) = (batches(&paths[..5], RECORDS)?, batches(&paths[5..], RECORDS)?);
        Ok(Ok(Contents::published(training, test, Model::Cnn)))
    })
}

/// The images of files of `count` records, with the colours of a pixel side by side.
pub(super) fn batches(paths: &[PathBuf], count: usize) -> Result<Samples, Error> {
    let mut pixels = vec![[0; COLOURS]; paths.len() * count * PLANE];
    let mut labels = Vec::new();
    for (path, pixels) in paths.iter().zip(pixels.chunks_mut(count * PLANE)) {
        let needed = count * RECORD;
        let bytes = files::read(path, needed as u64)?;
        if bytes.len() < needed {
            let found = bytes.len();
            let cause =
                format!("the file is cut short: it has {found} of a batch's {needed} bytes");
            return Err(Error::file(path, cause));
        }
        let start = labels.len();
        for (record, image) in bytes.as_chunks::<RECORD>().0.iter().zip(pixels.chunks_mut(PLANE)) {
            labels.push(record[0]);
            for (place, pixel) in image.iter_mut().enumerate() {
                *pixel = std::array::from_fn(|colour| record[1 + colour * PLANE + place]);
            }
        }
        files::require_labels(path, &labels[start..])?;
    }
    Ok(Samples::images(pixels.into_flattened(), &labels, [255.0, 0.5, 0.5]))
}
