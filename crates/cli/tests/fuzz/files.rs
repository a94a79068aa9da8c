//! Files of updates, and models.

use std::io::{Cursor, Write};

use byzopt_formats::tensor_file::Reader;
use byzopt_models::files::{Floats, Mark, Reading, TextOptions, Updates};
use proptest::prelude::*;
use proptest::{collection, sample};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::damage::damage;

fn npy(dtype: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr':'{dtype}','fortran_order':{fortran_order},'shape':{shape}}}");
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()
}

fn arrays() -> [Vec<u8>; 2] {
    [npy("<f4", "False", "(3,2)", &[7; 24]), npy(">i2", "True", "(2,1,2)", &[1; 8])]
}

fn gives_equal_rows(bytes: &[u8]) -> bool {
    let Ok(updates) = Updates::parse(bytes.into(), &mut Reading::new(TextOptions::default(), 1))
    else {
        return false;
    };
    let length = match &updates.values {
        Floats::Single(values) => values.len(),
        Floats::Double(values) => values.len(),
    };
    assert!(length > 0 && length.is_multiple_of(updates.count));
    true
}

fn gives_whole_tensors(bytes: &[u8]) -> bool {
    let Ok(mut reader) = Reader::new(Cursor::new(bytes), bytes.len() as u64) else { return false };
    (0..reader.names.len()).all(|index| {
        let Ok(tensor) = reader.describe(index) else { return false };
        reader.read(index, &tensor).inspect(|data| assert_eq!(data.len(), tensor.bytes())).is_ok()
    })
}

#[test]
fn damaged_text_is_refused_or_gives_equal_rows() {
    let good = [
        "client,a,b\nann,1.5,2\n\"b,o\",-3e2,\ncy,0.25,nan\n",
        "\u{feff}sep=;\r\nRound 3\r\n\r\n1,5;2.000,25\r\n3,5;4\r\n",
        "# weights\n  1.0   2.0\n  3.0   4.0 # last\n",
    ];
    damage(&good, gives_equal_rows);
}

#[test]
fn a_damaged_array_is_refused_or_gives_equal_rows() {
    damage(&arrays(), gives_equal_rows);
}

#[test]
fn a_damaged_model_is_refused_or_gives_whole_tensors() {
    let header = r#"{"__metadata__":{"a":"b"},"w":{"dtype":"F16","shape":[2,3],"data_offsets":[8,20]},"n":{"dtype":"I64","shape":[],"data_offsets":[0,8]}}"#;
    let safetensors =
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[3; 20][..]].concat();
    damage(&[safetensors], gives_whole_tensors);

    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let members = [("a.npy", CompressionMethod::Stored), ("b.npy", CompressionMethod::Deflated)];
    for ((name, method), array) in members.into_iter().zip(arrays()) {
        let options = SimpleFileOptions::default().compression_method(method).large_file(true);
        zip.start_file(name, options).unwrap();
        zip.write_all(&array).unwrap();
    }
    damage(&[zip.finish().unwrap().into_inner()], gives_whole_tensors);
    damage(&arrays(), gives_whole_tensors);
}

const PIECES: &[&str] = &[
    "0", "1", "2", "0.5", "-", ".", ",", ",", ",", ";", "\t", " ", "\n", "\n", "\n", "\r", "\"",
    "'", "#", "nan", "id", "é", "\u{a0}", "sep=", "000",
];

proptest! {
    #![proptest_config(ProptestConfig::with_cases(50_000))]

    #[test]
    fn any_text_is_refused_or_gives_equal_rows(
        pieces in collection::vec(sample::select(PIECES), 0..16),
        header: Option<bool>,
        names: Option<bool>,
        comma: Option<bool>,
        skip_empty_rows: bool,
    ) {
        let decimal = comma.map(|comma| if comma { Mark::Comma } else { Mark::Point });
        let options = TextOptions { header, names, decimal, skip_empty_rows };
        let updates = Updates::parse(pieces.concat().into(), &mut Reading::new(options, 1));
        if let Ok(Updates { values: Floats::Double(values), count, .. }) = updates {
            prop_assert!(!values.is_empty() && values.len().is_multiple_of(count));
        }
    }
}
