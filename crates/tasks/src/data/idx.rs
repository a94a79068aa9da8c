//! MNIST and Fashion-MNIST in their IDX files.

use std::path::{Path, PathBuf};

use super::contents::{Contents, Model};
use super::files;
use super::samples::Samples;
use crate::error::Error;

pub(super) const FILES: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];
const SIDE: usize = 28;
/// About five times the largest official file. It bounds what a wrong file can unpack to.
const MOST_BYTES: u64 = 1 << 28;

pub(super) struct Edition {
    pub(super) name: &'static str,
    pub(super) subfolders: &'static [&'static str],
    /// White, and the mean and deviation of the training pixels on a scale of 0 to 1.
    pub(super) standard: [f32; 3],
    /// The CRC-32 of each unpacked file. Nothing else tells the two sets apart: their files have
    /// the same names and sizes.
    pub(super) checksums: [u32; 4],
}

pub(super) const MNIST: Edition = Edition {
    name: "mnist",
    subfolders: &["mnist", "MNIST/raw", "MNIST"],
    standard: [255.0, 0.1307, 0.3081],
    checksums: [0xe9f4_d8b3, 0xe0cb_4ad2, 0x9137_3bdf, 0x4ab9_eff9],
};

pub(super) const FASHION: Edition = Edition {
    name: "fashion-mnist",
    subfolders: &["fashion-mnist", "FashionMNIST/raw", "fashion"],
    standard: [255.0, 0.2860, 0.3530],
    checksums: [0xb4f2_9f28, 0x741a_4657, 0x678f_e0b1, 0x8014_2c1f],
};

/// Reads `wanted`, and passes over any folder with a file of `other`.
pub(super) fn load(wanted: &Edition, other: &Edition, folder: &Path) -> Result<Contents, Error> {
    files::search(wanted.name, (folder, wanted.subfolders), FILES, |paths| {
        let (training, first) = pair(&paths[..2], wanted)?;
        let (test, second) = pair(&paths[2..], wanted)?;
        let checksums = [first, second].concat();
        if let Some(file) = checksums.iter().position(|sum| other.checksums.contains(sum)) {
            return Ok(Err(format!("whose {} belongs to {}", FILES[file], other.name)));
        }
        let mut contents = Contents::published(training, test, Model::USUAL);
        let odd: Vec<usize> =
            (0..4).filter(|&file| checksums[file] != wanted.checksums[file]).collect();
        match odd[..] {
            [] => {}
            // Other sets use this format on purpose, but they share no file with the official one.
            [_, _, _, _] => contents.notes.push(format!(
                "{} and the files beside it are not the official ones of {}",
                paths[0].display(),
                wanted.name
            )),
            [file, ..] => {
                let cause = format!("the file is damaged: it differs from {}'s", wanted.name);
                return Err(Error::file(&paths[file], cause));
            }
        }
        Ok(Ok(contents))
    })
}

/// The samples in a file of images and one of labels, and the checksums of both.
fn pair(paths: &[PathBuf], edition: &Edition) -> Result<(Samples, [u32; 2]), Error> {
    let (pixels, image_sum) = array(&paths[0], "images", &[SIDE, SIDE])?;
    let (labels, label_sum) = array(&paths[1], "labels", &[])?;
    let images = pixels.len() / (SIDE * SIDE);
    if labels.len() != images {
        let (found, beside) = (labels.len(), paths[0].display());
        let cause = format!("the file has {found} labels, but {beside} has {images} images");
        return Err(Error::file(&paths[1], cause));
    }
    files::require_labels(&paths[1], &labels)?;
    Ok((Samples::images(pixels, &labels, edition.standard), [image_sum, label_sum]))
}

/// The bytes of a file of `items` of this `shape`, and its checksum.
fn array(path: &Path, items: &str, shape: &[usize]) -> Result<(Vec<u8>, u32), Error> {
    let mut bytes = files::read(path, MOST_BYTES)?;
    let refuse = |cause: String| Err(Error::file(path, cause));
    let (axes, checksum) = (shape.len() + 1, crc32fast::hash(&bytes));
    let Some((header, data)) = bytes.split_at_checked(4 + 4 * axes) else {
        return refuse("the file is cut short: it ends inside its header".into());
    };
    let word = |&bytes| u32::from_be_bytes(bytes) as usize;
    let words: Vec<usize> = header.as_chunks().0.iter().map(word).collect();
    let (magic, count, found) = (words[0], words[1], &words[2..]);
    if magic != 0x800 + axes {
        let expected = 0x800 + axes;
        return refuse(format!(
            "this is no IDX file of {items}: it starts with {magic:#010x}, not {expected:#010x}"
        ));
    }
    if found != shape {
        return refuse(format!("the {items} have the shape {found:?}, not {shape:?}"));
    }
    let (needed, present) =
        (count as u64 * shape.iter().product::<usize>() as u64, data.len() as u64);
    if needed != present {
        let fault = if present < needed { "cut short" } else { "too long" };
        return refuse(format!(
            "the file is {fault}: {count} {items} take {needed} bytes, and it has {present}"
        ));
    }
    if count == 0 {
        return refuse(format!("the file has no {items}"));
    }
    bytes.drain(..4 + 4 * axes);
    bytes.shrink_to_fit();
    Ok((bytes, checksum))
}
