//! Tables in NumPy's archives.

use std::io::{Cursor, Write};

use byzopt_tasks::DataOptions;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::{assert_refused, fingerprint, table};

fn npy_in_order(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub fn npy(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_in_order(dtype, "False", shape, data)
}

pub fn archive(arrays: &[(&str, &Vec<u8>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        zip.start_file(format!("{name}.npy"), SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

const LABELS: [u8; 10] = [0, 1, 1, 0, 1, 0, 0, 1, 1, 0];

/// Ten rows of six features.
fn value(index: usize) -> u8 {
    (index * index % 97) as u8
}

fn encoded<const N: usize>(encode: impl Fn(usize) -> [u8; N]) -> Vec<u8> {
    (0..60).flat_map(encode).collect()
}

#[test]
fn every_dtype_and_order_gives_the_rows_of_the_same_text() {
    let line = |row: usize| {
        (0..6).map(|column| format!("{},", value(6 * row + column))).collect::<String>()
            + &format!("{}\n", LABELS[row])
    };
    let expected = fingerprint(
        &table((0..10).map(line).collect::<String>(), &DataOptions::default()).unwrap(),
    );
    let by_columns = |index| [value(index % 10 * 6 + index / 10)];
    let features = [
        npy("|u1", "10, 2, 3", &encoded(|index| [value(index)])),
        npy_in_order("|u1", "True", "10, 6", &encoded(by_columns)),
        npy(">f4", "10, 6", &encoded(|index| f32::from(value(index)).to_be_bytes())),
        // Standardisation undoes a shift, even one that f32 could not carry.
        npy("<f8", "10, 6", &encoded(|index| (f64::from(value(index)) + 1e9).to_le_bytes())),
        npy("<i2", "10, 6", &encoded(|index| (i16::from(value(index)) - 50).to_le_bytes())),
    ];
    let letters: Vec<u8> =
        LABELS.iter().flat_map(|label| [b'a' + label, 0, 0, 0, 0, 0, 0, 0]).collect();
    for features in &features {
        for (labels, first) in [
            (npy("|b1", "10, 1", &LABELS), "0"),
            (npy("|u1", "1, 10", &LABELS), "0"),
            (npy("<U2", "10,", &letters), "a"),
        ] {
            let bytes = archive(&[("X", features), ("labels", &labels), ("extra", &labels)]);
            let data = table(bytes, &DataOptions::default()).unwrap();
            assert!((fingerprint(&data) - expected).abs() < 1e-6);
            assert_eq!((&*data.classes()[0], &*data.notes()[0]), (first, "skipped array `extra`"));
        }
    }
}

#[test]
fn a_wrong_archive_is_named_with_its_array() {
    let (features, labels) = (npy("|u1", "10, 6", &[1; 60]), npy("|u1", "10,", &LABELS));
    let with_features = |features: Vec<u8>| archive(&[("x", &features), ("y", &labels)]);
    let with_labels = |labels: Vec<u8>| archive(&[("x", &features), ("y", &labels)]);
    for (bytes, cause) in [
        (with_labels(labels.clone())[..100].to_vec(), "cut short"),
        (archive(&[("x", &features), ("kind", &labels)]), "only the array `kind`"),
        (with_labels(npy("|u1", "9,", &[0; 9])), "`y`: it has 9 rows"),
        (with_labels(npy("|u1", "10, 2", &[0; 20])), "one-hot"),
        (with_labels(npy("|O", "10,", &[])), "pickled"),
        (with_features(npy("<f8", "4294967296, 4294967296", &[])), "`x`: its 0 bytes"),
        (with_features(npy("<f4", "1,", &f32::INFINITY.to_le_bytes())), "inf at [0, 0]"),
        (with_features(npy("<f16", "1,", &[0; 16])), "long doubles"),
        (features.clone(), "savez"),
    ] {
        assert_refused(table(bytes, &DataOptions::default()), &["table.dat: ", cause]);
    }
}

#[test]
fn a_stated_size_is_not_trusted() {
    let good =
        archive(&[("x", &npy("|u1", "10, 6", &[1; 60])), ("y", &npy("|u1", "10,", &LABELS))]);
    let directory = good.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    for (size, cause) in [(0xf000_0000_u32, "256 times"), (5000, "damaged"), (20, "damaged")] {
        let mut bytes = good.clone();
        bytes[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        assert_refused(table(bytes, &DataOptions::default()), &["array `x`", cause]);
    }
}
