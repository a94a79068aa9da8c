//! The rules and constants of Rules.v are those of the library.

use byzopt::{Rows, RuleSpec};
use num_rational::BigRational;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_near, evaluate, float, given, list};

/// The rules that take no roots, and their Coq terms.
const EXACT: &[(&str, &str)] = &[
    ("mean", "plain_mean n"),
    ("cwtm", "cwtm n f"),
    ("cwmed", "cwmed n"),
    ("tm", "tm n f d"),
    ("krum", "krum n f d"),
    ("krum(variant=blanchard)", "krum_blanchard n f d"),
    ("nnm+cwtm", "nnm n f d (cwtm n f)"),
    ("nnm+krum", "nnm n f d (krum n f d)"),
    ("multikrum", "multikrum n f d (n - f)"),
    ("multikrum(keep=3)", "multikrum n f d 3"),
    ("multikrum(variant=blanchard)", "multikrum_blanchard n f d (n - f)"),
    ("meamed", "meamed n f"),
    ("monna", "monna n f d 0"),
    ("mda", "mda n f d"),
    ("bulyan", "bulyan n f d"),
];

const WITH_ROOTS: &[(&str, &str)] = &[
    ("rfa", "rfa n f d 3 1e-6%float"),
    // So much smoothing makes the guard refuse steps.
    ("rfa(steps=5, nu=8)", "rfa n f d 5 8%float"),
    ("rfa(start=mean)", "rfa_unguarded n d (plain_mean n) 3 1e-6%float"),
    ("rfa(start=zero, steps=2, nu=4)", "rfa_unguarded n d (fun _ _ => 0%float) 2 4%float"),
    ("arc+cwtm", "arc n f d (cwtm n f)"),
];

const KAPPAS: &[(&str, &str)] = &[
    ("cwtm", "cwtm_kappa n f"),
    ("cwmed", "cwmed_kappa n f"),
    ("krum", "krum_kappa n f"),
    ("krum(variant=blanchard)", "krum_blanchard_kappa n f"),
    ("gm", "gm_kappa n f"),
    ("rfa", "rfa_kappa n f"),
    ("nnm+cwtm", "nnm_kappa n f (cwtm_kappa n f)"),
    ("nnm+krum", "nnm_kappa n f (krum_kappa n f)"),
    ("multikrum", "multikrum_kappa n f"),
    ("multikrum(keep=1)", "krum_kappa n f"),
    ("multikrum(keep=1, variant=blanchard)", "krum_blanchard_kappa n f"),
    (
        "multikrum(keep=2)",
        "if Nat.eqb (n - f) 2 then multikrum_kappa n f else multikrum_kappa_without n f f",
    ),
    ("multikrum(variant=blanchard)", "multikrum_kappa_without n f (f + 1)"),
    ("bulyan", "bulyan_kappa n f"),
    ("caf", "caf_kappa n f"),
    ("meamed", "meamed_kappa n f"),
    ("monna", "monna_kappa f"),
    ("mda", "mda_kappa n f"),
    ("smea", "smea_kappa n f"),
    ("arc+cwmed", "arc_kappa n f (cwmed_kappa n f)"),
    ("bucket(size=2)+cwtm", "bucket_kappa n f 2 (cwtm_kappa (buckets n 2) f)"),
    ("bucket(size=3)+cwmed", "bucket_kappa n f 3 (cwmed_kappa (buckets n 3) f)"),
];

fn spec(name: &str) -> RuleSpec {
    name.parse().unwrap()
}

/// Every n and f up to this many rows.
fn sizes(most: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..=most).flat_map(|n| (0..=(n - 1) / 2).map(move |f| (n, f)))
}

/// Rows with their f: at every size up to 9, one input of each of these lengths.
fn inputs<N>(
    lengths: &[usize],
    draw: impl FnMut(&mut ChaCha8Rng, usize) -> N,
) -> Vec<(Vec<Vec<N>>, usize)> {
    inputs_at(sizes(9), lengths, draw)
}

fn inputs_at<N>(
    sizes: impl IntoIterator<Item = (usize, usize)>,
    lengths: &[usize],
    mut draw: impl FnMut(&mut ChaCha8Rng, usize) -> N,
) -> Vec<(Vec<Vec<N>>, usize)> {
    let (mut rng, mut inputs) = (ChaCha8Rng::seed_from_u64(0), Vec::new());
    for (n, f) in sizes {
        for &d in lengths {
            let rows = (0..n).map(|_| (0..d).map(|_| draw(&mut rng, d)).collect());
            inputs.push((rows.collect(), f));
        }
    }
    inputs
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_exact_twins_give_the_same_rationals() {
    // Short rows take few values, so that distances and scores tie.
    let draw = |rng: &mut ChaCha8Rng, d| {
        let (top, bottom) = if d < 3 { (2, 2..=2) } else { (30, 1..=6) };
        BigRational::new(rng.random_range(-top..=top).into(), rng.random_range(bottom).into())
    };
    let show = |value: &BigRational| format!("({} # {})%Q", value.numer(), value.denom());
    let mut cases = Vec::new();
    for (rows, f) in inputs(&[1, 1, 2, 2, 3], draw) {
        let runs = EXACT.iter().filter(|(name, _)| spec(name).guarantee(rows.len(), f).is_ok());
        let (terms, outputs): (Vec<_>, Vec<_>) = runs
            .map(|(name, term)| (format!("{term} x"), (name, spec(name).exact(&rows, f).unwrap())))
            .unzip();
        let term = format!("fractions (flat_map (entries d) {})", list(terms));
        cases.push((given(&rows, f, show, &term), outputs));
    }
    for (term, integers, outputs) in evaluate::<BigRational, _>("Exact", cases) {
        let mut values = integers.chunks(2).map(|pair| &pair[0] / &pair[1]);
        for (name, rust) in outputs {
            let coq: Vec<BigRational> = values.by_ref().take(rust.len()).collect();
            assert_eq!(coq, rust, "`{name}` in {term}");
        }
    }
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_rules_with_roots_agree_in_floating_point() {
    let mut cases = Vec::new();
    for (rows, f) in inputs(&[2, 3], |rng, _| f64::from(rng.random_range(-999..=999)) / 128.0) {
        let outputs =
            WITH_ROOTS.iter().flat_map(|(name, _)| spec(name).reference(&rows, f).unwrap());
        let terms = list(WITH_ROOTS.iter().map(|(_, term)| format!("{term} x")));
        let term = given(&rows, f, |&value| float(value), &format!("flat_map (entries d) {terms}"));
        cases.push((term, outputs.collect()));
    }
    // A guard that rounds otherwise may refuse a last step, of about √ε.
    assert_near("Roots", cases, 1e-7);
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn smea_agrees_where_the_eigenvalue_has_a_formula() {
    let case = |(rows, f): (Vec<Vec<f64>>, usize)| {
        let term = given(&rows, f, |&value| float(value), "entries d (smea_by n f top_in_plane x)");
        (term, spec("smea").reference(&rows, f).unwrap())
    };
    let inputs = inputs(&[2], |rng, _| rng.random_range(-1.0..1.0));
    assert_near("Smea", inputs.into_iter().map(case).collect(), 1e-12);
}

/// Up to 9 rows `bulyan` takes only f ≤ 1. Floats hold all distances of these rows exactly.
#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn bulyan_agrees_on_more_rows_and_with_ties() {
    let case = |(rows, f): (Vec<Vec<f64>>, usize)| {
        let term = given(&rows, f, |&value| float(value), "entries d (bulyan n f d x)");
        (term, byzopt::aggregate(&Rows::from_slices(&rows).unwrap(), "bulyan", f).unwrap())
    };
    let sizes = [(11, 2), (12, 2), (14, 1), (15, 3), (18, 3), (19, 4), (25, 5), (37, 8)];
    let inputs = inputs_at(sizes, &[1, 2, 5], |rng, d| {
        f64::from(if d < 3 { rng.random_range(-4..=4) } else { rng.random_range(-99..=99) })
    });
    assert_near("Bulyan", inputs.into_iter().map(case).collect(), 1e-13);
}

/// The top eigenvalue of the weighted covariance and its eigenvector, for rows of length 2.
const SEARCH_IN_PLANE: &str = "fun (x : nat -> nat -> float) (w : nat -> float) =>
    let mu := stored 2 (caf_mean n w x) in
    let moment j k := caf_mean n w (fun i _ => (x i j - mu j) * (x i k - mu k))%float 0 in
    let '(a, b, c) := (moment 0 0, moment 0 1, moment 1 1) in
    let top := ((a + c + PrimFloat.sqrt ((a - c) * (a - c) + 4 * b * b)) / 2)%float in
    (top, rows_of [if PrimFloat.leb c a then [top - c; b] else [b; top - a]]%float 0)";

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn caf_agrees_where_the_eigenvector_has_a_formula() {
    let term = format!("entries d (caf_by n f d ({SEARCH_IN_PLANE}) x)");
    let case = |(rows, f): (Vec<Vec<f64>>, usize)| {
        let output = byzopt::aggregate(&Rows::from_slices(&rows).unwrap(), "caf", f).unwrap();
        (given(&rows, f, |&value| float(value), &term), output)
    };
    let sizes = sizes(9).chain([(25, 7), (40, 19), (70, 20)]);
    let inputs = inputs_at(sizes, &[2, 2], |rng, _| rng.random_range(-1.0..1.0_f64).powi(3));
    assert_near("Caf", inputs.into_iter().map(case).collect(), 1e-10);
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn bucketing_gives_the_output_of_one_of_the_orders() {
    let rows = [1.0, 30.0, -200.0, 7000.0, 5e4].map(|value| vec![value]);
    let term = "map (fun o => bucket n 2 o (plain_mean (buckets n 2)) x 0) (orders n)";
    let case = (given(&rows, 1, |&value| float(value), term), ());
    let (_, outputs, ()) = evaluate::<f64, _>("Buckets", vec![case]).remove(0);
    let rust = spec("bucket(size=2)+mean").reference(&rows, 1).unwrap()[0];
    // Each of the five rows is alone in the last bucket in a fifth of the 120 orders.
    let equal = outputs.iter().filter(|&coq| (coq - rust).abs() < 1e-9).count();
    assert_eq!((equal, outputs.len()), (24, 120), "{rust} in {outputs:?}");
}

/// The hypothesis of `gm_robust`.
#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn gm_passes_the_stopping_test_as_coq_states_it() {
    let mut cases = Vec::new();
    for (rows, f) in inputs(&[1, 2, 3], |rng, _| f64::from(rng.random_range(-4..=4))) {
        let output = byzopt::aggregate(&Rows::from_slices(&rows).unwrap(), "gm", f).unwrap();
        let point = format!("rows_of [{}] 0", list(output.into_iter().map(float)));
        let term = format!("[residual n d x ({point}); gm_tolerance n f]");
        cases.push((given(&rows, f, |&value| float(value), &term), ()));
    }
    for (term, values, ()) in evaluate::<f64, _>("Residuals", cases) {
        assert!(values[0] <= values[1], "{term}: {values:?}");
    }
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_library_states_the_constants_that_are_proved() {
    let case = |(name, term): &(&str, &str)| {
        let stated = |(n, f)| {
            let kappa = spec(name).guarantee(n, f).ok()?.stated_kappa()?;
            Some((format!("({n}, {f})"), kappa))
        };
        let (sizes, kappas): (Vec<_>, Vec<_>) = sizes(25).skip(1).filter_map(stated).unzip();
        assert!(kappas.len() > 40, "`{name}` states a κ at too few sizes");
        (format!("map (fun '(n, f) => {term} : float) {}", list(sizes)), kappas)
    };
    assert_near("Kappas", KAPPAS.iter().map(case).collect(), 1e-13);
}
