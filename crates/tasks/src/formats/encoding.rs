//! From bytes to text whose lines end in `\n`.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// DOS tools end a file with this.
const END_OF_FILE: char = '\x1a';

pub fn decode(bytes: &[u8], notes: &mut Vec<String>) -> Result<String, String> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
    let (text, damaged) = encoding.decode_without_bom_handling(&bytes[mark_length..]);
    if text.contains('\0') {
        return Err("the file is not text in UTF-8 or UTF-16".into());
    }
    if damaged {
        return Err(format!("the file is cut short or is not valid {}", encoding.name()));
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

fn guess(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    }
}
