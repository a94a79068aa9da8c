//! The two output streams. `println!` and `eprintln!` panic on a closed pipe; these do not.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

pub use byzopt_formats::wording::{count, quote};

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
