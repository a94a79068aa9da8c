//! FedNest and the BILANTINE-style solver.

use byzopt_fed::{Point, Simulation, Status, Xyz};

use crate::problems::{Scalar, clients};
use crate::{assert_close, scalars, settings, simulate};

/// At y = 2 the Hessian is 4 and the right side 1.
fn neumann(solver: &str, step: f64) -> (Status, f64) {
    let mut settings = settings(solver, 0);
    settings.step = Xyz { x: 0.0, y: 0.0, z: step };
    let (start, rule) = (Point::start(vec![0.0], vec![2.0]), "mean".parse().unwrap());
    let mut run = Simulation::new(clients(&[3.0, 5.0], 0.0), start, rule, &settings).unwrap();
    (run.run(1).unwrap(), -run.server().point().z[0])
}

#[test]
fn the_neumann_series_inverts_the_global_hessian_or_says_that_it_diverges() {
    for solver in ["bilantine", "fednest"] {
        let (status, inverse) = neumann(&format!("{solver}(terms=100)"), 0.1);
        assert_eq!(status, Status::Finished);
        assert_close(&[inverse], &[0.25], 1e-15);
        assert_close(&[neumann(solver, 0.1).1], &[0.25 * (1.0 - 0.6f64.powi(6))], 1e-15);
        let (status, _) = neumann(solver, 1.0);
        assert!(
            matches!(status, Status::Diverged(cause) if cause.contains("Neumann series grows"))
        );
    }
}

#[test]
fn a_fednest_round_equals_its_equations() {
    let parameters = [(1.0, 0.2), (3.0, 1.0)];
    let mean = |value: &dyn Fn(f64, f64) -> f64| {
        parameters.iter().map(|&(a, c)| value(a, c)).sum::<f64>() / 2.0
    };
    let local = |start: f64, curvature: f64, global: f64| {
        (0..3).fold(start, |moved, _| moved - 0.1 * (curvature * (moved - start) + global))
    };
    let (x, mut y) = (4.0, 0.0);
    for _ in 0..2 {
        let global = mean(&|a, _| a * y - x);
        y = mean(&|a, _| local(y, a, global));
    }
    let inverse: f64 =
        (0..=4).map(|j| 0.1 * (1.0 - 0.1 * mean(&|a, _| a)).powi(j) * (y - 1.0)).sum();
    let hypergradient = mean(&|_, c| c * x + inverse);
    let x = mean(&|_, c| local(x, c, hypergradient));

    let oracles = parameters.map(|(a, c)| Scalar { a, c, ..Scalar::default() }).to_vec();
    let mut run = simulate(oracles, "mean", &settings("fednest(inner=2,terms=4,local=3)", 0));
    run.run(1).unwrap();
    assert_close(&scalars(run.server().point()), &[x, y, -inverse], 1e-14);
}

#[test]
fn fednest_with_one_local_step_is_the_bilantine_style_solver() {
    let [fednest, bilantine] = ["fednest(local=1)", "bilantine"].map(|solver| {
        let mut run = simulate(clients(&[1.0, 3.0, 2.0], 0.0), "cwmed", &settings(solver, 1));
        run.run(20).unwrap();
        scalars(run.server().point())
    });
    assert_eq!(fednest, bilantine);
}
