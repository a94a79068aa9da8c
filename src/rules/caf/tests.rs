//! Rows that are built against the search for the top eigenvector.

use super::symmetric::dot;
use super::{lanczos, prevent_underflow, principal_component};
use crate::floats::Magnitude;
use crate::passes::Pairs;
use crate::{Rows, RuleSpec, aggregate, check_subset};

/// Of 64 rows, these are found by a subset-sum search: their entries of the start vector have the
/// same mean as all entries, to 15 digits.
const HIDDEN: [usize; 16] = [4, 5, 9, 13, 15, 20, 23, 31, 34, 41, 42, 44, 45, 53, 54, 57];

/// The attackers stand far out on the first axis, so the top eigenvector is orthogonal to the start
/// vector. The honest rows are at ±1 on the second, along which a step takes all their weight.
#[test]
fn attackers_who_hide_the_top_eigenvector_are_filtered() {
    let honest: Vec<usize> = (0..64).filter(|i| !HIDDEN.contains(i)).collect();
    let mut data = [[32.0_f32, 0.0]; 64];
    honest.iter().zip([1.0, -1.0].iter().cycle()).for_each(|(&i, &side)| data[i] = [0.0, side]);

    // The variances along the axes are 192 and 3/4, and Lanczos alone stops at the second.
    let deviations = |j: usize, mean: f64| data.map(|row| f64::from(row[j]) - mean);
    let (far, near) = (deviations(0, 8.0), deviations(1, 0.0));
    let multiply = |vector: &[f64]| {
        let (first, second) = (dot(&far, vector) / 64.0, dot(&near, vector) / 64.0);
        far.iter().zip(&near).map(|(far, near)| far * first + near * second).collect()
    };
    let tolerance = f64::from(f32::EPSILON) / 100.0;
    let (value, _) = lanczos::top_eigenpair(lanczos::fixed_start(64), tolerance, multiply).unwrap();
    assert!((value - 0.75).abs() < 1e-9, "{value}");

    // The filter would then end after one step, with the plain mean, which breaks the κ.
    let rows = Rows::from_slices(&data).unwrap();
    let kappa = "caf".parse::<RuleSpec>().unwrap().guarantee(64, 16).unwrap().kappa().unwrap();
    assert!(!check_subset(&rows, &[8.0, 0.0], &honest).unwrap().holds(kappa));
    let output = aggregate(&rows, "caf", 16).unwrap();
    assert!(output.iter().all(|value| value.abs() < 1e-6), "{output:?}");
}

#[test]
fn a_far_row_of_negligible_weight_does_not_hide_the_variance_of_the_others() {
    let eigenvalue = |far: f64, weight: f64| {
        let values: [f64; 4] = [-3.0, 0.0, 3.0, far];
        let gaps = (0..4).flat_map(|i| (0..i).map(move |j| (values[i] - values[j]).abs()));
        let pairs = Pairs::new(4, gaps.map(|gap| Magnitude::new(gap).squared()).collect());
        let mut weights = [1.0, 1.0, 1.0, weight];
        prevent_underflow(&pairs, &mut weights);
        let active: Vec<usize> = (0..4).filter(|&i| weights[i] > 0.0).collect();
        let found = principal_component(&pairs, &active, &weights, 1e-14, Magnitude::ZERO).unwrap();
        (found.0.to_f64(), active.len())
    };
    // A row that is not so far keeps its weight.
    for (far, weight, rows_left) in [(1e150, 5e-324, 3), (1e100, 1e-250, 3), (1e3, 1e-250, 4)] {
        let (value, active) = eigenvalue(far, weight);
        assert!((value - 6.0).abs() < 1e-9 && active == rows_left, "{far:e}: {value}, {active}");
    }
}
