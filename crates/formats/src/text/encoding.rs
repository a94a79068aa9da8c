//! From bytes to text whose lines end in `\n`.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// DOS tools end a file with this.
const END_OF_FILE: char = '\x1a';

/// Why bytes are not text.
#[derive(Debug, thiserror::Error)]
pub enum Undecodable {
    #[error("the file is not text in UTF-8 or UTF-16")]
    Binary,
    #[error("the file is cut short or is not valid {0}")]
    Damaged(&'static str),
}

/// Reads UTF-8 and UTF-16, with or without a byte-order mark, and Windows-1252.
pub fn decode<'a>(bytes: &'a [u8], notes: &mut Vec<String>) -> Result<Cow<'a, str>, Undecodable> {
    // encoding_rs goes by the mark. Without one, only its zero bytes show UTF-16.
    let unmarked = match bytes {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (mut text, encoding, is_damaged) = unmarked.decode(bytes);
    if text.contains('\0') {
        return Err(Undecodable::Binary);
    }
    if is_damaged {
        if encoding != UTF_8 || Encoding::for_bom(bytes).is_some() {
            return Err(Undecodable::Damaged(encoding.name()));
        }
        notes.push("the text is not UTF-8; read it as Windows-1252".into());
        text = Cow::Owned(bytes.split_inclusive(|byte| b"\r\n".contains(byte)).map(line).collect());
    }
    if !text.contains(['\r', '\u{feff}']) && !text.ends_with(END_OF_FILE) {
        return Ok(text);
    }
    // Python's csv module can double the `\r` on Windows. Joined files keep their marks inside.
    let text = text.trim_end_matches(END_OF_FILE).replace("\r\r\n", "\n").replace("\r\n", "\n");
    Ok(text.replace('\r', "\n").replace('\u{feff}', "").into())
}

/// Each line is judged alone, so that one stray byte does not garble the UTF-8 of the others.
fn line(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
}
