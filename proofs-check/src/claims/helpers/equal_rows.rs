//! Rules that miss equal honest rows, and so have no κ.

use byzopt::{Aggregator, Guarantee};

use super::exact_ratio::{clusters, on_floats, witness};
use crate::claims::types::*;
use crate::falsify::{Options, falsify};
use crate::rational::{to_float, whole};

const N: usize = 9;
const F: usize = 2;

/// Requires that `name` is off by `error` when the f attackers and the honest rows stand at these
/// two places.
pub(crate) fn check_error(
    trial: Trial,
    name: &str,
    [attackers, honest]: [usize; 2],
    error: f64,
) -> Checked {
    let rows = clusters(&[(F, whole(attackers)), (N - F, whole(honest))]);
    let found = to_float(&(&on_floats(name, &rows, F)?[0] - whole(honest))).abs();
    let rule: Aggregator<f64> = name.parse()?;
    let is_disclaimed =
        matches!(rule.guarantee(N, F)?, Guarantee::NotRobust | Guarantee::Conditional { .. });
    let searched = falsify(&rule, &Options::new(N, F).tries(4_000).seed(trial.seed))?.ratio();
    let findings = vec![
        Finding::new(format!("{name}: error on equal rows"), found, Relation::Within(1e-9), error),
        Finding::new(
            "the library says so (1 if it does)",
            is_disclaimed.into(),
            Relation::Equal,
            1.0,
        ),
        Finding::new("worst ratio that the falsifier found", searched, Relation::AtLeast, 1e6),
    ];
    let description = format!("{name}, f={F}: {F} rows at {attackers}, then {} at {honest}", N - F);
    Ok(Observations { findings, witness: Some(witness(description, &rows)) })
}
