use approx::assert_relative_eq;
use byzopt::Aggregator;
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound, Problem, trimmed_noise_bias};
use proptest::prelude::*;

use crate::*;

fn instance(form: Form, f: usize, [zeta_f, zeta_g, b_f, b_g]: [f64; 4]) -> LowerBound {
    LowerBound::new(form, 25, f, Heterogeneity::new(zeta_f, zeta_g).growing(b_f, b_g)).unwrap()
}

#[test]
fn the_bound_has_its_reference_values() {
    let check = |f, constants, one_sided: f64, tolerance| {
        for (form, expected) in [(Form::OneSided, one_sided), (Form::Symmetric, 4.0 * one_sided)] {
            assert_relative_eq!(
                instance(form, f, constants).bound(),
                expected,
                max_relative = tolerance
            );
        }
    };
    for (b, coefficients) in [
        (0.0, &[1.0 / 92.0, 3.0 / 76.0, 7.0 / 44.0, 0.5, 3.0][..]),
        (0.25, &[4.0 / 367.0, 12.0 / 301.0, 28.0 / 169.0, 4.0 / 7.0, 12.0]),
        (1.0, &[1.0 / 88.0, 3.0 / 64.0, 7.0 / 16.0]),
    ] {
        for (f, coefficient) in [1, 3, 7, 10, 12].into_iter().zip(coefficients) {
            for (zeta_f, zeta_g, square) in
                [(1.0, 0.0, 1.0), (1.0, 1.0, 4.0), (0.5, 2.0, 6.25), (0.0, 3.0, 9.0)]
            {
                check(f, [zeta_f, zeta_g, b, b], coefficient * square, 1e-14);
            }
        }
    }
    check(7, [1.0, 1.0, 1.0, 0.0], 1.124235762, 1e-8);
    check(7, [1.0, 1.0, 0.0, 1.0], 1.124235762, 1e-8);
    check(3, [0.5, 2.0, 1.0, 0.5], 0.263883172, 1e-8);
    check(0, [1.0, 1.0, 3.0, 3.0], 0.0, 0.0);
}

#[test]
fn impossible_constants_are_refused() {
    for (n, f, [zeta, b_f, b_g], cause) in [
        (25, 10, [1.0, 1.0, 0.0], "1/(2 + B_f²) = 0.3333"),
        (3, 1, [1.0, 0.0, 1.0], "1/(2 + B_g²)"),
        (4, 2, [1.0, 0.0, 0.0], "n=4"),
        (25, 7, [-1.0, 0.0, 0.0], "ζ_f"),
        (25, 7, [1.0, f64::NAN, 0.0], "B_f"),
    ] {
        let given = Heterogeneity::new(zeta, 1.0).growing(b_f, b_g);
        let message = LowerBound::new(Form::OneSided, n, f, given).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_solvers_attain_the_symmetric_bound_with_cwtm() {
    for (f, b) in
        [(1, 0.0), (3, 0.0), (7, 0.0), (10, 0.0), (12, 0.0), (3, 1.0), (7, 1.0), (12, 0.25)]
    {
        let quadratic = instance(Form::Symmetric, f, [1.0, 2.0, b, b]);
        for (solver, instance) in SOLVERS.into_iter().zip([quadratic, quadratic.huber(), quadratic])
        {
            let limit = instance.solve(solver.parse().unwrap(), &rule("cwtm")).unwrap();
            assert!(limit.converged, "{solver}, f={f}, B={b}");
            assert_relative_eq!(limit.error, instance.bound(), max_relative = 1e-9);
        }
    }
}

#[test]
fn the_one_sided_errors_have_their_closed_forms() {
    for f in [1, 7, 12] {
        let (instance, honest_share) =
            (instance(Form::OneSided, f, [1.0, 1.0, 0.0, 0.0]), 1.0 - f as f64 / 25.0);
        for (name, ratio) in [("cwtm", 4.0), ("cwmed", 4.0), ("mean", 4.0 * honest_share.powi(2))] {
            let error = instance.solve("br-fedbi".parse().unwrap(), &rule(name)).unwrap().error;
            assert_relative_eq!(error, ratio * instance.bound(), max_relative = 1e-9);
        }
    }
}

#[test]
fn without_attackers_there_is_no_error() {
    let instance = instance(Form::Symmetric, 0, [1.0, 1.0, 100.0, 0.0]);
    let limit = instance.solve("br-fedbi".parse().unwrap(), &rule("cwtm")).unwrap();
    assert!(limit.converged && limit.error < 1e-40, "{limit:?}");
}

#[test]
fn a_single_run_may_end_below_the_bound() {
    let instance = instance(Form::Symmetric, 10, [1.0, 1.0, 0.0, 0.0]);
    let [first, _] = instance.scenarios();
    let settings = first.settings("br-fedbi".parse().unwrap());
    let limit = first.limit(&rule("cwtm"), "bit-flip".parse().unwrap(), &settings, 10_000).unwrap();
    assert!(limit.error < instance.bound() / 2.0, "{limit:?}");
}

#[test]
fn the_noise_bias_has_its_known_values() {
    // The larger of two standard normals has mean 1/√π.
    let two = std::f64::consts::PI.sqrt().recip();
    assert_relative_eq!(trimmed_noise_bias(3, 1).unwrap(), two, max_relative = 1e-9);
    assert_relative_eq!(trimmed_noise_bias(25, 7).unwrap(), 0.5996, max_relative = 2e-3);
    assert_eq!(trimmed_noise_bias(25, 0).unwrap(), 0.0);
}

/// Both forms, quadratic or Huber, with each B up to `reach` of the way to its breakdown.
fn any_instance(reach: f64) -> impl Strategy<Value = (LowerBound, Heterogeneity)> {
    let zeta = || prop_oneof![1 => Just(0.0), 4 => 0.01..3.0];
    let share = move || prop_oneof![Just(0.0), 0.0..=reach];
    let form = prop::sample::select(vec![Form::OneSided, Form::Symmetric]);
    (line_up(), form, [zeta(), zeta()], [share(), share()], any::<bool>()).prop_map(
        |((n, f), form, [zeta_f, zeta_g], shares, huber)| {
            let [b_f, b_g] = shares.map(|share| (share * (n - 2 * f) as f64 / f as f64).sqrt());
            let given = Heterogeneity::new(zeta_f, zeta_g).growing(b_f, b_g);
            let instance = LowerBound::new(form, n, f, given).unwrap();
            (if huber { instance.huber() } else { instance }, given)
        },
    )
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn closed_forms_match_finite_differences((instance, _) in any_instance(0.9), x in -20.0..20.0, y in -5.0..5.0) {
        for scenario in instance.scenarios() {
            assert_hypergradient_matches_differences(&scenario, &[x]);
        }
        assert_oracles_match_differences(&instance.noisy(0.5).unwrap().scenarios()[0], &[x], &[y]);
    }

    #[test]
    fn the_server_cannot_tell_the_scenarios_apart_and_errs_in_one(
        (instance, _) in any_instance(0.9),
        spec in any_rule(),
        solver in prop::sample::select(vec!["br-fedbi", "br-fedbim", "br-fedbip", "fednest"]),
        sigma in prop_oneof![Just(0.0), 0.0..1.0],
    ) {
        let (rule, solver) = (Aggregator::new(&spec), solver.parse().unwrap());
        let scenarios = instance.noisy(sigma).unwrap().scenarios();
        prop_assume!(spec.guarantee(scenarios[0].oracles().len(), scenarios[0].attackers().len()).is_ok());
        prop_assert_ne!(scenarios[0].attackers(), scenarios[1].attackers());
        let [mut first, mut second] = scenarios.map(|scenario| {
            scenario.simulate(&rule, "protocol".parse().unwrap(), &scenario.settings(solver)).unwrap()
        });
        let least = instance.bound() * (1.0 - 1e-12);
        for _ in 0..40 {
            first.run(1).unwrap();
            second.run(1).unwrap();
            prop_assert_eq!(first.messages(), second.messages());
            prop_assert_eq!(first.server().state(), second.server().state());
            for x in [&first.server().point().x, first.server().output()] {
                prop_assert!(scenarios[0].error(x).max(scenarios[1].error(x)) >= least);
            }
        }
        prop_assert!(instance.solve(solver, &rule).unwrap().error >= least);
    }
}

#[test]
fn no_fixed_point_exceeds_the_upper_bound() {
    let (checked, tight) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let drawn =
        (any_instance(0.0), robust_rule(), prop::sample::select(SOLVERS.to_vec()), 0..2usize);
    proptest!(config(48), |(((instance, given), spec, solver, side) in drawn)| {
        let scenario = instance.scenarios()[side];
        let settings = scenario.settings(solver.parse().unwrap());
        let guarantee = spec.guarantee(scenario.oracles().len(), settings.tolerated).unwrap();
        let bound = guarantee.kappa().unwrap() * (given.zeta_f + given.zeta_g).powi(2);
        for attack in crate::steady_attacks() {
            let limit = scenario.limit(&Aggregator::new(&spec), attack, &settings, 1500).unwrap();
            if limit.converged {
                prop_assert!(limit.error <= bound * (1.0 + 1e-9) + 1e-20, "{attack}: {limit:?} > {bound}");
                checked.set(checked.get() + 1);
                tight.set(tight.get() + usize::from(bound > 0.0 && limit.error > 0.999 * bound));
            }
        }
    });
    assert!(
        checked.get() > 150 && tight.get() > 0,
        "{checked:?} fixed points, {tight:?} on the bound"
    );
}
