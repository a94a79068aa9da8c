//! The check shared by the rules that take weights: the falsifier fails to beat their κ.

use byzopt::{Aggregator, Weights};
use itertools::Itertools;

use super::kappa_search::ROUNDING_ALLOWANCE;
use crate::claims::types::{AtLeast, AtMost, Fallible, Trial, Within};
use crate::falsify::{Options, falsify};

/// Weights and f, with ω = 1/5, 1/3 and 3/7.
const CASES: [(&[u8], usize); 3] = [
    (&[1, 1, 1, 1, 2, 1, 1, 1, 1], 1),
    (&[1, 3, 2, 1, 0, 1, 1], 1),
    (&[2, 1, 4, 2, 3, 5, 1, 3], 2),
];
const TRIES: usize = 4_000;

/// r = ω/(1 − 2ω).
pub(crate) fn odds(omega: f64) -> f64 {
    omega / (1.0 - 2.0 * omega)
}

/// Has the falsifier search the rule `name` for a ratio above `kappa`, or above `too_small` in the
/// control. Both are functions of ω.
pub(crate) fn search(
    trial: &mut Trial,
    name: &str,
    kappa: impl Fn(f64) -> f64,
    too_small: impl Fn(f64) -> f64,
) -> Fallible {
    let mut rule: Aggregator<f64> = name.parse()?;
    for (sizes, f) in CASES {
        let (n, weights) = (sizes.len(), sizes.iter().map(|&size| f64::from(size)).collect_vec());
        let falling = weights.iter().copied().sorted_by(|a, b| b.total_cmp(a)).collect_vec();
        let [heaviest, rest, all] =
            [0..f, 2 * f..n, 0..n].map(|rows| falling[rows].iter().sum::<f64>());
        rule.set_weights(Some(Weights::new(&weights)?))?;
        let stated = rule.guarantee(n, f)?.kappa().ok_or("the library states no κ")?;
        let ratio = falsify(&rule, &Options::new(n, f).tries(TRIES).seed(trial.seed))?.ratio();

        let what = |quantity: &str| format!("{name}, weights {sizes:?}, f={f}: {quantity}");
        let (omega, reachable) = (heaviest / all, heaviest / rest);
        let bound = trial.pick(kappa(omega), too_small(omega)) * ROUNDING_ALLOWANCE;
        trial.expect(&what("worst ratio found"), ratio, AtMost, bound);
        // Every rule has an input with this ratio, so a search that falls far short shows nothing.
        trial.expect(&what("the same over the lower bound"), ratio / reachable, AtLeast, 0.9);
        trial.expect(&what("the library's κ"), stated, Within(1e-9), kappa(omega));
    }
    Ok(())
}
