//! The robustness inequality, tested on given rows: for one subset, or for all.

mod enumerate;
mod search;
mod subset;
mod worst;

use self::subset::Rounding;
pub use self::subset::{SubsetCheck, check_subset};
use self::worst::Worst;
use crate::engine::{InMemory, Scratch, Source};
use crate::error::{Error, require_finite_output, require_output_length};
use crate::floats::Real;
use crate::parallel;
use crate::passes::{CertificatePasses, Fault, Pairs};
use crate::rows::Rows;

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
    require_output_length(output.len(), rows.d())?;
    require_finite_output(output)?;
    if let Some(kappa) = kappa.filter(|kappa| !(0.0..=f64::MAX).contains(kappa)) {
        return Err(Error::Invalid(format!("kappa must be finite and not negative, not {kappa}")));
    }
    parallel::on_pool(rows.n() * rows.d(), || {
        let (finite, dropped) = rows.drop_faulty(f)?;
        if finite.n() > MAX_ROWS {
            let kind = if dropped.is_empty() { "rows" } else { "finite rows" };
            return Err(Error::RowCount(format!(
                "the certificate needs the distances between all {} {kind}, and the limit for that \
                 is {MAX_ROWS}",
                finite.n()
            )));
        }
        let scratch = Scratch::default();
        let mut provider =
            InMemory { source: Source::new(&finite, &scratch), output, point: &mut [] };
        let certificate = certify_finite(provider.passes(), f - dropped.len(), kappa);
        let mut certificate = certificate.map_err(Fault::on_finite_rows)?;
        let original: Vec<usize> = (0..rows.n()).filter(|i| !dropped.contains(i)).collect();
        certificate.subset.iter_mut().for_each(|i| *i = original[*i]);
        Ok(certificate)
    })
}

/// The certificate for the rows and the output of any provider.
pub(crate) fn certify_finite(
    passes: &mut dyn CertificatePasses,
    f: usize,
    kappa: Option<f64>,
) -> Result<Certificate, Fault> {
    let (n, pairs) = (passes.n(), passes.pairs_with_output()?);
    let rounding = Rounding::new(passes, n)?;
    let mut worst = Worst::new(&pairs, &rounding, n - f, kappa);
    let exact = has_few_subsets(n, f);
    if exact {
        enumerate::all_subsets(&mut worst)?;
    } else {
        search::promising_subsets(&mut worst);
    }

    // The table gives the error as a difference, which is imprecise when the ratio is near zero.
    // So the subset that it singles out is measured again, directly.
    let check = subset::measure(passes, &worst.subset, &rounding)?;
    let holds = kappa.map(|kappa| !worst.violated && check.holds(kappa));
    Ok(Certificate { ratio: check.ratio(), subset: worst.subset, exact, holds })
}

fn has_few_subsets(n: usize, f: usize) -> bool {
    let next = |count: u64, k: u64| {
        Some(count * (n as u64 - k) / (k + 1)).filter(|&count| count <= EXACT_SUBSET_LIMIT)
    };
    (0..f as u64).try_fold(1, next).is_some()
}
