//! Input past the limits, under a cap on memory, and output that does not fit on the disk.
#![cfg(target_os = "linux")]

use std::fs::{self, File};

use serde_json::json;

use crate::harness::{Folder, npy, npy_f32};
use crate::models::{npz, with_header};

/// 256 MiB of address space.
const LITTLE_MEMORY: &str = "ulimit -v 262144";
/// Writes past 4 KiB or so fail, as on a full disk.
const LITTLE_DISK: &str = "trap '' XFSZ; ulimit -f 8";

/// `start`, and then zeros that take no room on the disk.
fn sparse(folder: &Folder, name: &str, start: &[u8], zeros: u64) {
    fs::write(folder.path(name), start).unwrap();
    let file = File::options().append(true).open(folder.path(name)).unwrap();
    file.set_len(start.len() as u64 + zeros).unwrap();
}

fn weights(count: u64) -> Vec<u8> {
    let entry = json!({ "dtype": "F32", "shape": [count], "data_offsets": [0, 4 * count] });
    with_header(&json!({ "w": entry }), &[])
}

/// The archive, with another size declared for its first member.
fn declaring(mut archive: Vec<u8>, size: usize) -> Vec<u8> {
    let at = archive.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap() + 24;
    archive[at..at + 4].copy_from_slice(&(size as u32).to_le_bytes());
    archive
}

#[test]
fn one_client_cannot_make_the_reader_hold_more_than_a_model() {
    let honest = npy_f32("(2,)", &[1.0, 2.0]);
    let folder = Folder::with("a", npz(&[("w", honest.clone())]));
    fs::copy(folder.path("a"), folder.path("b")).unwrap();
    let endless = npz(&[("w", [honest.clone(), vec![0; 1 << 22]].concat())]);
    let huge = npy("<f4", false, "(1000000000,)", &[]);
    let cases = [
        (weights(1 << 28), 1 << 30, "has the shape [268435456] instead of [2]"),
        (weights(1 << 40), 8, "its header claims 4398046511104"),
        (b"\xff\xff\xff\xff\0\0\0\0{".to_vec(), 0, "is cut short"),
        (b"\xff\xff\xff\x3f\0\0\0\0{".to_vec(), 1 << 30, "the limit is 8388608"),
        (npz(&[("w", huge.clone())]), 0, "its header claims 4000000000"),
        (declaring(npz(&[("w", huge.clone())]), huge.len() + 4_000_000_000), 0, "can hold"),
        (endless.clone(), 0, "its header claims 8"),
        (declaring(endless, honest.len()), 0, "other data than it declares"),
    ];
    for (start, zeros, cause) in cases {
        sparse(&folder, "c", &start, zeros);
        let run = folder.run_limited(LITTLE_MEMORY, "aggregate a b c --rule cwtm -f 1 --json");
        assert_eq!(run.json()["value"], json!({ "w": [1.0, 2.0] }));
        run.assert_says(cause);
    }
}

#[test]
fn files_past_a_limit_or_past_the_memory_are_refused() {
    let folder = Folder::empty();
    for name in ["a", "b"] {
        sparse(&folder, &format!("large-{name}"), &weights(1 << 28), 1 << 30);
        sparse(&folder, &format!("vast-{name}"), &weights(1 << 33), 1 << 35);
    }
    sparse(&folder, "large.npy", &npy("<f4", false, "(2, 134217728)", &[]), 1 << 30);
    sparse(&folder, "wide.npy", &npy("|u1", false, "(2, 33554432)", &[]), 1 << 26);
    sparse(&folder, "tall.npy", &npy("|u1", false, "(10000001,)", &[]), 10_000_001);
    sparse(&folder, "long.csv", b"1,2\n", 1 << 32);
    fs::write(folder.path("cells.csv"), "1,".repeat(1 << 23)).unwrap();
    fs::write(folder.path("lines.csv"), "\n".repeat(10_000_001)).unwrap();
    // Enough of the archive is noise that deflate could have made the rest.
    let noise = (0..1_u32 << 16).flat_map(|k| crc32fast::hash(&k.to_le_bytes()).to_le_bytes());
    let header = npy("<f4", false, "(2, 25000000)", &[]);
    let bomb = npz(&[("w", header.iter().copied().chain(noise).collect())]);
    fs::write(folder.path("bomb.npz"), declaring(bomb, header.len() + 200_000_000)).unwrap();
    for (files, cause) in [
        ("large-a large-b", "not enough memory"),
        ("vast-a vast-b", "the limit is 8589934592"),
        ("large.npy", "memory"),
        ("wide.npy", "not enough memory"),
        ("tall.npy", "the limit is 10000000"),
        ("long.csv", "the limit for such a file is 4294967296"),
        ("cells.csv", "not enough memory"),
        ("lines.csv", "the limit is 10000000"),
        ("bomb.npz", "over 256 times its size"),
        ("/dev/zero", "neither .npy nor text"),
    ] {
        let arguments = format!("aggregate {files} --rule mean -f 0");
        folder.run_limited(LITTLE_MEMORY, &arguments).assert_refused(&[cause]);
    }
}

#[test]
fn models_larger_than_the_memory_merge_and_those_past_the_limit_are_refused() {
    let folder = Folder::empty();
    let model = |name: &str, dtype: &str, count: u64, bytes: u64| {
        let entry = json!({ "dtype": dtype, "shape": [count], "data_offsets": [0, bytes] });
        sparse(&folder, name, &with_header(&json!({ "w": entry }), &[]), bytes);
    };
    for name in ["a", "b", "c"] {
        model(name, "BF16", 1 << 26, 1 << 27);
        model(&format!("vast-{name}"), "F8_E4M3", (1 << 40) + 1, (1 << 40) + 1);
    }
    let run =
        folder.run_limited(LITTLE_MEMORY, "aggregate a b c --rule nnm+cwtm -f 1 --out merged");
    assert!(run.stdout.starts_with("wrote 1 tensor with 67108864 values"), "{run:?}");
    let vast = "aggregate vast-a vast-b vast-c --rule cwtm -f 1 --out vast";
    folder.run_limited(LITTLE_MEMORY, vast).assert_refused(&["the limit is 1099511627776"]);

    let shards = (0..=10_000).map(|shard| (shard.to_string(), json!(shard.to_string())));
    let index = json!({ "weight_map": serde_json::Map::from_iter(shards) }).to_string();
    fs::write(folder.path("many.index.json"), index).unwrap();
    sparse(&folder, "long.index.json", b"{", 1 << 25);
    for (index, limit) in [("many", "the limit is 10000"), ("long", "the limit is 33554432")] {
        let arguments = format!("aggregate a b {index}.index.json --rule mean -f 0 --out merged");
        folder.run_limited(LITTLE_MEMORY, &arguments).assert_refused(&[limit]);
    }
}

#[test]
fn configs_past_a_limit_are_refused() {
    let numbered =
        |count: usize, form: fn(usize) -> String| (0..count).map(form).collect::<String>();
    let seeds = |count| format!("sweep.seed = [{}]\n", numbered(count, |seed| format!("{seed},")));
    for (config, cause) in [
        ("sweep.rounds = [1, 100000000001]".into(), "the limit is 100000000000"),
        ("clients = 10001".into(), "from 1 to 10000"),
        (format!("rule = '{}cwtm'", "nnm+".repeat(9)), "the limit is 8"),
        (seeds(10_001), "the limit is 10000"),
        (seeds(5_001) + "sweep.rule = ['gm', 'krum']", "10002 points; the limit is 10000"),
        (numbered(1_001, |key| format!("key{key} = 1\n")), "the limit is 1000"),
        ("#".repeat(1 + (1 << 20)), "the limit for such a file is 1048576"),
        (format!("seed = {}", "[".repeat(100_000)), "not valid TOML"),
        (format!("{}b = 1", "a.".repeat(100_000)), "not valid TOML"),
    ] {
        let folder = Folder::with("big.toml", config);
        folder.run_limited(LITTLE_MEMORY, "sweep big.toml --out out").assert_refused(&[cause]);
        assert!(!folder.path("out").exists());
    }
    let deep =
        format!("run digits --out out --set seed={}{}", "[".repeat(50_000), "]".repeat(50_000));
    Folder::empty().run(&deep).assert_refused(&["`seed` must be"]);
}

#[test]
fn a_full_disk_leaves_the_old_aggregate() {
    let folder = Folder::with("a", npy_f32("(4000,)", &[1.0; 4000]));
    fs::copy(folder.path("a"), folder.path("b")).unwrap();
    for out in ["old.safetensors", "old.npz", "old.npy"] {
        fs::write(folder.path(out), "old").unwrap();
        let arguments = format!("aggregate a b --rule mean -f 0 --out {out}");
        folder.run_limited(LITTLE_DISK, &arguments).assert_refused(&["cannot write it"]);
        assert_eq!(fs::read(folder.path(out)).unwrap(), b"old");
    }
    let to_folder = folder.run_limited(LITTLE_DISK, "aggregate a b --rule mean -f 0 --out new/");
    to_folder.assert_refused(&["cannot write it"]);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 5);
}

#[test]
fn a_full_disk_keeps_the_finished_runs_of_a_sweep() {
    // Only the second run has a file past the limit.
    let config = "task = 'quadratic'\nevaluate_every = 1\nsweep.rounds = [2, 300]";
    let (folder, sweep) = (Folder::with("two.toml", config), "sweep two.toml --json --out");
    folder.run_limited(LITTLE_DISK, &format!("{sweep} out")).assert_refused(&["cannot write it"]);
    let resumed = folder.run(&format!("{sweep} out"));
    resumed.assert_says("1 of 2 runs had already ended");
    assert_eq!(resumed.json(), folder.run(&format!("{sweep} whole")).json());
    let learnt = |out: &str| fs::read(folder.path(&format!("{out}/runs/2_rounds-300/x.npy")));
    assert_eq!(learnt("out").unwrap(), learnt("whole").unwrap());
}
