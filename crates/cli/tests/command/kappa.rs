//! `byzopt kappa`.

use serde_json::{Value, json};

use crate::harness::Folder;

fn kappa(arguments: &str) -> Value {
    Folder::empty().run(&format!("kappa --json {arguments}")).json()
}

#[test]
fn one_rule_has_its_kind_its_kappa_and_the_lower_bound() {
    let cases = [
        ("--rule CWTM -n 25 -f 7", json!(["at-most", 7.0 / 11.0, 7.0 / 11.0])),
        ("--rule mean -n 5 -f 0", json!(["at-most", 0.0, 0.0])),
        ("--rule tm -n 6 -f 1", json!(["unknown", null, 0.25])),
        ("--rule tm -n 5 -f 2", json!(["none", null, 2.0])),
    ];
    for (arguments, expected) in cases {
        let entry = kappa(arguments);
        let found = ["guarantee", "kappa", "lower_bound"].map(|key| entry.get(key).unwrap());
        assert_eq!(json!(found), expected, "{arguments}");
    }
}

#[test]
fn the_table_holds_every_rule_as_it_is_reported_alone() {
    let table = kappa("-n 25 -f 7");
    let text = Folder::empty().run("kappa -n 25 -f 7").stdout;
    let entries = table["rules"].as_array().unwrap();
    assert_eq!(entries.len(), byzopt::RuleSpec::all().len());
    assert_eq!(table["lower_bound"], 7.0 / 11.0);
    for entry in entries {
        let rule = entry["rule"].as_str().unwrap();
        assert_eq!(*entry, kappa(&format!("--rule {rule} -n 25 -f 7")));
        assert!(text.contains(&format!("\n{rule} ")), "{text}");
    }
}

#[test]
fn extreme_counts_are_answered_or_refused() {
    let table = kappa(&format!("-n {} -f {}", u32::MAX, u32::MAX / 2));
    for entry in table["rules"].as_array().unwrap() {
        assert_eq!(entry["kappa"].is_f64(), entry["guarantee"] == "at-most", "{entry}");
    }
    Folder::empty().run("kappa -n 0 -f 0").assert_refused(&["n=0"]);
}
