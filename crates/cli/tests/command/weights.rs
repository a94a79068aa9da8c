//! `--weights`, `--cap-weights` and `--explain`.

use serde_json::{Value, json};

use crate::harness::Folder;
use crate::models::{floats, run_on, safetensors};

fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-6, "{found} and {expected}");
}

fn models(values: &[f32]) -> Vec<Vec<u8>> {
    values.iter().map(|&x| safetensors(json!({}), &[("w", "F32", &[1], floats(&[x]))])).collect()
}

#[test]
fn rows_and_models_take_weights_and_the_certificate_tests_them() {
    // Cutting 3 of 10 from each end leaves 3 of the second value and 1 of the third.
    let (folder, flags) =
        (Folder::with_clients("1 2 6 1e30"), "--rule cwtm -f 1 --weights 3,3,2,2");
    let rows = folder.run(&format!("aggregate rows.csv {flags} --json")).json();
    let files = run_on(&models(&[1.0, 2.0, 6.0, 1e30]), &format!("aggregate {flags}")).1.json();
    assert_eq!((&rows["value"], &files["value"]["w"]), (&json!([3.0]), &json!([3.0])));
    assert_near(&rows["kappa"], 0.75);
    assert_near(&folder.run(&format!("kappa -n 4 {flags} --json")).json()["kappa"], 0.75);

    // Without a heavy client, the far one holds 2 of 7, which gives the ratio 2/5.
    let certificate = folder.run(&format!("certify rows.csv {flags} --json")).json();
    assert_eq!(
        (&certificate["holds"], &certificate["subset"].as_array().unwrap().len()),
        (&json!(true), &3)
    );
    assert_near(&certificate["ratio"], 2.0 / 5.0);
    assert_near(
        &run_on(&models(&[1.0, 2.0, 6.0, 1e30]), &format!("certify {flags}")).1.json()["ratio"],
        0.4,
    );
}

#[test]
fn too_heavy_a_client_is_refused_until_it_is_capped() {
    let (folder, command) =
        (Folder::with_clients("0 4 8 12"), "aggregate rows.csv --rule mean -f 1 --json");
    folder.run(&format!("{command} --weights 900,20,10,10")).assert_refused(&[
        "95.7%",
        "cap_weights",
        "--cap-weights",
    ]);
    let capped = folder.run(&format!("{command} --weights 900,20,10,10 --cap-weights 1/3"));
    capped.assert_says("the capped weights are 20,20,10,10");
    assert_near(&capped.json()["value"][0], 280.0 / 60.0);
    for (flags, cause) in [
        ("--weights 1,1,1", "3 weights for 4 clients"),
        ("--weights 1,-1,1,1", "weight 1 is -1"),
        ("--weights 1,nan,1,1", "weight 1 is NaN"),
        ("--weights 1,1,1,1 --cap-weights 0.5", "below 0.5"),
        ("--cap-weights 0.3", "--weights"),
    ] {
        folder.run(&format!("{command} {flags}")).assert_refused(&[cause]);
    }
    let krum = run_on(&models(&[1.0, 2.0, 3.0]), "aggregate --rule krum -f 1 --weights 1,1,1").1;
    krum.assert_refused(&["`krum` takes no weights", "cwtm, gm"]);
}

#[test]
fn a_weighted_witness_replays() {
    let (folder, flags) =
        (Folder::empty(), "--rule cwtm -f 1 --weights 3,3,2,2 --kappa 0.6 --json");
    let search = folder.run(&format!("falsify -n 4 {flags} --witness rows.npy"));
    search.assert_says("-f 1 --weights 3,3,2,2 --kappa 0.6");
    assert_eq!(search.json_with_code(1)["refuted"], true);
    assert_near(&folder.run(&format!("certify rows.npy {flags}")).json_with_code(1)["ratio"], 0.75);
}

#[test]
fn explain_has_a_place_for_every_client_and_ranks_the_farthest_first() {
    let values = [1.0, f32::NAN, 2.0, 4.0, 50.0, 3.0];
    let (folder, run) = run_on(&models(&values), "aggregate --rule cwtm -f 2 --explain");
    let rows = Folder::with_clients("1 nan 2 4 50 3")
        .run("aggregate rows.csv --rule cwtm -f 2 --explain --json");
    for report in [run.json(), rows.json()] {
        assert_eq!(report["distances"], json!([2.0, null, 1.0, 1.0, 47.0, 0.0]));
        for (client, share) in [0.0, 0.0, 1.0, 1.0, 0.0, 1.0].into_iter().enumerate() {
            assert_near(&report["influence"][client], share / 3.0);
        }
    }
    let text =
        folder.run("aggregate 0 1 2 3 4 5 --rule krum -f 2 --explain --out m.safetensors").stdout;
    let lines = Vec::from_iter(
        text.lines().skip(2).map(|line| Vec::from_iter(line.split_whitespace()).join(" ")),
    );
    assert_eq!(
        lines[..3],
        ["client distance influence path", "1 dropped 0.0000 1", "4 48 0.0000 4"]
    );
    assert_eq!(lines[6], "2 0 1.0000 2");
}
