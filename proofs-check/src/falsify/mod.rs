//! A search for rows on which an aggregation rule breaks the (δ,κ)-robustness inequality.
//!
//! It knows nothing of a rule but its outputs. It can refute a κ, and can never prove one.
//!
//! ```
//! use byzopt_proofs::falsify::{Options, falsify};
//!
//! let report = falsify(&"tm".parse()?, &Options::new(9, 2).kappa(1000.0))?;
//! assert_eq!(report.refuted(), Some(true));
//!
//! let rows = byzopt::Rows::from_slices(report.rows())?;
//! let output = byzopt::aggregate(&rows, "tm", 2)?;
//! assert!(byzopt::certify(&rows, &output, 2, None)?.ratio >= report.ratio());
//! # Ok::<(), byzopt::Error>(())
//! ```

mod candidate;
mod length_scales;
mod moves;
mod options;
mod random;
mod report;
mod scorer;
mod search;
mod simplify;
mod starts;

use byzopt::{Aggregator, Context, Error, Rows};

pub use options::Options;
pub(crate) use options::Restriction;
pub use report::Report;
use scorer::Scorer;

/// Searches for the rows on which `rule` does worst, and tests the κ of `options` on them, or else
/// the one that the rule states for every call. The same options give the same report on any number
/// of threads.
///
/// Every call starts from the [`state`](Aggregator::state) that `rule` has, with seed 0 in round 0,
/// so a witness replays. If `rule` has [weights](Aggregator::weights), the inequality has them too.
/// Otherwise it is given those of `options`.
///
/// # Errors
///
/// If an option is out of range, the rule cannot take n, f or the weights, or it returns an error.
/// An output that is not finite is no error: it refutes every κ.
pub fn falsify(rule: &Aggregator<f64>, options: &Options) -> Result<Report, Error> {
    let weights = rule.weights().or(options.weights.as_ref()).cloned();
    let (state, mut rule) = (rule.state(), rule.clone());
    rule.set_weights(weights.clone())?;
    let own = rule.guarantee(options.n, options.f)?.kappa();
    let call = |rows: &[Vec<f64>], f: usize| {
        let rows = Rows::from_slices(rows)?;
        let mut output = vec![0.0; rows.d()];
        rule.set_state(state)?;
        rule.aggregate(&rows, &Context::new(f), &mut output).map(|_| output)
    };
    falsify_fn(call, &Options { kappa: options.kappa.or(own), weights, ..options.clone() })
}

/// As [`falsify`], for a function from the rows and f to the aggregate. It is called on this
/// thread only, with n finite rows of equal length. It has to apply any weights itself.
///
/// ```
/// use byzopt_proofs::falsify::{Options, falsify_fn};
///
/// let first_row = |rows: &[Vec<f64>], _f: usize| Ok(rows[0].clone());
/// let report = falsify_fn(first_row, &Options::new(5, 1))?;
/// assert_eq!(report.ratio(), f64::INFINITY);
/// # Ok::<(), byzopt::Error>(())
/// ```
///
/// # Errors
///
/// If an option is out of range, or an output is not as long as the rows. An error from `rule` ends
/// the search and is returned; [`Error::Custom`] carries your own type.
pub fn falsify_fn(
    mut rule: impl FnMut(&[Vec<f64>], usize) -> Result<Vec<f64>, Error>,
    options: &Options,
) -> Result<Report, Error> {
    options.validate()?;
    let mut scorer = Scorer::new(&mut rule, options)?;
    let worst = search::worst_case(&mut scorer)?;
    let tries = scorer.calls();
    let simple = simplify::simplify(worst, &mut scorer)?;
    Report::new(simple, tries, options)
}
