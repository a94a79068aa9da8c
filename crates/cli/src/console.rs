//! The two output streams. `println!` and `eprintln!` panic on a closed pipe; these do not.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use crate::outcome::Result;

/// Writes a result to standard output. A reader that stops early, as `head` does, is no error.
pub fn result(text: impl Display) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {cause}").into())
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

/// Writes one line of this kind to standard error.
pub fn remark(kind: &str, text: impl Display) {
    // With standard error gone there is nowhere left to report a failure.
    let _ = writeln!(io::stderr().lock(), "{kind}: {text}");
}
