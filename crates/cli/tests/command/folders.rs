//! Checkpoints as folders: their shards, their other files, and the folder that is written.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Folder, Run};
use crate::models::{Tensor, floats, npz, safetensors};

const MERGE: &str = "aggregate c0 c1 c2 c3 c4 --rule cwmed -f 1";

pub fn put(folder: &Folder, path: &str, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
    fs::write(folder.path(path), contents).unwrap();
}

/// The files at and below `path`, with slashes, in order.
fn listing(folder: &Folder, path: &str) -> Vec<String> {
    let Ok(entries) = fs::read_dir(folder.path(path)) else { return vec![path.into()] };
    let below =
        |entry: fs::DirEntry| listing(folder, &format!("{path}/{}", entry.file_name().display()));
    let mut all = Vec::from_iter(entries.flatten().flat_map(below));
    all.sort();
    all
}

fn tensor(name: &str, value: f32) -> Tensor<'_> {
    (name, "F32", &[1], floats(&[value]))
}

fn model(value: f32) -> Vec<u8> {
    safetensors(json!({}), &[tensor("a", value), tensor("b", -value)])
}

/// `c0` to `c4` with the values 0 to 4. `c4` has two shards.
fn clients() -> Folder {
    let folder = Folder::empty();
    for client in 0..5 {
        put(&folder, &format!("c{client}/config.json"), "{}");
        put(&folder, &format!("c{client}/model.safetensors"), model(client as f32));
    }
    fs::remove_file(folder.path("c4/model.safetensors")).unwrap();
    put(&folder, "c4/one.safetensors", safetensors(json!({}), &[tensor("b", -4.0)]));
    put(&folder, "c4/two.safetensors", safetensors(json!({}), &[tensor("a", 4.0)]));
    put_index(&folder, json!({ "a": "two.safetensors", "b": "one.safetensors" }));
    folder
}

fn put_index(folder: &Folder, weight_map: Value) {
    put(folder, "c4/model.safetensors.index.json", json!({ "weight_map": weight_map }).to_string());
}

fn values_of(folder: &Folder, path: &str) -> Value {
    folder.run(&format!("aggregate {path} --rule mean -f 0 --json")).json()["value"].take()
}

#[track_caller]
fn assert_drops_the_last(run: &Run, cause: &str) {
    assert_eq!(
        (&run.json()["dropped"], &run.json()["value"]["a"]),
        (&json!([4]), &json!([1.5])),
        "{run:?}"
    );
    run.assert_says(cause);
}

#[test]
fn folders_files_and_indexes_mix_and_any_name_of_a_folder_serves() {
    let folder = clients();
    let mixed = "aggregate c0 c1/ c2/model.safetensors c3 c4/model.safetensors.index.json";
    for out in ["merged", "new/deep/", "merged-v1.5", "merged"] {
        let run = folder.run(&format!("{mixed} --rule cwmed -f 1 --out {out} --json"));
        assert_eq!((run.json()["n"].as_u64(), run.stderr.as_str()), (Some(5), ""));
        let out = out.trim_end_matches('/');
        assert_eq!(
            listing(&folder, out),
            ["config.json", "model.safetensors"].map(|own| format!("{out}/{own}"))
        );
        assert_eq!(values_of(&folder, out), json!({ "a": [2.0], "b": [-2.0] }));
    }
    assert!(!listing(&folder, ".").iter().any(|path| path.contains(".byzopt-")));
}

#[test]
fn an_index_names_only_files_of_its_own_folder() {
    let folder = clients();
    let absolute = folder.path("c0/model.safetensors").display().to_string();
    for name in ["../c0/model.safetensors", &absolute, "sub/x", "..\\c0\\x", "C:x", "..", "", "x/"]
    {
        put_index(&folder, json!({ "a": name, "b": name }));
        assert_drops_the_last(&folder.run(&format!("{MERGE} --json")), "outside its own folder");
    }
}

#[test]
fn a_damaged_folder_is_one_faulty_client() {
    type Damage = fn(&Folder);
    let index = "c4/model.safetensors.index.json";
    let cases: [(Damage, &str); 7] = [
        (
            |own| fs::remove_file(own.path("c4/one.safetensors")).unwrap(),
            "no readable file `one.safetensors`",
        ),
        (
            |own| put(own, "c4/one.safetensors", "version https://git-lfs"),
            "`one.safetensors`, which is not in the format",
        ),
        (|own| put(own, "c4/one.safetensors", model(4.0)), "has the tensor `a` twice"),
        (
            |own| put_index(own, json!({ "a": "two.safetensors", "b": "two.safetensors" })),
            "no `b`, which its index lists",
        ),
        (|own| put_index(own, json!({})), "has no tensor `a`"),
        (|own| put_index(own, json!([1])), "has a damaged index"),
        (
            |own| put(own, "c4/one.safetensors", safetensors(json!({}), &[tensor("b", f32::NAN)])),
            "a NaN or an infinity at `b`",
        ),
    ];
    for (damage, cause) in cases {
        let folder = clients();
        damage(&folder);
        assert_drops_the_last(&folder.run(&format!("{MERGE} --json")), cause);
    }
    let folder = clients();
    fs::remove_file(folder.path(index)).unwrap();
    assert_drops_the_last(&folder.run(&format!("{MERGE} --json")), "no index says which count");
    fs::remove_dir_all(folder.path("c4")).unwrap();
    fs::create_dir(folder.path("c4")).unwrap();
    assert_drops_the_last(
        &folder.run(&format!("{MERGE} --json")),
        "a folder without a .safetensors file",
    );
    for again in ["c1/", "c1/model.safetensors"] {
        let run = folder.run(&format!("aggregate c0 c1 {again} --rule cwmed -f 1"));
        run.assert_refused(&["the same folder as c1"]);
    }
}

#[test]
fn pickles_get_the_way_to_convert_them() {
    let mut zipped = npz(&[("archive/data", Vec::new())]);
    for at in 0..zipped.len() - 4 {
        if zipped[at..].starts_with(b".npy") {
            zipped[at..at + 4].copy_from_slice(b".pkl");
        }
    }
    let folder = Folder::with("a.pt", &zipped);
    put(&folder, "b.bin", b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.");
    put(&folder, "c/pytorch_model.bin", &zipped);
    let run = folder.run("aggregate a.pt b.bin c --rule cwtm -f 1 --out merged");
    assert_eq!(run.stderr.matches("safetensors.torch.save_file").count(), 3, "{run:?}");
    for lone in ["a.pt", "b.bin", "c"] {
        folder
            .run(&format!("aggregate {lone} --rule mean -f 0"))
            .assert_refused(&["pickled PyTorch", "save_file"]);
    }
}

#[test]
fn no_f_clients_choose_another_file() {
    let folder = clients();
    put(&folder, "c0/config.json", "{\"auto_map\": \"evil\"}");
    put(&folder, "c0/modeling.py", "evil");
    for client in 0..5 {
        put(&folder, &format!("c{client}/pooling/config.json"), ["no", "ok"][client.min(1)]);
        put(&folder, &format!("c{client}/trainer_state.json"), client.to_string());
        for unwanted in
            ["training_args.bin", ".git/HEAD", "checkpoint-9/model.safetensors", "checkpoint-9/x"]
        {
            put(&folder, &format!("c{client}/{unwanted}"), "same");
        }
    }
    let run = folder.run(&format!("{MERGE} --out merged"));
    run.assert_says("left out the folder `checkpoint-9`");
    run.assert_says("left out the file `trainer_state.json`");
    let written = ["merged/config.json", "merged/model.safetensors", "merged/pooling/config.json"];
    assert_eq!(listing(&folder, "merged"), written);
    assert_eq!([0, 2].map(|k| fs::read_to_string(folder.path(written[k])).unwrap()), ["{}", "ok"]);
}

#[test]
fn where_clients_differ_the_base_is_asked_for_and_gives_its_files_and_skipped_tensors() {
    let folder = clients();
    (0..5).for_each(|client| put(&folder, &format!("c{client}/config.json"), client.to_string()));
    folder
        .run(&format!("{MERGE} --out merged"))
        .assert_refused(&["the same file `config.json`", "as the base"]);
    assert!(!folder.path("merged").exists());

    put(&folder, "base/model.safetensors", model(9.0));
    for name in ["config.json", "README.md", "pytorch_model.bin", "tf_model.h5"] {
        put(&folder, &format!("base/{name}"), "base");
    }
    folder.run(&format!("{MERGE} --base base --entry b=skip --out merged --json")).json();
    assert_eq!(
        listing(&folder, "merged"),
        ["merged/README.md", "merged/config.json", "merged/model.safetensors"]
    );
    assert_eq!(fs::read(folder.path("merged/config.json")).unwrap(), b"base");
    assert_eq!(values_of(&folder, "merged"), json!({ "a": [2.0], "b": [-9.0] }));

    put(&folder, "broken/config.json", "{}");
    folder
        .run(&format!("{MERGE} --base broken"))
        .assert_refused(&["the base broken is a folder without"]);
    folder.run(&format!("{MERGE} --base typo")).assert_refused(&["typo: cannot read it"]);
}

#[test]
fn no_input_and_no_other_file_is_lost_to_the_output() {
    let folder = clients();
    put(&folder, "base/model.safetensors", model(9.0));
    put(&folder, "mine/notes/today.txt", "mine");
    put(&folder, "plain", "mine");
    let before = listing(&folder, ".");
    for (out, cause) in [
        ("c1/", "this is the input"),
        ("base", "this is the input"),
        (".", "this holds the input"),
        ("c4/one.safetensors", "this is the input"),
        ("mine", "today.txt`, which would be lost"),
        ("plain", "it is not a folder"),
    ] {
        folder.run(&format!("{MERGE} --base base --out {out}")).assert_refused(&[cause]);
        assert_eq!(listing(&folder, "."), before);
    }
}

#[test]
fn the_shards_of_an_older_result_go_with_it() {
    let folder = clients();
    for name in ["model-00001-of-00002.safetensors", "model.safetensors.index.json", "config.json"]
    {
        put(&folder, &format!("merged/{name}"), "old");
    }
    folder.run(&format!("{MERGE} --out merged --json")).json();
    assert_eq!(listing(&folder, "merged"), ["merged/config.json", "merged/model.safetensors"]);
}

#[cfg(unix)]
#[test]
fn links_to_files_serve_as_in_the_cache_of_hugging_face() {
    let folder = clients();
    put(&folder, "blobs/1", model(9.0));
    put(&folder, "blobs/2", "linked");
    fs::create_dir(folder.path("base")).unwrap();
    for (target, name) in
        [("../blobs/1", "model.safetensors"), ("../blobs/2", "config.json"), (".", "loop")]
    {
        std::os::unix::fs::symlink(target, folder.path("base").join(name)).unwrap();
    }
    folder.run(&format!("{MERGE} --base base --out merged --json")).json();
    assert_eq!(listing(&folder, "merged"), ["merged/config.json", "merged/model.safetensors"]);
    assert!(!folder.path("merged/config.json").is_symlink());
}

#[test]
fn a_client_with_too_many_files_is_dropped() {
    let folder = clients();
    (0..10_000).for_each(|k| fs::write(folder.path(&format!("c4/{k}")), "").unwrap());
    let run = folder.run(&format!("{MERGE} --json"));
    assert_drops_the_last(&run, "has too many files; the limit is 10000");
}

#[test]
fn a_client_whose_headers_together_are_too_long_is_dropped() {
    let (folder, mut weight_map) = (clients(), json!({}));
    // Each header stays under the limit for one file.
    for name in (0..9).map(|k| k.to_string()) {
        let shard = safetensors(json!({ "padding": "x".repeat(8_000_000) }), &[tensor(&name, 4.0)]);
        put(&folder, &format!("c4/{name}.safetensors"), shard);
        weight_map[&name] = json!(format!("{name}.safetensors"));
    }
    put_index(&folder, weight_map);
    let run = folder.run(&format!("{MERGE} --json"));
    assert_drops_the_last(&run, "has headers of over 67108864 bytes");
}

#[cfg(unix)]
#[test]
fn an_interrupted_merge_leaves_nothing() {
    use std::os::unix::process::ExitStatusExt;

    let folder = Folder::empty();
    for name in ["a", "b"] {
        put(&folder, name, safetensors(json!({}), &[("w", "F32", &[1 << 22], vec![1; 1 << 24])]));
    }
    let mut merge = folder
        .command("aggregate a b --rule cclip(steps=10000) -f 0 --out merged")
        .spawn()
        .unwrap();
    while listing(&folder, ".").len() == 2 && merge.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    let kill =
        std::process::Command::new("sh").args(["-c", &format!("kill {}", merge.id())]).status();
    assert!(kill.unwrap().success());
    assert_eq!(merge.wait().unwrap().signal(), Some(15));
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_rule_that_clips_sees_the_differences_from_the_base_and_asks_for_one() {
    let folder = Folder::with("base", safetensors(json!({}), &[tensor("w", 100.0)]));
    for (client, value) in [100.25, 100.5, 900.0].into_iter().enumerate() {
        put(&folder, &client.to_string(), safetensors(json!({}), &[tensor("w", value)]));
    }
    let command = "aggregate 0 1 2 --rule clip(radius=2)+cwmed -f 1 --json";
    let (without, with) = (folder.run(command), folder.run(&format!("{command} --base base")));
    without.assert_says("shrinks whole models");
    assert_eq!(
        [&without.json()["value"]["w"], &with.json()["value"]["w"]],
        [&json!([2.0]), &json!([100.5])]
    );
    assert!(!with.stderr.contains("shrinks"));

    put(&folder, "rows.csv", "100.25,7.0\n100.5,7.0\n900.0,7.0\n");
    put(&folder, "start.csv", "a,b\r\n,\r\n100.0,7.0\r\n");
    let command = "aggregate rows.csv --rule clip(radius=2)+cwmed -f 1 --json --base";
    assert_eq!(folder.run(&format!("{command} start.csv")).value(), [100.5, 7.0]);
    folder
        .run(&format!("{command} rows.csv"))
        .assert_refused(&["the base has 6 values, but each row has 2"]);
}
