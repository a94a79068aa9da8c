//! From bytes to text whose lines end in `\n`.

use std::borrow::Cow;
use std::fmt;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// DOS tools end a file with this.
const END_OF_FILE: char = '\x1a';

/// Why bytes are not text.
pub enum Undecodable {
    Binary,
    /// With the name of the encoding.
    Damaged(&'static str),
}

impl fmt::Display for Undecodable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binary => out.write_str("the file is not text in UTF-8 or UTF-16"),
            Self::Damaged(name) => write!(out, "the file is cut short or is not valid {name}"),
        }
    }
}

pub fn decode(bytes: &[u8], notes: &mut Vec<String>) -> Result<String, Undecodable> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
    let lines = bytes.split_inclusive(|byte| b"\r\n".contains(byte));
    let (text, damaged) = match encoding == WINDOWS_1252 {
        true => (Cow::Owned(lines.map(line).collect()), false),
        false => encoding.decode_without_bom_handling(&bytes[mark_length..]),
    };
    if text.contains('\0') {
        return Err(Undecodable::Binary);
    }
    if damaged {
        return Err(Undecodable::Damaged(encoding.name()));
    }
    if encoding == WINDOWS_1252 {
        notes.push("the text is not UTF-8; read it as Windows-1252".into());
    }
    let text = text.trim_end_matches(END_OF_FILE);
    if !text.contains(['\r', '\u{feff}']) {
        return Ok(text.to_owned());
    }
    // Python's csv module can double the `\r` on Windows. Joined files keep their marks inside.
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n");
    Ok(text.replace('\r', "\n").replace('\u{feff}', ""))
}

/// Each line is judged alone, so that one stray byte does not garble the UTF-8 of the others.
fn line(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    }
}
