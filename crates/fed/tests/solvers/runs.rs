//! Whole simulations: reproducibility, divergence, failures and costs.

use byzopt_fed::{Batch, Error, Lower, Oracle, Simulation, Status, Upper};

use crate::problems::{Constant, Scalar, clients, constants};
use crate::{SOLVERS, scalars, settings, simulate, start};

fn noisy(solver: &str, attack: &str, seed: u64, dimension: usize) -> Simulation<f64, Scalar> {
    let mut settings = settings(solver, 1);
    (settings.seed, settings.radius) = (seed, 0.2);
    let (clients, rule) = (clients(&[1.0, 2.0, 3.0, 2.5, 1.5], 0.5), "nnm+cwtm".parse().unwrap());
    let run = Simulation::new(clients, start(dimension), rule, &settings).unwrap();
    run.attacked(attack.parse().unwrap(), [4]).unwrap()
}

#[test]
fn stopping_and_going_on_gives_the_same_bits() {
    for (solver, attack) in
        SOLVERS.into_iter().flat_map(|solver| [(solver, "noise"), (solver, "negate")])
    {
        let [mut whole, mut first, mut second] = [(); 3].map(|()| noisy(solver, attack, 3, 2));
        whole.run(10).unwrap();
        first.run(5).unwrap();
        let stored = serde_json::to_string(&first.snapshot()).unwrap();
        second.restore(serde_json::from_str(&stored).unwrap()).unwrap();
        second.run(5).unwrap();
        assert_eq!(second.server().state(), whole.server().state(), "{solver} {attack}");
        assert_eq!(second.cost(), whole.cost());

        let mut reseeded = noisy(solver, attack, 4, 2);
        reseeded.run(10).unwrap();
        assert_ne!(reseeded.server().point(), whole.server().point());
    }
}

#[test]
fn a_snapshot_of_another_problem_is_refused() {
    let snapshot = noisy("br-fedbim", "none", 0, 2).snapshot();
    let longer = noisy("br-fedbim", "none", 0, 3).restore(snapshot.clone()).unwrap_err();
    assert!(longer.to_string().contains("2 and 2 values"), "{longer}");
    let fewer = simulate(clients(&[1.0], 0.0), "mean", &settings("br-fedbim", 0)).restore(snapshot);
    assert!(fewer.unwrap_err().to_string().contains("5 clients"));
}

#[test]
fn threads_do_not_change_the_bits() {
    for (solver, attack) in [("br-fedbim", "alie"), ("br-fedbip", "noise"), ("fednest", "negate")] {
        let [one, four] = [1, 4].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut run = noisy(solver, attack, 1, 40_000);
            pool.install(|| run.run(4)).unwrap();
            run.server().state().clone()
        });
        assert!(one == four, "{solver}");
    }
}

#[test]
fn an_overflowing_run_ends_as_diverged_at_a_finite_point() {
    for solver in SOLVERS {
        let run = simulate(clients(&[2.0; 5], 0.0), "mean", &settings(solver, 2));
        let mut run = run.attacked("ipm(eta=100)".parse().unwrap(), [3, 4]).unwrap();
        let status = run.run(100_000).unwrap();
        assert!(
            matches!(&status, Status::Diverged(cause) if cause.starts_with("in round")),
            "{solver}"
        );
        assert!(scalars(run.server().point()).iter().all(|value| value.is_finite()));
        let round = run.server().round();
        assert_eq!((run.run(1).unwrap(), run.server().round()), (status, round));
    }
}

#[test]
fn the_first_failing_oracle_is_named() {
    let mut oracles = constants(&[[1.0; 3]; 2]);
    oracles.extend([Constant(None), Constant(None)]);
    let error = simulate(oracles, "mean", &settings("br-fedbi", 0)).run(1).unwrap_err();
    assert!(matches!(error, Error::Oracle { client: 2, .. }));
    assert!(error.to_string().contains("the disk is gone"));
}

#[test]
fn impossible_line_ups_are_refused() {
    let build = |tolerated| {
        let settings = settings("br-fedbi", tolerated);
        Simulation::new(clients(&[1.0; 4], 0.0), start(1), "cwtm".parse().unwrap(), &settings)
    };
    let far = "far".parse().unwrap();
    assert!(build(2).unwrap_err().to_string().contains("n=4"));
    assert!(build(1).unwrap().attacked(far, [4]).unwrap_err().to_string().contains("no client 4"));
    assert!(
        build(1).unwrap().attacked(far, 0..4).unwrap_err().to_string().contains("must be honest")
    );
}

#[test]
fn costs_follow_the_formulas() {
    // The communications of one round, and the oracle calls of one client in it.
    for (solver, communications, calls) in [
        ("br-fedbi", 3, 2),
        ("br-fedbim", 3, 2),
        ("br-fedbip(p=1)", 3, 2 * 4),
        ("bilantine", 8, 1 + 1 + 5 + 2),
        ("bilantine(inner=3,terms=2)", 3 + 2 + 2, 3 + 1 + 2 + 2),
        ("fednest(inner=3,terms=2,local=4)", 2 * 3 + 2 + 3, 3 * (1 + 6) + 1 + 2 + 2 + 6),
    ] {
        let mut settings = settings(solver, 1);
        settings.batch = 10;
        let run = simulate(clients(&[2.0; 5], 0.0), "cwtm", &settings);
        let mut run = run.attacked("negate".parse().unwrap(), [4]).unwrap();
        run.run(7).unwrap();
        let cost = run.cost();
        assert_eq!(cost.communications, 7 * communications, "{solver}");
        assert_eq!(cost.bytes, cost.communications * 2 * 5 * 8, "{solver}");
        assert_eq!(cost.samples, 7 * 4 * 10 * calls, "{solver}");
    }
}

#[test]
fn a_sequential_run_stays_on_the_calling_thread() {
    /// Slow enough to be worth other threads.
    struct Bound(std::thread::ThreadId, Constant);

    impl Oracle<f64> for Bound {
        fn lower(&mut self, x: &[f64], y: &[f64], batch: &Batch, out: Lower<f64>) -> Loss {
            std::thread::sleep(std::time::Duration::from_micros(200));
            let is_at_home = std::thread::current().id() == self.0;
            if is_at_home { self.1.lower(x, y, batch, out) } else { Err("another thread".into()) }
        }

        fn upper(&mut self, x: &[f64], y: &[f64], batch: &Batch, out: Upper<f64>) -> Loss {
            self.1.upper(x, y, batch, out)
        }
    }
    type Loss = Result<f64, byzopt_fed::OracleError>;

    let build = || {
        let clients = constants(&[[1.0; 3]; 4]).into_iter();
        let clients = clients.map(|client| Bound(std::thread::current().id(), client)).collect();
        simulate(clients, "mean", &settings("br-fedbi", 0))
    };
    assert!(build().sequential().run(3).is_ok() && build().run(3).is_err());
}
