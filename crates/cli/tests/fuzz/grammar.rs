//! The names of rules, attacks and solvers.

use std::fmt::Display;
use std::str::FromStr;

use byzopt::{Rows, RuleSpec};
use byzopt_fed::{Attack, Solver};

use crate::damage::damage;

/// What is accepted has a spelling that reads back as itself.
fn parse<T: FromStr + Display>(bytes: &[u8]) -> Option<T> {
    let parsed: T = String::from_utf8_lossy(bytes).parse().ok()?;
    let spelling = parsed.to_string();
    assert_eq!(spelling.parse::<T>().ok().map(|again| again.to_string()), Some(spelling));
    Some(parsed)
}

const ROWS: [f64; 7] = [1.0, 2.0, 4.0, -3.0, 0.0, 5.0, 1e300];

#[test]
fn a_damaged_rule_is_refused_or_gives_a_finite_value() {
    let good = [
        "arc+nnm+rfa(steps=8, nu=1e-6, start=mean)",
        "bucket(size=2)+cwtm",
        "multikrum(keep=3,variant=blanchard)",
        "clip(radius=2.5)+monna(pivot=1)",
        "cclip(radius=10,steps=2)",
    ];
    let rows = Rows::from_flat(&ROWS, ROWS.len()).unwrap();
    damage(&good, |bytes| {
        let output = parse::<RuleSpec>(bytes)
            .and_then(|rule| byzopt::aggregate(&rows, &rule.to_string(), 1).ok());
        output.inspect(|output| assert!(output[0].is_finite())).is_some()
    });
}

#[test]
fn a_damaged_attack_is_refused_or_forges_its_rows() {
    let good = ["alie(eta=search)", "ipm(eta=11)", "mimic(client=1)", "gaussian(mean=0,std=1)"];
    let (rows, rule) = (Rows::from_flat(&ROWS[..6], 6).unwrap(), "krum".parse().unwrap());
    damage(&good, |bytes| {
        let forge = |attack: Attack| attack.forge(&rows, 2, &byzopt::Context::new(2), Some(&rule));
        let forged = parse(bytes).and_then(|attack| forge(attack).ok());
        forged.inspect(|rows| assert_eq!(rows.concat().len(), 2)).is_some()
    });
}

#[test]
fn a_damaged_solver_is_refused_or_reads_back() {
    let good = ["br-fedbip(refresh=64,p=0.5)", "fednest(inner=1,terms=5,local=5)"];
    damage(&good, |bytes| parse::<Solver>(bytes).is_some());
}
