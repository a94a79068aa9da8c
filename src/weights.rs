//! The server's own weight for each client.

use std::sync::Arc;

use crate::error::{Error, require_majority};
use crate::floats::power_of_two;
use crate::memory;

/// The masses sum to about this power of two, so that `f64` holds every sum of them, in quarters.
const TOTAL_BITS: i32 = 50;

/// How much each row counts, such as the number of examples that the server knows its client to
/// have. Only the ratios matter. Never take a weight from the client itself.
///
/// With weights, the robustness inequality is about the weighted mean and variance of any n − f or
/// more rows. Its κ depends on ω, the [share](Self::hostile_share) of the f heaviest.
///
/// ```
/// use byzopt::{Aggregator, Context, Rows, Weights};
///
/// let mut cwtm: Aggregator<f64> = "cwtm".parse()?;
/// cwtm.set_weights(Some(Weights::new(&[3.0, 3.0, 2.0, 2.0])?))?;
/// let (rows, mut out) = (Rows::from_flat(&[1.0, 2.0, 6.0, 1e30], 4)?, [0.0]);
/// let report = cwtm.aggregate(&rows, &Context::new(1), &mut out)?;
/// assert_eq!(out, [0.75 * 2.0 + 0.25 * 6.0]);
/// assert!((report.guarantee.kappa().unwrap() - 0.75).abs() < 1e-15);
/// # Ok::<(), byzopt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// Whole numbers in the ratios of the weights. Their sums are exact, so a cut that should remove
    /// an attacker's value leaves no rounding error's worth of it.
    masses: Arc<Vec<f64>>,
}

impl Weights {
    /// Takes one weight for each row. Each is rounded to within 2⁻⁵⁰ of their sum, which leaves
    /// whole numbers as they are if they sum to at most 2⁵⁰.
    ///
    /// # Errors
    ///
    /// If a weight is negative or not finite, or none is positive.
    pub fn new(weights: &[f64]) -> Result<Self, Error> {
        // In two steps, since the whole factor may be beyond the range of `f64`.
        let exponent = heaviest(weights)?.log2().floor() as i32;
        let [first, second] = [exponent / 2, exponent - exponent / 2].map(|e| power_of_two(-e));
        let near_one = weights.iter().map(|weight| weight.abs() * first * second);
        let scale = power_of_two(TOTAL_BITS - near_one.clone().sum::<f64>().log2().ceil() as i32);
        Ok(Self { masses: Arc::new(memory::collect(near_one.map(|x| (x * scale).round()))?) })
    }

    /// The weights, divided by their sum.
    pub fn shares(&self) -> Vec<f64> {
        let total = self.total();
        self.masses.iter().map(|mass| mass / total).collect()
    }

    /// ω: the share of the `f` heaviest rows, which is the most that attackers can hold.
    pub fn hostile_share(&self, f: usize) -> f64 {
        self.hostile_mass(f) / self.total()
    }

    pub(crate) fn masses(&self) -> &[f64] {
        &self.masses
    }

    pub(crate) fn total(&self) -> f64 {
        self.masses.iter().sum()
    }

    pub(crate) fn hostile_mass(&self, f: usize) -> f64 {
        let mut masses = self.masses.to_vec();
        masses.sort_unstable_by(|a, b| b.total_cmp(a));
        masses.iter().take(f).fold(0.0, |sum, mass| sum + mass)
    }

    /// Refuses weights that are not one for each of `n` rows.
    pub(crate) fn require_count(&self, n: usize) -> Result<(), Error> {
        match self.masses.len() {
            count if count == n => Ok(()),
            count => Err(Error::Shape(format!("there are {count} weights for {n} clients"))),
        }
    }

    /// Refuses weights under which no rule can tolerate `f` of `n` rows.
    pub(crate) fn require_honest_majority(&self, n: usize, f: usize) -> Result<(), Error> {
        self.require_count(n)?;
        require_majority(n, f)?;
        if 2.0 * self.hostile_mass(f) < self.total() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the f={f} heaviest clients hold {:.1}% of the weight, and no rule tolerates half or \
             more; lower the greatest weights with `cap_weights`",
            100.0 * self.hostile_share(f)
        )))
    }

    /// Those of these rows. None if they are equal, so that the unweighted rule serves.
    pub(crate) fn of_rows(
        &self,
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<Option<Self>, Error> {
        let masses = memory::collect(rows.into_iter().map(|row| self.masses[row]))?;
        let are_equal = masses.iter().all(|&mass| mass == masses[0]);
        Ok((!are_equal).then(|| Self { masses: Arc::new(masses) }))
    }
}

/// How many times each of `n` rows counts: its weight over the mean weight, or else once.
pub(crate) fn multiplicities(weights: Option<&Weights>, n: usize) -> Result<Vec<f64>, Error> {
    let Some(weights) = weights else { return memory::filled(1.0, n) };
    let mean = weights.total() / n as f64;
    memory::collect(weights.masses.iter().map(|mass| mass / mean))
}

/// Lowers the greatest weights to one common cap: the highest with which the `f` heaviest hold at
/// most `share` of the sum. If no cap achieves that, as below f/n, the positive weights become
/// equal.
///
/// ```
/// let capped = byzopt::cap_weights(&[900.0, 20.0, 10.0, 10.0], 1, 1.0 / 3.0)?;
/// assert!((capped[0] - 20.0).abs() < 1e-12 && capped[1..] == [20.0, 10.0, 10.0]);
/// # Ok::<(), byzopt::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Weights::new`], if 2f ≥ n, and unless 0 ≤ `share` < ½.
pub fn cap_weights(weights: &[f64], f: usize, share: f64) -> Result<Vec<f64>, Error> {
    let greatest = heaviest(weights)?;
    require_majority(weights.len(), f)?;
    if !(0.0..0.5).contains(&share) {
        return Err(Error::Invalid(format!("the share must be from 0 to below 0.5, not {share}")));
    }
    let mut falling = memory::collect(weights.iter().copied().filter(|&weight| weight > 0.0))?;
    falling.sort_unstable_by(|a, b| b.total_cmp(a));
    let is_low_enough = |cap: f64| {
        let sum = |weights: &[f64]| weights.iter().map(|w| w.min(cap) / cap).sum::<f64>();
        sum(&falling[..f.min(falling.len())]) / sum(&falling) <= share
    };
    // The share rises with the cap, and positive floats are in the order of their bits.
    let (mut low, mut high) = (falling[falling.len() - 1].to_bits(), greatest.to_bits() + 1);
    if is_low_enough(greatest) {
        low = high - 1;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if is_low_enough(f64::from_bits(middle)) { &mut low } else { &mut high }) = middle;
    }
    memory::collect(weights.iter().map(|weight| weight.min(f64::from_bits(low))))
}

/// The greatest of valid weights.
fn heaviest(weights: &[f64]) -> Result<f64, Error> {
    if let Some(i) = weights.iter().position(|weight| !(0.0..=f64::MAX).contains(weight)) {
        return Err(Error::Invalid(format!(
            "weights must be finite and not negative, but weight {i} is {}",
            weights[i]
        )));
    }
    let greatest = weights.iter().copied().fold(0.0, f64::max);
    if greatest > 0.0 { Ok(greatest) } else { Err(Error::Invalid("no weight is positive".into())) }
}
