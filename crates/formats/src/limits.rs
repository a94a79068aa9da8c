//! How much a file may bring.

use std::fs::File;
use std::hint;
use std::io::{self, Read};
use std::path::Path;

use crate::lines::SPACES;

use crate::encoding::decode;
use crate::error::{Error, Result};

const MOST_CLIENTS: usize = 10_000_000;
/// Of all clients together: 32 GiB in f32.
const MOST_VALUES: u64 = 1 << 33;

/// The most bytes in each kind of file. Text takes many times its length to read.
pub const LONGEST_ARRAY: u64 = 1 << 36;
pub const LONGEST_TEXT: u64 = 1 << 32;
pub const LONGEST_CONFIG: u64 = 1 << 20;

pub fn require_few_clients(n: usize) -> Result<()> {
    match n {
        ..=MOST_CLIENTS => Ok(()),
        _ => Err(Error::new(format!("there are {n} rows; the limit is {MOST_CLIENTS}"))),
    }
}

/// Refuses text that splits into more lines and cells than the memory can hold.
pub fn require_room_to_split(text: &str, separator: char) -> Result<()> {
    // In bytes, with the spare room of growing lists.
    const A_LINE: usize = 256;
    const A_CELL: usize = 40;
    let lines = text.lines().count();
    require_few_clients(lines)?;
    let cells = match separator {
        SPACES => text.split_whitespace().count(),
        _ => text.matches(separator).count() + lines,
    };
    let bytes = lines.saturating_mul(A_LINE).saturating_add(cells.saturating_mul(A_CELL));
    // The compiler may drop an allocation that nothing uses, and its failure with it.
    hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).map_err(|_| {
        Error::new(format!("there is not enough memory for {cells} cells; .npy needs far less"))
    })
}

/// Room for `n` rows of `d` values. Running out of memory is an error here, and no abort.
pub fn reserve<T>(n: usize, d: usize) -> Result<Vec<T>> {
    let (total, mut values) = (n.saturating_mul(d), Vec::new());
    if total as u64 > MOST_VALUES {
        return Err(Error::new(format!("there are {total} values; the limit is {MOST_VALUES}")));
    }
    match values.try_reserve_exact(total) {
        Ok(()) => Ok(values),
        Err(_) => Err(Error::new(format!("there is not enough memory for {total} values"))),
    }
}

/// Reads a file or a pipe, up to the limit that `longest` picks from its first bytes. Without a
/// limit only those bytes are returned.
pub fn read_within(path: &Path, longest: impl Fn(&[u8]) -> Option<u64>) -> Result<Vec<u8>> {
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.by_ref().take(32).read_to_end(&mut bytes)?;
        let Some(longest) = longest(&bytes) else { return Ok(bytes) };
        let stated = file.metadata()?.len();
        if stated <= longest {
            bytes.try_reserve_exact(stated as usize)?;
            file.take(longest).read_to_end(&mut bytes)?;
        }
        match stated.max(bytes.len() as u64) <= longest {
            true => Ok(bytes),
            false => Err(io::Error::other(format!("the limit for such a file is {longest} bytes"))),
        }
    };
    read().map_err(|cause| Error::new(format!("cannot read it: {cause}")))
}

/// Reads text in whatever encoding and with whatever line ends an editor saved it.
pub fn read_text(path: &Path) -> Result<String> {
    read_text_within(path, LONGEST_TEXT)
}

/// [`read_text`] for a config that a user gives.
pub fn read_config(path: &Path) -> Result<String> {
    read_text_within(path, LONGEST_CONFIG)
}

fn read_text_within(path: &Path, longest: u64) -> Result<String> {
    let bytes = read_within(path, |_| Some(longest)).map_err(|error| error.in_file(path))?;
    decode(&bytes, &mut Vec::new()).map_err(|cause| Error::new(cause).in_file(path))
}
