//! The lemmas about the instance of Appendix E, at drawn parameters.

use num_rational::BigRational;
use num_traits::Signed;
use proptest::prelude::*;

use super::{lemma_1, lemma_2, lemma_3};
use crate::claims::helpers::appendix_e::Printed;
use crate::claims::helpers::polynomial::{Y, dissimilarity};
use crate::claims::helpers::strategies::{config, size};
use crate::rational::{fraction, whole};

fn positive() -> impl Strategy<Value = BigRational> {
    (1..30_usize, 1..8_usize).prop_map(|(above, below)| fraction(above, below))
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
        let outcome = lemma_3::CLAIM.outcome(0, false, |trial| lemma_3::compare(trial, &instance));
        prop_assert!(outcome.passed(), "{outcome:?}");
    }
}
