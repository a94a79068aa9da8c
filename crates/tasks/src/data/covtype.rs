//! Covertype in its official layout: 54 whole numbers a line, and then a class from 1 to 7.

use std::path::Path;

use byzopt_formats::wording::{count, quote};

use super::contents::Contents;
use super::files;
use super::table::Table;
use crate::error::Error;

const SUBFOLDERS: [&str; 2] = ["covtype", "covertype"];
const FEATURES: usize = 54;
const OFFICIAL_ROWS: usize = 581_012;
/// Over three times the official file.
const MOST_BYTES: u64 = 1 << 28;

pub(super) fn load(folder: &Path) -> Result<Contents, Error> {
    files::search("covtype", (folder, &SUBFOLDERS), ["covtype.data"], |[path]| {
        let bytes = files::read(path, MOST_BYTES)?;
        read(&bytes).map(Ok).map_err(|cause| Error::file(path, cause))
    })
}

fn read(bytes: &[u8]) -> Result<Contents, String> {
    let text = String::from_utf8_lossy(bytes);
    let (mut values, mut labels, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        if !line.trim().is_empty() {
            labels.push(row(line, &mut values).map_err(|cause| {
                format!(
                    "line {number}: {cause}. If this is not Covertype's own layout, give the \
                     file's path as the data, and it is read as a table"
                )
            })?);
            lines.push(number);
        }
    }
    let rows = labels.len();
    let table =
        Table::numbered(values, &labels, lines).ok_or("the file is empty: it has no rows")?;
    let note = format!("the file has {rows} rows, and the official one {OFFICIAL_ROWS}");
    let notes = if rows == OFFICIAL_ROWS { Vec::new() } else { vec![note] };
    Ok(Contents { notes, ..table.prepare(&Default::default(), Vec::new())? })
}

/// Appends the line's features and returns its class.
fn row(line: &str, values: &mut Vec<f64>) -> Result<u8, String> {
    let cells = line.bytes().filter(|&byte| byte == b',').count() + 1;
    let Some((features, class)) = line.rsplit_once(',').filter(|_| cells == FEATURES + 1) else {
        return Err(format!("this row has {}, not {}", count(cells, "cell"), FEATURES + 1));
    };
    for cell in features.split(',') {
        let value = cell.parse::<i32>().map_err(|_| format!("{} is no whole number", quote(cell)));
        values.push(value?.into());
    }
    let known = class.trim().parse().ok().filter(|class| (1..=7).contains(class));
    known.ok_or_else(|| format!("the class {} is not from 1 to 7", quote(class)))
}
