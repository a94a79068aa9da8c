//! A run's folder: going on after a kill, and keeping others out.

use std::fs;
use std::path::Path;

use crate::harness::Folder;
use crate::outputs::{Doomed, assert_same_run, column};

const CHECKPOINT: &str = "out/checkpoint.bin";
const SHORT: &str = "run digits --set rounds=2 --out out --json";

#[test]
fn every_solver_goes_on_after_kills_to_the_same_bits() {
    for solver in ["br-fedbi", "br-fedbim", "br-fedbip", "bilantine", "fednest(local=2)"] {
        let folder = Folder::empty();
        let command = format!(
            "run digits --set solver={solver} --set attack=noise --set schedule=cosine \
             --set clients=7 --set byzantine=2 --set rounds=300 --set evaluate_every=2 --json"
        );
        folder.run(&format!("{command} --out whole")).json();
        let command = format!("{command} --out out");
        for _ in 0..4 {
            drop(Doomed::start(&folder, &command, CHECKPOINT));
        }
        let resumed = folder.run(&command);
        resumed.assert_says("going on from round");
        assert_eq!(resumed.json()["rounds"], 300);
        assert_same_run(&folder.path("whole"), &folder.path("out"));
    }
}

#[test]
fn a_finished_run_is_reported_again_and_stale_drafts_go() {
    let folder = Folder::empty();
    let first = folder.run(SHORT).json();
    let metrics = fs::read(folder.path("out/metrics.csv")).unwrap();
    fs::remove_file(folder.path("out/metrics.csv")).unwrap();
    for name in ["out/.byzopt-Ab12Cd", "out/.byzopt-notes.txt"] {
        fs::write(folder.path(name), "half").unwrap();
    }
    assert_eq!(folder.run(SHORT).json(), first);
    assert_eq!(fs::read(folder.path("out/metrics.csv")).unwrap(), metrics);
    assert!(!folder.path("out/.byzopt-Ab12Cd").exists());
    assert!(folder.path("out/.byzopt-notes.txt").exists());
    assert!(fs::metadata(folder.path(CHECKPOINT)).unwrap().len() < 5000);
}

#[test]
fn another_config_is_refused_with_its_differences() {
    let folder = Folder::empty();
    folder.run(SHORT).json();
    let changes = ["`rule` was \"nnm+cwtm\" and is now \"krum\"; `seed` was 0 and is now 4. "];
    folder.run(&format!("{SHORT} --set seed=4 --set rule=krum")).assert_refused(&changes);
    folder.run("sweep digits --set sweep.seed=[0] --out out").assert_refused(&["in use by a run"]);

    let stored = fs::read_to_string(folder.path("out/config.toml")).unwrap();
    fs::write(folder.path("out/config.toml"), stored.replace("seed = 0", "seed = 4")).unwrap();
    folder.run("run out/config.toml --out out").assert_refused(&["`seed` was 0"]);
}

#[test]
fn files_of_others_are_never_overwritten() {
    for name in ["config.toml", "metrics.csv", "x.npy", "y.npy", "checkpoint.bin"] {
        let folder = Folder::with(name, "rounds = 2");
        folder.run("run digits --out .").assert_refused(&[name, "would be overwritten"]);
        assert_eq!(fs::read(folder.path(name)).unwrap(), b"rounds = 2");
        assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
    }
    Folder::with("out", "").run(SHORT).assert_refused(&["cannot write to this folder"]);
}

#[test]
fn the_lock_lasts_as_long_as_its_process() {
    let (folder, endless) = (Folder::empty(), "run digits --set rounds=1000000000 --out out");
    let holder = Doomed::start(&folder, endless, CHECKPOINT);
    folder.run(endless).assert_refused(&["another byzopt process"]);
    drop(holder);
    drop(Doomed::start(&folder, endless, CHECKPOINT));
}

#[test]
fn a_damaged_or_newer_checkpoint_is_refused_and_kept() {
    let folder = Folder::empty();
    folder.run(SHORT).json();
    let bytes = fs::read(folder.path(CHECKPOINT)).unwrap();
    let mut newer = bytes.clone();
    newer["byzopt checkpoint\n".len()] = 2;
    for (changed, cause) in [(&bytes[..100], "is damaged"), (&newer[..], "format version 2")] {
        fs::write(folder.path(CHECKPOINT), changed).unwrap();
        folder.run(SHORT).assert_refused(&["checkpoint.bin", cause]);
        assert_eq!(fs::read(folder.path(CHECKPOINT)).unwrap(), changed);
    }
}

/// Users keep such folders. Never write these fixtures anew: add new ones for a new version.
#[test]
fn folders_of_version_1_go_on() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1");
    for (name, score) in [("quadratic", "hypergradient_error"), ("digits", "test_loss")] {
        let folder = Folder::empty();
        fs::create_dir(folder.path("out")).unwrap();
        for file in ["config.toml", "checkpoint.bin"] {
            fs::copy(fixtures.join(name).join(file), folder.path("out").join(file)).unwrap();
        }
        let resumed = folder.run("run out/config.toml --out out --json");
        resumed.assert_says("going on from round");
        assert_eq!(resumed.json()["status"], "finished");

        // The fixture's first rounds ran on another processor, which may round differently.
        folder.run("run out/config.toml --out whole --json").json();
        let [old, new] =
            ["out", "whole"].map(|run| column(&folder.path(run).join("metrics.csv"), score));
        assert_eq!(old.len(), new.len());
        for (old, new) in old.iter().zip(&new) {
            let ratio = old.parse::<f64>().unwrap() / new.parse::<f64>().unwrap();
            assert!((ratio - 1.0).abs() < 1e-4, "{name}: {old} and {new}");
        }
    }
}
