//! The rules of Rules.v against the library's fast rules, on both sides of each number of rows and
//! each length at which those change their kernels.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fast;
use crate::coq::{evaluate, float, given, list};

const BY_COLUMN: &[(&str, &str)] =
    &[("cwtm", "cwtm n f"), ("cwmed", "cwmed n"), ("meamed", "meamed n f")];

const BY_ROW: &[(&str, &str)] = &[
    ("mean", "plain_mean n"),
    ("tm", "tm n f d"),
    ("krum", "krum n f d"),
    ("multikrum", "multikrum n f d (n - f)"),
    ("monna", "monna n f d 0"),
    ("nnm+cwtm", "nnm n f d (cwtm n f)"),
    ("arc+cwtm", "arc n f d (cwtm n f)"),
    ("rfa", "rfa n f d 3 1e-6%float"),
];

/// The length of the rows that Coq gets. It divides no vector's width.
const LENGTH: usize = 5;

/// Rows of `f32` values, of which f lie to one side of the others.
fn draw(rng: &mut ChaCha8Rng, n: usize, f: usize) -> Vec<Vec<f64>> {
    let row = |i| {
        let range = if i < f { 0.5_f32..3.0 } else { -1.0..1.0 };
        (0..LENGTH).map(|_| rng.random_range(range.clone()).into()).collect()
    };
    let mut rows = Vec::from_iter((0..n).map(row));
    rows.shuffle(rng);
    rows
}

/// If each row is repeated, all distances grow by one factor, and the output is repeated too. So
/// Coq's answer on short rows also holds the library to account on long ones.
fn assert_agrees(rule: &str, rows: &[Vec<f64>], f: usize, repeats: usize, coq: &[f64]) {
    let outputs = [fast::<f64>, fast::<f32>].map(|run| run(rule, rows, f, repeats));
    for (rust, tolerance) in outputs.iter().zip([1e-12, 1e-5]) {
        assert_eq!(rust.len(), coq.len() * repeats);
        for (rust, coq) in rust.iter().zip(coq.iter().cycle()) {
            let place = format_args!("`{rule}`, n={}, f={f}, {repeats} repeats", rows.len());
            assert!((rust - coq).abs() <= tolerance, "{place}: Rust {rust}, Coq {coq}");
        }
    }
}

fn compare(name: &str, rules: &[(&str, &str)], sizes: &[(usize, usize)], repeats: &[usize]) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let terms = list(rules.iter().map(|(_, term)| format!("{term} x")));
    let case = |&(n, f): &(usize, usize)| {
        let rows = draw(&mut rng, n, f);
        let term = format!("flat_map (entries d) {terms}");
        (given(&rows, f, |&value| float(value), &term), (rows, f))
    };
    for (_, coq, (rows, f)) in evaluate::<f64, _>(name, sizes.iter().map(case).collect()) {
        assert_eq!(coq.len(), rules.len() * LENGTH);
        for ((rule, _), coq) in rules.iter().zip(coq.chunks(LENGTH)) {
            repeats.iter().for_each(|&repeats| assert_agrees(rule, &rows, f, repeats, coq));
        }
    }
}

/// The networks grow after 32, 40 and 50 rows, and the blocks double after 64, 128 and 256.
#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_fast_rules_that_sort_columns_agree_on_many_rows() {
    let counts = [32, 33, 40, 41, 50, 51, 64, 65, 100, 128, 129];
    let mut sizes = Vec::from_iter(counts.iter().flat_map(|&n| [(n, n / 8), (n, n / 2 - 2)]));
    sizes.push((257, 70));
    compare("ManyByColumn", BY_COLUMN, &sizes, &[1, 300]);
}

/// Distances come from products for 17 to 45 rows of 8,192 values or more, and for 40 rows or more
/// of 512. They are summed in bands of 48 or 96 rows, and `nnm` plans its sums from 32,768 values.
#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_fast_rules_that_measure_distances_agree_on_many_rows() {
    let sizes =
        [(16, 3), (17, 5), (33, 16), (39, 4), (40, 12), (45, 9), (46, 20), (49, 1), (97, 30)];
    let repeats = [LENGTH, 512, 1 << 13, 1 << 15].map(|length| length.div_ceil(LENGTH));
    compare("ManyByRow", BY_ROW, &sizes, &repeats);
}

/// Above 8,192 rows the library selects and does not sort. Coq gets the column in order, since its
/// insertion sort would take too long otherwise.
#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_trimmed_mean_agrees_where_it_selects() {
    let (n, f) = (8193, 2000);
    let mut rows = Vec::from_iter((0..n).map(|i| vec![(f64::from(i) / 8192.0).powi(2)]));
    rows.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
    let term = format!("[cwtm {n} {f} (fun i _ => square (count i / 8192)%float) 0]");
    let (_, coq, ()) = evaluate::<f64, _>("Selected", vec![(term, ())]).remove(0);
    assert_agrees("cwtm", &rows, f, 1, &coq);
}
