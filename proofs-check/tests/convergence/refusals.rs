//! What the theorems do not cover is refused, with its cause.

use std::fmt::Debug;

use byzopt::{Aggregator, Context, Guarantee, Rows, Rule, Weights};
use byzopt_fed::{Error, Point, Settings, Xyz};
use byzopt_proofs::convergence::{Constants, bound, plan, plan_for, residual_bound};
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound, Quadratic};

use crate::{rule, settings, symmetric};

#[track_caller]
fn assert_refused(result: Result<impl Debug, Error>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "no `{cause}` in: {message}");
}

fn constants() -> Constants {
    symmetric(9, 2).constants().unwrap()
}

type Change<T> = fn(&mut T);

#[test]
fn settings_outside_the_theorems() {
    let cases: [(&str, Change<Settings>, &str); 17] = [
        ("fednest", |_| {}, "no theorem covers `fednest`"),
        ("afbo", |_| {}, "no theorem covers `afbo`"),
        ("br-fedbi", |s| s.step.x = 0.0, "the step of x must be finite and above 0"),
        ("br-fedbi", |s| s.step.y = f64::NAN, "the step of y must be above 0"),
        ("br-fedbi", |s| s.step.z = 1.001, "at most 2/(mu + L) = 1.0, not 1.001"),
        ("br-fedbi", |s| s.step = Xyz { x: 0.31, y: 1.0, z: 1.0 }, "below 0.309017, not 0.31"),
        ("br-fedbi", |s| s.step.x = 5e-324, "overflows"),
        ("br-fedbi", |s| s.tolerated = 1, "tolerate 1 attackers, but f is 2"),
        ("br-fedbi", |s| s.radius = 5.0, "the radius 5.0, but the constants hold for"),
        ("br-fedbi", |s| s.batch = 0, "the batch size"),
        ("br-fedbi", |s| s.timing.median = 1.0, "every honest client must answer"),
        ("br-fedbi", |s| s.timing.quorum = Some(5), "every honest client must answer"),
        ("br-fedbim", |s| s.momentum.z = 0.5, "one momentum for x, y and z"),
        ("br-fedbim", |s| s.momentum = Xyz::all(1.0), "below 1, not 1.0"),
        ("br-fedbim", |s| s.step = Xyz::all(0.1), "ω < 1 fails"),
        ("br-fedbim", |s| s.step.z = 0.005, "equal steps of y and z"),
        ("br-fedbip", |s| s.step.z = 0.005, "equal steps of y and z"),
    ];
    for (solver, change, cause) in cases {
        let mut settings = settings(solver, 2, [1e-4, 0.01, 0.01]);
        let certify = |settings: &Settings| bound(&constants(), &rule("cwtm"), 9, 2, settings, 100);
        assert_eq!(certify(&settings).is_ok(), solver.starts_with("br-"));
        change(&mut settings);
        assert_refused(certify(&settings), cause);
    }
    assert_refused(plan(&constants(), &rule("cwtm"), 9, 2, 0), "at least 1");
}

#[test]
fn constants_that_are_not_valid() {
    let cases: [(Change<Constants>, &str); 12] = [
        (|c| *c = Constants::unset(), "mu must be finite and at least 0, not NaN"),
        (|c| c.mu = 0.0, "0 < mu ≤ L must hold"),
        (|c| c.L = 0.5, "mu is 1.0 and L is 0.5"),
        (|c| c.M_z = -1.0, "M_z must be finite and at least 0, not -1.0"),
        (|c| c.L_phi = f64::INFINITY, "L_phi must be finite"),
        (|c| c.radius = f64::NAN, "radius must be at least 0"),
        (|c| c.zeta.y = f64::NAN, "zeta.y"),
        (|c| c.sigma.z = -1.0, "sigma.z"),
        (|c| c.gap = f64::NAN, "gap"),
        (|c| c.ell = None, "`br-fedbim` needs ell"),
        (|c| c.zeta.x = 1e200, "overflows"),
        (|c| c.mu = 1e-300, "overflows"),
    ];
    for (change, cause) in cases {
        let (mut constants, solver) = (constants(), "br-fedbim".parse().unwrap());
        change(&mut constants);
        assert_refused(plan_for(solver, 1, &constants, &rule("cwtm"), 9, 2, 100), cause);
    }
    let assumed = |mu_g, c_f| Constants::from_assumptions(mu_g, 1.0, 2.0, c_f, 1.0, 1.0, 0.0);
    assert_refused(assumed(3.0, 1.0), "0 < mu_g ≤ L_g");
    assert_refused(assumed(1.0, -1.0), "C_f");
    let without_start = assumed(1.0, 1.0).unwrap();
    assert_refused(plan(&without_start, &rule("cwtm"), 9, 2, 100), "gap must be finite");

    let residual = |c: &Constants, norm| residual_bound(c, &rule("cwtm"), 9, 2, Xyz::all(norm));
    assert!(residual(&without_start, 1.0).is_ok());
    assert_refused(residual(&constants(), -1.0), "aggregates.x");
    let noisy = symmetric(9, 2).noisy(1.0).unwrap().constants().unwrap();
    assert_refused(residual(&noisy, 1.0), "sigma must be 0");
}

#[test]
fn problems_without_one_zeta() {
    let given = Heterogeneity::new(1.0, 1.0);
    for given in [given.growing(0.5, 0.0), given.growing(0.0, 0.5)] {
        assert_refused(LowerBound::new(Form::Symmetric, 9, 2, given).unwrap().constants(), "one ζ");
    }
    let problem = Quadratic::new(9, 2, 3, given, 0).unwrap();
    assert_refused(problem.constants_from(&Point::start(vec![0.0], vec![0.0])), "of length 3");
    assert_refused(problem.with_own_hessians(0.1).unwrap().constants(), "one ζ");
}

#[test]
fn rules_without_a_kappa_for_every_input() {
    for (name, f, cause) in [
        ("mean", 2, "is not robust"),
        ("bucket+cwtm", 2, "only in expectation"),
        ("monna", 2, "the client it trusts"),
        ("nnm+tm", 2, "no proved κ"),
        ("cwtm", 5, "majority"),
    ] {
        assert_refused(plan(&constants(), &rule(name), 9, f, 100), cause);
    }
    let mut weighted = rule("cwtm");
    weighted.set_weights(Some(Weights::new(&[1.0, 1.0, 1.0, 1.5, 1.0]).unwrap())).unwrap();
    assert_refused(plan(&constants(), &weighted, 5, 1, 100), "weights");
}

/// A rule that states κ = 1 at f = 2, and this guarantee once an attacker's reply is dropped.
#[derive(Clone)]
struct AfterDropping(Guarantee);

impl Rule<f64> for AfterDropping {
    fn combine(&mut self, _: &Rows<f64>, _: &Context, _: &mut [f64]) -> Result<(), byzopt::Error> {
        unreachable!("a plan does not run its rule")
    }

    fn guarantee(&self, _: usize, f: usize) -> Guarantee {
        if f == 2 { Guarantee::at_most(1.0, "the test") } else { self.0 }
    }
}

#[test]
fn a_rule_counts_with_its_worst_kappa_after_dropping_replies() {
    let floor = |after| {
        let rule = Aggregator::custom(AfterDropping(after));
        residual_bound(&constants(), &rule, 9, 2, Xyz::all(0.0))
    };
    assert_eq!(floor(Guarantee::at_most(0.5, "the test")).unwrap(), 4.0);
    assert_eq!(floor(Guarantee::at_most(9.0, "the test")).unwrap(), 36.0);
    assert_refused(floor(Guarantee::Unknown), "if 1 of the attackers send NaN, n=8 and f=1");
    assert_refused(floor(Guarantee::at_most(f64::NAN, "the test")), "states κ = NaN");
}
