//! Hyper-cleaning and regularisation tuning on the digits.

use byzopt_fed::{Point, Xyz};
use byzopt_tasks::{Problem, Setup, Task};

use crate::learning::run;
use crate::{assert_refused, digits};

fn learn(setup: &Setup, x: f64) -> (Problem, Point<f32>, f64) {
    let problem = Problem::new(&digits(), setup).unwrap();
    let (_, point) = run(&problem, "mean", "none", Xyz { x, y: 0.3, z: 0.1 }, 400);
    let accuracy = problem.score_test(&point.x, &point.y).unwrap().accuracy;
    (problem, point, accuracy)
}

#[test]
fn cleaning_finds_the_wrong_labels_with_trusted_rows_or_without() {
    let (data, mut setup) = (digits(), Setup::new(Task::HyperCleaning, 8));
    for (trusted, rows, gain) in [(true, 720, 5.0), (false, 1438, 1.0)] {
        (setup.trusted, setup.corruption) = (trusted, 0.5);
        let (problem, point, accuracy) = learn(&setup, rows as f64 / 30.0);
        let frozen = learn(&setup, 0.0).2;
        assert!(accuracy > frozen + gain, "{accuracy} against {frozen}");

        let mut weights = problem.weights(&point.x, &point.y).unwrap();
        assert!(weights.len() == rows && weights.is_sorted_by(|a, b| a.row < b.row));
        assert!(weights.iter().all(|w| problem.shares()[w.client].training().contains(&w.row)));
        weights.sort_by(|a, b| a.weight.total_cmp(&b.weight));
        let is_wrong: Vec<bool> =
            weights.iter().map(|w| w.label != data.labels()[w.row] as usize).collect();
        let count = |rows: &[bool]| rows.iter().filter(|&&wrong| wrong).count();
        // A tenth of the redrawn labels come out right.
        let wrong = count(&is_wrong);
        assert!((wrong as f64 / rows as f64 - 0.45).abs() < 0.05, "{wrong}");
        assert!(10 * count(&is_wrong[..wrong]) > 9 * wrong);
        let mended = weights.iter().filter(|w| w.predicted == data.labels()[w.row] as usize);
        assert!(10 * mended.count() > 9 * rows);
    }
}

#[test]
fn tuning_the_penalties_beats_frozen_ones() {
    let setup = Setup::new(Task::Regularization, 4);
    let ((problem, point, tuned), frozen) = (learn(&setup, 3.0), learn(&setup, 0.0).2);
    assert!(tuned > frozen + 3.0, "{tuned} against {frozen}");
    assert_eq!((point.x.len(), point.y.len()), (64, 650));
    assert_refused(problem.weights(&point.x, &point.y), &["regularization does not weigh"]);
}

#[test]
fn a_problem_too_large_for_memory_is_refused() {
    let mut setup = Setup::new(Task::HyperRepresentation, 1);
    let wide = crate::npz::archive(&[
        ("x", &crate::npz::npy("|u1", "5, 70000", &[0; 350_000])),
        ("y", &crate::npz::npy("|u1", "5,", &[0, 1, 0, 1, 0])),
    ]);
    setup.hidden = Some(65_536);
    let data = crate::table(wide, &Default::default()).unwrap();
    assert_refused(Problem::new(&data, &setup), &["at most 4294967296"]);
}
