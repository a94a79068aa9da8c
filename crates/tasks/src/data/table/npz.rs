//! A table in NumPy's `.npz`: arrays of features, labels and perhaps clients and test rows.

use std::fmt::Display;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::array::Array;
use super::categories::Categories;
use super::{CLIENT_NAMES, LABEL_NAMES, MOST_BYTES, Table, Values, position_of};
use crate::data::{DataOptions, files};
use byzopt_formats::notation::{Mark, Notation};
use byzopt_formats::wording::{count, list, quote};

const FEATURE_NAMES: [&str; 6] = ["x", "x_train", "features", "data", "images", "arr_0"];

struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    unread: Vec<String>,
    /// What one array may unpack to.
    allowed: u64,
}

pub(super) fn read(
    bytes: &[u8],
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Table, String> {
    let zip = ZipArchive::new(Cursor::new(bytes))
        .map_err(|cause| format!("the archive is cut short or damaged: {cause}"))?;
    let unread: Vec<String> =
        zip.file_names().filter_map(|name| name.strip_suffix(".npy")).map(Into::into).collect();
    if unread.is_empty() {
        return Err(
            "this archive has no NumPy arrays; unpack a zipped table, or save a spreadsheet as CSV"
                .into(),
        );
    }
    let mut archive =
        Archive { zip, unread, allowed: files::allowance(bytes.len() as u64, MOST_BYTES) };
    let (mut values, rows, width) = archive.features(&FEATURE_NAMES)?;
    let usual = [&LABEL_NAMES[..], &["y_train", "arr_1"]].concat();
    let mut labels =
        archive.names(&options.label.as_deref().map_or(usual, |name| vec![name]), rows)?;
    let clients = match options.client.as_deref() {
        Some(name) => archive.names(&[name], rows)?,
        None if archive.position(&CLIENT_NAMES).is_some() => archive.names(&CLIENT_NAMES, rows)?,
        None => Vec::new(),
    };

    let has_test = archive.position(&["x_test"]).is_some();
    if has_test {
        let (test, test_rows, test_width) = archive.features(&["x_test"])?;
        if test_width != width {
            return Err(format!(
                "`x_test` has {test_width} features, but the training rows have {width}"
            ));
        }
        labels.extend(archive.names(&["y_test"], test_rows)?);
        values = join(values, test);
    }
    if !archive.unread.is_empty() {
        notes.push(format!("skipped {}", archive.list_unread()));
    }
    let categories = |what: &str, names: &[String]| {
        let cells: Vec<&str> = names.iter().map(String::as_str).collect();
        Categories::new(&cells, Notation { mark: Mark::Point, grouped: false }).map_err(
            |(row, cause)| match row.checked_sub(rows) {
                Some(row) => format!("the {what} of test row {row} {cause}"),
                None => format!("the {what} of row {row} {cause}"),
            },
        )
    };
    let (labels, clients) = (categories("label", &labels)?, categories("client", &clients)?);
    Ok(Table {
        values,
        width,
        labels,
        clients,
        test_from: has_test.then_some(rows),
        lines: Vec::new(),
    })
}

fn join(first: Values, second: Values) -> Values {
    let floats = |values| match values {
        Values::Bytes(bytes) => bytes.into_iter().map(f64::from).collect(),
        Values::Floats(floats) => floats,
    };
    match (first, second) {
        (Values::Bytes(first), Values::Bytes(second)) => Values::Bytes([first, second].concat()),
        (first, second) => Values::Floats([floats(first), floats(second)].concat()),
    }
}

impl Archive<'_> {
    fn position(&self, names: &[&str]) -> Option<usize> {
        position_of(&self.unread.iter().map(String::as_str).collect::<Vec<_>>(), names)
    }

    fn list_unread(&self) -> String {
        list("array", &self.unread.iter().map(|name| quote(name)).collect::<Vec<_>>())
    }

    /// Applies `read` to the first array with one of these names.
    fn take<R>(
        &mut self,
        names: &[&str],
        read: impl Fn(Array) -> Result<R, String>,
    ) -> Result<R, String> {
        let Some(position) = self.position(names) else {
            let others = if self.unread.is_empty() {
                String::new()
            } else {
                format!(", only the {}", self.list_unread())
            };
            return Err(format!("there is no array called `{}`{others}", names.join("` or `")));
        };
        let name = self.unread.remove(position);
        let result = self.unpack(&name).and_then(|bytes| Array::new(&bytes).and_then(read));
        result.map_err(|cause| format!("array {}: {cause}", quote(&name)))
    }

    fn unpack(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let damaged = |cause: &dyn Display| format!("it is damaged: {cause}");
        let member = self.zip.by_name(&format!("{name}.npy")).map_err(|cause| damaged(&cause))?;
        // The stated size is only a claim, so it is also where the reading stops.
        let (stated, mut bytes) = (member.size(), Vec::new());
        if stated > self.allowed {
            return Err(format!("it {}", files::excess(self.allowed, MOST_BYTES)));
        }
        let length =
            member.take(stated + 1).read_to_end(&mut bytes).map_err(|cause| damaged(&cause))?;
        if length as u64 != stated {
            return Err(damaged(&format!(
                "it does not have the {stated} bytes that the archive states"
            )));
        }
        Ok(bytes)
    }

    /// With the number of rows and their width.
    fn features(&mut self, names: &[&str]) -> Result<(Values, usize, usize), String> {
        self.take(names, |array| Ok((array.values()?, array.rows(), array.width())))
    }

    fn names(&mut self, names: &[&str], rows: usize) -> Result<Vec<String>, String> {
        self.take(names, |array| {
            let array = array.upright(rows);
            match array.rows() {
                found if found == rows => array.names(),
                found => Err(format!(
                    "it has {}, but the features have {rows}; their first axis counts the rows",
                    count(found, "row")
                )),
            }
        })
    }
}
