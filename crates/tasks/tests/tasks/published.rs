//! Finding and reading the files of the published sets.

use std::fs;
use std::io::Write;
use std::path::Path;

use byzopt_tasks::{DataOptions, Dataset, Error};
use flate2::write::GzEncoder;

use crate::{assert_refused, fingerprint, table};

pub const IMAGES: &str = "train-images-idx3-ubyte";
pub const LABELS: &str = "train-labels-idx1-ubyte";

fn idx(header: &[u32], data: &[u8]) -> Vec<u8> {
    header.iter().flat_map(|word| word.to_be_bytes()).chain(data.iter().copied()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn images() -> Vec<u8> {
    idx(&[0x803, 3, 28, 28], &(0..3 * 784).map(|index| (index % 251) as u8).collect::<Vec<_>>())
}

pub fn write_set(folder: &Path, packed: bool) {
    fs::create_dir_all(folder).unwrap();
    for (name, bytes) in [(IMAGES, images()), (LABELS, idx(&[0x801, 3], &[7, 0, 9]))] {
        let (ending, bytes) = if packed { (".gz", gzip(&bytes)) } else { ("", bytes) };
        for name in [name.to_owned(), name.replace("train", "t10k")] {
            fs::write(folder.join(name + ending), &bytes).unwrap();
        }
    }
}

pub fn load(name: &str, folder: &Path) -> Result<Dataset, Error> {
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

pub fn covtype_rows() -> String {
    let line = |row: i32| {
        let features: String = (0..54).map(|at| format!("{},", row * (at + 3) % 17 - 4)).collect();
        format!("{features}{}\n", row % 7 + 1)
    };
    (0..15).map(line).collect()
}

#[test]
fn covtype_is_read_as_the_same_table_would_be_packed_or_not() {
    let (rows, folder) = (covtype_rows(), tempfile::tempdir().unwrap());
    let expected = fingerprint(&table(&rows, &DataOptions::default()).unwrap());
    assert_refused(load("covtype", folder.path()), &["`byzopt data get covtype`"]);
    fs::create_dir(folder.path().join("covtype")).unwrap();
    let read = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        load("covtype", folder.path())
    };
    let windows = format!("\u{feff}{}\r\n", rows.replace('\n', "\r\n"));
    for data in
        [read("covtype.data.gz", &gzip(rows.as_bytes())), read("covtype.data", windows.as_bytes())]
    {
        let data = data.unwrap();
        assert_eq!((fingerprint(&data), data.classes().len()), (expected, 7));
        assert_eq!(data.notes(), ["the file has 15 rows, and the official one 581012"]);
    }
    for (text, cause) in [
        (&rows[..rows.len() - 9], "line 15: this row has"),
        (&rows.replace(",7\n", ",0\n"), "line 7: the class `0`"),
        (&rows.replacen("-4", "-0.4", 1), "line 1: `-0.4` is no whole number"),
        ("", "empty"),
    ] {
        assert_refused(read("covtype/covtype.data", text.as_bytes()), &["covtype.data: ", cause]);
    }
}

#[test]
fn a_stream_that_unpacks_without_end_is_refused() {
    // A gzip file may be many streams in a row. Each of these unpacks to 1 MiB.
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(&vec![0; 1 << 20]).unwrap();
    let (piece, folder) = (packer.finish().unwrap(), tempfile::tempdir().unwrap());
    assert_refused(table(piece.repeat(200), &DataOptions::default()), &["over 256 times its size"]);
    write_set(folder.path(), false);
    fs::write(folder.path().join(IMAGES), piece.repeat(4096)).unwrap();
    assert_refused(load("mnist", folder.path()), &[IMAGES, "over 268435456 bytes"]);
    // Sparse, so it takes no room.
    fs::File::create(folder.path().join(IMAGES)).unwrap().set_len(1 << 29).unwrap();
    assert_refused(load("mnist", folder.path()), &[IMAGES, "too long"]);
}
