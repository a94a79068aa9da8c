//! What the public interface can reach only with the full official files.

use std::fs;
use std::sync::Arc;

use rand::RngExt;

use super::contents::Contents;
use super::idx::{self, Edition};
use super::{Dataset, Model, Samples, cifar};
use crate::stream::{Purpose, stream};

impl Dataset {
    /// Random images for the CNN.
    pub(crate) fn noise(rows: usize) -> Self {
        let mut stream = stream(0, Purpose::Test);
        let labels: Vec<u8> = (0..rows).map(|row| (row % 10) as u8).collect();
        let mut images = || {
            let pixels = (0..rows * 3072).map(|_| stream.random()).collect();
            Samples::images(pixels, &labels, [255.0, 0.5, 0.5])
        };
        Self(Arc::new(Contents::published(images(), images(), Model::Cnn)))
    }
}

#[test]
fn rows_and_columns_hold_the_same_standardised_pixels() {
    for width in [1, 3, 6, 256, 259, 784] {
        let pixels: Vec<u8> = (0..5 * width).map(|index| (index * 7 % 256) as u8).collect();
        let samples = Samples::images(pixels.clone(), &[0; 5], [255.0, 0.25, 0.5]);
        let rows: Vec<usize> = (0..20).map(|index| index * 3 % 5).collect();
        let [mut by_row, mut by_column] = [(); 2].map(|()| vec![f64::NAN; 32 * width]);
        samples.gather_rows(&rows, &mut by_row);
        samples.gather_columns(&rows, &mut by_column);
        for (index, value) in by_row.into_iter().enumerate() {
            let (sample, feature) = (index / width, index % width);
            let pixel = f64::from(pixels[rows[sample.min(19)] * width + feature]);
            assert!((value - (pixel / 255.0 - 0.25) / 0.5).abs() < 1e-6);
            assert_eq!(value, by_column[feature * 32 + sample]);
        }
    }
}

#[test]
fn cifar_planes_become_pixels_and_wrong_batches_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [folder.path().join("batch.bin")];
    let read = |bytes: &[u8]| {
        fs::write(&paths[0], bytes).unwrap();
        cifar::batches(&paths, 2).map_err(|error| error.to_string())
    };
    let mut bytes = vec![0; 2 * 3073];
    // The second image is a 9, and its pixel 33 is fully green.
    (bytes[3073], bytes[3073 + 1 + 1024 + 33]) = (9, 255);
    let (samples, mut image) = (read(&bytes).unwrap(), vec![0.0_f32; 3072]);
    samples.gather_rows(&[1], &mut image);
    assert_eq!((samples.labels(), &image[99..102]), (&[0, 9][..], &[-1.0, 1.0, -1.0][..]));

    assert!(read(&bytes[..3073]).unwrap_err().contains("batch.bin: the file is cut short"));
    assert!(read(&bytes.repeat(2)).unwrap_err().contains("batch.bin: the file is too long"));
    bytes[3073] = 10;
    assert!(read(&bytes).unwrap_err().contains("batch.bin: image 1 has the label 10"));
}

#[test]
fn checksums_tell_the_two_idx_sets_apart() {
    let folder = tempfile::tempdir().unwrap();
    let write = |file: usize, fill: u8| {
        let bytes = match file % 2 {
            0 => [&[0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 28, 0, 0, 0, 28][..], &[fill; 784]].concat(),
            _ => vec![0, 0, 8, 1, 0, 0, 0, 1, fill],
        };
        fs::write(folder.path().join(idx::FILES[file]), &bytes).unwrap();
        crc32fast::hash(&bytes)
    };
    let mnist =
        Edition { checksums: [0, 1, 2, 3].map(|file| write(file, file as u8)), ..idx::MNIST };
    let load =
        |wanted, other| idx::load(wanted, other, folder.path()).map_err(|error| error.to_string());
    assert!(load(&mnist, &idx::FASHION).unwrap().notes.is_empty());
    assert!(load(&idx::FASHION, &mnist).unwrap_err().contains("belongs to mnist"));
    write(2, 9);
    assert!(
        load(&mnist, &idx::FASHION)
            .unwrap_err()
            .contains("t10k-images-idx3-ubyte: the file is damaged")
    );
}
