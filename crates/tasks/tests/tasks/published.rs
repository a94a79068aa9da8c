//! Finding and reading the files of the published sets.

use std::fs;
use std::io::Write;
use std::path::Path;

use byzopt_tasks::{DataOptions, Dataset, Error};
use flate2::write::GzEncoder;

use crate::{assert_refused, fingerprint};

const IMAGES: &str = "train-images-idx3-ubyte";
const LABELS: &str = "train-labels-idx1-ubyte";

fn idx(header: &[u32], data: &[u8]) -> Vec<u8> {
    header.iter().flat_map(|word| word.to_be_bytes()).chain(data.iter().copied()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn images() -> Vec<u8> {
    idx(&[0x803, 3, 28, 28], &(0..3 * 784).map(|index| (index % 251) as u8).collect::<Vec<_>>())
}

fn write_set(folder: &Path, packed: bool) {
    fs::create_dir_all(folder).unwrap();
    for (name, bytes) in [(IMAGES, images()), (LABELS, idx(&[0x801, 3], &[7, 0, 9]))] {
        let (ending, bytes) = if packed { (".gz", gzip(&bytes)) } else { ("", bytes) };
        for name in [name.to_owned(), name.replace("train", "t10k")] {
            fs::write(folder.join(name + ending), &bytes).unwrap();
        }
    }
}

fn load(name: &str, folder: &Path) -> Result<Dataset, Error> {
    let mut options = DataOptions::default();
    options.folder = folder.into();
    Dataset::load(name, &options)
}

#[test]
fn idx_files_are_found_packed_or_not() {
    let prints = [("", false), ("mnist", true), ("MNIST/raw", false)].map(|(place, packed)| {
        let folder = tempfile::tempdir().unwrap();
        write_set(&folder.path().join(place), packed);
        let data = load("MNIST", folder.path()).unwrap();
        assert_eq!((data.labels(), data.features()), (&[7, 0, 9][..], 784));
        assert!(data.notes()[0].contains("not the official"));
        fingerprint(&data)
    });
    assert_eq!(prints, [prints[0]; 3]);
}

#[test]
fn a_missing_set_says_where_it_was_looked_for() {
    let folder = tempfile::tempdir().unwrap();
    write_set(&folder.path().join("mnist"), false);
    let load = |name| load(name, folder.path());
    assert_refused(load("fashion-mnist"), &["FashionMNIST", "`byzopt data get fashion-mnist`"]);
    assert_refused(load("cifar10"), &["cifar-10-batches-bin", "`byzopt data get cifar10`"]);
    fs::remove_file(folder.path().join("mnist").join(LABELS)).unwrap();
    assert_refused(load("mnist"), &["lacks", LABELS]);
    assert_refused(load("minst"), &["`mnist`?"]);
    assert_refused(load("no-such-table.csv"), &["no-such-table.csv: "]);
}

#[test]
fn a_wrong_idx_file_is_named() {
    let packed = gzip(&images());
    for (name, bytes, cause) in [
        (IMAGES, images()[..1000].to_vec(), "cut short"),
        (IMAGES, images()[..9].to_vec(), "inside its header"),
        (IMAGES, packed[..packed.len() / 2].to_vec(), "cut short"),
        (IMAGES, [images(), vec![0]].concat(), "too long"),
        (IMAGES, idx(&[0x803, u32::MAX, 28, 28], &[]), "cut short"),
        (IMAGES, idx(&[0x803, 0, 28, 28], &[]), "no images"),
        (IMAGES, idx(&[0x803, 3, 2, 2], &[0; 12]), "[2, 2]"),
        (IMAGES, b"<html>404 Not Found</html>".to_vec(), "no IDX file"),
        (LABELS, images(), "0x00000803"),
        (LABELS, idx(&[0x801, 2], &[1, 2]), "2 labels"),
        (LABELS, idx(&[0x801, 3], &[1, 2, 10]), "image 2 has the label 10"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        write_set(folder.path(), false);
        fs::write(folder.path().join(name), bytes).unwrap();
        assert_refused(load("mnist", folder.path()), &[&format!("{name}: "), cause]);
    }
}
