//! Real runs on drawn problems never exceed their bound, and come close enough to catch one that is
//! a tenth too small.

use std::fmt;
use std::sync::Arc;

use byzopt_fed::{Attack, Settings, Xyz};
use byzopt_proofs::convergence::{Bound, Constants, bound, plan_for, residual_bound};
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound, Problem, Quadratic};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::hardest::Hardest;
use crate::{SOLVERS, distance, rule};

/// A problem with its exact constants.
#[derive(Clone)]
struct Drawn {
    problem: Arc<dyn Problem>,
    constants: Constants,
    n: usize,
    f: usize,
}

impl fmt::Debug for Drawn {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "n={}, f={}, {:?}", self.n, self.f, self.constants)
    }
}

impl Drawn {
    fn new(problem: impl Problem + 'static, constants: Constants) -> Self {
        let (n, f) = (problem.oracles().len(), problem.attackers().len());
        Self { problem: Arc::new(problem), constants, n, f }
    }
}

#[derive(Clone, Debug)]
struct Case {
    drawn: Drawn,
    solver: &'static str,
    rule: &'static str,
    attack: Attack,
    batch: usize,
    rounds: u64,
    /// A momentum, and shares of the longest certified steps, to take in place of the plan.
    own: Option<(f64, [f64; 3])>,
}

fn line_up(least_f: usize) -> impl Strategy<Value = (usize, usize)> {
    (3..=11usize).prop_flat_map(move |n| (Just(n), least_f..=(n - 1) / 2))
}

/// Exactly 0 one time in five, since that is where formulas degenerate.
fn up_to(most: f64) -> impl Strategy<Value = f64> + Clone {
    prop_oneof![1 => Just(0.0), 4 => 0.0..most]
}

fn problems(sigma: f64) -> BoxedStrategy<Drawn> {
    let given = (up_to(3.0), up_to(3.0)).prop_map(|(f, g)| Heterogeneity::new(f, g));
    let random = (line_up(0), 1..4usize, given.clone(), 0..1000u64).prop_map(
        move |((n, f), dimension, given, seed)| {
            let problem = Quadratic::new(n, f, dimension, given, seed).unwrap();
            let problem = problem.noisy(sigma).unwrap();
            Drawn::new(problem.clone(), problem.constants().unwrap())
        },
    );
    let form = select(&[Form::OneSided, Form::Symmetric][..]);
    let instance = (line_up(0), form, any::<bool>(), given, 0..2usize).prop_map(
        move |((n, f), form, is_huber, given, side)| {
            let instance = LowerBound::new(form, n, f, given).unwrap().noisy(sigma).unwrap();
            let instance = if is_huber { instance.huber() } else { instance };
            Drawn::new(instance.scenarios()[side], instance.constants().unwrap())
        },
    );
    if sigma > 0.0 {
        return prop_oneof![random, instance].boxed();
    }
    let three = |most| [up_to(most), up_to(most), up_to(most)];
    let hardest = (line_up(1), 0.5..2.0, three(1.0), three(3.0), -1.0..1.0).prop_map(
        |((n, f), mu, couplings, [x, y, z], first_x)| {
            let problem = Hardest { n, f, mu, couplings, zeta: Xyz { x, y, z }, first_x };
            Drawn::new(problem, problem.constants())
        },
    );
    prop_oneof![random, instance, hardest].boxed()
}

fn cases(solver: &'static str, sigma: f64) -> impl Strategy<Value = Case> {
    let solvers = match solver {
        "br-fedbip" => vec![solver, "br-fedbip(refresh=16,p=0.8)", "br-fedbip(p=1)"],
        _ => vec![solver],
    };
    // The bound is tight only for `cwtm`, under an attack that draws it away from the honest mean.
    let others = vec!["cwmed", "gm", "krum", "multikrum", "meamed", "nnm+cwtm", "arc+cwtm"];
    let rules = prop_oneof![Just("cwtm"), select(others)];
    let attacks = prop_oneof![1 => Just("protocol".parse().unwrap()), 2 => select(Attack::all())];
    let rounds = prop_oneof![1..30u64, 30..if sigma > 0.0 { 300 } else { 3000u64 }];
    let own = prop::option::weighted(0.4, (0.0..0.9, [0.05..1.0, 0.05..1.0, 0.05..1.0]));
    (problems(sigma), select(solvers), rules, attacks, 1..5usize, rounds, own).prop_map(
        |(drawn, solver, rule, attack, batch, rounds, own)| Case {
            drawn,
            solver,
            rule,
            attack,
            batch,
            rounds,
            own,
        },
    )
}

impl Case {
    fn certified(&self) -> (Settings, Bound) {
        let Self { drawn: Drawn { ref constants, n, f, .. }, batch, rounds, .. } = *self;
        let (solver, rule) = (self.solver.parse().unwrap(), rule(self.rule));
        let planned = plan_for(solver, batch, constants, &rule, n, f, rounds).unwrap();
        let Some((momentum, [x, y, z])) = self.own else { return planned };

        let with = |step: Xyz<f64>| {
            let mut settings = planned.0.clone();
            (settings.step, settings.momentum) = (step, Xyz::all(momentum));
            bound(constants, &rule, n, f, &settings, rounds).ok().map(|bound| (settings, bound))
        };
        let longest = |most: f64, step: &dyn Fn(f64) -> Xyz<f64>| {
            let mut tried = (0..200).map(|count| most * 0.9f64.powi(count));
            tried.find(|&length| with(step(length)).is_some()).unwrap()
        };
        let z = if self.solver == "br-fedbi" { z } else { y };
        let inner = 2.0 / (constants.mu + constants.L);
        let inner = longest(inner, &|length| Xyz { x: 1e-12, y: length, z: length });
        let steps = |x| Xyz { x, y: y * inner, z: z * inner };
        with(steps(x * longest(1.0 / constants.L_phi, &steps))).unwrap()
    }

    /// The property: the error of the run is at most this `share` of its bound.
    fn stays_within(&self, share: f64) -> Result<(), TestCaseError> {
        let (mut settings, bound) = self.certified();
        // With noise the bound is on the expectation.
        let seeds = if self.drawn.constants.sigma.x > 0.0 { 8 } else { 1 };
        let mut error = 0.0;
        for seed in 0..seeds {
            settings.seed = seed;
            let (problem, rule) = (&self.drawn.problem, rule(self.rule));
            let errors = problem.measure(&rule, self.attack, &settings, self.rounds).unwrap();
            error += errors.average / seeds as f64;
        }
        prop_assert!(error <= share * bound.total + ROUNDING, "{error} exceeds {bound:?}");
        Ok(())
    }
}

/// The error that rounding leaves where the bound is 0.
const ROUNDING: f64 = 1e-24;

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        ..Default::default()
    })
}

fn search(solver: &'static str, sigma: f64, share: f64) -> Result<(), String> {
    let result = runner(200).run(&cases(solver, sigma), |case| case.stays_within(share));
    result.map_err(|failure| failure.to_string())
}

#[test]
fn no_run_exceeds_its_bound() {
    SOLVERS.into_iter().for_each(|solver| search(solver, 0.0, 1.0).unwrap());
}

#[test]
fn no_noisy_run_exceeds_its_bound() {
    SOLVERS.into_iter().for_each(|solver| search(solver, 2.0, 1.0).unwrap());
}

#[test]
fn the_same_draws_catch_a_bound_that_is_a_tenth_too_small() {
    for solver in SOLVERS {
        let failure = search(solver, 0.0, 0.9).expect_err(solver);
        assert!(failure.contains("exceeds Bound"), "{failure}");
    }
}

/// The greatest share of the residual bound that any round of the run reaches.
fn greatest_residual_share(Case { drawn, rule: name, attack, .. }: &Case) -> f64 {
    let (Drawn { problem, constants, n, f }, rule) = (drawn, rule(name));
    // These steps are not certified, and need not be.
    let settings = problem.settings("br-fedbi".parse().unwrap());
    let (mut run, step) = (problem.simulate(&rule, *attack, &settings).unwrap(), settings.step);
    let share = |_| {
        let before = run.server().point().clone();
        run.run(1).unwrap();
        let after = run.server().point();
        let aggregates = Xyz {
            x: distance(&before.x, &after.x) / step.x,
            y: distance(&before.y, &after.y) / step.y,
            z: distance(&before.z, &after.z) / step.z,
        };
        let bound = residual_bound(constants, &rule, *n, *f, aggregates).unwrap();
        problem.error(&before.x) / (bound + ROUNDING)
    };
    (0..40).map(share).fold(0.0, f64::max)
}

#[test]
fn the_residual_bounds_the_error_of_every_round_and_is_attained() {
    let greatest = std::cell::Cell::new(0.0f64);
    let property = |case| {
        let share = greatest_residual_share(&case);
        prop_assert!(share <= 1.0 + 1e-9, "{share}");
        greatest.set(greatest.get().max(share));
        Ok(())
    };
    runner(200).run(&cases("br-fedbi", 0.0), property).unwrap();
    assert!(greatest.get() > 0.999, "{greatest:?}");
}
