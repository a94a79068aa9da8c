//! The bare `byzopt`: draw the main figure, and check the theory.

use std::path::Path;

use super::check::Check;
use crate::error::Result;
use crate::figures::error_vs_delta::{NAME, figure};
use crate::files;
use crate::outcome::Outcome;

pub fn run() -> Result<Outcome> {
    let folder = Path::new("out");
    files::require_folder(folder)?;
    let written = figure()?.save(folder, NAME, false)?;
    Ok(Check::default().run()?.wrote(&written))
}
