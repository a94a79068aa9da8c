//! Means over seeds and slopes of power laws, with 95% confidence intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::claims::types::{Fallible, Finding, Observed, Relation};

/// The variance divides by the count, as that of the honest clients does in the paper.
pub(crate) fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

/// The maximum. Unlike `f64::max` it keeps a NaN, which has to fail a finding.
pub(crate) fn max_or_nan(a: f64, b: f64) -> f64 {
    if a > b || a.is_nan() { a } else { b }
}

/// An estimate from independent runs, with its standard error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    standard_error: f64,
    /// The degrees of freedom of the standard error; 0 for a value without randomness.
    freedom: f64,
}

impl Estimate {
    pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Self {
        let values: &[f64] = &Vec::from_iter(values);
        let count = values.len() as f64;
        let standard_error = if count > 1.0 { (values.variance() / count).sqrt() } else { 0.0 };
        Self { value: values.mean(), standard_error, freedom: count - 1.0 }
    }

    /// The least-squares slope of log y on log x. The errors of the independent y carry over to
    /// first order, with Satterthwaite's degrees of freedom.
    pub(crate) fn slope(points: &[(f64, Self)]) -> Self {
        let centre = points.iter().map(|(x, _)| x.ln()).mean();
        let spread: f64 = points.iter().map(|(x, _)| (x.ln() - centre).powi(2)).sum();
        let (mut value, mut variance, mut denominator) = (0.0, 0.0, 0.0);
        for (x, y) in points {
            let weight = (x.ln() - centre) / spread;
            let share = (weight * y.standard_error / y.value).powi(2);
            value += weight * y.value.ln();
            variance += share;
            denominator += share * share / y.freedom.max(1.0);
        }
        let freedom = if variance > 0.0 { variance * variance / denominator } else { 0.0 };
        Self { value, standard_error: variance.sqrt(), freedom }
    }

    /// The [`slope`](Self::slope) through the point that `measure` gives for each of `inputs`.
    pub(crate) fn slope_over<T>(
        inputs: impl IntoIterator<Item = T>,
        measure: impl FnMut(T) -> Fallible<(f64, Self)>,
    ) -> Fallible<Self> {
        Ok(Self::slope(&inputs.into_iter().map(measure).collect::<Fallible<Vec<_>>>()?))
    }

    pub(crate) fn divided_by(self, divisor: f64) -> Self {
        Self {
            value: self.value / divisor,
            standard_error: self.standard_error / divisor.abs(),
            ..self
        }
    }

    /// The slope of x on y, from that of y on x.
    pub(crate) fn inverse(self) -> Self {
        self.divided_by(self.value * self.value)
    }
}

/// The finding passes if the whole interval stands in the relation.
impl Observed<f64> for Estimate {
    fn finding(self, what: &str, relation: Relation, predicted: f64) -> Finding {
        let finding = self.value.finding(what, relation, predicted);
        // With no degrees of freedom the value is not random, and has no interval.
        let Ok(law) = StudentsT::new(0.0, 1.0, self.freedom) else { return finding };
        let half_width = law.inverse_cdf(0.975) * self.standard_error;
        finding.with_interval(self.value - half_width, self.value + half_width)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_interval_of_a_mean_is_students() {
        let finding = Estimate::mean([1.0, 2.0, 3.0]).finding("", Relation::AtMost, 9.0);
        // t = 4.3027 for two degrees of freedom.
        approx::assert_abs_diff_eq!(
            finding.interval().unwrap().1,
            2.0 + 4.3027 / 3f64.sqrt(),
            epsilon = 1e-3
        );
    }

    #[test]
    fn the_interval_of_a_slope_covers_the_truth_19_times_in_20() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut covers = |_: &usize| {
            let points = [(1.0, 30), (4.0, 12), (16.0, 6)].map(|(x, runs): (f64, _)| {
                let draw = |_| x.powf(-0.5) * rng.random_range(0.5..1.5);
                (x, Estimate::mean((0..runs).map(draw)))
            });
            let finding = Estimate::slope(&points).finding("", Relation::Equal, 0.0);
            finding.interval().is_some_and(|(low, high)| (low..high).contains(&-0.5))
        };
        let covered = (0..2000).filter(&mut covers).count();
        assert!((1860..1940).contains(&covered), "{covered}");
    }
}
