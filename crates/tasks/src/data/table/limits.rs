//! How much a table may bring.

/// The most that a file may unpack to.
pub(super) const MOST_BYTES: u64 = 1 << 31;
/// Short rows and cells take far more memory than file, so their numbers are limited too.
pub(super) const MOST_ROWS: usize = 20_000_000;
pub(super) const MOST_CELLS: usize = 500_000_000;

pub(super) fn require_at_most(found: usize, most: usize, what: &str) -> Result<(), String> {
    if found <= most {
        return Ok(());
    }
    Err(format!("it has {found} {what}, and at most {most} are read"))
}

/// Whether a feature can be standardised: its square must stay finite. NaN means missing.
pub(super) fn is_usable(value: f64) -> bool {
    value.abs() < 1e100 || value.is_nan()
}
