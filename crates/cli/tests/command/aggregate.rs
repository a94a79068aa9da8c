//! `byzopt aggregate`.

use std::fs;

use serde_json::json;

use crate::harness::{Folder, npy_f32};

#[test]
fn rules_give_their_known_answers() {
    let cases = [
        ("0 1 3 7 8", 1, "krum", 3.0),
        ("0 1 3 7 8", 1, "krum(variant=blanchard)", 1.0),
        ("1 2 4 8", 1, "cwmed", 3.0),
        ("1 2 4 8 NaN", 1, "cwtm", 3.75),
        ("1 2 4 8 NaN", 1, "cwmed", 3.0),
        ("1 2 4 8 NaN", 1, "krum", 4.0),
        ("1000 1000 1000 1000 0", 1, "gm", 1000.0),
        ("1000 1000 1000 1000 0", 1, "rfa", 1000.0),
        ("0 0 0 10 20", 2, "gm", 0.0),
        ("1 1 -2 20 30", 2, "tm", 20.0),
        ("1e-170 0 0 0 0", 1, "krum", 0.0),
    ];
    for (clients, f, rule, answer) in cases {
        let arguments = format!("aggregate rows.csv --rule {rule} -f {f} --json");
        let value = Folder::with_clients(clients).run(&arguments).value();
        assert_eq!(value, [answer], "{rule} of {clients}");
    }
}

#[test]
fn clustered_f32_rows_do_not_cancel() {
    let file = npy_f32("(5,)", &[10005.0, 10000.0, 10001.0, 10001.25, 10001.75]);
    let folder = Folder::with("rows.npy", file);
    let krum = |rule| folder.run(&format!("aggregate rows.npy --rule {rule} -f 1 --json")).value();
    assert_eq!((krum("krum"), krum("krum(variant=blanchard)")), (vec![10001.0], vec![10001.25]));
}

#[test]
fn json_reports_what_is_left_after_dropping() {
    let folder = Folder::with("rows.csv", "ann,1\nbo,inf\ncy,2\ndi,4\ned,8\nflo,9\n");
    let run = folder.run("aggregate rows.csv --rule cwtm -f 2 --json");
    let expected =
        json!({ "value": [14.0 / 3.0], "n": 5, "f": 1, "kappa": 1.0 / 3.0, "dropped": [1] });
    assert_eq!(run.json(), expected);
    run.assert_says("dropped row 1 (`bo`, line 2)");
}

#[test]
fn more_faulty_rows_than_f_are_refused() {
    let run = Folder::with_clients("1 2 4 NaN inf").run("aggregate rows.csv --rule cwtm -f 1");
    run.assert_refused(&["2 faulty rows, but f is 1", "rows 3 (line 4), 4 (line 5)"]);
}

#[test]
fn a_rule_without_a_bound_has_a_null_kappa_and_a_warning() {
    let run = Folder::with_clients("1 1 -2 20 30").run("aggregate rows.csv --rule tm -f 2 --json");
    assert_eq!(run.json().get("kappa"), Some(&json!(null)));
    run.assert_says("not robust");
}

#[test]
fn plain_output_is_one_line_of_values() {
    let folder = Folder::with("rows.csv", "1.5,-2\n2.5,7\n0.5,3\n");
    let run = folder.run("aggregate rows.csv --rule cwmed -f 1");
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("1.5,3.0\n", ""));
}

#[test]
fn out_keeps_the_precision_and_creates_the_folder() {
    let folder = Folder::with("rows.npy", npy_f32("(3, 2)", &[0.1, 1.0, 0.1, 2.0, 5.0, 3.0]));
    let write =
        |out| folder.run(&format!("aggregate rows.npy --rule cwmed -f 1 --json --out {out}"));
    assert_eq!(write("new/a.npy").json(), json!({ "n": 3, "f": 1, "kappa": 1.0, "dropped": [] }));
    let array = npyz::NpyFile::new(fs::File::open(folder.path("new/a.npy")).unwrap()).unwrap();
    assert_eq!(array.shape(), [2]);
    assert_eq!(array.into_vec::<f32>().unwrap(), [0.1, 2.0]);

    write("new/a.csv").json();
    assert_eq!(fs::read_to_string(folder.path("new/a.csv")).unwrap(), "0.10000000149011612,2.0\n");
    assert_eq!(fs::read_dir(folder.path("new")).unwrap().count(), 2);
    write("a.txt").assert_refused(&["a.txt", ".npy or .csv"]);
}

#[test]
fn out_never_replaces_the_input() {
    let folder = Folder::with_clients("1 2 3");
    for out in ["rows.csv", "./rows.csv", "new/../rows.csv"] {
        let run = folder.run(&format!("aggregate rows.csv --rule cwmed -f 1 --out {out}"));
        run.assert_refused(&["this is the input file"]);
    }
    assert_eq!(fs::read_to_string(folder.path("rows.csv")).unwrap(), "1\n2\n3");
}

#[cfg(unix)]
#[test]
fn out_treats_permissions_and_links_as_a_plain_write_does() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with_clients("1 2 3");
    let write =
        |out| folder.run(&format!("aggregate rows.csv --rule cwmed -f 1 --json --out {out}"));
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    write("a.csv").json();
    assert_eq!(mode("a.csv"), mode("rows.csv"));

    fs::write(folder.path("a.csv"), "old").unwrap();
    fs::set_permissions(folder.path("a.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("a.csv", folder.path("link.csv")).unwrap();
    write("link.csv").json();
    assert_eq!(fs::read_to_string(folder.path("a.csv")).unwrap(), "2.0\n");
    assert_eq!(mode("a.csv"), 0o640);

    symlink("rows.csv", folder.path("input.csv")).unwrap();
    write("input.csv").assert_refused(&["this is the input file"]);
}

#[test]
fn the_seed_sets_the_buckets() {
    let folder = Folder::with_clients("1 2 4 8 16 32");
    let outputs = |command: &str| -> Vec<String> {
        let arguments = format!("{command} rows.csv --rule bucket+cwmed -f 1 --json --seed");
        (0..4).map(|seed| folder.run(&format!("{arguments} {seed}")).json().to_string()).collect()
    };
    for command in ["aggregate", "certify"] {
        let first = outputs(command);
        assert!(first == outputs(command) && first.iter().any(|other| *other != first[0]));
    }
}
