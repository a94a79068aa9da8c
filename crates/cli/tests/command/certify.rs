//! `byzopt certify`.

use serde_json::{Value, json};

use crate::harness::{Folder, Run};

fn certify(clients: &str, arguments: &str) -> Run {
    Folder::with_clients(clients).run(&format!("certify rows.csv --json {arguments}"))
}

/// Checks the ratio, and returns the other keys.
#[track_caller]
fn with_ratio(mut json: Value, expected: f64) -> Value {
    let ratio = json.as_object_mut().unwrap().remove("ratio").unwrap().as_f64().unwrap();
    assert!((ratio - expected).abs() <= 1e-9 * expected, "{ratio} is not {expected}");
    json
}

#[test]
fn indices_are_as_given_and_kappa_is_after_dropping() {
    let json = with_ratio(certify("nan 0 0 1 1 1", "--rule cwmed -f 2").json(), 1.0);
    let subset = json["subset"].as_array().unwrap();
    assert_eq!((subset.len(), &subset[..2]), (4, &[json!(1), json!(2)][..]));
    let expected = json!({
        "unbounded": false, "subset": subset, "exact": true, "kappa": 1.0, "holds": true,
        "n": 5, "f": 1, "dropped": [0],
    });
    assert_eq!(json, expected);
}

#[test]
fn a_rule_without_a_bound_is_measured_but_not_judged() {
    let json = with_ratio(certify("1 1 -2 20 30", "--rule tm -f 2").json(), 200.0);
    assert_eq!(json["subset"], json!([0, 1, 2]));
    assert_eq!([json.get("kappa"), json.get("holds")], [Some(&Value::Null); 2]);
}

#[test]
fn a_given_kappa_decides_the_exit_code() {
    let test = |kappa| certify("1 1 -2 20 30", &format!("--rule tm -f 2 --kappa {kappa}"));
    let refuted = test("199").json_with_code(1);
    assert_eq!((&refuted["holds"], &refuted["kappa"]), (&json!(false), &json!(199.0)));
    assert_eq!(test("201").json()["holds"], true);
    for bad in ["-1", "nan", "inf", "big"] {
        test(bad).assert_refused(&["--kappa", "finite"]);
    }
}

#[test]
fn an_unbounded_ratio_is_null() {
    let json = certify("5 5 5 5 10", "--rule mean -f 1").json();
    assert_eq!((json.get("ratio"), &json["unbounded"]), (Some(&Value::Null), &json!(true)));
    let text = Folder::with_clients("5 5 5 5 10").run("certify rows.csv --rule mean -f 1").stdout;
    assert!(text.contains("ratio   unbounded\nsubset  0 1 2 3\n"), "{text}");
}

#[test]
fn rounding_is_no_violation() {
    for rule in ["mean", "cwmed", "cwtm", "krum", "gm", "tm", "rfa", "nnm+cwtm"] {
        assert_eq!(certify("5 5 5 5 5 5 5", &format!("--rule {rule} -f 1")).json()["ratio"], 0.0);
    }
    let one_ulp_apart = "1 ".repeat(12) + &"1.0000000000000002 ".repeat(13);
    assert_eq!(certify(&one_ulp_apart, "--rule cwtm -f 7").json()["holds"], true);
}

#[test]
fn the_largest_floats_leave_the_ratio_finite() {
    let json = certify("1 2 4 1.7e308 -1.7e308", "--rule cwtm -f 2").json();
    assert!(json["ratio"].is_f64() && json["holds"] == true, "{json}");
}

#[test]
fn a_search_says_that_it_is_one() {
    let clients: Vec<String> = (1..=60).map(|i| (i * i).to_string()).collect();
    let run = certify(&clients.join(" "), "--rule cwtm -f 20");
    assert_eq!(run.json()["exact"], false);
    run.assert_says("lower bound");
}
