//! The falsifier: what it has to find, what it must not claim, and what it does with bad rules.

use byzopt::{Aggregator, Context, Error, Guarantee, Rows, Rule, RuleSpec, certify};
use byzopt_proofs::falsify::{Options, Report, falsify, falsify_fn};
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};

/// `BYZOPT_SEEDS` sets how many seeds each search is repeated with.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("BYZOPT_SEEDS").map_or(2, |count| count.parse().unwrap())
}

/// The ratio on the report's subset, in rationals.
fn exact_ratio(report: &Report) -> f64 {
    let exact = |value: f64| BigRational::from_float(value).unwrap();
    let count = exact(report.subset().len() as f64);
    let (mut error, mut variance) = (BigRational::zero(), BigRational::zero());
    for (j, &output) in report.output().unwrap().iter().enumerate() {
        let column = || report.subset().iter().map(|&i| exact(report.rows()[i][j]));
        let mean = column().sum::<BigRational>() / &count;
        variance += column().map(|x| (x - &mean).pow(2)).sum::<BigRational>() / &count;
        error += (exact(output) - mean).pow(2);
    }
    if variance.is_zero() && !error.is_zero() {
        return f64::INFINITY;
    }
    (error / variance).to_f64().unwrap()
}

/// Runs a search, and requires that a fresh run of the rule on the witness bears the report out.
fn search(rule: &str, f: usize, options: Options) -> Report {
    let report = falsify(&rule.parse().unwrap(), &options).unwrap();
    let rows = Rows::from_slices(report.rows()).unwrap();
    let output = byzopt::aggregate(&rows, rule, f).unwrap();
    let replay = certify(&rows, &output, f, report.kappa()).unwrap();
    assert!(replay.ratio >= report.ratio(), "{rule}: {report:?}");
    assert_eq!(replay.holds.map(|holds| !holds), report.refuted(), "{rule}: {report:?}");
    assert_eq!(report.subset().len(), rows.n() - f);
    if report.ratio() > 0.0 {
        approx::assert_relative_eq!(exact_ratio(&report), report.ratio(), max_relative = 1e-6);
    }
    report
}

#[test]
fn it_refutes_the_rules_that_are_not_robust() {
    for rule in ["tm", "mean", "rfa(start=mean)", "rfa(start=zero)", "nnm+mean"] {
        for ((n, f), seed) in seeds().flat_map(|seed| [((9, 2), seed), ((25, 7), seed)]) {
            let report = search(rule, f, Options::new(n, f).kappa(1000.0).seed(seed));
            assert_eq!(report.refuted(), Some(true), "{rule}, n={n}, seed {seed}: {report}");
        }
    }
}

#[test]
fn the_witness_of_a_rule_with_a_state_or_a_seed_replays() {
    for rule in ["cclip", "cclip(radius=1,steps=3)", "clip+cwtm", "monna", "bucket+mean"] {
        let report = search(rule, 2, Options::new(9, 2).kappa(1000.0));
        assert_eq!(report.refuted(), Some(true), "{rule}: {report}");
        let rows = Rows::from_slices(report.rows()).unwrap();
        assert_eq!(report.output().unwrap(), byzopt::aggregate(&rows, rule, 2).unwrap(), "{rule}");
    }
}

#[test]
fn it_reaches_the_exact_kappa_of_cwtm_and_cwmed() {
    for (n, f, cwtm, cwmed) in [(9, 2, 0.4, 4.0 / 3.0), (12, 5, 2.5, 2.5), (25, 7, 7.0 / 11.0, 2.0)]
    {
        for ((rule, kappa), seed) in
            seeds().flat_map(|s| [(("cwtm", cwtm), s), (("cwmed", cwmed), s)])
        {
            let report = search(rule, f, Options::new(n, f).seed(seed));
            assert!(report.ratio() >= 0.99 * kappa, "{rule}, n={n}, seed {seed}: {report}");
            assert_eq!(report.refuted(), Some(false), "{rule}, n={n}, seed {seed}: {report}");
        }
    }
}

/// At n = 25 and f = 12, let twelve honest rows be (0, 0) and one (1, 0), and the attackers (1, t).
/// Far below ν, `rfa` steps from (1, 0) to the mean of all rows if that does not raise the sum of
/// distances. At t = 24 it does not, and the ratio is 1,872.
#[test]
fn it_finds_a_fault_that_needs_small_rows_and_two_columns() {
    let points = [(12, [0.0, 0.0]), (1, [1e-9, 0.0]), (12, [1e-9, 24e-9])];
    let data: Vec<[f64; 2]> = points.iter().flat_map(|&(count, row)| vec![row; count]).collect();
    let rows = Rows::from_slices(&data).unwrap();
    let output = byzopt::aggregate(&rows, "rfa", 12).unwrap();
    let known = byzopt::check_subset(&rows, &output, &Vec::from_iter(0..13)).unwrap().ratio();
    approx::assert_relative_eq!(known, 1872.0, max_relative = 1e-3);
    for (rule, seed) in seeds().flat_map(|seed| [("rfa", seed), ("rfa(nu=1e20)", seed)]) {
        let report = search(rule, 12, Options::new(25, 12).seed(seed));
        assert!(report.ratio() >= 0.9 * known, "{rule}, seed {seed}: {report}");
    }
}

fn require_agreement(rule: &str, n: usize, f: usize, seeds: std::ops::Range<u64>) {
    let aggregator = rule.parse().unwrap();
    let ratio = |seed| falsify(&aggregator, &Options::new(n, f).seed(seed)).unwrap().ratio();
    let mut ratios: Vec<f64> = seeds.map(ratio).collect();
    ratios.sort_by(f64::total_cmp);
    println!("{rule}, n={n}, f={f}: {ratios:?}");
    assert!(ratios[ratios.len() - 1] < 2.0 * ratios[0], "{rule}, n={n}, f={f}: {ratios:?}");
}

/// These rules have many local maxima.
#[test]
fn seeds_agree_within_a_factor_of_two() {
    for (rule, f) in [("rfa", 1), ("rfa", 9), ("krum", 5)] {
        require_agreement(rule, 25, f, 0..4);
    }
}

#[test]
#[ignore = "slow: the default effort on every rule, for each seed"]
fn seeds_agree_within_a_factor_of_two_on_every_rule() {
    for rule in RuleSpec::catalogue() {
        let n = if rule.to_string().ends_with("smea") { 13 } else { 25 };
        for f in [1, n / 5, n / 3 + 1, n / 2] {
            if rule.guarantee(n, f).is_ok_and(|stated| stated.kappa().is_some()) {
                require_agreement(&rule.to_string(), n, f, seeds());
            }
        }
    }
}

fn searches_subsets(rule: &RuleSpec) -> bool {
    ["mda", "smea"].iter().any(|name| rule.to_string().ends_with(name))
}

fn require_no_refutation(tries: usize, range: f64, seed: u64, sizes: &[(usize, usize)]) {
    for (rule, &(n, f)) in
        RuleSpec::catalogue().iter().flat_map(|r| sizes.iter().map(move |s| (r, s)))
    {
        let is_dear = n > 12 && searches_subsets(rule);
        if !is_dear && rule.guarantee(n, f).is_ok_and(|stated| stated.kappa().is_some()) {
            let options = Options::new(n, f).tries(tries).range(range).seed(seed);
            let report = search(&rule.to_string(), f, options);
            assert_eq!(report.refuted(), Some(false), "{rule}, n={n}, f={f}: {report:?}");
            assert_eq!(report.tries(), tries, "{rule}, n={n}, f={f} stopped early: {report}");
        }
    }
}

#[test]
fn it_refutes_no_stated_kappa() {
    let sizes = [(1, 0), (3, 1), (4, 0), (9, 2), (12, 5), (25, 7)];
    require_no_refutation(2_000, 1e100, 0, &sizes);
}

#[test]
fn it_refutes_no_stated_kappa_at_the_ends_of_the_floats() {
    for seed in seeds() {
        require_no_refutation(4_000, f64::MAX, seed, &[(3, 1), (9, 2)]);
    }
}

#[test]
#[ignore = "slow: the default effort on every rule"]
fn it_refutes_no_stated_kappa_at_full_effort() {
    for seed in seeds() {
        require_no_refutation(20_000, 1e100, seed, &[(9, 2), (12, 5), (25, 7)]);
    }
}

#[test]
fn it_works_where_the_subsets_are_too_many_to_visit() {
    let (n, f) = (100, 30);
    assert!(search("cwtm", f, Options::new(n, f)).ratio() >= 0.99 * 0.75);
    assert_eq!(search("tm", f, Options::new(n, f).kappa(1000.0)).refuted(), Some(true));
}

#[test]
fn the_witness_is_small_and_round() {
    for rule in ["cwtm", "mean"] {
        let report = search(rule, 2, Options::new(9, 2));
        let is_round = |row: &Vec<f64>| row.len() == 1 && [0.0, 1.0].contains(&row[0]);
        assert!(report.rows().iter().all(is_round), "{report:?}");
    }
}

#[test]
fn a_seed_fixes_the_report_on_any_number_of_threads() {
    let run = |threads: usize, seed: u64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| search("krum", 20, Options::new(70, 20).tries(200).seed(seed)))
    };
    assert_eq!(run(1, 5), run(3, 5));
    assert_ne!(run(1, 5), run(1, 6));
}

/// Applies `statistic` to each column's index and sorted values.
fn per_column(rows: &[Vec<f64>], statistic: impl Fn(usize, &[f64]) -> f64) -> Vec<f64> {
    let apply = |j: usize| {
        let mut column: Vec<f64> = rows.iter().map(|row| row[j]).collect();
        column.sort_by(f64::total_cmp);
        statistic(j, &column)
    };
    (0..rows[0].len()).map(apply).collect()
}

fn trimmed(sorted: &[f64], each_end: usize) -> f64 {
    let kept = &sorted[each_end..sorted.len() - each_end];
    kept.iter().sum::<f64>() / kept.len() as f64
}

#[test]
fn it_finds_subtle_faults_and_none_in_the_sound_rule() {
    type Statistic = fn(usize, &[f64]) -> f64;
    let (n, f, kappa) = (12, 3, 0.5);
    let refutes = |statistic: Statistic, kappa: f64, seed: u64| {
        let rule = |rows: &[Vec<f64>], _| Ok(per_column(rows, statistic));
        falsify_fn(rule, &Options::new(n, f).kappa(kappa).seed(seed)).unwrap().refuted().unwrap()
    };
    let faults: [(&str, Statistic, f64); 8] = [
        ("a κ that is 0.1% too small", |_, x| trimmed(x, 3), 0.999 * kappa),
        ("one value too few trimmed", |_, x| trimmed(x, 2), 1000.0),
        ("the lower median, with the midpoint's κ", |_, x| x[5], 1.25),
        ("only five columns trimmed", |j, x| trimmed(x, if j < 5 { 3 } else { 0 }), 1000.0),
        ("a clamped output", |_, x| trimmed(x, 3).clamp(-1e12, 1e12), 1000.0),
        (
            "the mean of close rows",
            |_, x| trimmed(x, if x[11] - x[0] < 1e-9 { 0 } else { 3 }),
            1000.0,
        ),
        ("single precision", |_, x| f64::from(trimmed(x, 3) as f32), 1000.0),
        (
            "the ends subtracted from the total",
            |_, x| (x.iter().sum::<f64>() - x[..3].iter().chain(&x[9..]).sum::<f64>()) / 6.0,
            1000.0,
        ),
    ];
    for seed in seeds() {
        assert!(!refutes(|_, x| trimmed(x, 3), kappa, seed));
        for (fault, statistic, kappa) in faults {
            assert!(refutes(statistic, kappa, seed), "{fault}, seed {seed}");
        }
    }
}

/// Trusts one client, and says that it is robust.
#[derive(Clone)]
struct Favourite {
    factor: f64,
}

impl Rule<f64> for Favourite {
    fn combine(&mut self, rows: &Rows<f64>, _: &Context, out: &mut [f64]) -> Result<(), Error> {
        out.iter_mut().zip(rows.row(4)).for_each(|(out, value)| *out = value * self.factor);
        Ok(())
    }

    fn guarantee(&self, _: usize, _: usize) -> Guarantee {
        Guarantee::at_most(50.0, "hope")
    }
}

#[test]
fn a_custom_rule_is_held_to_its_own_kappa() {
    let rule = Aggregator::custom(Favourite { factor: 1.0 });
    let report = falsify(&rule, &Options::new(9, 2)).unwrap();
    assert_eq!((report.kappa(), report.refuted()), (Some(50.0), Some(true)));
    assert!(!report.subset().contains(&4));
    assert!(report.to_string().starts_with("kappa 50 is refuted after"), "{report}");
}

#[test]
fn an_output_that_is_not_finite_refutes_every_kappa() {
    let options = Options::new(9, 2).kappa(f64::MAX);
    let custom = falsify(&Aggregator::custom(Favourite { factor: f64::NAN }), &options);
    let on_ties = |_, x: &[f64]| trimmed(x, 2) + 0.0 / (x[4] - x[3]);
    let closure = falsify_fn(|rows, _| Ok(per_column(rows, on_ties)), &options);
    for report in [custom.unwrap(), closure.unwrap()] {
        assert_eq!((report.ratio(), report.refuted()), (f64::INFINITY, Some(true)));
        assert!(report.output().is_none() && report.rows().concat().iter().all(|x| x.is_finite()));
    }
}

#[test]
fn a_failure_or_a_wrong_length_ends_the_search() {
    let (options, mut calls) = (Options::new(5, 1), 0);
    let tiring = |rows: &[Vec<f64>], f| {
        calls += 1;
        let output = per_column(rows, |_, x| trimmed(x, f));
        if calls < 10 { Ok(output) } else { Err(Error::Custom("interrupted".into())) }
    };
    assert_eq!(falsify_fn(tiring, &options).unwrap_err().to_string(), "interrupted");
    assert_eq!(calls, 10);
    assert!(matches!(falsify_fn(|_, _| Ok(Vec::new()), &options), Err(Error::Shape(_))));
}

#[test]
fn the_rule_sees_only_what_the_options_allow() {
    for tries in [1, 17, 500] {
        let mut calls = 0;
        let rule = |rows: &[Vec<f64>], f| {
            calls += 1;
            assert!(rows.len() == 7 && f == 2 && rows.iter().all(|row| row.len() == 4));
            assert!(rows.concat().iter().all(|x| *x == 0.0 || (1e-3..=1e3).contains(&x.abs())));
            Ok(per_column(rows, |_, x| trimmed(x, f)))
        };
        let options = Options::new(7, 2).dimension(4).range(1e3).tries(tries);
        let report = falsify_fn(rule, &options).unwrap();
        assert_eq!((report.tries(), report.kappa(), report.refuted()), (tries, None, None));
        assert!((tries..=tries + 2_000).contains(&calls));
    }
}

#[test]
fn a_kappa_that_stands_is_not_called_proved() {
    let report = search("cwtm", 2, Options::new(9, 2).tries(3_000));
    assert_eq!(report.to_string(), "no counterexample in 3000 tries: worst ratio 0.4, kappa 0.4");
}

#[test]
fn bad_options_are_refused_with_their_values() {
    let good = || Options::new(5, 1);
    for (options, expected) in [
        (Options::new(4, 2), "n=4"),
        (Options::new(0, 0), "n=0"),
        (Options::new(usize::MAX, 1), "at most 16383"),
        (good().kappa(f64::NAN), "NaN"),
        (good().kappa(-1.0), "-1"),
        (good().tries(0), "tries"),
        (good().dimension(0), "dimension"),
        (good().dimension(usize::MAX), "dimension"),
        (good().range(f64::INFINITY), "inf"),
    ] {
        let message = falsify(&"cwtm".parse().unwrap(), &options).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
