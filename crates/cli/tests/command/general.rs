//! What holds for every command: global flags, streams and bad input.

use std::process::Stdio;

use crate::harness::{Folder, npy_f32};

/// Enough work to be split between threads.
fn large_file() -> Folder {
    let values: Vec<f32> = (0..11 * 40_000).map(|i| (i as f32).sin()).collect();
    Folder::with("rows.npy", npy_f32("(11, 40000)", &values))
}

#[test]
fn version_and_help_go_to_standard_output() {
    let folder = Folder::empty();
    assert_eq!(folder.run("--version").stdout, format!("byzopt {}\n", env!("CARGO_PKG_VERSION")));
    assert!(folder.run("--help").stdout.contains("aggregate"));
}

#[test]
fn global_flags_stand_on_either_side_of_the_command() {
    let folder = Folder::empty();
    let before = folder.run("--json --threads 2 kappa -n 5 -f 1");
    assert_eq!(before.json(), folder.run("kappa -n 5 -f 1 --threads 2 --json").json());
    folder.run("--threads 0 kappa -n 5 -f 1").assert_refused(&["--threads"]);
}

#[test]
fn one_thread_and_four_give_the_same_bits() {
    let folder = large_file();
    for rule in ["mean", "cwmed", "cwtm", "krum", "gm", "tm", "rfa", "nnm+cwtm"] {
        for command in ["aggregate", "certify"] {
            let [one, four] = [1, 4].map(|threads| {
                folder.run(&format!(
                    "{command} rows.npy --rule {rule} -f 3 --json --threads {threads}"
                ))
            });
            assert_eq!(one.code, Some(0), "{}", one.stderr);
            assert!(one.stdout == four.stdout, "{command} {rule}");
        }
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = large_file();
    let mut command = folder.command("aggregate rows.npy --rule cwtm -f 3");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_bad_file_is_refused_with_cause_and_place() {
    let cases: [(&[u8], &[&str]); 10] = [
        (b"", &["rows.csv: ", "empty"]),
        (b"\n# nothing\n \n", &["rows.csv: ", "empty"]),
        (b"a,b\n", &["rows.csv, line 1", "no row of numbers"]),
        (b"1,2,3\n4,5\n6,7,8\n", &["rows.csv, line 2: ", "2 cells", "line 1 has 3"]),
        (b"4,5\n1,2,3\n6,7,8\n", &["rows.csv, line 1: ", "differ in length"]),
        (b"1,2\n3\n4,5\n", &["rows differ in length", "line 2"]),
        (b"1,2,3\r\n\r\n4,five,6\r\n7,8,9\r\n", &["rows.csv, line 3, column 2: ", "`five`"]),
        (b"a,b\n1,\n2,\n", &["column 2", "empty in every row"]),
        (b"PK\x03\x04\x14", &["rows.csv: ", "zip archive"]),
        (b"\x80\x04\x95\x00\x00", &["rows.csv: ", "a Python pickle"]),
    ];
    for command in ["aggregate", "certify"] {
        let arguments = format!("{command} rows.csv --rule cwtm -f 0 --json");
        Folder::empty().run(&arguments).assert_refused(&["rows.csv: cannot read it"]);
        for (contents, fragments) in cases {
            Folder::with("rows.csv", contents).run(&arguments).assert_refused(fragments);
        }
    }
}

#[test]
fn a_bad_rule_or_f_is_refused() {
    let folder = Folder::with_clients("1 100 100");
    for command in ["aggregate rows.csv", "certify rows.csv", "kappa -n 3"] {
        let run = |rest: &str| folder.run(&format!("{command} {rest}"));
        run("--rule krun -f 1").assert_refused(&["--rule", "krun", "`krum`"]);
        run("--rule median -f 1").assert_refused(&["`cwmed`", "`gm`"]);
        run("--rule cwmed -f 2").assert_refused(&["n=3", "f=2"]);
        run("--rule cwmed -f -1").assert_refused(&["invalid value '-1'"]);
    }
}
