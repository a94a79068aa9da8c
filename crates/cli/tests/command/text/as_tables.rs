//! Files that read differently as updates and as a table of samples, because a row of updates is a
//! client who may be hostile. Where both give numbers for a cell, they give the same.

use crate::harness::{Folder, Run, mean_of};

/// Two features and a label. The first feature could also have its thousands grouped.
const ROWS: &str = "1.250,20,0\n2.500,-3,1\n3.125,7,0\n4.750,11,1\n5.375,2,0\n6.625,9,1\n";

/// With one more column before the label, which has one cell for each class.
fn with_column(first: &str, second: &str) -> String {
    ROWS.replace(",0\n", &format!(",{first},0\n")).replace(",1\n", &format!(",{second},1\n"))
}

fn as_updates(contents: &str) -> Run {
    mean_of("rows.csv", contents, "")
}

fn as_table(contents: &str) -> Run {
    let folder = Folder::with("rows.csv", contents);
    let config = "data = 'rows.csv'\nrule = 'mean'\nclients = 1\nhidden = 16\nrounds = 1";
    std::fs::write(folder.path("table.toml"), config).unwrap();
    folder.run("run table.toml --out out --json")
}

/// The loss after a round of training, which depends on every feature.
#[track_caller]
fn learnt(contents: &str) -> f64 {
    as_table(contents).json()["test_loss"].as_f64().unwrap()
}

#[test]
fn points_between_semicolons_warn_in_updates_and_stop_a_table() {
    let contents = ROWS.replace(',', ";");
    let updates = as_updates(&contents);
    assert_eq!(updates.value(), [3.9375, 46.0 / 6.0, 0.5]);
    updates.assert_says("line 1: `1.250` may be a fraction or have its thousands grouped; read a");
    as_table(&contents).assert_refused(&["line 1, column 1: `1.250`", "decimal_comma"]);
}

#[test]
fn commas_between_semicolons_are_fractions_and_only_updates_warn() {
    let contents = ROWS.replace(',', ";").replace('.', ",");
    let updates = as_updates(&contents);
    assert_eq!(updates.value(), as_updates(ROWS).value());
    updates.assert_says("`1,250` may be a fraction");
    assert_eq!(learnt(&contents), learnt(ROWS));
    assert_ne!(learnt(ROWS), learnt(&ROWS.replace("3.125", "3125")));
}

#[test]
fn rows_without_a_mark_vote_on_it_only_in_updates() {
    let contents = "1,250\t20\t0\n0,5\t-3\t1\n3\t7\t0\n4\t11\t1\n5\t2\t0\n9\t9\t1\n";
    let run = Folder::with("rows.csv", contents).run("aggregate rows.csv --rule cwtm -f 1");
    run.assert_refused(&["line 1, column 1: `1,250` may be a fraction"]);
    assert_eq!(learnt(contents), learnt(&contents.replace(',', ".")));
}

#[test]
fn what_a_table_skips_with_a_note_stops_updates() {
    let floats =
        "1.25,20.0,0.0\n2.5,-3.0,1.0\n3.125,7.0,0.0\n4.75,11.0,1.0\n5.375,2.0,0.0\n6.625,9.0,1.0\n";
    let indexed = floats.lines().zip(0..).map(|(row, at)| format!("{at},{row}\n")).collect();
    let header = "a,b,label\n";
    for (contents, note, cause) in [
        (format!("0,1,2\n{floats}"), "as the header", "--header yes"),
        (indexed, "index column 0", "--names yes"),
        (format!("{header}{ROWS}{header}"), "repeated header line 8", "`a` is not a number"),
        (format!("{ROWS}Total,46,3\n"), "line 7 as a footer", "`Total` is not a number"),
        (with_column("x", "y"), "text column 2", "nor is the rest of this column"),
    ] {
        assert_eq!(learnt(&contents), learnt(ROWS), "{contents}");
        as_table(&contents).assert_says(note);
        as_updates(&contents).assert_refused(&[cause]);
    }
}

#[test]
fn a_question_mark_and_booleans_are_values_only_in_a_table() {
    let unknown = ROWS.replace(",7,", ",?,");
    assert_eq!(learnt(&unknown), learnt(&ROWS.replace(",7,", ",,")));
    as_updates(&unknown).assert_refused(&["`?` is not a number"]);

    let worded = with_column("False", "True");
    assert_eq!(learnt(&worded), learnt(&with_column("0", "1")));
    as_updates(&worded).assert_refused(&["`False` is not a number"]);
}

#[test]
fn an_empty_row_or_an_infinity_is_a_faulty_client_and_no_sample() {
    let (gap, infinite) = (format!("{ROWS},,\n"), format!("{ROWS}inf,1,0\n"));
    for contents in [&gap, &infinite] {
        as_updates(contents).assert_refused(&["1 faulty row", "line 7"]);
    }
    assert_eq!(learnt(&gap), learnt(ROWS));
    as_table(&infinite).assert_refused(&["`inf` is too large for a feature"]);
}

#[test]
fn a_summary_in_german_is_a_client_but_no_sample() {
    let named: String =
        ROWS.lines().zip('a'..).map(|(row, name)| format!("{name},{row}\n")).collect();
    let contents = named + "Summe,23.625,46,3\n";
    as_updates(&contents).assert_says("`a` to `Summe`");
    as_table(&contents).assert_says("skipped line 7 as a footer");
}

#[test]
fn a_quotation_over_rows_stops_updates_and_is_one_cell_of_a_table() {
    let contents = with_column("x", "y").replacen(",x,", ",\"x\n7,8,9\ny\",", 1);
    as_updates(&contents).assert_refused(&["takes in the row `7,8,9`"]);
    assert_eq!(learnt(&contents), learnt(ROWS));
}

#[test]
fn lone_commas_are_in_doubt_only_in_updates() {
    let contents = "1,0\n7,1\n3,0\n9,1\n5,0\n2,1\n";
    as_updates(contents).assert_says("may be two values or one with a decimal comma");
    assert_eq!(learnt(contents), learnt(&contents.replace(',', "\t")));
}

#[test]
fn every_row_of_updates_votes_on_the_separator_and_the_last_rows_of_a_table() {
    let contents = ROWS.repeat(5) + &"9;9;1\n".repeat(20);
    as_updates(&contents).assert_refused(&["line 31: rows differ in length"]);
    as_table(&contents).assert_refused(&["rows.csv: "]);
}
