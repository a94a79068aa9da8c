//! Text files that have two readings.

use serde_json::json;

use crate::harness::{Folder, mean_of};

/// A file, and the flag and the mean of each reading: first the literal one.
type Doubt = (&'static str, [(&'static str, &'static [f64]); 2]);

#[track_caller]
fn assert_flags_settle((contents, readings): Doubt) {
    for (flag, mean) in readings {
        let run = mean_of("rows.csv", contents, flag);
        assert_eq!(run.value(), mean, "{contents} with {flag}");
        assert!(!run.stderr.contains("warning"), "{contents} with {flag}: {run:?}");
    }
}

#[test]
fn strong_signs_against_the_literal_reading_stop_the_command() {
    let doubts: [Doubt; 8] = [
        ("0,1\n2.5,4.0\n3.5,1.0\n", [("--header no", &[2.0, 2.0]), ("--header yes", &[3.0, 2.5])]),
        ("0\n0.501953125\n2.498046875\n", [("--header no", &[1.0]), ("--header yes", &[1.5])]),
        ("x,0,1\ny,3.0,2.0\n", [("--header no", &[1.5, 1.5]), ("--header yes", &[3.0, 2.0])]),
        ("0,2.5\n1,4.0\n2,2.5\n", [("--names no", &[1.0, 3.0]), ("--names yes", &[3.0])]),
        ("x\n1,5\n2,25\n", [("--decimal point", &[1.5, 15.0]), ("--decimal comma", &[1.875])]),
        ("-0,5\n2,5\n", [("--decimal point", &[1.0, 5.0]), ("--decimal comma", &[1.0])]),
        ("1,250\t7\n", [("--decimal point", &[1250.0, 7.0]), ("--decimal comma", &[1.25, 7.0])]),
        ("\"1,250\"\n", [("--decimal point", &[1250.0]), ("--decimal comma", &[1.25])]),
    ];
    for doubt @ (contents, [(literal, _), (other, _)]) in doubts {
        mean_of("rows.csv", contents, "").assert_refused(&["rows.csv, line ", literal, other]);
        assert_flags_settle(doubt);
    }
}

#[test]
fn weak_signs_leave_the_literal_reading_with_a_warning() {
    let doubts: [Doubt; 6] = [
        ("0\n2\n4\n", [("--header no", &[2.0]), ("--header yes", &[3.0])]),
        ("0,1,2\n4,5,8\n", [("--header no", &[2.0, 3.0, 5.0]), ("--header yes", &[4.0, 5.0, 8.0])]),
        (
            "0,5,-1\n1,6,-2\n2,7,-3\n",
            [("--names no", &[1.0, 6.0, -2.0]), ("--names yes", &[6.0, -2.0])],
        ),
        ("17,2.5\n4,4.0\n9,2.5\n", [("--names no", &[10.0, 3.0]), ("--names yes", &[3.0])]),
        ("1,5\n2,25\n", [("--decimal point", &[1.5, 15.0]), ("--decimal comma", &[1.875])]),
        ("1.250;7\n", [("--decimal point", &[1.25, 7.0]), ("--decimal comma", &[1250.0, 7.0])]),
    ];
    for doubt @ (contents, [(_, mean), (other, _)]) in doubts {
        let run = mean_of("rows.csv", contents, "");
        assert_eq!(run.value(), mean, "{contents}");
        run.assert_says(other);
        assert_flags_settle(doubt);
    }
}

#[test]
fn one_column_with_some_decimal_commas_needs_the_flag() {
    let mean = |flag| mean_of("rows.csv", "1,5\n2\n5,5\n", flag);
    mean("").assert_refused(&["--decimal comma"]);
    assert_eq!(mean("--decimal comma").value(), [3.0]);
}

#[test]
fn a_row_of_empty_cells_is_a_faulty_client_unless_it_is_declared_a_gap() {
    let folder = Folder::with("rows.csv", "1.5,2\n,\n2.5,4\n9,9\n");
    let run = |flag| folder.run(&format!("aggregate rows.csv --rule cwmed -f 1 --json {flag}"));
    let (faulty, gap) = (run(""), run("--skip-empty-rows").json());
    faulty.assert_says("--skip-empty-rows");
    assert_eq!((&faulty.json()["dropped"], &faulty.json()["f"]), (&json!([1]), &json!(0)));
    assert_eq!((&gap["dropped"], &gap["n"], &gap["f"]), (&json!([]), &json!(3), &json!(1)));
}

#[test]
fn a_bare_name_on_top_and_a_total_below_are_not_guessed_at() {
    let titled = |flag| mean_of("rows.csv", "Updates,,\nann,2,4\nbo,4,8\n", flag);
    titled("").assert_refused(&["line 1", "--header yes"]);
    assert_eq!(titled("--header yes").value(), [3.0, 6.0]);

    let summed = |flag| mean_of("rows.csv", "ann,2\nbo,4\nTotal,6\n", flag);
    summed("").assert_refused(&["line 3", "`Total`", "--names yes"]);
    assert_eq!(summed("--names yes").value(), [4.0]);
}
