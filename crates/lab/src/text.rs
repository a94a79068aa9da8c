//! Numbers, names and tables as text.

use std::path::Path;

use byzopt_formats::write_whole;
use itertools::Itertools;
use serde::Serialize;

use crate::error::Result;

/// A number for people to read: six significant digits, and `-` where there is none.
pub fn six_digits(value: impl Into<Option<f64>>) -> String {
    let Some(value) = value.into() else { return "-".into() };
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Part of a file's name. Each stretch of other than letters, digits and `kept` becomes one `-`.
pub fn file_word(text: &str, kept: &str) -> String {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && !kept.contains(c));
    pieces.filter(|piece| !piece.is_empty()).join("-")
}

/// A row is a list of cells, or a struct, whose fields then give the heading.
pub fn write_csv(path: &Path, rows: impl IntoIterator<Item: Serialize>) -> Result<()> {
    Ok(write_whole(path, |out| {
        let mut writer = csv::Writer::from_writer(out);
        rows.into_iter().try_for_each(|row| writer.serialize(row))?;
        writer.flush()
    })?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_six_digits_at_every_scale() {
        let shown = [0.0, 7.0 / 11.0, 200.000_000_01, 1.234_567_8e-9, -3e20].map(six_digits);
        assert_eq!(shown, ["0", "0.636364", "200", "1.23457e-9", "-3e20"]);
        assert_eq!(six_digits(None), "-");
    }
}
