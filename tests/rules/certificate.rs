//! The certificate against exact arithmetic on every subset.

use byzopt::{Real, Rows, certify, check_subset};
use proptest::prelude::*;

use crate::exact::Terms;
use crate::inputs::{Input, gaussian, hostile};
use crate::{config, run, spec};

fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-9 * (1.0 + a.min(b))
}

fn matches_brute_force<T: Real>(
    input: &Input<T>,
    rule: &str,
    kappa: f64,
) -> Result<(), TestCaseError> {
    let rows = Rows::from_slices(&input.rows).unwrap();
    let (output, report) = run(&spec(rule), &rows, input.f);
    let certificate = certify(&rows, &output, input.f, Some(kappa)).unwrap();
    let terms = |subset: &[usize]| Terms::new(&input.rows, subset, &output, report.n);
    prop_assert!(certificate.exact && input.candidates().contains(&certificate.subset));

    let named = terms(&certificate.subset);
    if certificate.ratio == 0.0 {
        prop_assert!(!named.exceeds_slack(2));
    } else {
        prop_assert!(is_close(certificate.ratio, named.ratio()), "{certificate:?}");
    }
    let mut all_hold = true;
    for subset in input.candidates() {
        let terms = terms(&subset);
        if terms.exceeds_slack(2) {
            let ratio = terms.ratio();
            prop_assert!(
                ratio <= certificate.ratio || is_close(ratio, certificate.ratio),
                "{subset:?}: {ratio}, {certificate:?}"
            );
            prop_assert!(
                is_close(check_subset(&rows, &output, &subset).unwrap().ratio(), ratio)
                    || !terms.exceeds_slack(4)
            );
        }
        all_hold &= terms.holds(kappa);
    }
    let direct = |subset: &Vec<usize>| {
        let finite = input.finite_rows();
        let rows = Rows::from_slices(finite.iter().map(|&i| &input.rows[i])).unwrap();
        let subset: Vec<usize> = subset.iter().map(|i| finite.binary_search(i).unwrap()).collect();
        check_subset(&rows, &output, &subset).unwrap().holds(kappa)
    };
    prop_assert_eq!(certificate.holds, Some(input.candidates().iter().all(direct)));
    prop_assert!(!all_hold || certificate.holds == Some(true));
    Ok(())
}

fn rule() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec!["mean", "cwtm", "krum", "tm", "gm", "rfa(start=zero)"])
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn certificate_is_the_maximum_f32(input in hostile::<f32>(10, 20), rule in rule(), kappa in 0.0..3.0) {
        matches_brute_force(&input, rule, kappa)?;
    }

    #[test]
    fn certificate_is_the_maximum_f64(input in hostile::<f64>(10, 20), rule in rule(), kappa in 0.0..3.0) {
        matches_brute_force(&input, rule, kappa)?;
    }
}

#[test]
fn the_variance_of_subnormal_rows_is_not_rounded() {
    // Their mean, half of the least float, is not a float.
    let least = f64::from_bits(1);
    let (data, output) = ([0.0, least], least * 2_f64.powi(100));
    let check = check_subset(&Rows::from_flat(&data, 2).unwrap(), &[output], &[0, 1]).unwrap();
    assert!(is_close(check.ratio(), 2_f64.powi(202)), "{}", check.ratio());
}

#[test]
fn past_the_limit_a_search_gives_a_lower_bound() {
    // CWTM's worst case, shuffled: f rows at 0 and the rest at 1 give f/(n − 2f).
    let (n, f) = (100, 28);
    let data: Vec<f64> = (0..n).map(|i| f64::from(i * 37 % n >= f)).collect();
    let certificate = certify(&Rows::from_flat(&data, n).unwrap(), &[1.0], f, Some(0.6)).unwrap();
    assert!(!certificate.exact);
    assert!(is_close(certificate.ratio, 28.0 / 44.0));
    assert_eq!(certificate.holds, Some(false));
}

#[test]
fn the_search_finds_the_worst_tail_of_scalars() {
    let mut data = gaussian::<f64>(60, 1, 3);
    let certificate = certify(&Rows::from_slices(&data).unwrap(), &[0.1], 20, None).unwrap();
    data.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let window =
        |first: usize| Terms::new(&data, &Vec::from_iter(first..first + 40), &[0.1], 60).ratio();
    assert!(!certificate.exact);
    assert!(certificate.ratio >= (0..=20).map(window).fold(0.0, f64::max) - 1e-12);
}

#[test]
fn many_rows_with_a_small_f_are_exact() {
    let data: Vec<f64> = (0..600).map(|i| f64::from(i != 77 && i != 400)).collect();
    let certificate = certify(&Rows::from_flat(&data, 600).unwrap(), &[1.0], 2, None).unwrap();
    assert!(certificate.exact && is_close(certificate.ratio, 2.0 / 596.0));
}

#[test]
fn a_row_outside_the_subset_does_not_widen_the_slack() {
    let rows = Rows::from_flat(&[1.0, 1.0, 1.0, 1.0, f32::MAX], 5).unwrap();
    let certificate = certify(&rows, &[1.001], 1, Some(1000.0)).unwrap();
    assert_eq!((certificate.ratio, certificate.holds), (f64::INFINITY, Some(false)));
    assert_eq!(certificate.subset, [0, 1, 2, 3]);
}

#[test]
fn bad_arguments_are_named() {
    let rows = Rows::from_flat(&[1.0, 2.0, f64::NAN], 3).unwrap();
    let refusal = |subset: &[usize]| check_subset(&rows, &[1.0], subset).unwrap_err().to_string();
    assert!(refusal(&[]).contains("empty"));
    assert!(refusal(&[0, 0]).contains("row 0 twice"));
    assert!(refusal(&[0, 3]).contains("row 3"));
    assert!(refusal(&[0, 2]).contains("NaN"));
    assert!(certify(&rows, &[f64::NAN], 1, None).unwrap_err().to_string().contains("column 0"));
    assert!(certify(&rows, &[1.0, 1.0], 1, None).unwrap_err().to_string().contains("2 values"));
    assert!(certify(&rows, &[1.0], 1, Some(f64::NAN)).unwrap_err().to_string().contains("kappa"));
}

#[test]
fn too_many_rows_are_counted_as_given() {
    let mut data = vec![0.0_f32; 16_385];
    data[0] = f32::NAN;
    for (data, count) in [(&data[1..], "16384 rows"), (&data[..], "16384 finite rows")] {
        let rows = Rows::from_flat(data, data.len()).unwrap();
        let message = certify(&rows, &[0.0], 1, None).unwrap_err().to_string();
        assert!(message.contains(count) && message.contains("is 16383"), "{message}");
    }
}
