//! The check shared by the rules that have no κ because they miss honest rows that are all equal.

use byzopt::{Aggregator, Guarantee};

use super::exact_ratio::library_output;
use crate::claims::types::{AtLeast, Equal, Fallible, Trial, Within};
use crate::falsify::{Options, falsify};
use crate::rational::{clusters, to_float, whole};

const N: usize = 9;
const F: usize = 2;

/// Requires that the rule `name` is off by `error` when the f attackers and the honest rows stand
/// at these two places. The honest variance is 0, so any error refutes every κ.
pub(crate) fn misses_by(
    trial: &mut Trial,
    name: &str,
    [attackers, honest]: [usize; 2],
    error: f64,
) -> Fallible {
    let rows = clusters(&[(F, whole(attackers)), (N - F, whole(honest))]);
    let found = to_float(&(&library_output(name, &rows, F)?[0] - whole(honest))).abs();
    let rule: Aggregator<f64> = name.parse()?;
    let is_disclaimed =
        matches!(rule.guarantee(N, F)?, Guarantee::NotRobust | Guarantee::Conditional { .. });
    let searched = falsify(&rule, &Options::new(N, F).tries(4_000).seed(trial.seed))?.ratio();
    trial.expect(&format!("{name}: error on equal rows"), found, Within(1e-9), error);
    trial.expect("the library says so (1 if it does)", f64::from(is_disclaimed), Equal, 1.0);
    trial.expect("worst ratio that the falsifier found", searched, AtLeast, 1e6);
    let description = format!("{name}, f={F}: {F} rows at {attackers}, then {} at {honest}", N - F);
    trial.witness_rows(&description, &rows);
    Ok(())
}
