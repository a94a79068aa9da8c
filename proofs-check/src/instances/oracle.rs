//! What the oracles of this crate share.

use byzopt_fed::OracleError;

/// What a call of an oracle returns: the loss.
pub(crate) type OracleResult = Result<f64, OracleError>;

/// Writes entry `index` of a derivative. It is computed only if the caller asked for it.
pub(crate) fn fill(out: &mut Option<&mut [f64]>, index: usize, value: impl FnOnce() -> f64) {
    if let Some(out) = out {
        out[index] = value();
    }
}
