//! Non-negative numbers with the precision of `f64` and no practical limit on range.
//!
//! Squared distances between `f64` rows run from 1e-647 to past 1e617, and one call can hold both
//! ends, so no common scale factor would do.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul};

use super::powers::power_of_two;

const TIER: f64 = power_of_two(512);
const TOP: f64 = power_of_two(256);
const BOTTOM: f64 = power_of_two(-256);

/// `value` × 2^(512 × `tier`), with `value` in [2^-256, 2^256). Ordinary numbers are all in tier 0,
/// where arithmetic costs little more than on `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Magnitude {
    tier: i32,
    value: f64,
}

impl Magnitude {
    pub(crate) const ZERO: Self = Self { tier: i32::MIN / 4, value: 0.0 };

    /// From a finite, non-negative number.
    #[inline(always)]
    pub(crate) fn new(value: f64) -> Self {
        Self::normalised(0, value)
    }

    #[inline(always)]
    fn normalised(tier: i32, value: f64) -> Self {
        if (BOTTOM..TOP).contains(&value) {
            Self { tier, value }
        } else {
            Self::in_another_tier(tier, value)
        }
    }

    #[cold]
    fn in_another_tier(tier: i32, value: f64) -> Self {
        assert!(value.is_finite() && value >= 0.0, "{value} is not a magnitude");
        if value == 0.0 {
            Self::ZERO
        } else if value >= TOP {
            Self::normalised(tier + 1, value / TIER)
        } else {
            Self::normalised(tier - 1, value * TIER)
        }
    }

    pub(crate) fn is_zero(self) -> bool {
        self.value == 0.0
    }

    /// The nearest `f64`: zero or infinity if out of range.
    #[inline]
    pub(crate) fn to_f64(self) -> f64 {
        let factor = if self.tier < 0 { 1.0 / TIER } else { TIER };
        (0..self.tier.unsigned_abs().min(3)).fold(self.value, |value, _| value * factor)
    }

    pub(crate) fn sqrt(self) -> Self {
        let value = if self.tier % 2 == 0 { self.value } else { self.value * TIER };
        Self::normalised(self.tier.div_euclid(2), value.sqrt())
    }

    pub(crate) fn squared(self) -> Self {
        self * self
    }
}

impl Add for Magnitude {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        if self.tier == other.tier {
            let value = self.value + other.value;
            return if value < TOP {
                Self { value, ..self }
            } else {
                Self::in_another_tier(self.tier, value)
            };
        }
        let (large, small) = if self.tier > other.tier { (self, other) } else { (other, self) };
        if large.tier - small.tier > 1 {
            return large;
        }
        Self::normalised(large.tier, large.value + small.value / TIER)
    }
}

impl AddAssign for Magnitude {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Magnitude {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl Mul for Magnitude {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::normalised(self.tier + other.tier, self.value * other.value)
    }
}

impl Mul<f64> for Magnitude {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        self * Self::new(factor)
    }
}

/// The divisor must not be zero.
impl Div for Magnitude {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::normalised(self.tier - other.tier, self.value / other.value)
    }
}

impl Eq for Magnitude {}

impl Ord for Magnitude {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        // One wide integer, so that sorting compares without a branch.
        let key = |m: &Self| (i128::from(m.tier) << 64) | i128::from(m.value.to_bits());
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Magnitude {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Adds up the equally long lists of partial sums that the parts of a pass produced, in order.
pub(crate) fn add_up(parts: Vec<Vec<Magnitude>>) -> Vec<Magnitude> {
    let add = |mut total: Vec<Magnitude>, part: Vec<Magnitude>| {
        total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
        total
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}

/// Turns squared distances into distances.
pub(crate) fn square_roots(mut squares: Vec<Magnitude>) -> Vec<Magnitude> {
    squares.iter_mut().for_each(|square| *square = square.sqrt());
    squares
}

/// The index of the least value; the first on a tie.
pub(crate) fn argmin(values: &[Magnitude]) -> usize {
    (0..values.len()).min_by_key(|&index| values[index]).unwrap_or(0)
}

/// The indices of the `count` least values, ascending; of equal values, the first.
pub(crate) fn least(values: &[Magnitude], count: usize) -> Vec<usize> {
    let mut copy = values.to_vec();
    let (below, &mut last, _) = copy.select_nth_unstable(count - 1);
    let mut ties = count - below.iter().filter(|&&value| value < last).count();
    let is_kept = |&index: &usize| {
        let is_tie = values[index] == last && ties > 0;
        ties -= usize::from(is_tie);
        values[index] < last || is_tie
    };
    (0..values.len()).filter(is_kept).collect()
}

/// The sum of `terms`, of which `largest` is the greatest. It is taken in fixed point, so that their
/// order does not matter and a tie stays a tie.
pub(crate) fn sum_in_any_order(terms: &[Magnitude], largest: Magnitude) -> Magnitude {
    if largest.is_zero() {
        return largest;
    }
    let exponent = (largest.value.to_bits() >> 52) as i32 - 1023;
    let scale = power_of_two(61 - exponent);
    let fixed = |term: &Magnitude| match largest.tier - term.tier {
        0 => (term.value * scale) as i64,
        1 => (term.value * scale / TIER) as i64,
        _ => 0,
    };
    let total: i128 = terms.iter().map(|term| i128::from(fixed(term))).sum();
    Magnitude::normalised(largest.tier, total as f64 / scale)
}

#[cfg(test)]
mod tests {
    use num_rational::BigRational;
    use num_traits::{Pow, Signed, Zero};

    use super::*;

    fn exact(m: Magnitude) -> BigRational {
        if m.is_zero() {
            return BigRational::zero();
        }
        BigRational::from_float(m.value).unwrap()
            * BigRational::from_float(TIER).unwrap().pow(m.tier)
    }

    fn assert_close(found: BigRational, expected: BigRational) {
        let tolerance = BigRational::from_float(2.0 * f64::EPSILON).unwrap();
        assert!((found - &expected).abs() <= expected * tolerance);
    }

    #[test]
    fn arithmetic_matches_rationals_across_tiers() {
        let seeds = [0.0, 5e-324, 1e-170, BOTTOM, 0.9 * BOTTOM, 0.3, 1.0, 0.9 * TOP, TOP, f64::MAX];
        let values: Vec<_> =
            seeds.into_iter().map(Magnitude::new).flat_map(|m| [m, m.squared()]).collect();
        for seed in seeds {
            assert_eq!(Magnitude::new(seed).to_f64(), seed);
        }
        for &a in &values {
            assert_close(exact(a.sqrt()).pow(2), exact(a));
            for &b in &values {
                assert_eq!(a.cmp(&b), exact(a).cmp(&exact(b)));
                assert_close(exact(a + b), exact(a) + exact(b));
                assert_close(exact(a * b), exact(a) * exact(b));
                assert_close(exact(sum_in_any_order(&[a, b], a.max(b))), exact(a) + exact(b));
                if !b.is_zero() {
                    assert_close(exact(a / b), exact(a) / exact(b));
                }
            }
        }
    }
}
