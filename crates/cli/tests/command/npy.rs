//! Reading `.npy` files.

use crate::harness::{Run, mean_of, npy, npy_f32};

fn mean(file: impl AsRef<[u8]>) -> Run {
    mean_of("rows.npy", file, "")
}

#[test]
fn every_width_and_order_gives_the_same_rows() {
    // The rows are [1, 2, 4] and [3, 8, 16].
    let halves: [u16; 6] = [0x3c00, 0x4000, 0x4400, 0x4200, 0x4800, 0x4c00];
    let numbers: [u8; 6] = [1, 2, 4, 3, 8, 16];
    let encodings = [
        ("f2", halves.map(|bits| bits.to_le_bytes().to_vec())),
        ("f4", numbers.map(|x| f32::from(x).to_le_bytes().to_vec())),
        ("f8", numbers.map(|x| f64::from(x).to_le_bytes().to_vec())),
        ("i8", numbers.map(|x| i64::from(x).to_le_bytes().to_vec())),
        ("u2", numbers.map(|x| u16::from(x).to_le_bytes().to_vec())),
    ];
    for (code, items) in encodings {
        for (fortran, sequence) in [(false, [0, 1, 2, 3, 4, 5]), (true, [0, 3, 1, 4, 2, 5])] {
            let little = sequence.iter().flat_map(|&i| items[i].clone());
            let big = sequence.iter().flat_map(|&i| items[i].iter().rev().copied());
            for (order, data) in [('<', little.collect::<Vec<_>>()), ('>', big.collect())] {
                let run = mean(npy(&format!("{order}{code}"), fortran, "(2, 3)", &data));
                assert_eq!(run.value(), [2.0, 5.0, 10.0], "{order}{code}, Fortran: {fortran}");
                assert_eq!(run.stderr.contains("integers"), !code.starts_with('f'));
            }
        }
    }
}

#[test]
fn narrow_floats_are_aggregated_as_f32_and_the_rest_as_f64() {
    let third = f64::from(1.0_f32 / 3.0);
    assert_eq!(mean(npy("<f2", false, "(3,)", &[0, 0x3c, 0, 0, 0, 0])).value(), [third]);
    assert_eq!(mean(npy_f32("(3,)", &[1.0, 0.0, 0.0])).value(), [third]);
    assert_eq!(mean(npy("|i1", false, "(3,)", &[255, 0, 0])).value(), [-1.0 / 3.0]);
}

#[test]
fn further_axes_are_flattened_in_c_order() {
    let c_order = npy("|u1", false, "(1, 2, 3)", &[1, 2, 3, 4, 5, 6]);
    for file in [c_order, npy("|u1", true, "(1, 2, 3)", &[1, 4, 2, 5, 3, 6])] {
        let run = mean(file);
        assert_eq!(run.value(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        run.assert_says("flattened");
    }
}

#[test]
fn later_versions_and_other_names_are_read() {
    let file = npy_f32("(2L,)", &[1.0, 2.0]);
    let second_version = [&file[..6], &[2, 0], &file[8..10], &[0, 0], &file[10..]].concat();
    assert_eq!(mean_of("rows.bin", second_version, "").value(), [1.5]);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let file = npy_f32("(2, 2)", &[1.0, 2.0, 3.0, 4.0]);
    for length in 6..file.len() {
        mean(&file[..length]).assert_refused(&["rows.npy: ", "cut short"]);
    }
}

#[test]
fn unusable_and_lying_headers_are_refused() {
    let cases = [
        ("<f4", "(1000000000, 1000000000)", "cut short"),
        ("<f4", "(4294967296, 4294967296, 2)", "too large"),
        ("<f4", "(99999999999999999999999,)", "`shape`"),
        ("<f4", "(-2,)", "`shape`"),
        ("<f4", "(1000000000000, 0)", "empty"),
        ("<f4", "(1,)", "4 bytes follow"),
        ("<f8", "()", "single number"),
        ("<c8", "(1,)", "`<c8`"),
        ("|O", "(1,)", "pickled"),
        ("float", "(1,)", "dtype `float`"),
    ];
    for (dtype, shape, cause) in cases {
        mean(npy(dtype, false, shape, &[0; 8])).assert_refused(&["rows.npy: ", cause]);
    }
    mean(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{").assert_refused(&["cut short"]);
    mean("1,2\n3,4\n").assert_refused(&["ends in .npy"]);
}
