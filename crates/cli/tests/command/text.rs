//! Text files that have one reading.

mod as_tables;
mod odd_rows;

use serde_json::json;

use crate::harness::{Folder, Run, mean_of};

fn mean(contents: impl AsRef<[u8]>) -> Run {
    mean_of("rows.csv", contents, "")
}

/// Each holds the rows [1.5, -2], [2.5, 4.25] and [5, 0.75], and is paired with a part of its note.
const FORMS: &[(&str, &str)] = &[
    ("1.5,-2\n2.5,4.25\n5,0.75", ""),
    ("1.5, -2\r\n2.5, 4.25\r\n5, 0.75\r\n\r\n", ""),
    ("1.5,-2\r2.5,4.25\r5,0.75\r", ""),
    ("\u{feff}1.5\t-2\n2.5\t4.25\n5\t0.75\n", ""),
    ("  1.5e0   -2 \n 25E-1\t4.25\n +5.   .75\n", ""),
    ("1.5D+00 −2\n2.5 4.25\n5 0.75\n", ""),
    ("1.5;-2\n2.5;4.25\n5;0.75\n", ""),
    ("1.5|-2\n2.5|4.25\n5|0.75\n", ""),
    ("\"1.5\", \"-2\"\n\"2.5\",\"4.25\"\n'5','0.75'\n", ""),
    ("1.5,-2 # late\n2.5,4.25\n5,0.75\n", ""),
    ("1.5 -2 # late by 2\n2.5 4.25\n5 0.75\n", ""),
    ("1,5;-2\n2,5;4,25\n5;0,75\n", "commas as decimal marks"),
    ("1,5 -2\n2,5 4,25\n5 0,75\n", "commas as decimal marks"),
    ("\"1,5\",-2\n\"2,5\",\"4,25\"\n5,\"0,75\"\n", "commas as decimal marks"),
    ("sep=;\n1,5;-2\n2,5;4,25\n5;0,75\n", "line 1, which declares"),
    ("1.5,-2,\n2.5,4.25,\n5,0.75,\n", "1 empty column"),
    (",,\n,a,b\n,1.5,-2\n,2.5,4.25\n,5,0.75\n", "1 empty column"),
    ("1.5,-2\n\n2.5,4.25\n \n5,0.75\n", "blank lines 2, 4"),
    ("# a; b\n1.5,-2\n% 7,7\n2.5,4.25\n5,0.75\n// end", "comment lines 1, 3, 6"),
    ("Updates of round 3\n1.5 -2\n2.5 4.25\n5 0.75\n", "line 1 as a title"),
    ("Updates;\n;\na;b\n1,5;-2\n2,5;4,25\n5;0,75\n", "line 1 as a title"),
    ("w1,\"bias,\nscaled\"\n1.5,-2\n2.5,4.25\n5,0.75\n", "line 1 as the header"),
    ("ann,1.5,-2\n\"Bo, \"\"B\"\"\",2.5,4.25\nNan,5,0.75\n", "first column as names"),
    ("site 1,1.5,-2\n,,\nsite #2,2.5,4.25\nsite 3,5,0.75\n", "line 2, where every cell is empty"),
    ("Round,3,\nwho,a,b\nann,1.5,-2\nbo,2.5,4.25\ncy,5,0.75\n", "line 1 as a title"),
    ("client_id,a,b\n17,1.5,-2\n4,2.5,4.25\n9,5,0.75\n", "names, `17` to `9`"),
    ("node,a,b\n10.0.0.1,1.5,-2\n10.0.0.2,2.5,4.25\n10.0.0.3,5,0.75\n", "as names"),
    (",0,1\n0,1.5,-2.0\n1,2.5,4.25\n2,5.0,0.75\n", "line 1 as the header"),
    (",0,1\n7,1.5,-2.0\n1,2.5,4.25\n4,5.0,0.75\n", "names, `7` to `4`"),
    ("client,0,1\nann,1.5,-2\nbo,2.5,4.25\ncy,5,0.75\n", "line 1 as the header"),
    (",Unnamed: 0,0,1\n0,0,1.5,-2\n1,1,2.5,4.25\n2,2,5,0.75\n", "1 further column"),
    ("     0     1\n0  1.5 -2.00\n1  2.5  4.25\n2  5.0  0.75\n", "line 1 as the header"),
];

#[test]
fn every_form_gives_the_same_rows_and_says_what_was_skipped() {
    for (contents, note) in FORMS {
        let run = mean(contents);
        assert_eq!((run.value(), &run.json()["n"]), (vec![3.0, 1.0], &json!(3)), "{contents}");
        run.assert_says(note);
        assert_eq!(run.stderr.is_empty(), note.is_empty(), "{contents}: {run:?}");
        assert!(!run.stderr.contains("warning"), "{contents}: {run:?}");
    }
}

#[test]
fn utf_16_and_windows_text_are_decoded() {
    let text = "Zoë\tnan\r\nbo\t2\r\ncy\t4\r\n";
    let marked = format!("\u{feff}{text}");
    let files: [Vec<u8>; 4] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.chars().map(|character| character as u8).collect(),
    ];
    for file in files {
        let run = Folder::with("rows.txt", file).run("aggregate rows.txt --rule cwtm -f 1 --json");
        assert_eq!(run.value(), [3.0]);
        run.assert_says("row 0 (`Zoë`, line 1)");
    }
}

#[test]
fn a_missing_or_infinite_value_drops_its_row_even_the_first() {
    let spellings =
        ["", "\"\"", "nan", "-NaN", "NA", "#N/A", "null", "-1.#IND00", "Inf", "-∞", "1e999"];
    for cell in spellings {
        for first in [format!("{cell},7"), format!("7,{cell}"), format!("{cell},{cell}")] {
            let folder = Folder::with("rows.csv", format!("{first}\n1.5,2\n2.5,4\n"));
            let json = folder.run("aggregate rows.csv --rule cwtm -f 1 --json").json();
            assert_eq!(
                (&json["dropped"], &json["value"]),
                (&json!([0]), &json!([2.0, 3.0])),
                "{first}"
            );
        }
    }
}

#[test]
fn thousands_are_read_where_they_are_plain() {
    for contents in ["1.200,5;2.000\n", "\"1,200.5\",\"2,000\"\n", "1\u{a0}200,5;2'000\n"] {
        assert_eq!(mean(contents).value(), [1200.5, 2000.0], "{contents}");
    }
}

#[test]
fn a_damaged_client_never_passes_for_a_title_a_header_or_a_name() {
    let cases = [
        ("1.5,oops,3\n4,5,6\n7,8,9\n", "line 1, column 2"),
        ("oops,2,5\n4,5,6\n7,8,9\n", "line 1, column 1"),
        ("oops,oops,5\n4,5,6\n7,8,9\n", "line 1, column 1"),
        ("1.2.3\n4\n5\n", "line 1, column 1"),
        ("value\nabout 3\n4\n5\n", "line 2, column 1"),
        ("value\n３\n4\n5\n", "line 2, column 1"),
        ("a,b\nx,y\n4,5\n", "line 2, column 1"),
        ("1;2;3\n4,5,6\n7,8,9\n", "line 1: "),
        ("ann,1\nbo,4,5,6\ncy,7,8,9\n", "line 1: "),
        ("who,a,b\nann\nbo,4,5\n", "line 2: "),
        ("5%,2\n6%,5\n7%,8\n", "line 1, column 1"),
        ("1.5,2\n\"3,4\n5,6\n", "line 2, column 1"),
        ("1,5;2\n3.5;4\n", "line 2, column 1"),
    ];
    for (contents, place) in cases {
        mean(contents).assert_refused(&[&format!("error: rows.csv, {place}")]);
    }
}

#[test]
fn a_repeated_name_gets_a_warning() {
    let run = mean("ann,4\nbo,2\nann,6\n");
    assert_eq!(run.value(), [4.0]);
    run.assert_says("lines 1 and 3 are both named `ann`");
}

#[test]
fn long_rows_are_split_at_the_right_separator() {
    for (number, separator) in [("-1.5e0", ","), ("-1,5", ";"), ("-1,5", " "), ("\"-1,5\"", ",")] {
        let row = vec![number; 3000].join(separator);
        assert_eq!(mean(format!("{row}\n{row}\n")).value(), [-1.5; 3000], "{number}{separator}");
    }
}
