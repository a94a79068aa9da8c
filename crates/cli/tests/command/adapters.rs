//! `--lora`.

use std::fs;

use serde_json::{Value, json};

use crate::folders::put;
use crate::harness::Folder;
use crate::models::{floats, safetensors};

const A: &str = "base_model.model.q.lora_A.weight";
const B: &str = "base_model.model.q.lora_B.weight";
const MERGE: &str = "aggregate c0 c1 c2 --rule cwmed -f 1";

/// Factors of a 2 × 2 layer.
fn factors(a: &[f32], b: &[f32]) -> Vec<u8> {
    let (shape_a, shape_b) = ([a.len() / 2, 2], [2, b.len() / 2]);
    safetensors(json!({}), &[(A, "F32", &shape_a, floats(a)), (B, "F32", &shape_b, floats(b))])
}

fn put_adapter(folder: &Folder, name: &str, weights: Vec<u8>, mut config: Value) {
    config["peft_type"] = json!("LORA");
    config["target_modules"] = if name == "c1" { json!(["q", "k"]) } else { json!(["k", "q"]) };
    put(folder, &format!("{name}/adapter_config.json"), config.to_string());
    put(folder, &format!("{name}/adapter_model.safetensors"), weights);
}

/// Three ways to write the product [[3, 4], [6, 8]], each with another kind of scale.
fn adapters() -> Folder {
    let folder = Folder::empty();
    put_adapter(
        &folder,
        "c0",
        factors(&[3.0, 4.0], &[0.5, 1.0]),
        json!({ "r": 1, "lora_alpha": 2 }),
    );
    let patterns = json!({ "r": 1, "lora_alpha": 9, "alpha_pattern": { "k": 7, "[qv]": 4 } });
    put_adapter(&folder, "c1", factors(&[-0.75, -1.0], &[-1.0, -2.0]), patterns);
    let wide = factors(
        &[3.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0],
        &[1.0, 1.0, 5.0, 5.0, 2.0, 2.0, 5.0, 5.0],
    );
    put_adapter(&folder, "c2", wide, json!({ "r": 4, "lora_alpha": 2, "use_rslora": true }));
    folder
}

#[track_caller]
fn assert_product(report: &Value, expected: [f64; 4]) {
    let [a, b] = [A, B]
        .map(|name| serde_json::from_value::<[f64; 2]>(report["value"][name].clone()).unwrap());
    let product = [b[0] * a[0], b[0] * a[1], b[1] * a[0], b[1] * a[1]];
    assert!(
        product.iter().zip(expected).all(|(own, other)| (own - other).abs() < 1e-5),
        "{product:?}"
    );
}

#[test]
fn products_are_aggregated_with_each_clients_scale_at_the_median_rank() {
    let folder = adapters();
    let run =
        folder.run("aggregate c0 c1 c2 --rule mean -f 0 --lora --out merged --explain --json");
    run.assert_says("a kappa is of the products before that cut");
    assert!(run.json()["lost_energy"].as_f64().unwrap() < 1e-12);
    assert_eq!(run.json()["distances"], json!([0.0, 0.0, 0.0]));
    assert_product(
        &folder.run("aggregate merged --rule mean -f 0 --json").json(),
        [3.0, 4.0, 6.0, 8.0],
    );
    let config: Value =
        serde_json::from_slice(&fs::read(folder.path("merged/adapter_config.json")).unwrap())
            .unwrap();
    let fields = ["r", "lora_alpha", "use_rslora", "alpha_pattern", "target_modules"]
        .map(|name| &config[name]);
    assert_eq!(json!(fields), json!([1, 1, false, {}, ["k", "q"]]));

    let files = [0, 1, 2].map(|client| format!("c{client}/adapter_model.safetensors")).join(" ");
    let run = folder.run(&format!("aggregate {files} --rule mean -f 0 --lora --json"));
    assert_product(&run.json(), [3.0, 4.0, 6.0, 8.0]);
    run.assert_says("have the scale 1");
}

#[test]
fn the_cut_keeps_the_larger_part_and_reports_the_rest() {
    let folder = Folder::with("a", factors(&[4.0, 0.0], &[1.0, 0.0]));
    put(&folder, "b", factors(&[0.0, 1.0], &[0.0, 2.0]));
    let report = folder.run("aggregate a b --rule mean -f 0 --lora --json").json();
    assert_product(&report, [2.0, 0.0, 0.0, 0.0]);
    assert!((report["lost_energy"].as_f64().unwrap() - 0.2).abs() < 1e-12);
    let plain = folder.run("aggregate a b --rule mean -f 0 --json");
    plain.assert_says("these are LoRA adapters");
    assert_product(&plain.json(), [1.0, 0.25, 2.0, 0.5]);
}

#[test]
fn a_hostile_adapter_is_dropped() {
    let config = json!({ "lora_alpha": 1 });
    let lone = safetensors(json!({}), &[(A, "F32", &[1, 2], vec![0; 8])]);
    let dense = safetensors(json!({}), &[(&A.replace("_A", "_BA"), "F32", &[2, 2], vec![0; 16])]);
    let patterns = Value::from_iter((0..1025).map(|k| (k.to_string(), 1)));
    for (weights, config, cause) in [
        (factors(&[1e30, 1.0], &[1e30, 1.0]), config.clone(), "a NaN or an infinity"),
        (factors(&[1.0; 2], &[1.0; 2]), json!({ "lora_alpha": 1e300 }), "a NaN or an infinity"),
        (factors(&[1.0; 4], &[1.0; 2]), config.clone(), "not two matrices of floats of one rank"),
        (factors(&[], &[]), config.clone(), "not two matrices of floats of one rank"),
        (
            factors(&[1.0; 600], &[1.0; 600]),
            config.clone(),
            "has the rank 300, past the limit of 256",
        ),
        (lone, config.clone(), "has no factor B for"),
        (dense, config, "one array in place of two LoRA factors"),
        (
            factors(&[1.0; 2], &[1.0; 2]),
            json!({ "lora_alpha": "x" }),
            "damaged adapter_config.json",
        ),
        (
            factors(&[1.0; 2], &[1.0; 2]),
            json!({ "alpha_pattern": { "(a{999}){999}": 1 } }),
            "damaged adapter_config.json",
        ),
        (factors(&[1.0; 2], &[1.0; 2]), json!({ "alpha_pattern": patterns }), "over 1024 patterns"),
        (factors(&[1.0; 2], &[1.0; 2]), json!({ "x": "x".repeat(1 << 20) }), "limit is 1048576"),
    ] {
        let folder = adapters();
        put_adapter(&folder, "c2", weights, config);
        let run = folder.run(&format!("{MERGE} --lora --json"));
        assert_eq!(run.json()["dropped"], json!([2]), "{cause}");
        assert_product(&run.json(), [3.0, 4.0, 6.0, 8.0]);
        run.assert_says(cause);
    }
}

#[test]
fn a_skipped_layer_is_the_bases_with_its_rank_and_scale() {
    let folder = Folder::empty();
    let two_layers = |value: f32, rank: usize| {
        let (k_a, k_b, shape_a, shape_b) =
            (A.replace(".q.", ".k."), B.replace(".q.", ".k."), [rank, 2], [2, rank]);
        let (own, ones) = (floats(&[value; 2]), floats(&vec![1.0; 2 * rank]));
        let q = [(A, "F32", &[1, 2][..], own.clone()), (B, "F32", &[2, 1], own)];
        safetensors(
            json!({}),
            &[&q[..], &[(&k_a, "F32", &shape_a, ones.clone()), (&k_b, "F32", &shape_b, ones)]]
                .concat(),
        )
    };
    put_adapter(&folder, "base", two_layers(0.0, 2), json!({ "lora_alpha": 6 }));
    (0..3).for_each(|k| {
        put_adapter(&folder, &format!("c{k}"), two_layers(k as f32, 1), json!({ "lora_alpha": 1 }))
    });
    folder
        .run(&format!("{MERGE} --lora --base base --entry *.k.*=skip --out merged --json"))
        .json();
    // Read as a client, the result has the base's product in `k`: 6/2 times a sum of two ones.
    let report =
        folder.run("aggregate merged --rule mean -f 0 --lora --entry *.q.*=skip --json").json();
    let factor = |name: &str| report["value"][name.replace(".q.", ".k.")][0].as_f64().unwrap();
    assert!((factor(A) * factor(B) - 6.0).abs() < 1e-5, "{report}");
}

#[test]
fn adapters_that_fail_without_the_flag_are_pointed_to_it() {
    for arguments in ["c0 c1 c2 -f 0", "c0 c1 c2 -f 1 --out merged"] {
        adapters().run(&format!("aggregate --rule mean {arguments}")).assert_refused(&["`--lora`"]);
    }
}

#[test]
fn an_infinite_product_is_a_fault_even_if_all_clients_share_it() {
    let (folder, huge) = (Folder::empty(), floats(&[1e30; 2]));
    let tensors = [
        (A, "F32", &[1, 2][..], huge.clone()),
        (B, "F32", &[2, 1], huge),
        ("w", "F32", &[], vec![0; 4]),
    ];
    (0..3).for_each(|client| put(&folder, &format!("c{client}"), safetensors(json!({}), &tensors)));
    folder.run(&format!("{MERGE} --lora")).assert_refused(&["3 faulty clients", "an infinity"]);
}

#[test]
fn what_is_no_adapter_is_refused() {
    let folder = adapters();
    put(
        &folder,
        "full/model.safetensors",
        safetensors(json!({}), &[("w", "F32", &[1], vec![0; 4])]),
    );
    folder.run("aggregate full --rule mean -f 0 --lora").assert_refused(&["no LoRA factors"]);
    folder.run(&format!("{MERGE} --lora --base full")).assert_refused(&["must be an adapter too"]);
    Folder::with_clients("1 2 3")
        .run("aggregate rows.csv --rule mean -f 0 --lora")
        .assert_refused(&["--lora"]);
}
