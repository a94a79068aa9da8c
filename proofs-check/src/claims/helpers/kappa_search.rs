//! The check shared by the rules whose κ is an upper bound: the falsifier fails to beat it.

use byzopt::{Aggregator, kappa_lower_bound};

use crate::claims::types::{AtLeast, AtMost, Fallible, Trial, Within};
use crate::falsify::{Options, Restriction, falsify};

/// Odd and even n, with few attackers and with nearly half.
const SIZES: [(usize, usize); 3] = [(5, 2), (8, 1), (9, 2)];
const TRIES: usize = 4_000;

/// The factor on a κ that the search may attain, since its ratio may then round to just above it.
pub(crate) const ROUNDING_ALLOWANCE: f64 = 1.0 + 1e-10;

/// The numbers that the formulas for κ are written in.
#[derive(Clone, Copy)]
pub(crate) struct Counts {
    pub(crate) n: f64,
    pub(crate) f: f64,
    /// h = n − f.
    pub(crate) honest: f64,
    /// m = n − 2f.
    pub(crate) margin: f64,
}

impl Counts {
    /// f/m, below which no κ lies.
    pub(crate) fn least_kappa(self) -> f64 {
        self.f / self.margin
    }
}

/// Has the falsifier search the rule `name` for a ratio above `kappa`, or above `too_small` in the
/// control. For a κ that holds only while one row is honest, `honest_row` is that row.
pub(crate) fn search(
    trial: &mut Trial,
    name: &str,
    honest_row: Option<usize>,
    kappa: impl Fn(Counts) -> f64,
    too_small: impl Fn(Counts) -> f64,
) -> Fallible {
    search_at(&SIZES, trial, name, honest_row, kappa, too_small)
}

/// As [`search`], at other pairs of n and f.
pub(crate) fn search_at(
    sizes: &[(usize, usize)],
    trial: &mut Trial,
    name: &str,
    honest_row: Option<usize>,
    kappa: impl Fn(Counts) -> f64,
    too_small: impl Fn(Counts) -> f64,
) -> Fallible {
    let rule: Aggregator<f64> = name.parse()?;
    let (restriction, mut is_tested) = (honest_row.map(Restriction::Honest), false);
    for &(n, f) in sizes {
        let guarantee = rule.guarantee(n, f)?;
        let stated = restriction.map_or(guarantee.kappa(), |_| guarantee.stated_kappa());
        // Where the library states no κ there is nothing to test.
        let Some(stated) = stated else { continue };
        let [honest, margin] = [n - f, n - 2 * f].map(|count| count as f64);
        let counts = Counts { n: n as f64, f: f as f64, honest, margin };
        let options = Options::new(n, f).tries(TRIES).seed(trial.seed).restricted(restriction);
        let ratio = falsify(&rule, &options)?.ratio();
        let what = |quantity: &str| format!("{name}, n={n}, f={f}: {quantity}");
        let bound = trial.pick(kappa(counts), too_small(counts));
        // Every rule has an input with this ratio, so a search that falls far short shows nothing.
        let reachable = kappa_lower_bound(n, f)?;
        trial.expect(&what("worst ratio found"), ratio, AtMost, bound);
        trial.expect(&what("the same over f/(n−2f)"), ratio / reachable, AtLeast, 0.9);
        trial.expect(&what("the library's κ"), stated, Within(1e-9), kappa(counts));
        is_tested = true;
    }
    if is_tested { Ok(()) } else { Err(format!("the library states no κ for `{name}`").into()) }
}
