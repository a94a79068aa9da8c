//! The result of a search, as the kernel judges it.

use std::fmt;

use byzopt::{Error, Rows, certify, certify_weighted, check_subset, check_subset_weighted};

use super::options::{Options, Restriction};
use super::scorer::Scored;
use crate::number_format::six_digits;

/// Two measurements of one ratio differ by less than this share.
const ROUNDING: f64 = 1e-9;

/// The worst input that a search found, simplified, and what it shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    ratio: f64,
    kappa: Option<f64>,
    refuted: Option<bool>,
    tries: usize,
    rows: Vec<Vec<f64>>,
    subset: Vec<usize>,
    output: Option<Vec<f64>>,
}

impl Report {
    pub(super) fn new(worst: Scored, tries: usize, options: &Options) -> Result<Self, Error> {
        let (Scored { candidate, output, .. }, kappa) = (worst, options.kappa);
        let mut rows = Vec::new();
        candidate.write_rows(&mut rows);
        let mut subset = candidate.positions[..candidate.honest].to_vec();
        subset.sort_unstable();
        let (mut ratio, mut refuted) = (f64::INFINITY, kappa.map(|_| true));
        if let Some(output) = &output {
            let view = Rows::from_slices(&rows)?;
            let own = match &options.weights {
                None => check_subset(&view, output, &subset)?,
                Some(weights) => check_subset_weighted(&view, weights, output, &subset)?,
            };
            (ratio, refuted) = (own.ratio(), kappa.map(|kappa| !own.holds(kappa)));
            // The certificate visits every set of n − f rows, so it cannot keep one row honest.
            if !matches!(options.restriction, Some(Restriction::Honest(_))) {
                let certificate = match &options.weights {
                    None => certify(&view, output, options.f, kappa)?,
                    Some(weights) => certify_weighted(&view, weights, output, options.f, kappa)?,
                };
                refuted = refuted.map(|by_own| by_own || certificate.holds == Some(false));
                // The certificate's figure is the one that a replay gives. It can only fall short
                // where it has to search the subsets and misses ours.
                if certificate.exact || certificate.ratio >= ratio * (1.0 - ROUNDING) {
                    (ratio, subset) = (certificate.ratio, certificate.subset);
                }
            }
        }
        Ok(Self { ratio, kappa, refuted, tries, rows, subset, output })
    }

    /// ‖output − μ_S‖²/V_S on the witness: no κ below it holds, rounding aside. It is infinite if
    /// the rows of S are equal and the output is elsewhere, or if the output is not finite.
    pub fn ratio(&self) -> f64 {
        self.ratio
    }

    /// The κ that was tested: that of the options, or else the rule's own.
    pub fn kappa(&self) -> Option<f64> {
        self.kappa
    }

    /// Whether the witness breaks the inequality with that κ by more than the slack for rounding.
    /// None if there is no κ. `Some(false)` proves nothing.
    pub fn refuted(&self) -> Option<bool> {
        self.refuted
    }

    /// The number of inputs tried. The search stops early once a ratio is beyond all doubt.
    pub fn tries(&self) -> usize {
        self.tries
    }

    /// The witness: n finite rows, in the order of the weights if there are any.
    pub fn rows(&self) -> &[Vec<f64>] {
        &self.rows
    }

    /// The set S: the indices of n − f of the rows, in ascending order.
    pub fn subset(&self) -> &[usize] {
        &self.subset
    }

    /// What the rule returned for the witness. None if that held a NaN or an infinity.
    pub fn output(&self) -> Option<&[f64]> {
        self.output.as_deref()
    }
}

/// Writes one line, such as `no counterexample in 20000 tries: worst ratio 0.4, kappa 0.4`.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tries = format!("{} {}", self.tries, if self.tries == 1 { "try" } else { "tries" });
        let worst = match self.output {
            None => "the output is NaN or infinite".into(),
            Some(_) if self.ratio.is_infinite() => "the ratio is unbounded".into(),
            Some(_) => format!("worst ratio {}", six_digits(self.ratio)),
        };
        match self.kappa.map(six_digits).zip(self.refuted) {
            Some((kappa, true)) => write!(out, "kappa {kappa} is refuted after {tries}: {worst}"),
            Some((kappa, false)) => {
                write!(out, "no counterexample in {tries}: {worst}, kappa {kappa}")
            }
            None => write!(out, "no kappa to test; after {tries}: {worst}"),
        }
    }
}
