//! The falsifier on rows with weights.

use byzopt::{Aggregator, Context, Error, Rows, Weights, certify_weighted};
use byzopt_proofs::falsify::{Options, Report, falsify, falsify_fn};
use itertools::Itertools;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};

/// Sizes and f. In each, the f heaviest weigh as much as some of the others.
const CASES: [(&[f64], usize); 4] = [
    (&[1.0, 3.0, 2.0, 1.0, 0.0, 1.0, 1.0], 1),
    (&[2.0, 1.0, 4.0, 2.0, 3.0, 5.0, 1.0, 3.0], 2),
    (&[70.0, 100.0, 31.0, 45.0, 90.0, 62.0, 58.0, 83.0, 17.0, 29.0, 76.0, 54.0], 3),
    (
        &[
            3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0, 5.0, 3.0, 5.0, 8.0, 9.0, 7.0, 9.0, 3.0, 2.0,
            3.0, 8.0, 4.0, 6.0, 2.0, 6.0, 4.0, 3.0,
        ],
        5,
    ),
];

/// `BYZOPT_SEEDS` sets how many seeds each search is repeated with.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("BYZOPT_SEEDS").map_or(2, |count| count.parse().unwrap())
}

fn options(sizes: &[f64], f: usize) -> Options {
    Options::new(sizes.len(), f).weights(Weights::new(sizes).unwrap())
}

fn weighted(rule: &str, sizes: &[f64]) -> Aggregator<f64> {
    let mut rule: Aggregator<f64> = rule.parse().unwrap();
    rule.set_weights(Some(Weights::new(sizes).unwrap())).unwrap();
    rule
}

/// The rows from the heaviest to the lightest.
fn by_weight(sizes: &[f64]) -> Vec<usize> {
    (0..sizes.len()).sorted_by(|&a, &b| sizes[b].total_cmp(&sizes[a])).collect()
}

/// ω/(1 − 2ω).
fn kappa_of_cwtm(sizes: &[f64], f: usize) -> f64 {
    let hostile: f64 = by_weight(sizes)[..f].iter().map(|&i| sizes[i]).sum();
    hostile / (sizes.iter().sum::<f64>() - 2.0 * hostile)
}

/// The ratio on the report's subset, in rationals.
fn exact_ratio(report: &Report, sizes: &[f64]) -> f64 {
    let exact = |value: f64| BigRational::from_float(value).unwrap();
    let members = || report.subset().iter().copied();
    let mass: BigRational = members().map(|i| exact(sizes[i])).sum();
    let average = |term: &dyn Fn(usize) -> BigRational| {
        members().map(|i| exact(sizes[i]) * term(i)).sum::<BigRational>() / &mass
    };
    let (mut error, mut variance) = (BigRational::zero(), BigRational::zero());
    for (j, &output) in report.output().unwrap().iter().enumerate() {
        let value = |i: usize| exact(report.rows()[i][j]);
        let mean = average(&value);
        variance += average(&|i| (value(i) - &mean).pow(2));
        error += (exact(output) - mean).pow(2);
    }
    if variance.is_zero() { f64::INFINITY } else { (error / variance).to_f64().unwrap() }
}

/// Requires that a fresh run of `rule` on the witness bears the report out.
fn replay(report: &Report, mut rule: Aggregator<f64>, sizes: &[f64], f: usize) {
    let rows = Rows::from_slices(report.rows()).unwrap();
    let (weights, mut output) = (Weights::new(sizes).unwrap(), vec![0.0; rows.d()]);
    rule.aggregate(&rows, &Context::new(f), &mut output).unwrap();
    let certificate = certify_weighted(&rows, &weights, &output, f, report.kappa()).unwrap();
    assert_eq!(certificate.ratio, report.ratio(), "{rule:?}: {report:?}");
    assert_eq!(certificate.holds.map(|holds| !holds), report.refuted(), "{rule:?}: {report:?}");
    if report.ratio() > 0.0 {
        let exact = exact_ratio(report, sizes);
        approx::assert_relative_eq!(exact, report.ratio(), max_relative = 1e-6);
    }
}

fn search(rule: &str, sizes: &[f64], f: usize, adjust: impl Fn(Options) -> Options) -> Report {
    let report = falsify(&rule.parse().unwrap(), &adjust(options(sizes, f))).unwrap();
    replay(&report, weighted(rule, sizes), sizes, f);
    report
}

#[test]
fn it_refutes_a_kappa_of_cwtm_that_is_a_thousandth_too_small() {
    for ((sizes, f), seed) in CASES.into_iter().cartesian_product(seeds()) {
        let kappa = 0.999 * kappa_of_cwtm(sizes, f);
        let report = search("cwtm", sizes, f, |options| options.kappa(kappa).seed(seed));
        assert_eq!(report.refuted(), Some(true), "{sizes:?}, seed {seed}: {report}");
    }
}

/// With the heaviest row attacking, the ratio is at most 1.
#[test]
fn it_finds_a_worst_case_in_which_the_heaviest_row_is_honest() {
    for seed in seeds() {
        let report = search("cwtm", &[3.0, 4.0, 3.0], 1, |options| options.seed(seed));
        approx::assert_relative_eq!(report.ratio(), 4.0 / 3.0, max_relative = 1e-3);
        assert!(report.subset().contains(&1), "{report:?}");
    }
}

/// The rule gives one light row a say that only its being honest would justify.
#[test]
fn it_tries_light_rows_as_attackers() {
    for ((sizes, f), seed) in CASES.into_iter().cartesian_product(seeds()) {
        let lightest = by_weight(sizes)[sizes.len() - 1];
        let mut cwtm = weighted("cwtm", sizes);
        let rule = |rows: &[Vec<f64>], f| {
            let mut output = vec![0.0; rows[0].len()];
            cwtm.aggregate(&Rows::from_slices(rows)?, &Context::new(f), &mut output)?;
            Ok(output.iter().zip(&rows[lightest]).map(|(x, y)| x + (y - x) / 64.0).collect())
        };
        let report = falsify_fn(rule, &options(sizes, f).kappa(1e6).seed(seed)).unwrap();
        assert_eq!(report.refuted(), Some(true), "{sizes:?}, seed {seed}: {report}");
    }
}

#[test]
fn it_refutes_the_unweighted_kappa() {
    for ((sizes, f), seed) in CASES.into_iter().cartesian_product(seeds()) {
        let unweighted = byzopt::kappa_lower_bound(sizes.len(), f).unwrap();
        let report = search("cwtm", sizes, f, |options| options.kappa(unweighted).seed(seed));
        assert_eq!(report.refuted(), Some(true), "{sizes:?}, seed {seed}: {report}");
    }
}

/// With two heavy rows at 0 and the others at 1, it returns 4/5, a ratio of 0.98.
#[test]
fn it_refutes_the_weighted_kappa_for_the_unweighted_rule() {
    let (sizes, f) = (&[1.0, 4.0, 1.0, 4.0, 4.0, 1.0, 1.0], 1);
    for seed in seeds() {
        let rule = |rows: &[Vec<f64>], f| byzopt::aggregate(&Rows::from_slices(rows)?, "cwtm", f);
        let options = options(sizes, f).kappa(kappa_of_cwtm(sizes, f)).seed(seed);
        let report = falsify_fn(rule, &options).unwrap();
        assert!(report.refuted() == Some(true) && report.ratio() > 0.979, "seed {seed}: {report}");
        replay(&report, "cwtm".parse().unwrap(), sizes, f);
    }
}

#[test]
fn it_refutes_the_weighted_rules_that_are_not_robust() {
    let (sizes, f) = CASES[1];
    for rule in ["mean", "nnm+mean", "rfa(start=mean)", "rfa(start=zero)"] {
        let report = search(rule, sizes, f, |options| options.kappa(1000.0));
        assert_eq!(report.refuted(), Some(true), "{rule}: {report}");
    }
}

#[test]
fn it_refutes_no_stated_kappa() {
    let awkward: [(&[f64], usize); 4] = [
        (&[5.0, 0.0, 1.0], 0),
        (&[0.1, 0.7, 0.3, 0.6, 1e-12, 0.2], 1),
        (&[0.0, 1.0, 0.0, 1.0, 1.0, 0.0], 1),
        (&[499.0, 250.0, 251.0], 1),
    ];
    let rules =
        ["mean", "cwtm", "cwmed", "gm", "rfa", "nnm+cwtm", "nnm+cwmed", "nnm+gm", "nnm+rfa"];
    for ((sizes, f), rule) in CASES.into_iter().chain(awkward).cartesian_product(rules) {
        for (range, seed) in [1e100, f64::MAX].into_iter().cartesian_product(seeds()) {
            if rule != "mean" || f == 0 {
                let adjust = |options: Options| options.tries(1_000).range(range).seed(seed);
                let report = search(rule, sizes, f, adjust);
                assert_eq!(report.refuted(), Some(false), "{rule}, {sizes:?}: {report:?}");
                assert_eq!(report.tries(), 1_000, "{rule}, {sizes:?} stopped early: {report:?}");
            }
        }
    }
}

#[test]
fn the_weights_of_the_rule_come_before_those_of_the_options() {
    let (sizes, f) = CASES[1];
    let expected = search("cwmed", sizes, f, |options| options.tries(500));
    for options in [Options::new(8, f), options(&[1.0; 8], f)] {
        assert_eq!(falsify(&weighted("cwmed", sizes), &options.tries(500)).unwrap(), expected);
    }
}

#[test]
fn equal_weights_give_the_unweighted_report() {
    for rule in ["cwmed", "nnm+gm"] {
        let run = |options: Options| falsify(&rule.parse().unwrap(), &options.tries(500)).unwrap();
        assert_eq!(run(options(&[0.3; 7], 2)), run(Options::new(7, 2)), "{rule}");
    }
}

#[test]
fn bad_weights_are_refused_with_their_cause() {
    let never = |_: &[Vec<f64>], _| Err(Error::Custom("the rule was called".into()));
    let too_few = Options::new(5, 1).weights(Weights::new(&[1.0, 2.0]).unwrap());
    for (options, expected) in [(too_few, "2 weights"), (options(&[2.0, 1.0, 1.0], 1), "50.0%")] {
        for result in [falsify(&"gm".parse().unwrap(), &options), falsify_fn(never, &options)] {
            let message = result.unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
    let refusal = falsify(&"krum".parse().unwrap(), &options(CASES[1].0, 2)).unwrap_err();
    assert!(refusal.to_string().contains("`krum` takes no weights"), "{refusal}");
}
