//! The robustness inequality, tested on given rows: for one subset, or for all.

mod enumerate;
mod search;
mod subset;
mod worst;

use self::subset::Rounding;
pub use self::subset::{SubsetCheck, check_subset, check_subset_weighted};
use self::worst::Worst;
use crate::device::{self, Device};
use crate::engine::{Input, Provider, Scratch, Source};
use crate::error::{Error, require_finite_output, require_output_length};
use crate::floats::Real;
use crate::passes::{CertificatePasses, Fault, Pairs};
use crate::reader::{RowReader, on_sound_rows};
use crate::rows::Rows;
use crate::weights::{Weights, multiplicities};
use crate::{memory, parallel};

/// Up to this many subsets, [`certify`] visits every one. n=25, f=7 has 480,700.
pub const EXACT_SUBSET_LIMIT: u64 = 20_000_000;

/// The output takes up one row of the table of distances.
const MAX_ROWS: usize = Pairs::MAX_ROWS - 1;

/// The worst that an output does against any n − f of the rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Certificate {
    /// The greatest [`SubsetCheck::ratio`]: the least κ that these rows and this output allow.
    /// Infinite if it is unbounded.
    pub ratio: f64,
    /// A subset that attains it, in ascending order, by the rows' indices as given.
    pub subset: Vec<usize>,
    /// Whether every subset was visited. If not, `ratio` is a lower bound from a search, and
    /// `holds` speaks only of the subsets that the search met.
    pub exact: bool,
    /// Whether the inequality holds with the κ that was given, allowing for rounding.
    pub holds: Option<bool>,
}

/// Finds the subset of n − f rows on which `output` does worst, and tests `kappa` on all subsets.
///
/// Rows that hold a NaN or an infinity are dropped first, as the rules drop them. After one pass
/// over the rows, each subset costs a few operations, whatever d is.
///
/// ```
/// let rows = byzopt::Rows::from_flat(&[1.0, 1.0, -2.0, 20.0, 30.0], 5)?;
/// let output = byzopt::aggregate(&rows, "tm", 2)?;
/// let certificate = byzopt::certify(&rows, &output, 2, Some(100.0))?;
/// assert_eq!(certificate.subset, [0, 1, 2]);
/// assert!((certificate.ratio - 200.0).abs() < 1e-9);
/// assert_eq!(certificate.holds, Some(false));
/// # Ok::<(), byzopt::Error>(())
/// ```
///
/// # Errors
///
/// If 2f ≥ n, more than f rows are dropped, there are over 16,383 rows, `output` is not d finite
/// values, `kappa` is negative or not finite, or memory runs out.
pub fn certify<T: Real>(
    rows: &Rows<T>,
    output: &[T],
    f: usize,
    kappa: Option<f64>,
) -> Result<Certificate, Error> {
    certify_rows(rows, None, output, f, kappa)
}

/// As [`certify`], against the weighted mean and variance of each subset. No subset of more than
/// n − f rows does worse than all of these.
///
/// # Errors
///
/// Also if there is not one weight for each row, or the f heaviest hold half of the weight.
pub fn certify_weighted<T: Real>(
    rows: &Rows<T>,
    weights: &Weights,
    output: &[T],
    f: usize,
    kappa: Option<f64>,
) -> Result<Certificate, Error> {
    certify_rows(rows, Some(weights), output, f, kappa)
}

fn certify_rows<T: Real>(
    rows: &Rows<T>,
    weights: Option<&Weights>,
    output: &[T],
    f: usize,
    kappa: Option<f64>,
) -> Result<Certificate, Error> {
    require_output_length(output.len(), rows.d())?;
    require_finite_output(output)?;
    let test = Test::new(rows.n(), weights, f, kappa)?;
    parallel::on_pool(rows.n() * rows.d(), || {
        let (finite, dropped) = rows.drop_faulty(f)?;
        test.run((&finite).into(), output, &dropped).map_err(Fault::on_finite_rows)
    })
}

/// As [`certify`] or [`certify_weighted`], for the rows of a reader whose last row is the output.
///
/// # Errors
///
/// Also those of the reader.
pub fn certify_last_row<T: Real>(
    reader: &dyn RowReader<T>,
    weights: Option<&Weights>,
    f: usize,
    kappa: Option<f64>,
) -> Result<Certificate, Error> {
    let n = reader.shape().0.saturating_sub(1);
    let test = Test::new(n, weights, f, kappa)?;
    on_sound_rows(reader, n, f, true, |rows, dropped| test.run(Input::Read(rows), &[], dropped))
}

/// As [`certify`], for the rows of a device and its point. The `faulty` rows, in ascending order,
/// are dropped unread.
///
/// # Errors
///
/// Also those of the device.
pub fn certify_on_device(
    device: &mut dyn Device,
    faulty: &[usize],
    f: usize,
    kappa: Option<f64>,
) -> Result<Certificate, Error> {
    let test = Test::new(device.shape().0, None, f, kappa)?;
    device::on_sound_rows(device, faulty, f, &[], |passes, dropped| test.run_on(passes, dropped))
}

/// What a certificate is asked to test.
struct Test<'a> {
    weights: Option<&'a Weights>,
    f: usize,
    kappa: Option<f64>,
}

impl<'a> Test<'a> {
    fn new(
        n: usize,
        weights: Option<&'a Weights>,
        f: usize,
        kappa: Option<f64>,
    ) -> Result<Self, Error> {
        if let Some(kappa) = kappa.filter(|kappa| !(0.0..=f64::MAX).contains(kappa)) {
            let cause = format!("kappa must be finite and not negative, not {kappa}");
            return Err(Error::Invalid(cause));
        }
        weights.map_or(Ok(()), |weights| weights.require_honest_majority(n, f))?;
        Ok(Self { weights, f, kappa })
    }

    /// `rows` are those that were not `dropped`.
    fn run<T: Real>(
        &self,
        rows: Input<T>,
        output: &[T],
        dropped: &[usize],
    ) -> Result<Certificate, Fault> {
        let scratch = Scratch::default();
        let mut provider = Provider::storing(Source::new(rows, &scratch), output, &mut []);
        if let Some(weights) = self.weights {
            provider.weights = weights.of_rows(kept(rows.n(), dropped))?;
        }
        self.run_on(provider.passes(), dropped)
    }

    fn run_on(
        &self,
        passes: &mut dyn CertificatePasses,
        dropped: &[usize],
    ) -> Result<Certificate, Fault> {
        if passes.n() > MAX_ROWS {
            let kind = if dropped.is_empty() { "rows" } else { "finite rows" };
            return Err(Fault::Refused(Error::RowCount(format!(
                "the certificate needs the distances between all {} {kind}, and the limit for that \
                 is {MAX_ROWS}",
                passes.n()
            ))));
        }
        let kept = memory::collect(kept(passes.n(), dropped))?;
        let mut certificate = certify_finite(passes, self.f - dropped.len(), self.kappa)?;
        certificate.subset.iter_mut().for_each(|i| *i = kept[*i]);
        Ok(certificate)
    }
}

/// The indices as given of the `n` rows that are left without the `dropped`.
fn kept(n: usize, dropped: &[usize]) -> impl Iterator<Item = usize> + Clone {
    (0..n + dropped.len()).filter(|row| dropped.binary_search(row).is_err())
}

/// The certificate for the rows and the output of any provider.
pub(crate) fn certify_finite(
    passes: &mut dyn CertificatePasses,
    f: usize,
    kappa: Option<f64>,
) -> Result<Certificate, Fault> {
    let (n, mut pairs) = (passes.n(), passes.pairs_with_output()?);
    let counts = multiplicities(passes.weights().as_ref(), n)?;
    if passes.weights().is_some() {
        pairs.scale(|row| counts.get(row).copied().unwrap_or(1.0));
    }
    let rounding = Rounding::new(passes, n)?;
    let mut worst = Worst::new(&pairs, &counts, &rounding, n - f, kappa);
    let exact = has_few_subsets(n, f);
    if exact {
        enumerate::all_subsets(&mut worst)?;
    } else {
        search::promising_subsets(&mut worst);
    }

    // The table gives the error as a difference, which is imprecise when the ratio is near zero.
    // So the subset that it singles out is measured again, directly.
    let check = subset::measure(passes, &worst.subset, &counts, &rounding)?;
    let holds = kappa.map(|kappa| !worst.violated && check.holds(kappa));
    Ok(Certificate { ratio: check.ratio(), subset: worst.subset, exact, holds })
}

fn has_few_subsets(n: usize, f: usize) -> bool {
    let next = |count: u64, k: u64| {
        Some(count * (n as u64 - k) / (k + 1)).filter(|&count| count <= EXACT_SUBSET_LIMIT)
    };
    (0..f as u64).try_fold(1, next).is_some()
}
