//! The estimates at a point, on a problem whose true values are known.

use approx::assert_abs_diff_eq;
use byzopt_fed::{Point, estimate};
use byzopt_proofs::instances::{Heterogeneity, Problem, Quadratic};

use crate::{array, rule, settings};

fn problem(sigma: f64) -> Quadratic {
    Quadratic::new(7, 2, 4, Heterogeneity::new(0.5, 1.5), 0).unwrap().noisy(sigma).unwrap()
}

#[test]
fn without_noise_they_are_exact_and_leave_the_attackers_out() {
    let (problem, settings) = (problem(0.0), settings("br-fedbi", 2, [0.1; 3]));
    let mut run = problem.simulate(&rule("cwtm"), "far".parse().unwrap(), &settings).unwrap();
    run.run(5).unwrap();
    let (found, exact) = (run.estimate(2).unwrap(), problem.constants_from(run.server().point()));
    let found = [found.zeta, found.residual, found.noise].map(array).concat();
    let expected = [[0.5, 1.5, 0.0], array(exact.unwrap().d0.unwrap()), [0.0; 3]].concat();
    assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-12);
}

#[test]
fn noise_does_not_inflate_them() {
    let (problem, seeds) = (problem(2.0), 2000);
    let (mut oracles, mut squares) = (problem.oracles(), [0.0; 9]);
    for seed in 0..seeds {
        let found = estimate(&mut oracles[..5], &problem.start(), 4, 3, seed).unwrap();
        let found = [found.zeta, found.residual, found.noise].map(array).concat();
        squares.iter_mut().zip(found).for_each(|(sum, value)| *sum += value * value / seeds as f64);
    }
    // The noise would add 4/15 to the square of each ζ, and 1/15 to that of each residual.
    let residual = array(problem.constants().unwrap().d0.unwrap()).map(|value| value * value);
    assert_abs_diff_eq!(squares[..2], [0.25, 2.25][..], epsilon = 0.04);
    assert_abs_diff_eq!(squares[3..6], residual[..], epsilon = 0.04);
    assert_abs_diff_eq!(squares[6..], [1.0; 3][..], epsilon = 0.03);
    // The true ζ_z is 0, and raising negative squares to 0 leaves a little.
    assert!(squares[2] < 0.06, "{squares:?}");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let (problem, far) = (problem(0.0), Point::start(vec![1e200; 4], vec![0.0; 4]));
    let (start, nan) = (problem.start(), Point::start(vec![f64::NAN; 4], vec![0.0; 4]));
    for (clients, point, batch, draws, cause) in [
        (0, &start, 1, 2, "at least one client"),
        (5, &start, 0, 2, "the batch size must be at least 1"),
        (5, &start, 1, 1, "draws must be at least 2"),
        (5, &nan, 1, 2, "x holds a NaN"),
        (5, &far, 1, 2, "overflow"),
    ] {
        let error =
            estimate(&mut problem.oracles()[..clients], point, batch, draws, 0).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
