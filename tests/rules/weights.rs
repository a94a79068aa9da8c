//! Weighted rules against repeated rows, and the weighted certificate against plain sums.

use byzopt::{
    Aggregator, Context, Guarantee, Real, Report, Rows, Weights, cap_weights, certify_weighted,
    check_subset_weighted,
};
use proptest::prelude::*;

use crate::inputs::{Input, gaussian, hostile, subsets};
use crate::reading::stream;
use crate::{config, distance, run, spec, widen};

const ROBUST: [&str; 8] =
    ["cwtm", "cwmed", "gm", "rfa", "rfa(steps=9,nu=0.5)", "nnm+cwtm", "nnm+gm", "nnm+nnm+cwmed"];

fn weighted<T: Real>(rule: &str, sizes: &[f64]) -> Aggregator<T> {
    let mut aggregator: Aggregator<T> = rule.parse().unwrap();
    aggregator.set_weights(Some(Weights::new(sizes).unwrap())).unwrap();
    aggregator
}

fn run_weighted<T: Real>(rule: &str, rows: &Rows<T>, sizes: &[f64], f: usize) -> (Vec<T>, Report) {
    let (mut aggregator, mut out) = (weighted(rule, sizes), vec![T::nan(); rows.d()]);
    let report = aggregator.aggregate(rows, &Context::new(f), &mut out).unwrap();
    assert_eq!(stream(&aggregator, rows, f).0, out, "{rule}");
    (out, report)
}

/// Sizes over many orders of magnitude, capped so that f of n hold under half.
fn tolerable(exponents: &[f64], n: usize, f: usize) -> Vec<f64> {
    let sizes = Vec::from_iter(exponents[..n].iter().map(|exponent| exponent.exp2()));
    cap_weights(&sizes, f, 0.49).unwrap()
}

fn assert_robust<T: Real>(input: &Input<T>, exponents: &[f64]) {
    let (rows, f) = (Rows::from_slices(&input.rows).unwrap(), input.f);
    let sizes = tolerable(exponents, rows.n(), f);
    let weights = Weights::new(&sizes).unwrap();
    for rule in ROBUST {
        let (out, report) = run_weighted(rule, &rows, &sizes, f);
        let kappa = report.guarantee.kappa();
        let certificate = certify_weighted(&rows, &weights, &out, f, kappa).unwrap();
        assert_eq!(certificate.holds, Some(true), "{rule}: {certificate:?} against {kappa:?}");
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn whole_weights_are_repeated_rows(
        sizes in prop::collection::vec(0..6_usize, 3..45),
        f in 0..4_usize,
        coarse: bool,
        seed: u64,
    ) {
        let mut heaviest = sizes.clone();
        heaviest.sort_by(|a, b| b.cmp(a));
        let hostile: usize = heaviest.iter().take(f).sum();
        prop_assume!(2 * hostile < sizes.iter().sum() && 2 * f < sizes.len());
        let mut data = gaussian::<f64>(sizes.len(), 19, seed);
        if coarse {
            data.iter_mut().flatten().for_each(|x| *x = (*x * 2.0).round());
        }
        let repeated = data.iter().zip(&sizes).flat_map(|(row, &size)| vec![row.clone(); size]);
        let (repeated, rows) = (Vec::from_iter(repeated), Rows::from_slices(&data).unwrap());
        let sizes = Vec::from_iter(sizes.iter().map(|&size| size as f64));
        for rule in ["mean", "cwtm", "cwmed", "rfa", "rfa(start=mean)", "nnm+cwtm", "nnm+mean"] {
            let expected = spec(rule).reference(&repeated, hostile).unwrap();
            let gap = distance(&run_weighted(rule, &rows, &sizes, f).0, &expected);
            prop_assert!(gap < 1e-7, "{}: {}", rule, gap);
        }
        // The minimum need not be unique, so the sums of distances are compared.
        let total = |point: &[f64]| repeated.iter().map(|row| distance(row, point)).sum::<f64>();
        let expected = run(&spec("gm"), &Rows::from_slices(&repeated).unwrap(), hostile).0;
        let found = run_weighted("gm", &rows, &sizes, f).0;
        prop_assert!((total(&found) - total(&expected)).abs() <= 1e-7 * total(&expected));
    }

    #[test]
    fn the_weighted_kappa_holds_on_hostile_rows(
        single in hostile::<f32>(11, 20),
        double in hostile::<f64>(11, 20),
        exponents in prop_oneof![prop::collection::vec(0.0..3.0, 11), prop::collection::vec(-40.0..40.0, 11)],
    ) {
        assert_robust(&single, &exponents);
        assert_robust(&double, &exponents);
    }

    #[test]
    fn the_certificate_finds_the_worst_of_all_larger_subsets_too(
        n in 3..9_usize,
        exponents in prop::collection::vec(0.0..6.0, 9),
        seed: u64,
    ) {
        let (f, mut data) = ((n - 1) / 2, gaussian::<f64>(n + 1, 2, seed));
        let (output, sizes) = (data.pop().unwrap(), tolerable(&exponents, n, f));
        let ratio = |subset: &Vec<usize>| {
            let total: f64 = subset.iter().map(|&i| sizes[i]).sum();
            let mean = |of: &dyn Fn(usize) -> f64| subset.iter().map(|&i| sizes[i] * of(i) / total).sum();
            let centre: [f64; 2] = [0, 1].map(|j| mean(&|i| data[i][j]));
            distance(&output, &centre).powi(2) / mean(&|i| distance(&data[i], &centre).powi(2))
        };
        let all = (n - f..=n).flat_map(|size| subsets(&Vec::from_iter(0..n), size));
        let worst = all.map(|subset| ratio(&subset)).fold(0.0, f64::max);
        let (rows, weights) = (Rows::from_slices(&data).unwrap(), Weights::new(&sizes).unwrap());
        let test = |kappa| certify_weighted(&rows, &weights, &output, f, Some(kappa)).unwrap();
        let (above, below) = (test(worst * 1.000001), test(worst * 0.999999));
        prop_assert_eq!((above.holds, below.holds), (Some(true), Some(false)));
        let direct = check_subset_weighted(&rows, &weights, &output, &above.subset).unwrap();
        for found in [above.ratio, direct.ratio(), ratio(&above.subset)] {
            prop_assert!((found / worst - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn the_cap_is_the_highest_that_meets_the_share(
        sizes in prop::collection::vec(0.01..1000.0_f64, 3..12),
        share in 0.0..0.499,
    ) {
        let (n, f) = (sizes.len(), (sizes.len() - 1) / 3 + usize::from(sizes.len() == 3));
        let omega = |cap: f64| {
            let capped = Vec::from_iter(sizes.iter().map(|size| size.min(cap)));
            Weights::new(&capped).unwrap().hostile_share(f)
        };
        let capped = cap_weights(&sizes, f, share).unwrap();
        let cap = capped.iter().copied().fold(0.0, f64::max);
        prop_assert!(capped.iter().zip(&sizes).all(|(capped, size)| *capped == size.min(cap)));
        if share < f as f64 / n as f64 {
            prop_assert!(capped.iter().all(|&weight| weight == cap));
        } else {
            prop_assert!(omega(cap) <= share + 1e-14);
            prop_assert!(capped == sizes || omega(cap * 1.000001) > share);
        }
    }
}

#[test]
fn the_search_among_many_subsets_finds_a_planted_one() {
    // The worst set has all light rows at 0, and all but the heaviest at 1.
    let (n, f) = (60, 12);
    let values = Vec::from_iter((0..n).map(|i| f64::from(i % 5 != 0)));
    let sizes = Vec::from_iter((0..n).map(|i| if i % 5 == 2 { 2.0 } else { 1.0 }));
    let (rows, weights) = (Rows::from_flat(&values, n).unwrap(), Weights::new(&sizes).unwrap());
    let found = certify_weighted(&rows, &weights, &[1.0], f, None).unwrap();
    assert!(!found.exact && (found.ratio - 12.0 / 36.0).abs() < 1e-12, "{found:?}");
}

#[test]
fn equal_weights_give_the_unweighted_result() {
    let mut data = gaussian::<f32>(9, 100, 0);
    data[8][0] = f32::NAN;
    let rows = Rows::from_slices(&data).unwrap();
    let mut sizes = [0.1; 9];
    // The dropped row's weight does not count.
    sizes[8] = 0.15;
    for rule in ROBUST.into_iter().chain(["mean"]) {
        assert_eq!(run_weighted(rule, &rows, &sizes, 3), run(&spec(rule), &rows, 3), "{rule}");
    }
}

#[test]
fn a_cut_leaves_nothing_of_an_attacker_whatever_the_rounding() {
    let sizes = [0.1, 0.1 + 0.2, 0.3, 0.2, 0.25, 0.1 / 3.0, 0.22];
    for sign in [1.0, -1.0] {
        let values = [1.0, sign * f32::MAX, sign * f32::MAX, 1.0, 1.0, 1.0, 1.0];
        let out = run_weighted("cwtm", &Rows::from_flat(&values, 7).unwrap(), &sizes, 2).0;
        assert_eq!(widen(&out), [1.0]);
    }
}

#[test]
fn the_constants_follow_the_share_of_the_heaviest() {
    let sizes = [1.0, 3.0, 2.0, 2.0, 2.0, 2.0];
    let rfa = (1.5_f64.powf(1.5) + 0.5_f64.powf(1.5)).powi(2);
    for (rule, kappa) in
        [("cwtm", 0.5), ("cwmed", 2.0), ("gm", 2.0), ("rfa", rfa), ("nnm+cwtm", 4.0)]
    {
        let found = weighted::<f64>(rule, &sizes).guarantee(6, 1).unwrap().kappa().unwrap();
        assert!((found - kappa).abs() < 1e-6, "{rule}");
    }
    for rule in ["mean", "nnm+mean", "rfa(start=mean)"] {
        assert_eq!(weighted::<f64>(rule, &sizes).guarantee(6, 1).unwrap(), Guarantee::NotRobust);
    }
}

#[test]
fn unusable_weights_are_refused() {
    let says =
        |error: byzopt::Error, words: &str| assert!(error.to_string().contains(words), "{error}");
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        says(Weights::new(&[1.0, bad]).unwrap_err(), "but weight 1 is");
    }
    says(Weights::new(&[0.0, 0.0]).unwrap_err(), "no weight is positive");
    says(cap_weights(&[1.0; 3], 1, 0.5).unwrap_err(), "below 0.5");
    let cwtm = weighted::<f32>("cwtm", &[2.0, 1.0, 1.0]);
    says(cwtm.guarantee(3, 1).unwrap_err(), "hold 50.0% of the weight");
    says(cwtm.guarantee(3, 1).unwrap_err(), "cap_weights");
    says(cwtm.guarantee(4, 1).unwrap_err(), "3 weights for 4 clients");
    says(cwtm.clone().behind("arc").unwrap_err(), "`arc+cwtm` takes no weights");
    let mut krum: Aggregator<f32> = "krum".parse().unwrap();
    let refusal = krum.set_weights(cwtm.weights().cloned()).unwrap_err();
    says(refusal, "these do: mean, cwmed, cwtm, gm, rfa, nnm+");
    for extreme in [f64::MAX / 4.0, 5e-324] {
        assert_eq!(Weights::new(&[3.0 * extreme, extreme]).unwrap().shares(), [0.75, 0.25]);
    }
}
