//! Rules that remember or draw, under every solver.

use std::sync::{Arc, Mutex};

use byzopt::{Aggregator, Context, Rows};
use byzopt_fed::{Settings, Simulation, Status};
use serde_json::{Value, json};

use crate::problems::{Scalar, clients};
use crate::{SOLVERS, TIMED, scalars, settings, simulate, start};

/// The radius is small, so that the output depends on the last one.
const BOTH: &str = "bucket+cclip(radius=0.1)";
const CURVATURES: [f64; 9] = [1.0, 2.0, 3.0, 2.5, 1.5, 2.0, 1.0, 0.5, 3.5];

fn delayed(solver: &str) -> Settings {
    let mut settings = settings(solver, 2);
    (settings.seed, settings.timing.median, settings.timing.stragglers) = (5, 1.0, 2);
    // `cclip` lags behind the terms of a series, which with a larger step passes for divergence.
    settings.step.z = 0.01;
    settings
}

fn attacked(rule: &str, attack: &str, settings: &Settings) -> Simulation<f64, Scalar> {
    let run = simulate(clients(&CURVATURES, 0.5), rule, settings);
    run.attacked(attack.parse().unwrap(), [1, 6]).unwrap()
}

/// The state after 12 rounds, each in a new simulation that starts from the `edit`ed last state.
fn in_pieces(build: impl Fn() -> Simulation<f64, Scalar>, edit: fn(&mut Value)) -> Value {
    (0..12).fold(json!(build().snapshot()), |mut stored, _| {
        let mut run = build();
        edit(&mut stored);
        run.restore(serde_json::from_value(stored).unwrap()).unwrap();
        run.run(1).unwrap();
        json!(run.snapshot())
    })
}

#[test]
fn a_run_with_jobs_under_way_goes_on_to_the_same_bits() {
    for solver in TIMED.into_iter().chain(SOLVERS) {
        for (rule, attack) in [
            ("nnm+cwtm", "negate"),
            ("nnm+cwtm", "alie(eta=search)"),
            ("bucket+cwtm", "noise"),
            (BOTH, "non-finite"),
            (BOTH, "ipm(eta=search)"),
        ] {
            let build = || attacked(rule, attack, &delayed(solver));
            let mut whole = build();
            assert_eq!(whole.run(12).unwrap(), Status::Finished, "{solver} {rule} {attack}");
            let is_same = in_pieces(build, |_| ()) == json!(whole.snapshot());
            assert!(is_same, "{solver} {rule} {attack}");
        }
    }
}

#[test]
fn without_the_rules_memory_it_does_not() {
    for solver in TIMED.into_iter().chain(SOLVERS) {
        let build = || attacked(BOTH, "noise", &delayed(solver));
        let forget = |stored: &mut Value| {
            stored["server"].as_object_mut().unwrap().remove("memory").unwrap();
        };
        let [kept, lost] = [in_pieces(build, |_| ()), in_pieces(build, forget)];
        assert!(kept["server"]["request"] != lost["server"]["request"], "{solver}");
    }
}

#[test]
fn each_variable_has_its_own_rule_which_a_search_leaves_alone() {
    let mut run = attacked(BOTH, "alie(eta=search)", &delayed("br-fedbi"));
    let mut twins = [(); 3].map(|()| BOTH.parse::<Aggregator<f64>>().unwrap());
    let mut expected = scalars(&start(1));
    for round in 0..10 {
        run.run(1).unwrap();
        for (variable, twin) in twins.iter_mut().enumerate() {
            let rows = run.messages().iter().map(|message| &message[variable..=variable]);
            let (rows, mut out) = (Rows::from_slices(rows).unwrap(), [0.0]);
            twin.aggregate(&rows, &Context::new(2).seeded(5, round), &mut out).unwrap();
            expected[variable] -= [0.1, 0.1, 0.01][variable] * out[0];
        }
        assert_eq!(scalars(run.server().point()), expected, "round {round}");
    }
}

/// A rule that records each call's seed and round.
#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<Vec<(u64, u64)>>>);

impl byzopt::Rule<f64> for Recorder {
    fn combine(
        &mut self,
        _: &Rows<f64>,
        context: &Context,
        out: &mut [f64],
    ) -> Result<(), byzopt::Error> {
        self.0.lock().unwrap().push((context.seed(), context.round()));
        out.fill(0.0);
        Ok(())
    }
}

#[test]
fn every_call_of_the_rule_gets_the_seed_and_the_round() {
    for solver in TIMED.into_iter().chain(SOLVERS) {
        for (rule_seed, seed) in [(None, 5), (Some(77), 77)] {
            let (mut settings, recorder) = (delayed(solver), Recorder::default());
            settings.rule_seed = rule_seed;
            let (oracles, rule) = (clients(&CURVATURES, 0.0), Aggregator::custom(recorder.clone()));
            let mut run = Simulation::new(oracles, start(1), rule, &settings).unwrap();
            for round in 0..4 {
                run.run(1).unwrap();
                let mut seen = std::mem::take(&mut *recorder.0.lock().unwrap());
                seen.dedup();
                assert_eq!(seen, [(seed, round)], "{solver}");
            }
        }
    }
}

#[test]
fn a_secret_seed_is_in_no_request() {
    let mut settings = delayed("br-fedbi");
    settings.rule_seed = Some(987_654_321_987);
    let run = attacked(BOTH, "none", &settings);
    assert!(!json!(run.server().request()).to_string().contains("987654321987"));
}
