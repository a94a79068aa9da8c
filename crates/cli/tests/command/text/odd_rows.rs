//! A minority of the rows never decides how the others are read.

use crate::harness::{Folder, Run, mean_of};

fn median(contents: impl AsRef<[u8]>, f: usize) -> Run {
    Folder::with("rows.csv", contents)
        .run(&format!("aggregate rows.csv --rule cwmed -f {f} --json"))
}

#[test]
fn one_odd_cell_does_not_turn_fractions_into_thousands() {
    for at in 0..5 {
        let mut rows = ["1.250\t2.125\n"; 5];
        rows[at] = "1.000,5\t2.125\n";
        let place = format!("line {}, column 1: `1.000,5`", at + 1);
        median(rows.concat(), 1).assert_refused(&[&place]);
    }
}

/// Each is [1.25, 2.125].
const HONEST: &[&str] = &[
    "1.250\t2.125",
    "1.250 2.125",
    "1.250,2.125",
    "1,250;2,125",
    "ann;1,25;2,125",
    "site 1\t1.25\t2.125",
    "ann,1.25,2.125",
    "1.25,2.125,",
    ",,1.25,2.125",
];

const ODD: &[&str] = &[
    "1.000,5\t9",
    "1,000.5;9",
    "\"1.000,5\",9",
    "9,5 9,5",
    "9.5;9.5",
    "site 9 9 9",
    "9|9",
    "9,9,9",
    "9,9,9,9",
    "7;9,5;9,5",
    "id,id,id",
    "sep=.",
    "sep=5,9,9",
];

#[test]
fn odd_rows_are_outvoted_or_named() {
    for (honest, odd) in HONEST.iter().flat_map(|honest| ODD.iter().map(move |odd| (honest, odd))) {
        for places in [&[1][..], &[2, 3], &[4, 5]] {
            let row = |line| if places.contains(&line) { *odd } else { *honest };
            let contents = (1..=5).map(row).collect::<Vec<_>>().join("\n");
            let run = median(&contents, places.len());
            if run.code == Some(0) {
                assert_eq!(run.value(), [1.25, 2.125], "{contents}");
            } else {
                let is_named = |line| run.stderr.contains(&format!("error: rows.csv, line {line}"));
                let is_header = run.stderr.contains("skipped line 1 as the header");
                assert!(is_header || places.iter().any(is_named), "{contents}\n{run:?}");
            }
        }
    }
}

#[test]
fn the_last_rows_do_not_choose_the_separator() {
    let contents = "ann,1.5,2.5\n".repeat(60) + &"9;9\n".repeat(25);
    median(contents, 1).assert_refused(&["line 61"]);
}

#[test]
fn a_row_with_two_readings_keeps_its_own_beside_an_odd_one() {
    let contents = "ann;1,5\nbo;1,5\ncy;1,5\ndi;1,5\neve,9\n";
    median(contents, 1).assert_refused(&["line 5"]);
}

#[test]
fn a_doubt_is_settled_by_more_than_f_rows_and_not_by_fewer() {
    let contents = |clear: usize| "1,250\t7\n".repeat(6 - clear) + &"1,25\t7\n".repeat(clear);
    median(contents(2), 2).assert_refused(&["line 1", "--decimal comma"]);
    assert_eq!(median(contents(2), 1).value(), [1.25, 7.0]);

    let grouped = mean_of("rows.csv", "1.200,5\t1\n2.000\t1\n99,5\t1\n", "");
    assert_eq!(grouped.value(), [1100.0, 1.0]);
    // Rows without a mark do not leave the choice to the odd ones.
    median("1\t7\n1\t7\n1.250\t7\n1.000,5\t7\n1.000,5\t7\n", 2)
        .assert_refused(&["line 3", "`1.250` may be a fraction"]);
    median("0,05\n0,07\n0,03\n0,04\n1.5,2\n", 1).assert_refused(&["--decimal comma"]);
}

#[test]
fn a_stray_byte_changes_the_encoding_of_its_own_line_only() {
    let contents = ["a,−2\nb,−2\nc,−2\n".as_bytes(), b"Zo\xeb,nan\n"].concat();
    let run = median(contents, 1);
    assert_eq!(run.value(), [-2.0]);
    run.assert_says("`Zoë`");
}

#[test]
fn two_rows_cannot_quote_away_the_rows_between_them() {
    let contents = "\"x,9\na,1\nb,1\nc,1\nd,1\ny\",9\nz,9\ne,1\n";
    median(contents, 1).assert_refused(&["line 1", "quotation", "`a,1`"]);
}

#[test]
fn one_row_does_not_decide_whether_there_are_names() {
    assert_eq!(median("ann,1.5\nbo,1.5\n7,9\n", 1).value(), [1.5]);
    median("id,a\n1,1.5\n2,1.5\n2.5,9\n", 1).assert_refused(&["line 4", "--names yes"]);
    median("0,1.5\n1,1.5\n2,1.5\n0.5,9\n", 1).assert_says("may be an index");
    let of_r = "\"V1\" \"V2\"\n\"1\" 1.5 2\n\"2\" 1.5 2\n\"3\" 1.5 2\n\"4\" 9 \"9\"\n";
    assert_eq!(median(of_r, 1).value(), [1.5, 2.0]);
}

#[test]
fn one_row_does_not_turn_a_numbered_header_into_a_client() {
    median("0,1\n1.5,2.5\n1.5,2.5\n1.5,2.5\n9,9\n", 1).assert_refused(&["--header yes"]);
    let printed = median("  0 1\n0 1.5 2.5\n1 1.5 2.5\n2 1.5 2.5\n9 9.5 9.5\n", 1);
    assert_eq!(printed.value(), [1.5, 2.5]);
}
