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
        ("--rule monna -n 5 -f 2", json!(["conditional", 8.0, 2.0])),
        ("--rule bucket+mean -n 4 -f 0", json!(["in-expectation", 1.0 / 3.0, 0.0])),
    ];
    for (arguments, expected) in cases {
        let entry = kappa(arguments);
        let found = ["guarantee", "kappa", "lower_bound"].map(|key| entry.get(key).unwrap());
        assert_eq!(json!(found), expected, "{arguments}");
    }
}

#[test]
fn the_table_holds_every_rule_as_it_is_reported_alone() {
    let table = kappa("-n 25 -f 5");
    let text = Folder::empty().run("kappa -n 25 -f 5").stdout;
    let entries = table["rules"].as_array().unwrap();
    assert_eq!(entries.len(), byzopt::RuleSpec::catalogue().len());
    assert_eq!(table["lower_bound"], 5.0 / 15.0);
    for entry in entries {
        let rule = entry["rule"].as_str().unwrap();
        assert_eq!(*entry, kappa(&format!("--rule {rule} -n 25 -f 5")));
        assert!(text.contains(&format!("\n{rule} ")), "{text}");
    }
}

#[test]
fn a_rule_that_refuses_the_size_is_left_out_of_the_table() {
    let run = Folder::empty().run("kappa -n 25 -f 7");
    run.assert_says("left out `bulyan`: `bulyan` needs 31 rows");
    assert!(run.code == Some(0) && !run.stdout.contains("bulyan"), "{run:?}");
    Folder::empty().run("kappa --rule bulyan -n 25 -f 7").assert_refused(&["31 rows"]);
}

#[test]
fn a_weaker_kappa_is_told_but_never_judged_by() {
    let folder = Folder::with_clients("900 1 2 3 4 5 6");
    for (rule, terms) in [("monna", "kappa=4 only if its pivot"), ("bucket+cwtm", "in expectation")]
    {
        for command in ["aggregate rows.csv", "certify rows.csv", "falsify -n 7 --tries 200"] {
            let run = folder.run(&format!("{command} --rule {rule} -f 1 --json"));
            assert_eq!(run.json().get("kappa"), Some(&Value::Null), "{run:?}");
            run.assert_says(terms);
        }
    }
}

#[test]
fn extreme_counts_are_answered_or_refused() {
    let table = kappa(&format!("-n {} -f {}", u32::MAX, u32::MAX / 2));
    for entry in table["rules"].as_array().unwrap() {
        let has_none = entry["guarantee"] == "none" || entry["guarantee"] == "unknown";
        assert_eq!(entry["kappa"].is_f64(), !has_none, "{entry}");
    }
    Folder::empty().run("kappa -n 0 -f 0").assert_refused(&["n=0"]);
}
