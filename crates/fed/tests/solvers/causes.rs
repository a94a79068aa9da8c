//! What a run that diverged gives as the cause.

use byzopt_fed::{Attack, Oracle, Point, Server, Simulation, Status, Xyz};

use crate::problems::{clients, constants};
use crate::{SOLVERS, TIMED, settings, simulate, start};

#[track_caller]
fn cause<T: byzopt::Real, O: Oracle<T>>(mut run: Simulation<T, O>) -> String {
    match run.run(10_000).unwrap() {
        Status::Diverged(cause) => cause,
        other => panic!("{other:?}"),
    }
}

#[test]
fn honest_replies_that_overflow_are_put_down_to_the_steps() {
    // y is 4e17 after one step, which is in range, but 1e25 times that is not.
    let named = ["none", "alie(eta=search)", "ipm(eta=search)", "mimic(client=auto)"];
    for attack in Attack::all().into_iter().chain(named.map(|name| name.parse().unwrap())) {
        let mut settings = settings("br-fedbi", 1);
        settings.step = Xyz { x: 0.5, y: 1e17, z: 0.25 };
        let (oracles, start) = (clients(&[1e25; 4], 0.0), Point::start(vec![4f32], vec![0.0]));
        let run = Simulation::new(oracles, start, "cwtm".parse().unwrap(), &settings).unwrap();
        let cause = cause(run.attacked(attack, [3]).unwrap());
        assert!(cause.contains("steps may be too large (x 0.5, y 1e17, z 0.25)"), "{cause}");
        assert!(cause.contains("honest") && !cause.contains("f is"), "{cause}");
        assert_eq!(cause.contains("attackers"), attack != Attack::default(), "{cause}");
    }
}

#[test]
fn every_solver_names_a_step_that_is_too_large() {
    for solver in SOLVERS.into_iter().chain(TIMED) {
        for size in [50.0, 1e100, 1e308] {
            let mut settings = settings(solver, 0);
            settings.step = Xyz::all(size);
            let cause = cause(simulate(clients(&[1.0, 3.0], 0.0), "mean", &settings));
            assert!(cause.contains("step") && cause.len() < 200, "{solver}: {cause}");
        }
    }
}

#[test]
fn no_step_is_blamed_before_one_was_taken() {
    let oracles = constants(&[[1.0; 3], [f64::NAN; 3]]);
    let cause = cause(simulate(oracles, "mean", &settings("br-fedbi", 0)));
    assert!(cause.contains("client 1") && cause.contains("starting point"), "{cause}");
    assert!(!cause.contains("step"), "{cause}");
}

#[test]
fn too_many_attackers_are_blamed_themselves() {
    let run = simulate(clients(&[2.0; 5], 0.0), "cwtm", &settings("br-fedbi", 1));
    let cause = cause(run.attacked("non-finite".parse().unwrap(), [3, 4]).unwrap());
    assert!(cause.contains("[3, 4]") && cause.contains("f is 1"), "{cause}");
    assert!(!cause.contains("step"), "{cause}");
}

#[test]
fn a_lone_server_names_the_steps_as_a_possible_cause() {
    let settings = settings("br-fedbi", 0);
    let mut server = Server::new(start(1), "mean".parse().unwrap(), &settings).unwrap();
    let error = server.receive(&[[f64::INFINITY; 3]; 2]).unwrap_err();
    assert!(error.to_string().contains("steps may be too large"), "{error}");
}
