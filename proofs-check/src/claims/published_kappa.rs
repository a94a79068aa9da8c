//! The κ that the literature gives for a rule, to set beside ours.

use byzopt::{Error, RuleSpec, kappa_lower_bound};

/// The published κ of `rule`, or None if we know of none for this exact variant.
///
/// With r = f/(n − 2f) it is 6r(1 + r) for `cwtm`, 6(1 + r) for `krum`, 4(1 + r)² for `cwmed` and
/// `gm`, and 8f(κ + 1)/(n − f) behind `nnm`. The constants are attributed to Allouah et al. 2023
/// (arXiv:2302.01772). We have them second-hand, and have not compared them with that paper.
///
/// ```
/// let published = byzopt_proofs::claims::published_kappa(&"cwtm".parse()?, 25, 10)?;
/// assert_eq!(published, Some(36.0));
/// # Ok::<(), byzopt::Error>(())
/// ```
///
/// # Errors
///
/// If 2f ≥ n.
pub fn published_kappa(rule: &RuleSpec, n: usize, f: usize) -> Result<Option<f64>, Error> {
    let r = kappa_lower_bound(n, f)?;
    let text = rule.to_string();
    let mut parts = text.rsplit('+');
    let last = match parts.next() {
        Some("cwtm") => 6.0 * r * (1.0 + r),
        Some("krum") => 6.0 * (1.0 + r),
        Some("cwmed" | "gm") => 4.0 * (1.0 + r).powi(2),
        _ => return Ok(None),
    };
    let mixed = |kappa: f64| 8.0 * f as f64 * (kappa + 1.0) / (n - f) as f64;
    Ok(parts.try_fold(last, |kappa, stage| (stage == "nnm").then(|| mixed(kappa))))
}
