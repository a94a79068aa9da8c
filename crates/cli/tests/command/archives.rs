//! Archives whose layout would make a reader work far longer than their content does.

use serde_json::json;

use crate::harness::npy_f32;
use crate::models::{npz, run_on};

/// A deflate stream of `content`, with about this many bytes of empty blocks before and after it.
fn padded(content: &[u8], before: usize, after: usize) -> Vec<u8> {
    // Four empty blocks of ten bits each.
    let empty = |bytes: usize| [0x02, 0x08, 0x20, 0x80, 0x00].repeat(bytes / 5);
    let length = u16::try_from(content.len()).unwrap();
    let stored = [&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes(), content].concat();
    [empty(before), stored, empty(after), vec![0x03, 0x00]].concat()
}

/// An archive whose entries `0.npy`, `1.npy` and so on all point at its one member.
fn archive(entries: u16, content: &[u8], stream: &[u8]) -> Vec<u8> {
    let word = |number: usize| u32::try_from(number).unwrap().to_le_bytes();
    let checksum = crc32fast::hash(content).to_le_bytes();
    // The version, no flags, deflate, and a date.
    let method = [20, 0, 0, 0, 8, 0, 0, 0, 33, 0];
    let facts = [&method[..], &checksum, &word(stream.len()), &word(content.len())].concat();
    let member = [b"PK\x03\x04", &facts[..], &word(5), b"0.npy", stream].concat();
    let entry = |name: String| {
        [b"PK\x01\x02\x14\x00", &facts[..], &word(name.len()), &[0; 14], name.as_bytes()].concat()
    };
    let directory: Vec<u8> = (0..entries).flat_map(|index| entry(format!("{index}.npy"))).collect();
    let counts = entries.to_le_bytes().repeat(2);
    let end =
        [b"PK\x05\x06\0\0\0\0", &counts[..], &word(directory.len()), &word(member.len()), &[0; 2]];
    [member, directory, end.concat()].concat()
}

#[test]
fn shared_members_and_empty_blocks_cost_one_of_f() {
    let content = npy_f32("()", &[1.0]);
    let cases = [
        (1, 1, padded(&content, 100, 100), None),
        (1, 200, padded(&content, 10_000, 0), Some("has 200 entries instead of 1")),
        (200, 200, padded(&content, 1000, 0), Some("has members that share their bytes")),
        (1, 1, padded(&content, 10_000, 0), Some("is cut short")),
        (1, 1, padded(&content, 0, 10_000), Some("bytes to pack")),
    ];
    for (tensors, entries, stream, cause) in cases {
        let names: Vec<String> = (0..tensors).map(|index| format!("{index}")).collect();
        let honest =
            npz(&Vec::from_iter(names.iter().map(|name| (name.as_str(), content.clone()))));
        let files = [archive(entries, &content, &stream), honest.clone(), honest];
        let run = run_on(&files, "aggregate --rule cwtm -f 1").1;
        assert_eq!(run.json()["dropped"], if cause.is_some() { json!([0]) } else { json!([]) });
        cause.inspect(|cause| run.assert_says(cause));
    }
}
