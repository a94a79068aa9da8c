use std::cell::Cell;

use approx::assert_relative_eq;
use byzopt::Aggregator;
use byzopt_fed::{Attack, Batch};
use byzopt_proofs::instances::{Heterogeneity, Problem, Quadratic};
use proptest::prelude::*;

use crate::*;

fn any_quadratic() -> impl Strategy<Value = (Quadratic, Heterogeneity)> {
    (line_up(), 1..5usize, 0.0..2.0, 0.0..2.0, any::<u64>()).prop_map(
        |((n, f), d, zeta_f, zeta_g, seed)| {
            let given = Heterogeneity::new(zeta_f, zeta_g);
            (Quadratic::new(n, f, d, given, seed).unwrap(), given)
        },
    )
}

fn variance(rows: &[&[f64]]) -> f64 {
    let squares = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let total: f64 = rows.iter().flat_map(|a| rows.iter().map(|b| squares(a, b))).sum();
    total / (2 * rows.len() * rows.len()) as f64
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn closed_forms_match_finite_differences((problem, _) in any_quadratic(), values in prop::collection::vec(-3.0..3.0, 8)) {
        let d = problem.start().x.len();
        let (x, y) = (&values[..d], &values[4..4 + d]);
        assert_hypergradient_matches_differences(&problem, x);
        assert_oracles_match_differences(&problem.noisy(0.5).unwrap(), x, y);
    }

    #[test]
    fn the_honest_messages_have_the_heterogeneity_asked_for((problem, given) in any_quadratic()) {
        let settings = problem.settings("br-fedbi".parse().unwrap());
        let mut run = problem.simulate(&rule("cwtm"), "far".parse().unwrap(), &settings).unwrap();
        run.run(3).unwrap();
        let (honest, d) = (&run.messages()[..problem.attackers().start], problem.start().x.len());
        for (block, zeta) in [given.zeta_f, given.zeta_g, 0.0].into_iter().enumerate() {
            let rows: Vec<&[f64]> = honest.iter().map(|message| &message[block * d..][..d]).collect();
            assert_relative_eq!(variance(&rows), zeta * zeta, epsilon = 1e-12);
        }
    }
}

#[test]
fn the_noise_has_the_variance_asked_for() {
    let problem = Quadratic::new(3, 0, 4, Heterogeneity::default(), 1).unwrap().noisy(3.0).unwrap();
    let (mut oracle, start) = (problem.oracles().remove(0), problem.start());
    let gradient = |seed| lower_gradient(&mut oracle, &start.x, &start.y, &Batch::new(seed, 2));
    let gradients: Vec<Vec<f64>> = (0..1000).map(gradient).collect();
    let rows: Vec<&[f64]> = gradients.iter().map(Vec::as_slice).collect();
    assert_relative_eq!(variance(&rows), 9.0 / 2.0, max_relative = 0.08);
}

#[test]
fn without_attackers_every_solver_finds_the_stationary_point() {
    let problem = Quadratic::new(9, 0, 5, Heterogeneity::new(1.0, 1.0), 2).unwrap();
    for solver in SOLVERS.into_iter().chain(["bilantine(terms=80)", "fednest(terms=80)"]) {
        let settings = problem.settings(solver.parse().unwrap());
        let errors = problem.measure(&rule("mean"), Attack::default(), &settings, 600).unwrap();
        assert!(errors.last < 1e-18 && errors.tail < errors.average, "{solver}: {errors:?}");
    }
}

#[test]
fn a_diverged_run_has_an_infinite_error() {
    let problem = Quadratic::new(9, 4, 2, Heterogeneity::new(1.0, 1.0), 2).unwrap();
    let (attack, settings) =
        ("ipm(eta=100)".parse().unwrap(), problem.settings("br-fedbi".parse().unwrap()));
    assert_eq!(
        problem.measure(&rule("mean"), attack, &settings, 1000).unwrap().tail,
        f64::INFINITY
    );
    assert_eq!(problem.limit(&rule("mean"), attack, &settings, 1000).unwrap().error, f64::INFINITY);
}

#[test]
fn no_fixed_point_exceeds_the_upper_bound() {
    let (checked, closest) = (Cell::new(0), Cell::new(0.0f64));
    let drawn = (any_quadratic(), robust_rule(), prop::sample::select(SOLVERS.to_vec()));
    proptest!(config(48), |(((problem, _), spec, solver) in drawn)| {
        let settings = problem.settings(solver.parse().unwrap());
        let kappa = spec.guarantee(problem.attackers().end, settings.tolerated).unwrap().kappa();
        for attack in crate::steady_attacks() {
            let limit = problem.limit(&Aggregator::new(&spec), attack, &settings, 1500).unwrap();
            if limit.converged {
                let share = limit.error / problem.upper_bound(kappa.unwrap());
                prop_assert!(share <= 1.0 + 1e-9, "{attack}: {share} of the bound");
                checked.set(checked.get() + 1);
                closest.set(closest.get().max(share));
            }
        }
    });
    assert!(checked.get() > 150 && closest.get() > 0.5, "{checked:?} fixed points, {closest:?}");
}
