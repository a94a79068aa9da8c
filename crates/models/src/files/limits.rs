//! How much files of updates may bring.

use byzopt_formats::{Error, Result};

pub(super) const MOST_CLIENTS: u64 = 10_000_000;
/// Of one model, whose values are never held.
pub(super) const MOST_PARAMETERS: u64 = 1 << 40;
/// Of all clients together, in a file of rows or where the result is printed: 32 GiB in f32.
pub(super) const MOST_VALUES: u64 = 1 << 33;
/// The most bytes in a `.npy` file of rows.
pub(super) const LONGEST_ARRAY: u64 = 1 << 36;

pub(super) fn require_at_most(found: usize, most: u64, what: &str) -> Result<()> {
    if found as u64 > most {
        return Err(Error::new(format!("there are {found} {what}; the limit is {most}")));
    }
    Ok(())
}
