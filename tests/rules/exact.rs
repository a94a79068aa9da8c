//! Definition 2 in integer arithmetic, independent of the library's own check.

use byzopt::Real;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Float, ToPrimitive, Zero};

/// `value` × 2^1075, an integer for every float.
fn integer(value: f64) -> BigInt {
    let (mantissa, exponent, sign) = Float::integer_decode(value);
    (BigInt::from(mantissa) * sign) << (exponent + 1075)
}

/// The terms of the inequality for one subset of h rows, each times (h·2^1075)².
pub struct Terms {
    squared_error: BigInt,
    variance: BigInt,
    /// The square of the slack at κ = 0, from below to within a factor of 2.
    squared_slack: BigInt,
}

impl Terms {
    /// `n` is the number of rows that the rule was given.
    pub fn new<T: Real>(rows: &[Vec<T>], subset: &[usize], output: &[T], n: usize) -> Self {
        let h = subset.len();
        let (mut squared_error, mut spread) = (BigInt::zero(), BigInt::zero());
        let mut norms = vec![BigInt::zero(); h];
        for (j, out) in output.iter().enumerate() {
            let column: Vec<BigInt> = subset.iter().map(|&i| integer(rows[i][j].widen())).collect();
            let sum: BigInt = column.iter().sum();
            squared_error += (integer(out.widen()) * h - &sum).pow(2);
            spread -= sum.pow(2);
            for (norm, x) in norms.iter_mut().zip(column) {
                let square = x.pow(2);
                spread += &square * h;
                *norm += square;
            }
        }
        let rounding =
            norms.into_iter().max().unwrap() >> (-2.0 * T::epsilon().widen().log2()) as u32;
        let floor = integer(T::min_positive_value().widen()).pow(2) * output.len();
        let squared_slack = (rounding + floor) * (h * (n + 4)).pow(2);
        Self { squared_error, variance: spread, squared_slack }
    }

    pub fn holds(&self, kappa: f64) -> bool {
        let times = |value: BigInt, factor: f64| (value * integer(factor)) >> 1075;
        let bound: BigInt = times(self.variance.clone(), kappa);
        let slack: BigInt = times(self.squared_slack.clone(), (1.0 + kappa.sqrt()).powi(2));
        // error ≤ √bound + √slack, without the roots.
        let excess = &self.squared_error - &bound - &slack;
        excess <= BigInt::zero() || excess.pow(2) <= bound * slack * 4
    }

    /// Whether the error is more than `factor` times the slack at κ = 0.
    pub fn exceeds_slack(&self, factor: u32) -> bool {
        self.squared_error > &self.squared_slack * factor.pow(2)
    }

    pub fn ratio(&self) -> f64 {
        if self.variance.is_zero() {
            return f64::INFINITY;
        }
        let ratio = BigRational::new_raw(self.squared_error.clone(), self.variance.clone());
        ratio.to_f64().unwrap().min(f64::MAX)
    }
}
