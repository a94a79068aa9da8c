//! Runs in virtual time.

use crate::harness::Folder;
use crate::outputs::{Doomed, assert_same_run, column};

fn numbers(folder: &Folder, file: &str, name: &str) -> Vec<f64> {
    column(&folder.path(file), name).iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn only_a_global_series_finds_the_solution_of_a_heterogeneous_quadratic() {
    let folder = Folder::with(
        "grid.toml",
        "task = 'quadratic'\nquadratic = { dimension = 3, spread = 0.8 }\nclients = 6\nrule = 'mean'\n\
         rounds = 600\nstep.z = 0.25\n[sweep]\n\
         solver = ['afbo(terms=60)', 'fednest(terms=60)', 'adbo', 'sdbo', 'afl(terms=60)']",
    );
    folder.run("sweep grid.toml --out out --json").json();
    let errors = numbers(&folder, "out/summary.csv", "hypergradient_error");
    let [afbo, fednest, adbo, sdbo, afl] = errors[..] else { panic!("{errors:?}") };
    assert!(afbo.max(fednest) < 1e-12 && adbo.max(sdbo) < 1e-2 && afl > 1e-2, "{errors:?}");

    // FedNest has a virtual time because the others do.
    let times = numbers(&folder, "out/summary.csv", "virtual_time");
    assert!(times[0] < times[1] / 2.0 && times[2] < times[3], "{times:?}");
    folder.run("plot out --json").json();
    let drawn = numbers(&folder, "out/plots/error-vs-virtual-time.csv", "virtual_time");
    assert!(times.iter().all(|time| drawn.iter().any(|x| (x / time - 1.0).abs() < 1e-5)));
}

#[test]
fn a_robust_rule_keeps_afbo_learning_among_stragglers_and_attackers() {
    let folder = Folder::empty();
    let accuracy = |rule: &str| {
        let run = folder.run(&format!(
            "run digits --set solver=afbo --set rule={rule} --set attack=ipm(eta=11) \
             --set delay.stragglers=5 --out {rule} --json"
        ));
        let result: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        result["test_accuracy"].as_f64().unwrap()
    };
    let (robust, plain) = (accuracy("nnm+cwtm"), accuracy("mean"));
    assert!(robust > 90.0 && plain < 25.0, "{robust} and {plain}");
}

#[test]
fn jobs_under_way_survive_a_kill() {
    for (solver, rule) in [
        ("afbo", "bucket+cclip(radius=0.1)"),
        ("adbo", "nnm+cwtm"),
        ("prometheus(terms=1,refresh=16)", "nnm+cwtm"),
    ] {
        let folder = Folder::empty();
        let command = format!(
            "run digits --set solver={solver} --set attack=label-flip --set clients=5 \
             --set rule={rule} --set byzantine=1 --set hidden=8 \
             --set delay.stragglers=1 --set step.x=0.05 --set rounds=300 --set evaluate_every=50 --json"
        );
        folder.run(&format!("{command} --out whole")).json();
        let command = format!("{command} --out out");
        for _ in 0..3 {
            drop(Doomed::start(&folder, &command, "out/checkpoint.bin"));
        }
        folder.run(&command).assert_says("going on from round");
        assert_same_run(&folder.path("whole"), &folder.path("out"));
    }
}

#[test]
fn the_keys_of_time_apply_where_they_can() {
    let folder = Folder::with("run.toml", "task = 'quadratic'\nrounds = 2\nclients = 4");
    let run =
        |name: &str, keys: &str| folder.run(&format!("run run.toml --out {name} --json {keys}"));
    assert!(run("plain", "").json()["virtual_time"].is_null());
    let slow = run("slow", "--set delay.sigma=0 --set delay.stragglers=1 --set quorum=2");
    slow.assert_says("`quorum` has no effect on br-fedbim");
    assert_eq!(slow.json()["virtual_time"], 10.0);

    // Each of two rounds takes 1 + 3 + 1 + 3 gradients, and each client 7 more batches.
    let local = run("local", "--set solver=afl --set local_steps=[1,3] --set staleness.outer=0");
    assert_eq!(local.json()["samples"], 2 * (8 + 4 * 7));
    run("bad", "--set solver=afbo --set quorum=5").assert_refused(&["the quorum", "from 1 to 4"]);
    run("bad", "--set delay.stragglers=5").assert_refused(&["stragglers", "at most 4"]);
    run("bad", "--set local_steps=[1,0]").assert_refused(&["`local_steps`", "from 1"]);
}
