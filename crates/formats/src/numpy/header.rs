//! The header of a `.npy` file.
//!
//! npyz reads the dtype here, but not the whole header. Its parser trusts the file: it allocates the
//! stated length and multiplies the shape unchecked.

use npyz::TypeStr;

use crate::wording::quote;

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub struct Header {
    pub dtype: TypeStr,
    pub fortran_order: bool,
    pub shape: Vec<usize>,
}

/// Splits what follows the magic string into the header and the data.
pub fn split(bytes: &[u8]) -> Result<(Header, &[u8]), String> {
    let (length, rest) = match bytes {
        [1, 0, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, 0, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        [major, minor, _, _, _, _, ..] => {
            return Err(format!(".npy version {major}.{minor} is not known"));
        }
        _ => return Err(cut_short()),
    };
    let (text, data) = rest.split_at_checked(length as usize).ok_or_else(cut_short)?;
    Ok((parse(&String::from_utf8_lossy(text))?, data))
}

fn cut_short() -> String {
    "the file is cut short: it ends inside its .npy header".into()
}

fn parse(text: &str) -> Result<Header, String> {
    let text = text.replace('"', "'").replace(char::is_whitespace, "");
    let damaged = |key: &str| format!("the .npy header has no valid `{key}`");
    let after = |key: &str| text.split_once(&format!("'{key}':")).map_or("", |(_, rest)| rest);
    let between = |key: &str, open: char, close: char| {
        let inside = after(key).strip_prefix(open).and_then(|rest| rest.split_once(close));
        inside.map(|(inside, _)| inside).ok_or_else(|| damaged(key))
    };

    if after("descr").starts_with('[') {
        return Err("the array has named fields; save a plain array of floats".into());
    }
    let dtype = between("descr", '\'', '\'')?;
    let dtype = dtype.parse().map_err(|_| format!("the dtype {} is not known", quote(dtype)))?;
    let fortran_order = match after("fortran_order") {
        rest if rest.starts_with("True") => true,
        rest if rest.starts_with("False") => false,
        _ => return Err(damaged("fortran_order")),
    };
    // Python 2 wrote long integers as `25L`.
    let shape = between("shape", '(', ')')?
        .split_terminator(',')
        .map(|length| length.trim_end_matches('L').parse().map_err(|_| damaged("shape")))
        .collect::<Result<_, _>>()?;
    Ok(Header { dtype, fortran_order, shape })
}

/// Where Fortran order keeps the element that C order keeps at `index`.
pub fn fortran_position(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |position, &axis| {
        let along = index % axis;
        index /= axis;
        position * axis + along
    })
}
