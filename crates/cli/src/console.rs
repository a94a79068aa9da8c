//! The two output streams. `println!` and `eprintln!` panic on a closed pipe; these do not.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use crate::error::{Error, Result};

/// Writes a result to standard output. A reader that stops early, as `head` does, is no error.
pub fn result(text: impl Display) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Says what was done.
pub fn note(text: impl Display) {
    remark("note", text);
}

/// Says why the result may not be the one that the user wants.
pub fn warning(text: impl Display) {
    remark("warning", text);
}

pub fn error(error: Error) {
    remark("error", error);
}

fn remark(kind: &str, text: impl Display) {
    // With standard error gone there is nowhere left to report a failure.
    let _ = writeln!(io::stderr().lock(), "{kind}: {text}");
}

/// Text from a file, made fit for a message: short, and unable to steer the terminal.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 40;
    let visible = |character: char| if character.is_control() { ' ' } else { character };
    let shown: String = text.chars().take(LONGEST).map(visible).collect();
    let more = if text.chars().nth(LONGEST).is_some() { "..." } else { "" };
    format!("`{shown}{more}`")
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `line 3`, `lines 3, 8`; a long list is cut short.
pub fn list(noun: &str, items: &[impl Display]) -> String {
    const LONGEST: usize = 30;
    let shown: Vec<String> = items.iter().take(LONGEST).map(ToString::to_string).collect();
    let plural = if items.len() == 1 { "" } else { "s" };
    match items.len() - shown.len() {
        0 => format!("{noun}{plural} {}", shown.join(", ")),
        more => format!("{noun}s {} and {more} more", shown.join(", ")),
    }
}
