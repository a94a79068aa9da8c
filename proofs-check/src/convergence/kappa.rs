//! The κ that the theorems may assume of a rule.

use byzopt::{Aggregator, Guarantee};
use byzopt_fed::Error;

/// Each number of dropped replies up to f is looked at, so f needs a limit.
const MOST_ATTACKERS: usize = 10_000_000;

/// A κ that `rule` meets in every round, whatever f of the n clients send.
///
/// The server drops k replies that are not finite, and runs the rule with n − k and f − k. So this
/// is the greatest κ(n − k, f − k). For the built-in rules that is usually κ(n, f).
pub(super) fn kappa(rule: &Aggregator<f64>, n: usize, f: usize) -> Result<f64, Error> {
    if rule.weights().is_some() {
        return Err(Error::Invalid("the theorems do not cover a rule with weights".into()));
    }
    let whole = for_every_input(rule.guarantee(n, f)?)
        .map_err(|cause| Error::Invalid(format!("at n={n}, f={f} the rule {cause}")))?;
    if f > MOST_ATTACKERS {
        return Err(Error::Invalid(format!("f must be at most {MOST_ATTACKERS}, not {f}")));
    }
    (1..=f).try_fold(whole, |greatest, dropped| {
        let (n, f) = (n - dropped, f - dropped);
        let guarantee = rule.guarantee(n, f).map_err(|cause| format!("cannot run: {cause}"));
        let kappa = guarantee.and_then(for_every_input).map_err(|cause| {
            Error::Invalid(format!(
                "if {dropped} of the attackers send NaN, n={n} and f={f} are left, where the rule \
                 {cause}"
            ))
        })?;
        Ok(greatest.max(kappa))
    })
}

/// The error ends a sentence whose subject is the rule.
fn for_every_input(guarantee: Guarantee) -> Result<f64, String> {
    let lack = match guarantee {
        Guarantee::AtMost { kappa, .. } if (0.0..f64::INFINITY).contains(&kappa) => {
            return Ok(kappa);
        }
        Guarantee::AtMost { kappa, .. } => format!("states κ = {kappa:?}"),
        Guarantee::InExpectation { .. } => "has a κ only in expectation".into(),
        Guarantee::Conditional { .. } => "has a κ only if the client it trusts is honest".into(),
        Guarantee::NotRobust => "is not robust".into(),
        _ => "has no proved κ".into(),
    };
    Err(format!("{lack}. The theorems need a κ that holds for every input, as that of `cwtm` does"))
}
