//! The coordinate-wise lower median, which integers and booleans take in place of a rule. It is
//! always a value that some client sent, and lies within the honest clients' range.

use byzopt_formats::Dtype;

use crate::error::{Result, room_for};
use crate::values::Entry;

/// Values of each client that are decoded at a time.
const BLOCK: usize = 256;

#[derive(Default)]
pub(crate) struct Median {
    /// In the entry's dtype.
    pub(crate) bytes: Vec<u8>,
    /// Whether the clients differ anywhere.
    pub(crate) is_disputed: bool,
}

/// `cells` must not be empty, and their values must fit the entry's dtype.
pub(crate) fn lower(cells: &[(Dtype, &[u8])], entry: &Entry) -> Result<Median> {
    let dtype = entry.dtype;
    let mut bytes = room_for(entry.width * dtype.size())?;
    let is_disputed = if dtype.is_whole() {
        let decode =
            |own: Dtype, block: &[u8], out: &mut Vec<_>| own.each_integer(block, |x| out.push(x));
        let push = |x: i128| bytes.extend(&x.to_le_bytes()[..dtype.size()]);
        columns(cells, entry.width, decode, i128::cmp, push)
    } else {
        let push = |x: f64| dtype.encode(&[x], &mut bytes);
        columns(cells, entry.width, Dtype::decode, f64::total_cmp, push)
    };
    Ok(Median { bytes, is_disputed })
}

/// Gives each column's lower median to `push`, and says whether any column has two values.
fn columns<V: Copy + PartialEq>(
    cells: &[(Dtype, &[u8])],
    width: usize,
    decode: impl Fn(Dtype, &[u8], &mut Vec<V>),
    compare: impl Fn(&V, &V) -> std::cmp::Ordering,
    mut push: impl FnMut(V),
) -> bool {
    let (mut block, mut column, mut is_disputed) = (Vec::new(), Vec::new(), false);
    for start in (0..width).step_by(BLOCK) {
        let length = BLOCK.min(width - start);
        block.clear();
        for &(dtype, bytes) in cells {
            decode(dtype, &bytes[start * dtype.size()..][..length * dtype.size()], &mut block);
        }
        for offset in 0..length {
            column.clear();
            column.extend(block[offset..].iter().step_by(length));
            let differs = column.iter().any(|value| *value != block[offset]);
            if differs {
                column.select_nth_unstable_by((cells.len() - 1) / 2, &compare);
            }
            is_disputed |= differs;
            push(column[(cells.len() - 1) / 2]);
        }
    }
    is_disputed
}
