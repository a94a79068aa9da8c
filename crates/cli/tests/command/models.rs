//! One file a client: `.safetensors`, `.npz` and `.npy`.

use std::fs;
use std::io::{Cursor, Read, Write};

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::harness::{Folder, Run, npy, npy_f32};

/// A name, a dtype, a shape and the bytes.
pub type Tensor<'a> = (&'a str, &'a str, &'a [usize], Vec<u8>);

pub fn with_header(header: &Value, data: &[u8]) -> Vec<u8> {
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

pub fn safetensors(metadata: Value, tensors: &[Tensor]) -> Vec<u8> {
    let (mut header, mut data) = (json!({ "__metadata__": metadata }), Vec::new());
    for (name, dtype, shape, bytes) in tensors {
        let offsets = [data.len(), data.len() + bytes.len()];
        header[*name] = json!({ "dtype": dtype, "shape": shape, "data_offsets": offsets });
        data.extend(bytes);
    }
    with_header(&header, &data)
}

pub fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays {
        zip.start_file(format!("{name}.npy"), SimpleFileOptions::default()).unwrap();
        zip.write_all(array).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// The weights [w, 2w], and a counter.
fn client(w: f32, counter: i64) -> Vec<u8> {
    let weights: Tensor = ("w", "F32", &[2], floats(&[w, 2.0 * w]));
    safetensors(json!({}), &[weights, ("count", "I64", &[], counter.to_le_bytes().into())])
}

/// Runs `command` on the files `0`, `1` and so on, whose names say nothing of their format.
pub fn run_on(files: &[Vec<u8>], command: &str) -> (Folder, Run) {
    let (folder, mut arguments) = (Folder::empty(), format!("{command} --json"));
    for (index, file) in files.iter().enumerate() {
        fs::write(folder.path(&index.to_string()), file).unwrap();
        arguments += &format!(" {index}");
    }
    let run = folder.run(&arguments);
    (folder, run)
}

#[test]
fn tensors_are_matched_by_name_and_keep_their_shapes_and_dtypes() {
    // 1, 2 and 4 in f16 and in bf16.
    let halves = [(0x3c00_u16, 0x3f80_u16), (0x4000, 0x4000), (0x4400, 0x4080)];
    let tensors = |k: usize| -> Vec<Tensor> {
        vec![
            ("double", "F64", &[], (0.1 * (k + 1) as f64).to_le_bytes().into()),
            ("count", "I64", &[1], [i64::MAX, i64::MAX - 1, -5][k].to_le_bytes().into()),
            ("empty", "F32", &[0, 3], Vec::new()),
            ("half", "F16", &[1, 1], halves[k].0.to_le_bytes().into()),
            ("brain", "BF16", &[1], halves[k].1.to_le_bytes().into()),
            ("mask", "BOOL", &[2], vec![u8::from(k > 0), u8::from(k > 1)]),
        ]
    };
    let mut reversed = tensors(0);
    reversed.reverse();
    let files = [
        safetensors(json!({ "format": "evil", "note": "mine" }), &reversed),
        safetensors(json!({ "format": "pt" }), &tensors(1)),
        safetensors(json!({ "format": "pt" }), &tensors(2)),
    ];
    let (folder, run) = run_on(&files, "aggregate --rule cwmed -f 1 --out model.safetensors");
    assert_eq!(run.json(), json!({ "n": 3, "f": 1, "kappa": 1.0, "dropped": [] }));

    // Client 1 is the median of everything.
    let parts = |file: &[u8]| {
        let (header, data) =
            file[8..].split_at(usize::from(u16::from_le_bytes([file[0], file[1]])));
        (serde_json::from_slice::<Value>(header).unwrap(), data.to_vec())
    };
    let written = fs::read(folder.path("model.safetensors")).unwrap();
    assert_eq!((parts(&written), written[0] % 8), (parts(&files[1]), 0));
}

#[test]
fn distances_span_all_floats_and_no_integers() {
    let file = |a: f32, b: f32, counter: u8| {
        let counter = npy("|u1", false, "()", &[counter]);
        npz(&[("b", npy_f32("()", &[b])), ("a", npy_f32("()", &[a])), ("count", counter)])
    };
    // On `a` alone Krum takes client 1, and on `b` alone client 0.
    let files = [file(0.0, 1.0, 7), file(1.0, 9.0, 9), file(2.0, 2.0, 255), file(9.0, 0.0, 8)];
    let (_, run) = run_on(&files, "aggregate --rule krum -f 1");
    assert_eq!(run.json()["value"], json!({ "b": [2.0], "a": [2.0], "count": [8] }));
}

#[test]
fn formats_orders_and_widths_mix_and_the_archive_keeps_the_majoritys() {
    let plain = |shift: f32| npy_f32("(2, 2)", &[1.0, 2.0, 3.0, 4.0].map(|x| x + shift));
    let fortran: Vec<u8> = [4.0, 6.0, 5.0, 7.0].iter().flat_map(|x| f64::to_be_bytes(*x)).collect();
    let files = [
        npz(&[("arr_0", npy(">f8", true, "(2, 2)", &fortran))]),
        plain(0.0),
        safetensors(json!({}), &[("arr_0", "F32", &[2, 2], floats(&[1.0, 2.0, 3.0, 4.0]))]),
    ];
    let (folder, run) = run_on(&files, "aggregate --rule mean -f 0 --out mean.npz");
    run.json();
    let mut zip = zip::ZipArchive::new(fs::File::open(folder.path("mean.npz")).unwrap()).unwrap();
    let mut member = Vec::new();
    zip.by_name("arr_0.npy").unwrap().read_to_end(&mut member).unwrap();
    let array = npyz::NpyFile::new(&member[..]).unwrap();
    assert_eq!(array.shape(), [2, 2]);
    assert_eq!(array.into_vec::<f32>().unwrap(), [2.0, 3.0, 4.0, 5.0]);

    folder.run("aggregate 0 1 2 --rule mean -f 0 --out mean.npy --json").json();
    assert_eq!(fs::read(folder.path("mean.npy")).unwrap(), member);
}

#[test]
fn a_faulty_client_is_dropped_and_named_and_counts_against_f() {
    let with_weights = |dtype, shape, bytes| {
        safetensors(json!({}), &[("w", dtype, shape, bytes), ("count", "I8", &[], vec![99])])
    };
    let with_count = |dtype, bytes| {
        safetensors(json!({}), &[("count", dtype, &[], bytes), ("w", "F32", &[2], vec![0; 8])])
    };
    let mut flipped =
        npz(&[("w", npy_f32("(2,)", &[1.0, 2.0])), ("count", npy("|i1", false, "()", &[1]))]);
    let checksum = flipped.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap() + 16;
    flipped[checksum] ^= 1;
    let extra: [Tensor; 3] = [
        ("w", "F32", &[2], vec![0; 8]),
        ("count", "U8", &[], vec![0]),
        ("\x1b[2J", "U8", &[], vec![0]),
    ];
    let cases = [
        (Vec::new(), "is not in the format"),
        (b"1,2\n".to_vec(), "is not in the format"),
        (client(1.0, 1)[..30].to_vec(), "is cut short"),
        ([client(1.0, 1), vec![0]].concat(), "holds 17 bytes of data, but its header claims 16"),
        (flipped, "is cut short or damaged"),
        (client(f32::NAN, 99), "holds a NaN or an infinity at `w`"),
        (client(f32::MAX, 99), "holds a NaN or an infinity at `w`"),
        (with_weights("F32", &[1, 2], vec![0; 8]), "has the shape [1, 2] instead of [2] at `w`"),
        (with_weights("I32", &[2], vec![0; 8]), "has integers instead of floats at `w`"),
        (with_weights("C64", &[2], vec![0; 16]), "has complex numbers instead of floats at `w`"),
        (with_weights("F4", &[2], vec![0]), "has the unsupported dtype `F4` at `w`"),
        (with_weights("F64", &[2], vec![0x7e; 16]), "holds a value that overflows F32 at `w`"),
        (with_count("U64", vec![0xff; 8]), "holds a value that overflows I64 at `count`"),
        (safetensors(json!({}), &extra[..1]), "has no tensor `count`"),
        (safetensors(json!({}), &extra), "has the unexpected tensor ` [2J`"),
        (npz(&[("w", npy("|O", false, "(2,)", b"."))]), "has pickled Python objects at `w`"),
    ];
    for (faulty, cause) in cases {
        let files = [faulty, client(1.0, 10), client(2.0, 20), client(3.0, 30), client(6.0, 40)];
        let (folder, run) = run_on(&files, "aggregate --rule cwtm -f 1");
        let value = json!({ "w": [3.0, 6.0], "count": [20] });
        let expected = json!({ "n": 4, "f": 0, "kappa": 0.0, "dropped": [0], "value": value });
        assert_eq!(run.json(), expected, "{cause}");
        run.assert_says(&format!("dropped client 0: 0 {cause}"));
        let strict = folder.run("aggregate 0 1 2 3 4 --rule cwtm -f 0 --out model.npz");
        // With no attacker, a value that needs a wider dtype is honest, and gets it.
        if cause.contains("overflows") || cause.contains("complex") {
            assert!(strict.stdout.contains("n=5, f=0"), "{strict:?}");
            continue;
        }
        strict.assert_refused(&["1 faulty client, but f is 0", cause]);
        assert!(!folder.path("model.npz").exists());
    }
}

#[test]
fn certify_gives_what_it_gives_on_the_same_rows() {
    let weights = [f32::NAN, 0.0, 1.0, 3.0, 7.0, 50.0];
    let (_, models) = run_on(&weights.map(|w| client(w, 1)), "certify --rule krum -f 2");
    let rows = npy_f32("(6, 2)", weights.map(|w| [w, 2.0 * w]).as_flattened());
    assert_eq!(models.json(), run_on(&[rows], "certify --rule krum -f 2").1.json());
}

#[test]
fn mistakes_of_the_user_are_refused_and_use_up_no_f() {
    let (folder, _) = run_on(&[client(1.0, 1), client(2.0, 1), client(3.0, 1)], "certify");
    for (arguments, cause) in [
        ("0 1 typo", "typo: cannot read it"),
        #[cfg(unix)]
        ("0 1 /dev/null", "not an ordinary file"),
        ("0 1 ./0", "the same file as 0"),
        ("0 1", "n=2"),
        ("0 1 2 --out model.csv", "must end in .safetensors"),
        ("0 1 2 --out model.npy", "holds one tensor, not 2"),
        ("0", "Give one file a client"),
    ] {
        folder.run(&format!("aggregate --rule cwtm -f 1 {arguments}")).assert_refused(&[cause]);
    }
    fs::copy(folder.path("2"), folder.path("2.npz")).unwrap();
    folder.run("aggregate --rule cwtm -f 1 0 1 2.npz --out 2.npz").assert_refused(&["input file"]);
}

#[test]
fn a_format_that_cannot_hold_a_tensor_is_refused() {
    for (name, dtype, cause) in [("w", "BF16", "no bfloat16"), ("../w", "F16", "path elsewhere")] {
        let file = safetensors(json!({}), &[(name, dtype, &[], vec![0; 2])]);
        let (folder, run) = run_on(&[file], "aggregate --rule mean -f 0 --out model.npz");
        run.assert_refused(&[cause]);
        folder.run("aggregate 0 --rule mean -f 0 --out model.safetensors --json").json();
    }
}

#[test]
fn a_lone_archive_of_one_array_holds_the_rows() {
    let file = npz(&[("updates", npy_f32("(3, 2)", &[1.0, 2.0, 3.0, 4.0, 50.0, 60.0]))]);
    let (_, run) = run_on(&[file], "aggregate --rule cwmed -f 1");
    assert_eq!(run.value(), [3.0, 4.0]);
    run.assert_says("one row a client");
}
