//! How much files of updates may bring.

use std::hint;

use byzopt_formats::text::Sheet;
use byzopt_formats::{Error, Result};

const MOST_CLIENTS: usize = 10_000_000;
/// Of all clients together: 32 GiB in f32.
const MOST_VALUES: u64 = 1 << 33;
/// The most bytes in a `.npy` file of rows.
pub(super) const LONGEST_ARRAY: u64 = 1 << 36;

pub(super) fn require_few_clients(n: usize) -> Result<()> {
    match n {
        ..=MOST_CLIENTS => Ok(()),
        _ => Err(Error::new(format!("there are {n} rows; the limit is {MOST_CLIENTS}"))),
    }
}

pub(super) fn require_few_values(total: usize) -> Result<()> {
    match total as u64 {
        ..=MOST_VALUES => Ok(()),
        _ => Err(Error::new(format!("there are {total} values; the limit is {MOST_VALUES}"))),
    }
}

/// Refuses text that splits into more lines and cells than the memory can hold.
pub(super) fn require_room_to_split(sheet: &Sheet) -> Result<()> {
    // In bytes, with the spare room of growing lists.
    const A_LINE: usize = 256;
    const A_CELL: usize = 40;
    let (lines, cells) = (sheet.text.lines().count(), sheet.cell_count());
    require_few_clients(lines)?;
    let bytes = lines.saturating_mul(A_LINE).saturating_add(cells.saturating_mul(A_CELL));
    // The compiler may drop an allocation that nothing uses, and its failure with it.
    hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).map_err(|_| {
        Error::new(format!("there is not enough memory for {cells} cells; .npy needs far less"))
    })
}
