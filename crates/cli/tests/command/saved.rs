//! Updates and configs as the usual programs save them.

use std::fs;

use crate::harness::{Folder, mean_of};

/// A program, and how it saves the rows [1.5, -2], [2.5, 4.25] and [5, 0.75].
const TABLES: &[(&str, &str)] = &[
    (
        "numpy.savetxt",
        "# a b\n1.500000000000000000e+00 -2.000000000000000000e+00\n\
         2.500000000000000000e+00 4.250000000000000000e+00\n\
         5.000000000000000000e+00 7.500000000000000000e-01\n",
    ),
    ("pandas to_csv", ",a,b\n0,1.5,-2.0\n1,2.5,4.25\n2,5.0,0.75\n"),
    ("pandas, decimal commas", ";0;1\n0;1,5;-2,0\n1;2,5;4,25\n2;5,0;0,75\n"),
    ("pandas, named index", "CLIENT\tA\tB\n3\t1.5\t-2.0\n5\t2.5\t4.25\n8\t5.0\t0.75\n"),
    ("R write.csv", "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",2.5,4.25\n\"3\",5,0.75\n"),
    ("R write.csv2", "\"\";\"V1\";\"V2\"\n\"1\";1,5;-2\n\"2\";2,5;4,25\n\"3\";5;0,75\n"),
    ("R write.table", "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 2.5 4.25\n\"3\" 5 0.75\n"),
    ("R write.table, no quotes", "V1\tV2\n1\t1.5\t-2\n2\t2.5\t4.25\n3\t5\t0.75\n"),
    (
        "MATLAB save -ascii",
        "   1.5000000e+00  -2.0000000e+00\r\n   2.5000000e+00   4.2500000e+00\r\n   \
         5.0000000e+00   7.5000000e-01\r\n",
    ),
    ("MATLAB writetable", "Row,Var1,Var2\r\nann,1.5,-2\r\nbo,2.5,4.25\r\ncy,5,0.75\r\n"),
    ("Octave save", "# name: w\n# rows: 3\n# columns: 2\n 1.5 -2\n 2.5 4.25\n 5 0.75\n\n\n"),
    (
        "Excel, with a title and unused rows",
        "\u{feff}Round 3,,\r\n,,\r\nClient,A,B\r\nann,1.50E+00,-2\r\n,,\r\nbo,2.5,4.25\r\n\
         cy,5,0.75\r\n,,\r\n",
    ),
    ("Excel, in German", "Name;Wert 1;Wert 2\r\nJörg;1,5;-2\r\nbo;2,5;4,25\r\ncy;5;7,50E-01\r\n"),
    ("Python's csv on Windows", "1.5,-2.0\r\r\n2.5,4.25\r\r\n5.0,0.75\r\r\n"),
    ("Notepad", "\u{feff}1.5, -2 \r\n2.5, 4.25\r\n\r\n5, .75"),
];

#[test]
fn each_programs_table_gives_the_same_rows_without_a_flag_or_a_warning() {
    for (program, contents) in TABLES {
        let run = mean_of("ROWS.CSV", contents, "");
        assert_eq!((run.value(), run.json()["n"].as_u64()), (vec![3.0, 1.0], Some(3)), "{program}");
        assert!(!run.stderr.contains("warning"), "{program}: {run:?}");
    }
}

#[test]
fn names_in_a_later_column_are_pointed_out() {
    let numbered = mean_of("rows.csv", "a,client\n1.5,4\n2.5,8\n", "");
    assert_eq!(numbered.value(), [2.0, 6.0]);
    numbered.assert_says("warning: rows.csv: read column 2, `client`, as values");
    let worded = mean_of("rows.csv", "a,client\n1.5,ann\n2.5,bo\n", "");
    worded.assert_refused(&["line 2, column 2", "make it the first"]);
}

#[test]
fn a_title_is_not_taken_for_the_short_header_of_r() {
    for contents in ["Some updates\n1 5 6\n2 5 6\n3 5 6\n", "Updates,final\n3,5,6\n1,5,6\n2,5,6\n"]
    {
        assert_eq!(mean_of("rows.csv", contents, "").value(), [2.0, 5.0, 6.0], "{contents}");
    }
}

#[test]
fn a_programs_own_format_is_named() {
    let mut workbook = crate::models::npz(&[("sheet", Vec::new())]);
    for at in 0..workbook.len() - 4 {
        if workbook[at..].starts_with(b".npy") {
            workbook[at..at + 4].copy_from_slice(b".xml");
        }
    }
    for (contents, cause) in [
        (&workbook[..], "a spreadsheet as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Excel workbook"),
        (b"MATLAB 5.0 MAT-file, Platform: PCWIN64", "a MATLAB .mat file"),
        (b"RDX3\nX\n\0\0\0\x03", "R's .RData"),
    ] {
        mean_of("rows", contents, "").assert_refused(&[cause]);
    }
}

#[test]
fn configs_from_other_programs_and_editors_give_one_config() {
    let folder = Folder::with("own.toml", "task = 'quadratic'\nrounds = 10\nstep.x = 0.5\n");
    let first = folder.run("run own.toml --out out --json").json();
    for form in [
        "task = \"QUADRATIC\"\nrounds = 1e+01\nstep.x = 5.0E-01\n",
        "task = 'quadratic'\nrounds = 10.0\nstep = { x = 0.5 }",
        "# Study 3\r\r\ttask\t=\t'quadratic' \r\rrounds=10 # few\r[step]\r  x = 0.5\r",
        "task = 'quadratic'\r\r\nrounds = 10\r\r\nstep.x = 0.5\r\r\n\x1a",
    ] {
        fs::write(folder.path("own.toml"), form).unwrap();
        // The folder would refuse another config.
        assert_eq!(folder.run("run own.toml --out out --json").json(), first, "{form}");
    }
}

#[test]
fn a_habit_that_is_not_toml_is_named_with_its_line() {
    for (line, cause) in [
        ("momentum = 0,9", "a decimal point and no comma"),
        ("step = { x = 0,5 }", "a decimal point and no comma"),
        ("momentum = '0,9'", "not the text `0,9`"),
        ("momentum = .9", "starts with a digit"),
        ("rounds = 2.5", "must be a whole number"),
        ("seed = 1e17", "must be a whole number"),
        ("rounds = 3;", "semicolon"),
        ("rounds: 3", "key = value"),
        ("rounds\t3", "key = value"),
        ("My study", "start any other line with #"),
        ("% My study", "a comment starts with #"),
        ("rule = krum", "text stands in quotes"),
        ("table.header = TRUE", "lower case"),
        ("Rounds = 3", "did you mean `rounds`"),
        (r#"data = "C:\Users\ann\rows.csv""#, "single quotes"),
        (r#"data = "new\table.csv""#, "single quotes"),
    ] {
        let folder = Folder::with("own.toml", format!("\r\n{line}\r\n"));
        folder.run("run own.toml --out out").assert_refused(&["own.toml, line 2", cause]);
    }
}
