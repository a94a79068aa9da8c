//! With one file a client: the vote on dtypes, tensors that are not weights, and `--entry`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{npy, npy_f32};
use crate::models::{Tensor, floats, npz, run_on, safetensors};

fn file(tensors: &[Tensor]) -> Vec<u8> {
    safetensors(json!({}), tensors)
}

/// Each name with one f32.
fn scalars(pairs: &[(&str, f32)]) -> Vec<u8> {
    file(&Vec::from_iter(pairs.iter().map(|&(name, x)| (name, "F32", &[][..], floats(&[x])))))
}

/// The header and the data of the aggregate.
fn written(files: &[Vec<u8>], flags: &str) -> (Value, Vec<u8>) {
    let (folder, run) = run_on(files, &format!("aggregate {flags} --out model.safetensors"));
    run.json();
    let bytes = fs::read(folder.path("model.safetensors")).unwrap();
    let (header, data) = bytes[8..].split_at(u16::from_le_bytes([bytes[0], bytes[1]]).into());
    (serde_json::from_slice(header).unwrap(), data.to_vec())
}

#[test]
fn formats_and_orders_do_not_split_the_vote_on_dtypes() {
    let archive = npz(&[("b", npy_f32("()", &[1.2345])), ("a", npy_f32("()", &[1.2345]))]);
    let single = scalars(&[("a", 1.2345), ("b", 1.2345)]);
    let half = file(&["a", "b"].map(|name| (name, "F16", &[][..], vec![0, 0x3c])));
    let files = [vec![half; 3], vec![archive; 2], vec![single; 2]].concat();
    let (header, data) = written(&files, "--rule cwtm -f 3");
    assert_eq!((&header["a"]["dtype"], data), (&json!("F32"), floats(&[1.2345; 2])));
}

#[test]
fn the_result_is_the_nearest_value_of_its_dtype() {
    // The mean of 2, 2⁻⁷, 2⁻²¹ and 2 is 1 + 2⁻⁹ + 2⁻²³; that of the second column lies just above
    // the middle between 1 and the next bf16.
    let brain = |values: [f32; 2]| {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()[2..].to_vec());
        file(&[("w", "BF16", &[2], bytes.collect())])
    };
    let tiny = 2_f32.powi(-21);
    let files = [[2.0, 2.0], [1.0 / 128.0, 1.0 / 64.0], [tiny, tiny], [2.0, 2.0]].map(brain);
    assert_eq!(written(&files, "--rule mean -f 0").1, [0x80, 0x3f, 0x81, 0x3f]);
}

#[test]
fn float8_and_complex_tensors_are_aggregated() {
    // 1, 2 and 448 in E4M3; 1, 2 and 57,344 in E5M2.
    let client = |(e4m3, e5m2, x): (u8, u8, f32)| {
        let complex: Tensor = ("c", "C64", &[], floats(&[x, -x]));
        file(&[("a", "F8_E4M3", &[], vec![e4m3]), ("b", "F8_E5M2", &[], vec![e5m2]), complex])
    };
    let files = [(0x38, 0x3c, 1.0), (0x40, 0x40, 2.0), (0x7e, 0x7b, 9.0)].map(client);
    let value = json!({ "a": [2.0], "b": [2.0], "c": [[2.0, -2.0]] });
    assert_eq!(run_on(&files, "aggregate --rule cwmed -f 1").1.json()["value"], value);
    let (header, data) = written(&files, "--rule cwmed -f 1");
    assert_eq!((&header["a"]["dtype"], &data[8..]), (&json!("F8_E4M3"), &[0x40, 0x40][..]));
}

#[test]
fn a_lone_array_of_narrow_floats_holds_the_rows() {
    for (dtype, bytes) in
        [("BF16", vec![0x80, 0x3f, 0, 0x40, 0x80, 0x40]), ("F8_E4M3", vec![0x38, 0x40, 0x48])]
    {
        let rows = file(&[("updates", dtype, &[3, 1], bytes)]);
        assert_eq!(run_on(&[rows], "aggregate --rule cwmed -f 1").1.value(), [2.0]);
    }
}

#[test]
fn a_kappa_does_not_speak_of_integers() {
    let codes = |code: u8| ("codes", "I8", &[4][..], vec![code; 4]);
    let files = [0, 0, 0, 100, 100].map(|code| file(&[codes(code)]));
    let run = run_on(&files, "aggregate --rule cwtm -f 1").1;
    assert_eq!(run.json()["kappa"], Value::Null);
    let certificate = run_on(&files, "certify --rule cwtm -f 1").1.json();
    assert_eq!(certificate["holds"], Value::Null);
    assert!((certificate["ratio"].as_f64().unwrap() - 1.0).abs() < 1e-9);

    let files = [1, 2, 3].map(|code| file(&[codes(code), ("scale", "F32", &[], floats(&[0.5]))]));
    for command in ["aggregate", "certify"] {
        let run = run_on(&files, &format!("{command} --rule cwtm -f 1")).1;
        run.assert_says("warning: most values bypass the rule");
        run.assert_says("covers only floats; the lower median serves for tensor `codes`");
    }
}

#[test]
fn a_variance_is_repaired_and_a_mask_is_passed_through() {
    let hidden = f32::NEG_INFINITY;
    let client = |(w, var, mask)| scalars(&[("w", w), ("bn.running_var", var), ("mask", mask)]);
    let files = [(-9.0, 0.5, hidden), (9.0, 0.25, hidden), (0.0, -0.125, 1.0)].map(client);
    let json = run_on(&files, "aggregate --rule gm -f 1").1.json();
    assert_eq!(json["value"], json!({ "w": [0.0], "bn.running_var": [0.25], "mask": ["-inf"] }));
    assert_eq!((&json["repaired"], &json["dropped"]), (&json!(["bn.running_var"]), &json!([])));
    let certificate = run_on(&files, "certify --rule gm -f 1").1.json();
    assert_eq!((&certificate["kappa"], &certificate["holds"]), (&json["kappa"], &json!(true)));
}

#[test]
fn entries_take_other_rules_or_are_skipped() {
    let client = |x: f32| scalars(&[("a", x), ("b.0", x), ("b.1", x), ("head", f32::NAN)]);
    let own_head: Tensor = ("head.own", "F4", &[2], vec![0]);
    let third = ["a", "b.0", "b.1"].map(|name| (name, "F32", &[][..], floats(&[9.0])));
    let files = [client(1.0), client(2.0), file(&[&third[..], &[own_head]].concat())];
    let flags = "--rule cwtm -f 1 --entry b.*=rfa(steps=8) --entry b.?=mean --entry head*=skip";
    let run = run_on(&files, &format!("aggregate {flags} --entry b.1=cwmed --entry c=gm")).1;
    let value = json!({ "a": [2.0], "b.0": [4.0], "b.1": [2.0] });
    assert_eq!(run.json(), json!({ "n": 3, "f": 1, "kappa": null, "dropped": [], "value": value }));
    run.assert_says("`mean` is not robust");
    run.assert_says("`c` matches no entry");

    for (flag, cause) in [("a", "a glob and a rule"), ("a=krun", "krum"), ("*=skip", "not skipped")]
    {
        run_on(&files, &format!("aggregate --rule cwtm -f 1 --entry {flag}"))
            .1
            .assert_refused(&[cause]);
    }
    let rows = [npy_f32("(3,)", &[1.0; 3])];
    run_on(&rows, "certify --rule cwtm -f 1 --entry a=gm").1.assert_refused(&["one file a client"]);
}

#[test]
fn a_string_takes_the_commonest_value() {
    let client = |name: &[u8; 3]| {
        npz(&[("name", npy("|S3", false, "()", name)), ("w", npy_f32("()", &[1.0]))])
    };
    let (folder, run) =
        run_on(&[b"bad", b"net", b"net"].map(client), "aggregate --rule cwtm -f 1 --out m.npz");
    assert_eq!(run.json()["dropped"], json!([]));
    assert!(fs::read(folder.path("m.npz")).unwrap().windows(4).any(|bytes| bytes == b"\nnet"));

    let files = [b"one", b"two", b"net"].map(client);
    run_on(&files, "aggregate --rule cwtm -f 1").1.assert_refused(&["`name`", "`skip`"]);
    let run = run_on(&files, "aggregate --rule cwtm -f 1 --entry name=skip").1;
    assert_eq!(run.json()["value"], json!({ "w": [1.0] }));
}
