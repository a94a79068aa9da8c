//! The Coq proofs against the Rust code. These tests need Coq and the compiled proofs, so they are
//! ignored; `.ci/coq` runs them.

mod bounds;
mod instances;
mod kernels;
mod rules;
mod solvers;
mod theorems;
mod weights;

use std::path::Path;
use std::process::Command;
use std::str::FromStr;

const PROOFS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/coq");

/// What Coq prints for a script. It is kept as `name`.v, for a look after a failure.
fn run(name: &str, script: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.v"));
    std::fs::write(&path, script).unwrap();
    let output = Command::new("coqc")
        .args(["-q", "-noglob", "-w", "-inexact-float", "-Q", PROOFS, "Byzopt"])
        .arg(&path)
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .output()
        .expect("coqc does not start: run `.ci/coq install`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Has Coq compute each term, a list of numbers, and returns them beside what came with the term.
fn evaluate<N: FromStr, T>(name: &str, cases: Vec<(String, T)>) -> Vec<(String, Vec<N>, T)> {
    let mut script =
        "From Coq Require Import QArith Floats. From Byzopt Require Import Evaluate.\n\
        Open Scope nat_scope. Set Printing Depth 100000.\n"
            .to_owned();
    script.extend(cases.iter().map(|(term, _)| format!("Eval vm_compute in ({term}).\n")));
    let output = run(name, &script).replace("%Z", "").replace("%float", "");
    let list = |answer: &str| -> Vec<N> {
        let (value, _type) = answer.split_once(':').unwrap();
        let words = value.split(|c: char| c.is_whitespace() || "[;]()".contains(c));
        let number = |word: &str| word.parse().unwrap_or_else(|_| panic!("not a number: {value}"));
        words.filter(|word| !word.is_empty()).map(number).collect()
    };
    let lists: Vec<Vec<N>> = output.split('=').skip(1).map(list).collect();
    assert!(!cases.is_empty() && lists.len() == cases.len(), "{output}");
    cases.into_iter().zip(lists).map(|((term, rest), list)| (term, list, rest)).collect()
}

/// Each term, a list of floats, has to give the values beside it.
fn assert_near(name: &str, cases: Vec<(String, Vec<f64>)>, tolerance: f64) {
    for (term, coq, rust) in evaluate::<f64, _>(name, cases) {
        let near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (1.0 + b.abs());
        let agree = coq.len() == rust.len() && coq.iter().zip(&rust).all(near);
        assert!(agree, "{term}\n Coq: {coq:?}\nRust: {rust:?}");
    }
}

/// Binds n, f, d and the rows x for `term`.
fn given<N>(rows: &[Vec<N>], f: usize, show: impl Fn(&N) -> String, term: &str) -> String {
    let (n, d) = (rows.len(), rows[0].len());
    let values = list(rows.iter().map(|row| list(row.iter().map(&show))));
    format!("let n := {n} in let f := {f} in let d := {d} in let x := rows_of {values} in {term}")
}

fn float(value: f64) -> String {
    format!("({value:e})%float")
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join("; "))
}
