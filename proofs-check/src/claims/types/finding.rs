//! One prediction beside one observation.

use std::fmt;

use num_rational::BigRational;
use num_traits::Signed;

use crate::number_format::six_digits;
use crate::rational::to_float;

/// How the observed value has to stand to the predicted one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Relation {
    /// observed ≤ predicted.
    AtMost,
    /// observed ≥ predicted.
    AtLeast,
    /// observed < predicted.
    Below,
    /// observed > predicted.
    Exceeds,
    /// observed = predicted.
    Equal,
    /// |observed − predicted| is at most this absolute tolerance.
    Within(f64),
}

impl Relation {
    /// Every comparison is written so that NaN fails it.
    fn admits<T: Signed + PartialOrd + Clone>(
        self,
        observed: &T,
        predicted: &T,
        convert: impl Fn(f64) -> Option<T>,
    ) -> bool {
        match self {
            Self::AtMost => observed <= predicted,
            Self::AtLeast => observed >= predicted,
            Self::Below => observed < predicted,
            Self::Exceeds => observed > predicted,
            Self::Equal => observed == predicted,
            Self::Within(tolerance) => convert(tolerance)
                .is_some_and(|tolerance| (observed.clone() - predicted.clone()).abs() <= tolerance),
        }
    }
}

/// Writes the words that go between the observed and the predicted value, such as `at most`.
impl fmt::Display for Relation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost => out.pad("at most"),
            Self::AtLeast => out.pad("at least"),
            Self::Below => out.pad("below"),
            Self::Exceeds => out.pad("exceeds"),
            Self::Equal => out.pad("equals"),
            Self::Within(tolerance) => out.pad(&format!("within {} of", six_digits(*tolerance))),
        }
    }
}

/// A quantity that was computed, and the value that the verdict predicts for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    what: String,
    observed: f64,
    relation: Relation,
    predicted: f64,
    interval: Option<(f64, f64)>,
    /// The observed and the predicted value, if they were compared as rationals.
    fractions: Option<[String; 2]>,
    passed: bool,
}

impl Finding {
    /// Adds a confidence interval of the observed value. All of it has to stand in the relation.
    pub(crate) fn with_interval(self, low: f64, high: f64) -> Self {
        let admits = |end: f64| self.relation.admits(&end, &self.predicted, Some);
        let passed = self.passed && admits(low) && admits(high);
        Self { interval: Some((low, high)), passed, ..self }
    }

    /// The quantity, in words.
    pub fn what(&self) -> &str {
        &self.what
    }

    /// The value that was computed. It may be infinite, or NaN, which never passes.
    pub fn observed(&self) -> f64 {
        self.observed
    }

    /// How [`observed`](Self::observed) has to stand to [`predicted`](Self::predicted).
    pub fn relation(&self) -> Relation {
        self.relation
    }

    /// The value from the theory.
    pub fn predicted(&self) -> f64 {
        self.predicted
    }

    /// The ends of a confidence interval of the observed value. Both have to stand in the relation.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.interval
    }

    /// Whether the two values were compared as rationals, before they were rounded to `f64`.
    pub fn is_exact(&self) -> bool {
        self.fractions.is_some()
    }

    /// Whether the relation holds.
    pub fn passed(&self) -> bool {
        self.passed
    }
}

/// Writes one line, such as `min-max error: 1/9, predicted: below 1/4`.
impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST_FRACTION: usize = 15;
        let [observed, predicted] = match &self.fractions {
            Some(both) if both.iter().all(|text| text.len() <= LONGEST_FRACTION) => both.clone(),
            _ => [self.observed, self.predicted].map(six_digits),
        };
        write!(out, "{}: {observed}", self.what)?;
        if let Some((low, high)) = self.interval {
            write!(out, " [{}, {}]", six_digits(low), six_digits(high))?;
        }
        write!(out, ", predicted: {} {predicted}", self.relation)
    }
}

/// A computed value that can be compared with a predicted `P`.
pub(crate) trait Observed<P> {
    /// Reads as a sentence: `what`, which came out as `self`, is `relation` `predicted`.
    fn finding(self, what: &str, relation: Relation, predicted: P) -> Finding;
}

impl Observed<f64> for f64 {
    fn finding(self, what: &str, relation: Relation, predicted: f64) -> Finding {
        let (what, observed) = (what.into(), self);
        let passed = relation.admits(&observed, &predicted, Some);
        Finding { what, observed, relation, predicted, interval: None, fractions: None, passed }
    }
}

/// Rationals are compared without rounding.
impl Observed<&BigRational> for &BigRational {
    fn finding(self, what: &str, relation: Relation, predicted: &BigRational) -> Finding {
        Finding {
            fractions: Some([self.to_string(), predicted.to_string()]),
            passed: relation.admits(self, predicted, BigRational::from_float),
            ..to_float(self).finding(what, relation, to_float(predicted))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Relation::*;
    use super::*;
    use crate::rational::{fraction, whole};

    #[test]
    fn each_relation_admits_its_side_and_never_nan() {
        for (relation, expected) in [
            (AtMost, [true, true, false]),
            (AtLeast, [false, true, true]),
            (Below, [true, false, false]),
            (Exceeds, [false, false, true]),
            (Equal, [false, true, false]),
            (Within(1.0), [false, true, true]),
        ] {
            let passes = |a: f64, b: f64| a.finding("", relation, b).passed();
            assert_eq!([0.0, 2.0, 3.0].map(|observed| passes(observed, 2.0)), expected);
            assert!(!passes(f64::NAN, 2.0) && !passes(2.0, f64::NAN));
            let exact = |a: usize| whole(a).finding("", relation, &whole(2)).passed();
            assert_eq!([0, 2, 3].map(exact), expected);
        }
    }

    #[test]
    fn an_exact_finding_sees_what_rounding_hides() {
        let above = whole(1) + fraction(1, 10).pow(30);
        let finding = above.finding("", Exceeds, &whole(1));
        assert!(finding.passed() && finding.observed() == finding.predicted());
    }

    #[test]
    fn the_whole_interval_has_to_pass() {
        let slope = |low, high| (-0.5).finding("slope", AtMost, -0.4).with_interval(low, high);
        assert!(slope(-0.55, -0.45).passed());
        assert!(!slope(-0.7, -0.3).passed() && !slope(f64::NAN, -0.45).passed());
        let line = "slope: -0.5 [-0.666667, -1e-9], predicted: at most -0.4";
        assert_eq!(slope(-2.0 / 3.0, -1e-9).to_string(), line);
    }
}
