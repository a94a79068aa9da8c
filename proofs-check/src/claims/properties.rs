//! The exact claims, at drawn parameters.

use byzopt::{Rows, RuleSpec, aggregate, certify};
use num_rational::BigRational;
use num_traits::Signed;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::appendix_e::Printed;
use super::inequality::{Ratio, Row};
use super::kappa_cwmed::CWMED;
use super::kappa_cwtm::CWTM;
use super::quadratic::{Y, dissimilarity};
use super::rational::{fraction, to_float, whole};
use super::{kappa_tm, lemma_1, lemma_2, lemma_3};

/// Seeded, so that a failure repeats. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` explore further.
fn config() -> Config {
    let given = Config::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { given.cases } else { 64 };
    let rng_seed =
        if given.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { given.rng_seed };
    Config { cases, rng_seed, failure_persistence: None, ..given }
}

fn size(
    attackers: std::ops::Range<usize>,
    most_margin: usize,
) -> impl Strategy<Value = (usize, usize)> {
    (attackers, 1..=most_margin).prop_map(|(f, margin)| (2 * f + margin, f))
}

fn positive() -> impl Strategy<Value = BigRational> {
    (1..30_usize, 1..8_usize).prop_map(|(above, below)| fraction(above, below))
}

fn small_input() -> impl Strategy<Value = (Vec<Row>, usize)> {
    let value = prop_oneof![0..3_usize, 0..1000_usize].prop_map(whole);
    (size(0..3, 4), 1..4_usize).prop_flat_map(move |((n, f), d)| {
        (prop::collection::vec(prop::collection::vec(value.clone(), d), n), Just(f))
    })
}

/// Any constants, with γ = α.
fn printed() -> impl Strategy<Value = Printed> {
    (size(1..5, 6), [positive(), positive()], [positive(), positive()]).prop_map(
        |((n, f), alpha, centre)| Printed {
            n,
            f,
            gamma: alpha.clone(),
            alpha,
            centre,
            coupling: whole(1),
        },
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn trimming_attains_its_kappa((n, f) in size(1..60, 60)) {
        for rule in [CWTM, CWMED] {
            prop_assert_eq!(rule.extreme(n, f).unwrap().1, Ratio::Finite((rule.kappa)(n, f)));
        }
    }

    #[test]
    fn rational_rules_keep_their_kappa_and_certify_agrees((rows, f) in small_input()) {
        let floats: Vec<Vec<f64>> =
            rows.iter().map(|row| row.iter().map(to_float).collect()).collect();
        let view = Rows::from_slices(&floats).unwrap();
        for name in ["cwtm", "cwmed", "krum"] {
            let rule: RuleSpec = name.parse().unwrap();
            let Ratio::Finite(ratio) = Ratio::worst(&rows, &rule.exact(&rows, f).unwrap(), f) else {
                panic!("{name} is unbounded");
            };
            let ratio = to_float(&ratio);
            prop_assert!(ratio <= rule.guarantee(rows.len(), f).unwrap().kappa().unwrap());
            let certified = certify(&view, &aggregate(&view, name, f).unwrap(), f, None).unwrap();
            prop_assert!((certified.ratio - ratio).abs() <= 1e-9 * (1.0 + ratio));
        }
    }

    #[test]
    fn the_ratio_of_tm_grows_without_bound((n, f) in size(2..30, 40), factor in 1..1_000_000_usize) {
        let far = whole(n * n * factor);
        let (_, ratio) = kappa_tm::attack(&"tm".parse().unwrap(), (n, f), &far).unwrap();
        prop_assert!(ratio >= Ratio::Finite(kappa_tm::growth(n, &far)));
    }

    #[test]
    fn lemma_1_is_off_by_one_factor(instance in printed()) {
        let corrected = lemma_1::bound(&instance, &(whole(1) - instance.delta()));
        prop_assert_eq!(instance.best_answer().gap, corrected);
        let printed = lemma_1::bound(&instance, &whole(1));
        prop_assert_eq!(instance.rescaled().best_answer().gap, printed);
    }

    #[test]
    fn lemma_2_holds_with_the_sum(instance in printed(), b in positive()) {
        let b_squared = b / whole(16);
        let accepts = |zeta_squared: &BigRational| {
            let [first, second, third] =
                lemma_2::coefficients(&instance, &b_squared, zeta_squared, &whole(1));
            !first.is_positive() && !third.is_positive() && second.pow(2) <= first * third
        };
        let [first, second] =
            instance.scenarios().map(|honest| dissimilarity(&instance.lower(honest), &[Y], &b_squared));
        match first.zip(second).map(|(first, second)| first.max(second)) {
            Some(least) => prop_assert!(accepts(&least) && !accepts(&(least - fraction(1, 1000)))),
            None => prop_assert!(!accepts(&whole(10).pow(30))),
        }
    }

    #[test]
    fn lemma_3_fails_at_every_size(instance in printed()) {
        let equal = [instance.alpha[0].clone(), instance.alpha[0].clone()];
        let instance = Printed { alpha: equal.clone(), gamma: equal, ..instance };
        for finding in lemma_3::findings(&instance).unwrap() {
            prop_assert!(finding.passed(), "{finding}");
        }
    }
}
