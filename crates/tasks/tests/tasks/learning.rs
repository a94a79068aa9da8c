//! Whole runs on the digits.

use byzopt_fed::{Batch, Lower, Oracle, Point, Settings, Simulation, Status, Xyz};
use byzopt_tasks::{Problem, Setup, Task};

use crate::{assert_refused, digits};

const STEP: Xyz<f64> = Xyz { x: 0.5, y: 0.3, z: 0.02 };

pub fn run(
    problem: &Problem,
    rule: &str,
    attack: &str,
    step: Xyz<f64>,
    rounds: u64,
) -> (Status, Point<f32>) {
    let oracles = problem.oracles();
    let (clients, attackers) = (oracles.len(), if attack == "none" { 0 } else { 7 });
    let mut settings = Settings::new("br-fedbim".parse().unwrap(), step);
    (settings.tolerated, settings.batch, settings.radius) = (attackers, 16, 10.0);
    let run = Simulation::new(oracles, problem.start(), rule.parse().unwrap(), &settings).unwrap();
    let mut run = run.attacked(attack.parse().unwrap(), clients - attackers..clients).unwrap();
    (run.run(rounds).unwrap(), run.server().point().clone())
}

fn accuracy(problem: &Problem, (_, point): (Status, Point<f32>)) -> f64 {
    problem.score_test(&point.x, &point.y).unwrap().accuracy
}

#[test]
fn a_robust_rule_learns_the_digits_where_the_mean_diverges() {
    let problem = Problem::new(&digits(), &Setup::new(Task::HyperRepresentation, 25)).unwrap();
    assert!(accuracy(&problem, run(&problem, "mean", "none", STEP, 300)) >= 93.0);
    assert!(accuracy(&problem, run(&problem, "nnm+cwtm", "ipm(eta=11)", STEP, 300)) >= 91.0);
    assert!(matches!(run(&problem, "mean", "ipm(eta=11)", STEP, 300).0, Status::Diverged(_)));
}

#[test]
fn tuning_the_loss_beats_a_frozen_one_on_a_long_tail() {
    let mut setup = Setup::new(Task::LossTuning, 4);
    setup.split = "long-tail(ratio=20)".parse().unwrap();
    let problem = Problem::new(&digits(), &setup).unwrap();
    let reach =
        |x| accuracy(&problem, run(&problem, "mean", "none", Xyz { x, y: 0.1, z: 0.05 }, 200));
    let (tuned, frozen) = (reach(0.1), reach(0.0));
    assert!(tuned > frozen + 4.0, "{tuned} against {frozen}");
}

#[test]
fn the_bits_do_not_depend_on_the_number_of_threads() {
    let mut setup = Setup::new(Task::HyperRepresentation, 25);
    setup.holdout = 0.4;
    let problem = Problem::new(&digits(), &setup).unwrap();
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (_, point) = run(&problem, "cwtm", "alie", STEP, 10);
            (problem.score_holdout(&point.x, &point.y).unwrap().unwrap(), point)
        })
    };
    assert!(on(1) == on(3));
}

#[test]
fn a_network_without_a_preference_is_never_right() {
    let problem = Problem::new(&digits(), &Setup::new(Task::HyperRepresentation, 2)).unwrap();
    let Point { x, y, .. } = problem.start::<f64>();
    assert_eq!((x.len(), y.len()), (65 * 32, 33 * 10));
    let score = problem.score_test(&x, &vec![0.0; y.len()]).unwrap();
    assert!(score.accuracy == 0.0 && (score.loss - 10_f64.ln()).abs() < 1e-12);
    let score = problem.score_test(&vec![f64::NAN; x.len()], &y).unwrap();
    assert!(score.accuracy == 0.0 && score.loss.is_nan());
    assert_eq!(problem.score_holdout(&x, &y).unwrap(), None);
}

#[test]
fn wrong_lengths_and_choices_are_errors() {
    let (data, usual) = (digits(), Setup::new(Task::LossTuning, 2));
    let problem = Problem::new(&data, &usual).unwrap();
    let Point { x, y, .. } = problem.start::<f32>();
    assert_refused(problem.score_test(&x[1..], &y), &["x has 19", "20"]);
    let (mut product, mut out) = (x.clone(), Lower::default());
    out.cross_product = Some(&mut product[..]);
    let error = problem.oracles()[0].lower(&x, &y, &Batch::new(0, 4), out).unwrap_err();
    assert!(error.to_string().contains("the direction has 0"));

    let changed = |change: fn(&mut Setup)| {
        let mut setup = usual.clone();
        change(&mut setup);
        Problem::new(&data, &setup)
    };
    assert_refused(changed(|setup| setup.clients = 0), &["clients"]);
    assert_refused(changed(|setup| setup.clients = usize::MAX), &["1438 rows"]);
    assert_refused(changed(|setup| setup.lambda = Some(f64::NAN)), &["lambda", "NaN"]);
    assert_refused(changed(|setup| setup.hidden = Some(0)), &["hidden"]);
    assert_refused(changed(|setup| setup.validation = Some(1.0)), &["validation"]);
    assert_refused(changed(|setup| setup.corruption = f64::NAN), &["corruption"]);
    assert_refused(changed(|setup| setup.holdout = 1e-9), &["holdout"]);
    assert_refused("los-tuning".parse::<Task>(), &["`loss-tuning`?"]);
}
