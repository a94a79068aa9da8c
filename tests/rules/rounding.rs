//! The slack for rounding, on inputs where √(κV) is too small to hide an error.

use byzopt::{Guarantee, Real, Rows, aggregate, certify, check_subset};
use proptest::prelude::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{config, rules_for, run};

/// The honest rows. Sums of many equal terms round the same way each time, which is the worst.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    /// Each column has one large value, and no row has two.
    LargeValues,
    /// One row is large in every column.
    LargeRow,
    /// Each column has two values of opposite signs.
    Opposed,
    /// The rows are up to three units in the last place apart.
    Cluster,
}

fn honest_rows<T: Real>(shape: Shape, n: usize, d: usize, rng: &mut ChaCha8Rng) -> Vec<Vec<T>> {
    let epsilon = T::epsilon().widen();
    let scale = 2_f64.powi(rng.random_range(-60..60));
    let mut rows = vec![vec![T::zero(); d]; n];
    for j in 0..d {
        // Nearly equal sizes, so that no one row widens the slack for all.
        let large =
            rng.random_range(1.9..2.0) * if rng.random_ratio(1, 8) { scale } else { -scale };
        let small = large * epsilon * rng.random_range(-2.0..2.0);
        let ulps = rng.random_range(0..4);
        for (i, row) in rows.iter_mut().enumerate() {
            row[j] = T::narrow(match shape {
                Shape::LargeValues if i == j => large,
                Shape::LargeRow if i == 0 => large,
                // No two are equal, or a kernel could count them instead of adding them.
                Shape::LargeValues | Shape::LargeRow => small * i as f64 / n as f64,
                Shape::Opposed if 2 * i < n => large,
                Shape::Opposed => -large,
                Shape::Cluster => large + scale * epsilon * f64::from(rng.random_range(0..=ulps)),
            });
        }
    }
    rows
}

/// The terms of the inequality that do not depend on the output.
struct Honest {
    count: f64,
    /// Each column's sum, as a rounded part and what rounding left out of it.
    sums: Vec<(f64, f64)>,
    variance: f64,
    /// The slack at κ = 0.
    slack: f64,
}

impl Honest {
    fn new<T: Real>(rows: &[Vec<T>], n: usize) -> Self {
        let mut sums = vec![(0.0, 0.0); rows[0].len()];
        for row in rows {
            for ((sum, lost), value) in sums.iter_mut().zip(row) {
                // Knuth's two-sum, which gives the error of an addition exactly.
                let next = *sum + value.widen();
                let added = next - *sum;
                *lost += (*sum - (next - added)) + (value.widen() - added);
                *sum = next;
            }
        }
        let norm = |row: &Vec<T>| row.iter().map(|x| x.widen().powi(2)).sum::<f64>().sqrt();
        let longest = rows.iter().map(norm).fold(0.0, f64::max);
        let slack = (n + 4) as f64 * T::epsilon().widen() * longest;
        let honest = Self { count: rows.len() as f64, sums, variance: 0.0, slack };
        let squares: f64 = rows.iter().map(|row| honest.distance_to_mean(row).powi(2)).sum();
        Self { variance: squares / honest.count, ..honest }
    }

    fn distance_to_mean<T: Real>(&self, point: &[T]) -> f64 {
        let gap = |(x, (sum, lost)): (&T, &(f64, f64))| x.widen().mul_add(self.count, -sum) - lost;
        point.iter().zip(&self.sums).map(|pair| gap(pair).powi(2)).sum::<f64>().sqrt() / self.count
    }
}

/// Comparing all pairs of many rows takes long, and too long if the rows are long as well.
fn is_quick(rule: &str, n: usize, d: usize) -> bool {
    let has = |names: &[&str]| names.iter().any(|name| rule.contains(name));
    match (n, d) {
        (..500, _) => true,
        _ if has(&["bulyan"]) => false,
        (_, ..500) => rule == "nnm+cwtm" || !has(&["nnm"]),
        _ => !has(&["nnm", "krum", "mda"]),
    }
}

/// Runs every rule that states a κ on n − f rows of this shape and f attackers.
fn stays_within_the_slack<T: Real>(
    shape: Shape,
    (n, f, d): (usize, usize, usize),
    rng: &mut ChaCha8Rng,
) -> Result<(), TestCaseError> {
    let mut data = honest_rows::<T>(shape, n - f, d, rng);
    let honest = Honest::new(&data, n);
    // Some attackers stand just outside the slack, and some far away.
    let near = 30.0 * n as f64 * T::epsilon().widen();
    let factors = [1.0 + near, 1.0 - near, 0.0, -1e9];
    let kinds = rng.random_range(1..=factors.len());
    for k in 0..f {
        data.push(data[0].iter().map(|x| T::narrow(x.widen() * factors[k % kinds])).collect());
    }
    // Row 0 stays honest, since `monna` trusts it.
    let mut order: Vec<usize> = (0..n).collect();
    if rng.random() {
        order[1..].shuffle(rng);
    }
    let rows = Rows::from_slices(order.iter().map(|&i| &data[i])).unwrap();
    let subset: Vec<usize> = (0..n).filter(|&i| order[i] < n - f).collect();

    for rule in rules_for(n, f).into_iter().filter(|rule| is_quick(&rule.to_string(), n, d)) {
        let kappa = match rule.guarantee(n, f).unwrap() {
            Guarantee::AtMost { kappa, .. } | Guarantee::Conditional { kappa, .. } => kappa,
            // One draw may exceed such a κ, but in a cluster not by as much as the slack.
            Guarantee::InExpectation { kappa, .. } if shape == Shape::Cluster => kappa,
            _ => continue,
        };
        let (output, _) = run(&rule, &rows, f);
        let excess = honest.distance_to_mean(&output) - (kappa * honest.variance).sqrt();
        let share = excess / (honest.slack * (1.0 + kappa.sqrt()));
        let case = format!("{rule}, {shape:?}, n={n}, f={f}, d={d}");
        prop_assert!(share <= 1.0, "{case}: {share} times the slack");
        prop_assert!(check_subset(&rows, &output, &subset).unwrap().holds(kappa), "{case}");
    }
    Ok(())
}

fn at_every_size<T: Real>(seed: u64) -> Result<(), TestCaseError> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    for (sizes, d) in [(3..8, 3000), (8..33, 40), (33..70, 520), (100..300, 100), (2000..2500, 3)] {
        let n = rng.random_range(sizes);
        for shape in [Shape::LargeValues, Shape::LargeRow, Shape::Opposed, Shape::Cluster] {
            // Rules that compare all pairs take long on thousands of rows.
            if n < 1000 || shape == Shape::Cluster {
                stays_within_the_slack::<T>(shape, (n, 0, d), rng)?;
            }
        }
        for f in [1, (n - 1) / 2].into_iter().skip(usize::from(n >= 1000)) {
            stays_within_the_slack::<T>(Shape::Cluster, (n, f, d), rng)?;
        }
    }
    // The errors of the columns add up, while no row grows longer.
    let n = rng.random_range(2900..3100);
    stays_within_the_slack::<T>(Shape::LargeValues, (n, 0, n), rng)
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..config(1) })]

    #[test]
    fn every_kappa_holds_within_the_slack_f32(seed: u64) {
        at_every_size::<f32>(seed)?;
    }

    #[test]
    fn every_kappa_holds_within_the_slack_f64(seed: u64) {
        at_every_size::<f64>(seed)?;
    }
}

fn keeps_small_values_beside_an_outlier<T: Real>(n: usize, faulty: usize) {
    let (outlier, small) = (T::narrow(-1.819_686_9), T::narrow(1e-6));
    let mut data = vec![vec![T::zero(); n]; n];
    for (i, row) in data.iter_mut().enumerate() {
        (row[i], row[(i + 1) % n]) = (outlier, small);
    }
    data.resize(n + faulty, vec![T::nan(); n]);
    let rows = Rows::from_slices(&data).unwrap();
    let output = aggregate(&rows, "cwtm", faulty).unwrap();
    assert_eq!(certify(&rows, &output, faulty, Some(0.0)).unwrap().holds, Some(true));
    // Dividing by a power of two is exact, so there is one rounding.
    assert_eq!(output, vec![(outlier + small) / T::narrow(n as f64); n]);
}

#[test]
fn an_outlier_enters_a_trimmed_mean_once() {
    for faulty in [0, 7] {
        keeps_small_values_beside_an_outlier::<f32>(512, faulty);
        keeps_small_values_beside_an_outlier::<f64>(512, faulty);
    }
}
