//! The exact claims about κ, at drawn parameters.

use byzopt::{Rows, RuleSpec, aggregate, certify};
use proptest::prelude::*;

use super::cwmed::CWMED;
use super::cwtm::CWTM;
use super::tm;
use crate::claims::helpers::exact_ratio::Ratio;
use crate::claims::helpers::strategies::{config, size};
use crate::rational::{Row, to_float, to_floats, whole};

fn small_input() -> impl Strategy<Value = (Vec<Row>, usize)> {
    let value = prop_oneof![0..3_usize, 0..1000_usize].prop_map(whole);
    (size(0..3, 4), 1..4_usize).prop_flat_map(move |((n, f), d)| {
        (prop::collection::vec(prop::collection::vec(value.clone(), d), n), Just(f))
    })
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
        let floats = to_floats(&rows);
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
        let (_, ratio) = tm::attack(&"tm".parse().unwrap(), (n, f), &far).unwrap();
        prop_assert!(ratio >= Ratio::Finite(tm::growth(n, &far)));
    }
}
