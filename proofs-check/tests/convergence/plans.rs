//! The values of bounds and plans.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use byzopt::RuleSpec;
use byzopt_fed::{Point, Simulation, Xyz};
use byzopt_proofs::convergence::{Constants, bound, plan, plan_for};
use byzopt_proofs::instances::{Heterogeneity, Problem, Quadratic};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::hardest::Hardest;
use crate::{SOLVERS, rule, settings, symmetric};

#[test]
fn the_symmetric_instance_gives_the_values_of_an_independent_program() {
    let ([scenario, _], cwtm) = (symmetric(25, 7).scenarios(), rule("cwtm"));
    let start = Point::start(vec![3.0], vec![0.0]);
    let constants = scenario.constants_from(&start).unwrap();
    // θ, and then η_x, the mean error of the run, the bound and its floor.
    for (theta, expected) in [
        (0.5f64, [0.25, 2.6106, 6.4839, 5.0909]),
        (0.1, [0.1351, 2.5936, 3.6860, 2.8283]),
        (0.01, [0.0476, 2.5735, 3.5820, 2.5712]),
    ] {
        // The root of (2η_x)² = θ(1 − 2η_x).
        let step = ((theta * theta + 4.0 * theta).sqrt() - theta) / 4.0;
        let settings = settings("br-fedbi", 7, [step, 1.0, 1.0]);
        let run = Simulation::new(scenario.oracles(), start.clone(), cwtm.clone(), &settings);
        let mut run = run.unwrap().attacked("protocol".parse().unwrap(), 18..25).unwrap();
        let mut mean = 0.0;
        for _ in 0..600 {
            mean += scenario.error(&run.server().point().x) / 600.0;
            run.run(1).unwrap();
        }
        let bound = bound(&constants, &cwtm, 25, 7, &settings, 600).unwrap();
        assert_abs_diff_eq!(
            [step, mean, bound.total, bound.floor][..],
            expected[..],
            epsilon = 5e-5
        );
    }
}

#[test]
fn with_cwtm_the_bound_falls_to_the_error_that_no_algorithm_avoids() {
    let zeta = Xyz { x: 0.3, y: 1.1, z: 0.6 };
    let hardest = Hardest { n: 9, f: 4, mu: 0.7, couplings: [1.3, 0.4, 2.0], zeta, first_x: 1.0 };
    for (constants, (n, f), least) in [
        (symmetric(25, 7).constants().unwrap(), (25, 7), 28.0 / 11.0),
        (hardest.constants(), (9, 4), hardest.error(&[0.0])),
    ] {
        for solver in SOLVERS.map(|name| name.parse().unwrap()) {
            let totals = [1, 1_000, 1_000_000, u64::MAX].map(|rounds| {
                let (_, bound) =
                    plan_for(solver, 1, &constants, &rule("cwtm"), n, f, rounds).unwrap();
                assert!(least <= bound.floor && bound.floor <= bound.total, "{bound:?}");
                bound.total
            });
            assert!(totals.is_sorted_by(|earlier, later| earlier > later), "{totals:?}");
            assert_relative_eq!(totals[3], least, max_relative = 1e-4);
        }
    }
}

#[test]
fn no_settings_near_a_plan_or_far_from_it_have_a_smaller_bound() {
    let problem = Quadratic::new(9, 2, 3, Heterogeneity::new(0.1, 0.2), 0).unwrap();
    let (constants, gm) = (problem.noisy(3.0).unwrap().constants().unwrap(), rule("gm"));
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for (solver, rounds) in SOLVERS.into_iter().flat_map(|name| [(name, 10), (name, 10_000_000)]) {
        let planned = plan_for(solver.parse().unwrap(), 2, &constants, &gm, 9, 2, rounds);
        let (planned, least) = planned.unwrap();
        assert_eq!(bound(&constants, &gm, 9, 2, &planned, rounds).unwrap(), least);
        let mut certified = 0;
        for width in [0.01f64, 0.3, 5.0].repeat(1000) {
            let [x, inner, fresh] = [(); 3].map(|()| rng.random_range(-width..width).exp());
            let (mut other, step) = (planned.clone(), planned.step);
            other.step = Xyz { x: x * step.x, y: inner * step.y, z: inner * step.z };
            other.momentum = Xyz::all((1.0 - fresh * (1.0 - planned.momentum.x)).max(0.0));
            if let Ok(found) = bound(&constants, &gm, 9, 2, &other, rounds) {
                assert!(found.total >= least.total * (1.0 - 1e-9), "{other:?} beats {planned:?}");
                certified += 1;
            }
        }
        assert!(certified > 500, "{solver}: {certified}");
    }
}

#[test]
fn noise_counts_by_the_batch_and_momentum_averages_it_away() {
    let mut constants = symmetric(25, 7).noisy(1.0).unwrap().constants().unwrap();
    constants.zeta = Xyz::all(0.0);
    let total = |solver: &str, batch, rounds| {
        let planned =
            plan_for(solver.parse().unwrap(), batch, &constants, &rule("cwtm"), 25, 7, rounds);
        planned.unwrap().1.total
    };
    // The three directions' noise adds up, since k_y = k_z = 1.
    let floor = 9.0 * ((7.0f64 / 11.0).sqrt() + (1.0f64 / 18.0).sqrt()).powi(2);
    for (solver, batch, samples) in
        [("br-fedbi", 1, 1.0), ("br-fedbi", 8, 8.0), ("br-fedbip", 8, 32.0)]
    {
        assert_relative_eq!(total(solver, batch, u64::MAX), floor / samples, max_relative = 1e-4);
    }
    let [earlier, later] = [8, 10].map(|power| total("br-fedbim", 1, 10u64.pow(power)));
    assert_relative_eq!(earlier / later, 10.0, max_relative = 0.02);
}

#[test]
fn the_first_directions_need_not_be_given() {
    let exact = symmetric(9, 2).constants().unwrap();
    let (mut without, mut none_needed) = (exact, exact);
    (without.d0, none_needed.d0) = (None, Some(Xyz::all(0.0)));
    let settings = settings("br-fedbim", 2, [1e-4, 0.01, 0.01]);
    let totals = [none_needed, exact, without]
        .map(|constants| bound(&constants, &rule("cwtm"), 9, 2, &settings, 100).unwrap().total);
    assert!(totals.is_sorted_by(|less, more| less < more), "{totals:?}");
}

#[test]
fn constants_of_zero_give_valid_plans() {
    let base = symmetric(9, 2).constants().unwrap();
    let changes: [fn(&mut Constants); 5] = [
        |c| (c.L_xy, c.M_x, c.M_z) = (0.0, 0.0, 0.0),
        |c| (c.L_y, c.L_z, c.L_phi, c.ell) = (0.0, 0.0, 0.0, Some(0.0)),
        |c| c.zeta = Xyz::all(0.0),
        |c| c.gap = 0.0,
        |c| (c.a0, c.b0, c.d0) = (0.0, 0.0, None),
    ];
    for (chosen, f) in (0..32).flat_map(|chosen| [(chosen, 0), (chosen, 2)]) {
        let mut constants = base;
        (0..5).filter(|bit| chosen >> bit & 1 == 1).for_each(|bit| changes[bit](&mut constants));
        for solver in SOLVERS.map(|name| name.parse().unwrap()) {
            let (settings, bound) =
                plan_for(solver, 1, &constants, &rule("cwtm"), 9, f, 50).unwrap();
            assert!(settings.step.x > 0.0 && settings.step.x.is_finite(), "{settings:?}");
            assert_eq!(bound.floor == 0.0, f == 0 || constants.zeta.x == 0.0, "{constants:?}");
            assert!(bound.total >= bound.floor && (chosen < 28 || bound.total == 0.0), "{bound:?}");
        }
    }
    // Without y and z it is gradient descent, whose bound is 2·L_phi·gap/K.
    let mut constants = base;
    changes[0](&mut constants);
    let (_, bound) = plan(&constants, &rule("mean"), 9, 0, 50).unwrap();
    assert_relative_eq!(bound.total, 4.0 * constants.gap / 50.0, max_relative = 1e-5);
}

#[test]
fn each_rule_with_a_kappa_for_every_input_gets_that_kappa_and_no_other_rule_a_plan() {
    let constants = symmetric(25, 7).constants().unwrap();
    for (n, f) in [(7, 1), (25, 5), (25, 12)] {
        for name in RuleSpec::catalogue().iter().map(RuleSpec::to_string) {
            let kappa = rule(&name).guarantee(n, f).ok().and_then(|stated| stated.kappa());
            let planned = plan(&constants, &rule(&name), n, f, u64::MAX);
            assert_eq!(planned.is_ok(), kappa.is_some(), "{name}, n={n}, f={f}: {planned:?}");
            if let (Ok((_, bound)), Some(kappa)) = (planned, kappa) {
                assert_relative_eq!(bound.floor, 4.0 * kappa, max_relative = 1e-9);
            }
        }
    }
}
