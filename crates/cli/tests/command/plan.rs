//! `plan` and `estimate`.

use serde_json::{Value, json};

use crate::harness::{Folder, Run};

const SYMMETRIC: &str = "--instance symmetric --zeta-f 1 --zeta-g 1";
/// The constants of that instance at n = 25 and f = 7, but with the start x = 3 in one scenario.
const CONSTANTS: &str = "--constants mu=1,L=1,L_xy=1,M_x=0.5,M_z=0.5,L_y=1,L_z=1,L_phi=2 \
    --constants zeta=1,zeta.z=0,gap=4.850019,a0=2.202276,b0=2.601138";

fn plan(problem: &str, flags: &str) -> Run {
    Folder::empty().run(&format!("plan {problem} -n 25 -f 7 --rounds 600 {flags}"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_run_ends_between_the_lower_bound_and_the_certified_one() {
    let planned = plan(SYMMETRIC, "--rule cwtm --json").json();
    assert_eq!([&planned["step"]["y"], &planned["step"]["z"]], [1.0; 2]);
    assert!(planned["error"].is_null() && planned["momentum"].is_null());
    assert!((number(&planned["lower_bound"]) - 28.0 / 11.0).abs() < 1e-12);
    for flags in ["", "--attack far", "--solver br-fedbim --sigma 0.1", "--solver br-fedbip"] {
        let found = plan(SYMMETRIC, &format!("--run --json {flags}")).json();
        let [lower, error, floor, bound] =
            ["lower_bound", "error", "floor", "bound"].map(|key| number(&found[key]));
        assert!(error < bound && lower < floor && floor < bound, "{found}");
        // Only attackers who follow the protocol make the two scenarios look alike.
        assert_eq!(lower < error, flags != "--attack far", "{found}");
    }
}

#[test]
fn the_error_is_the_mean_over_the_rounds_in_the_worse_scenario() {
    // The first round moves x from 1 to 0.9, and ∇Φ = 2x ± 2√(7/11).
    let flags = format!("plan {SYMMETRIC} -n 25 -f 7 --rounds 2 --step 0.2,1,1 --run --json");
    let error = |x: f64| (2.0 * x + 2.0 * f64::sqrt(7.0 / 11.0)).powi(2);
    let found = number(&Folder::empty().run(&flags).json()["error"]);
    assert!((found - (error(1.0) + error(0.9)) / 2.0).abs() < 1e-12, "{found}");
}

#[test]
fn it_certifies_a_users_steps_on_a_users_constants() {
    let found = plan(CONSTANTS, "--step 0.25,1,1 --json").json();
    assert!((number(&found["bound"]) - 6.4839).abs() < 5e-5, "{found}");
    assert!((number(&found["floor"]) - 5.0909).abs() < 5e-5, "{found}");
    assert_eq!(found["step"], json!({ "x": 0.25, "y": 1.0, "z": 1.0 }));
    assert!(found["lower_bound"].is_null() && found["radius"].is_null());
}

#[test]
fn the_settings_that_it_prints_are_certified_with_the_same_bound() {
    let problem = "--solver br-fedbim --batch 2 --assumptions \
        mu_g=0.7,L_f=1,L_g=1.1,C_f=0.35,zeta_f=0.1,zeta_g=0.1,sigma=30,gap=1,a0=0,b0=0";
    let text = plan(problem, "").stdout;
    let last_word = |line: usize| text.lines().nth(line).unwrap().rsplit(' ').next().unwrap();
    assert_eq!(last_word(2), "0.5");
    let own = format!("--step {} --momentum {}", last_word(0), last_word(1));
    assert_eq!(plan(problem, &own).stdout, text);
}

#[test]
fn it_names_what_is_not_covered() {
    for (problem, flags, cause) in [
        ("", "", "--instance"),
        ("--instance symmetric --zeta-f 1", "", "--zeta-g"),
        (SYMMETRIC, CONSTANTS, "cannot be used with"),
        (CONSTANTS, "--run", "cannot be used with"),
        (CONSTANTS, "--sigma 1", "cannot be used with"),
        (SYMMETRIC, "--attack far", "--run"),
        (SYMMETRIC, "--rule mean", "not robust"),
        (SYMMETRIC, "--solver fednest", "no theorem covers `fednest`"),
        (SYMMETRIC, "--step 1", "the step of x must be below 0.309017"),
        (SYMMETRIC, "--step -1,1,1", "above 0"),
        (SYMMETRIC, "--step 1,1", "three with commas"),
        (SYMMETRIC, "--step 0.1 --momentum 0.5", "--momentum is for br-fedbim"),
        (CONSTANTS, "--solver br-fedbip", "needs ell"),
        (CONSTANTS, "--constants mu=2", "given twice"),
        (CONSTANTS, "--constants rho=2", "unknown name"),
        (CONSTANTS, "--constants sigma.x=2", "lacks sigma.y, sigma.z"),
        (CONSTANTS, "--constants sigma=nan", "sigma.x must be finite"),
        ("--constants mu=1,L=1", "", "lacks L_xy, M_x, M_z, L_y, L_z, L_phi, zeta, gap, a0, b0"),
        ("--constants mu", "", "NAME=VALUE"),
        ("--assumptions mu_g=one", "", "not a number"),
    ] {
        plan(problem, flags).assert_refused(&[cause]);
    }
    let endless = format!("plan {SYMMETRIC} -n 25 -f 7 --rounds 1000000000000 --run");
    Folder::empty().run(&endless).assert_refused(&["--run takes at most"]);
}

#[test]
fn estimate_finds_the_quadratics_zeta_among_its_honest_clients() {
    let config = "task = 'quadratic'\nclients = 9\nbyzantine = 2\nattack = 'far'\nrounds = 20\n\
        [quadratic]\nzeta_f = 0.5\nzeta_g = 2.0\nsigma = 0.0\n";
    let folder = Folder::with("own.toml", config);
    let found = folder.run("estimate own.toml --json").json()["estimate"].take();
    for (part, zeta) in [("x", 0.5), ("y", 2.0), ("z", 0.0)] {
        assert!((number(&found["zeta"][part]) - zeta).abs() < 1e-9, "{found}");
        assert_eq!(found["noise"][part], 0.0);
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    folder.run("estimate own.toml --set solver=fednest").assert_refused(&["`fednest`"]);
    folder.run("estimate own.toml --set step.y=1e9").assert_refused(&["diverged"]);
    folder.run("estimate own.toml --draws 1").assert_refused(&["--draws"]);
}

#[test]
fn estimate_runs_on_a_network_and_says_that_it_certifies_nothing() {
    let run = Folder::empty().run("estimate digits --set rounds=2 --draws 2");
    assert_eq!(run.code, Some(0), "{run:?}");
    assert!(run.stdout.contains("residual") && run.stdout.contains("certify nothing"), "{run:?}");
}
