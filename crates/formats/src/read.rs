//! Reading a whole file, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, Result};
use crate::text::encoding::decode;

/// Text takes many times its length to read.
pub const LONGEST_TEXT: u64 = 1 << 32;
const LONGEST_CONFIG: u64 = 1 << 20;

/// Packed data may always unpack to this many bytes.
pub const ALWAYS_ALLOWED: u64 = 1 << 26;
/// Beyond that, to this many times its own size. Real data stays far below, and an archive that
/// was made to fill the memory comes near 1000.
pub const MOST_GROWTH: u64 = 256;

/// The most that `packed` bytes may unpack to, where nothing else vouches for their size.
pub fn allowance(packed: u64) -> u64 {
    packed.saturating_mul(MOST_GROWTH).max(ALWAYS_ALLOWED)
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
    read().map_err(Error::unreadable)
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
    Ok(decode(&bytes, &mut Vec::new()).map_err(|cause| Error::new(cause).in_file(path))?.into())
}
