//! The stated constants.

use byzopt::{Guarantee, Rows, aggregate, certify, kappa_lower_bound};

use crate::inputs::gaussian;
use crate::{rules, spec};

#[test]
fn constants_at_25_rows() {
    let table = [
        (1, [0.0435, 1.0, 1.0870, 1.5675, 1.1556]),
        (3, [0.1579, 1.2, 1.3158, 2.4188, 1.7127]),
        (7, [0.6364, 2.0, 2.2727, 5.9248, 6.7646]),
        (10, [2.0, 4.0, 5.0, 14.9282, 64.3939]),
        (12, [12.0, 12.0, 25.0, 73.3270, 7821.8788]),
    ];
    for (f, row) in table {
        for (rule, expected) in ["cwtm", "cwmed", "gm", "krum", "rfa"].into_iter().zip(row) {
            let kappa = |text: &str| spec(text).guarantee(25, f).unwrap().kappa().unwrap();
            assert!((kappa(rule) - expected).abs() < 6e-5, "{rule}, f={f}");
            let mixed = 8.0 * f as f64 / (25 - f) as f64 * (expected + 1.0);
            assert!((kappa(&format!("nnm+{rule}")) - mixed).abs() < 1e-3, "{rule}, f={f}");
        }
    }
}

#[test]
fn constants_of_the_averaging_rules_at_25_rows() {
    let table = [
        (1, [0.1812, 0.3333, 0.1739, 0.2472]),
        (7, [3.5117, 4.6667, 2.5455, 9.8035]),
        (12, [80.3218, 48.0, 48.0, 66.7634]),
    ];
    for (f, row) in table {
        for (rule, expected) in ["multikrum", "meamed", "smea", "mda"].into_iter().zip(row) {
            let kappa = spec(rule).guarantee(25, f).unwrap().kappa().unwrap();
            assert!((kappa - expected).abs() < 6e-5, "{rule}, f={f}");
        }
    }
}

#[test]
fn constants_of_bulyan_caf_and_the_variants_of_krum() {
    for (rule, n, f, expected) in [
        ("bulyan", 7, 0, 0.0),
        ("bulyan", 7, 1, 7.155),
        ("bulyan", 25, 1, 0.497),
        ("bulyan", 25, 3, 4.319),
        ("bulyan", 25, 5, 66.833),
        ("caf", 25, 0, 0.0),
        ("caf", 25, 7, 13.737),
        ("krum", 25, 0, 1.0),
        ("krum(variant=blanchard)", 25, 7, 7.260),
        ("multikrum(keep=1)", 25, 7, 5.925),
        ("multikrum(keep=2)", 25, 7, 6.795),
        ("multikrum(keep=1,variant=blanchard)", 25, 7, 7.260),
        ("multikrum(variant=blanchard)", 25, 7, 7.794),
    ] {
        let kappa = spec(rule).guarantee(n, f).unwrap().kappa().unwrap();
        assert!((kappa - expected).abs() < 6e-4, "{rule}, n={n}, f={f}: {kappa}");
    }
}

#[test]
fn weaker_kinds_of_guarantee_stay_weaker_in_a_chain() {
    for (rule, kind) in [
        ("monna", "conditional"),
        ("arc+nnm+monna", "conditional"),
        ("bucket+cwtm", "in-expectation"),
        ("nnm+bucket+arc+cwtm", "in-expectation"),
        ("bucket(size=1)+cwtm", "at-most"),
        ("bucket+bucket+cwtm", "unknown"),
        ("bucket+mean", "none"),
        ("nnm+clip+cwtm", "none"),
        ("multikrum(keep=24)", "none"),
        ("nnm+tm", "unknown"),
        ("nnm+bulyan", "at-most"),
        ("arc+caf", "at-most"),
        ("bucket+caf", "in-expectation"),
    ] {
        let guarantee = spec(rule).guarantee(25, 2).unwrap();
        assert_eq!(guarantee.to_string(), kind, "{rule}");
        assert_eq!(guarantee.kappa().is_some(), kind == "at-most");
        assert_eq!(guarantee.stated_kappa().is_some(), !["none", "unknown"].contains(&kind));
    }
}

#[test]
fn sizes_that_a_rule_cannot_take_get_a_cause() {
    for (rule, n, f, cause) in [
        ("bulyan", 6, 1, "`bulyan` needs 7 rows for f=1, but n=6"),
        ("bulyan", 5000, 1, "the limit for `bulyan` is 2048 rows"),
        ("multikrum(keep=9)", 7, 1, "needs 9 rows"),
        ("mda", 100, 33, "its limit is f=32"),
        ("smea", 100, 28, "its limit at n=100 is f=3"),
        ("smea", usize::MAX, usize::MAX / 2, "is f=0"),
        ("bucket+cwtm", 25, 7, "`bucket+` leaves 13 of 25 rows: n=13 rows cannot tolerate f=7"),
    ] {
        let message = spec(rule).guarantee(n, f).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_guarantee_belongs_to_the_variant() {
    let kind = |rule: &str, f: usize| spec(rule).guarantee(9, f).unwrap().to_string();
    assert_eq!([0, 1, 2].map(|f| kind("mean", f)), ["at-most", "none", "none"]);
    assert_eq!([0, 1, 2].map(|f| kind("tm", f)), ["at-most", "unknown", "none"]);
    assert_eq!([3, 4].map(|f| kind("krum(variant=blanchard)", f)), ["at-most", "none"]);
    for rule in ["rfa(start=mean)", "rfa(start=zero)", "nnm+mean", "nnm+rfa(start=zero)"] {
        assert_eq!(kind(rule, 2), "none");
    }
    assert_eq!(kind("nnm+tm", 2), "unknown");
    assert_eq!(spec("tm").guarantee(9, 0).unwrap().kappa(), Some(0.0));
}

#[test]
fn blanchards_krum_falls_to_equal_attackers_at_the_narrowest_majority() {
    let rule = "krum(variant=blanchard)";
    assert_eq!(spec(rule).guarantee(5, 2).unwrap(), Guarantee::NotRobust);
    let rows = Rows::from_flat(&[0.0, 1.0, 2.0, 1e9, 1e9], 5).unwrap();
    assert_eq!(aggregate(&rows, rule, 2).unwrap(), [1e9]);
    assert!(spec(rule).guarantee(3, 1).unwrap_err().to_string().contains("needs 4 rows"));
}

#[test]
fn no_constant_is_below_the_lower_bound() {
    for (n, f) in (1..40_usize).flat_map(|n| (0..n.div_ceil(2)).map(move |f| (n, f))) {
        let kappas = rules().into_iter().filter_map(|rule| rule.guarantee(n, f).ok()?.kappa());
        assert_eq!(kappas.fold(f64::INFINITY, f64::min), kappa_lower_bound(n, f).unwrap());
    }
}

/// Rows at the corners of a simplex are equally far from their mean, so `krum` attains its κ of 1 at
/// f = 0, and rounding in the distances decides which row wins.
#[test]
fn krum_keeps_its_constant_where_it_attains_it() {
    for (n, width) in [(2, 1), (3, 1), (3, 20_000), (5, 999), (24, 300), (50, 300)] {
        for (seed, noise) in (0..).zip([0.0, 1e-7, 4e-7, 1e-6, 4e-6, 1e-5, 1e-4]) {
            let sizes = gaussian::<f32>(1, n, seed).remove(0);
            let value = |i: usize, j: usize| {
                (f32::from(j / width == i) - 1.0 / n as f32) * 1.1 * (1.0 + noise * sizes[i])
            };
            let data: Vec<Vec<f32>> =
                (0..n).map(|i| (0..n * width).map(|j| value(i, j)).collect()).collect();
            let rows = Rows::from_slices(&data).unwrap();
            let output = aggregate(&rows, "krum", 0).unwrap();
            let certificate = certify(&rows, &output, 0, Some(1.0)).unwrap();
            assert!(certificate.ratio > 0.99, "{certificate:?}");
            assert_eq!(certificate.holds, Some(true), "n={n}, width={width}: {certificate:?}");
        }
    }
}

#[test]
fn mixing_makes_the_worst_case_of_cwtm_four_times_as_large() {
    // The middle rows are equally near to both ends, and the tie goes to the attackers, at 0.
    let data = [[0.0; 7].as_slice(), &[1.0; 11], &[2.0; 7]].concat();
    let rows = Rows::from_flat(&data, 25).unwrap();
    let output = aggregate(&rows, "nnm+cwtm", 7).unwrap();
    let ratio = certify(&rows, &output, 7, None).unwrap().ratio;
    assert!((ratio - 4.0 * 7.0 / 11.0).abs() < 1e-12, "{ratio}");
}

#[test]
fn the_coordinate_rules_attain_their_constants() {
    for (n, f) in (3..16_usize).flat_map(|n| (1..n.div_ceil(2)).map(move |f| (n, f))) {
        for (rule, zeros) in [("cwtm", f), ("cwmed", (n - 1) / 2)] {
            let data: Vec<f64> = (0..n).map(|i| f64::from(i >= zeros)).collect();
            let rows = Rows::from_flat(&data, n).unwrap();
            let kappa = spec(rule).guarantee(n, f).unwrap().kappa().unwrap();
            let output = aggregate(&rows, rule, f).unwrap();
            let holds = |kappa| certify(&rows, &output, f, Some(kappa)).unwrap().holds;
            assert_eq!([holds(kappa), holds(kappa * (1.0 - 1e-9))], [Some(true), Some(false)]);
        }
    }
}
