//! A table in delimited text.

use std::collections::HashSet;

use byzopt_formats::text::{Content, Mark, Notation, Sheet, encoding, is_number, is_word, libsvm};
use byzopt_formats::wording::quote;
use byzopt_formats::{Error, Result};

use super::categories::Categories;
use super::columns::truth;
use super::layout::{self, Layout};
use super::limits::{MOST_CELLS, MOST_ROWS, is_usable, require_at_most};
use super::prepare::{Table, Values};
use crate::data::options::DataOptions;

const GIVE_THE_MARK: &str = "the option `decimal_comma` says which is the decimal mark";

pub(super) fn read(bytes: &[u8], options: &DataOptions, notes: &mut Vec<String>) -> Result<Table> {
    let text = encoding::decode(bytes, notes).map_err(Error::new)?;
    require_at_most(text.lines().count(), MOST_ROWS, "lines")?;
    // Its `1:0.5` would pass for a time of day, and that column be skipped.
    if libsvm::is_sparse(&text) {
        let cause = "this is LIBSVM's sparse format; save the table as CSV, or with numpy.savez";
        return Err(Error::new(cause));
    }
    let mark = options.decimal_comma.map(|comma| if comma { Mark::Comma } else { Mark::Point });
    let sheet = Sheet::new(&text, Content::Mixed, mark);
    require_at_most(sheet.cell_count(), MOST_CELLS, "cells")?;
    let layout = layout::find(&sheet, options, notes)?;
    let roles = layout.roles(options, notes)?;
    if options.header.is_none() {
        refuse_doubtful_header(&layout, roles.label)?;
    }
    let columns = roles.features.iter().copied();
    let (notation, _) = sheet.notation(layout.rows.iter(), columns, GIVE_THE_MARK, notes)?;

    let mut values = Vec::with_capacity(layout.rows.len() * roles.features.len());
    let booleans: Vec<bool> = roles.features.iter().map(|&at| layout.is_boolean(at)).collect();
    for row in &layout.rows {
        for (&column, &is_boolean) in roles.features.iter().zip(&booleans) {
            let cell = row.cells[column];
            values.push(if is_boolean {
                truth(cell).map_or(f64::NAN, f64::from)
            } else {
                feature(cell, notation).map_err(|cause| row.error(column, cause))?
            });
        }
    }
    let categories = |what: &str, column| {
        let cells: Vec<&str> = layout.column(column).collect();
        Categories::new(&cells, notation)
            .map_err(|(row, cause)| layout.rows[row].error(column, format!("the {what} {cause}")))
    };
    Ok(Table {
        values: Values::Floats(values),
        width: roles.features.len(),
        labels: categories("label", roles.label)?,
        clients: roles.client.map_or(Ok(Categories::default()), |at| categories("client", at))?,
        test_from: None,
        lines: layout.rows.iter().map(|row| row.number).collect(),
    })
}

/// Headings such as years are numbers, and only the word above the labels gives them away.
fn refuse_doubtful_header(layout: &Layout, label: usize) -> Result<()> {
    let (top, below) = (layout.rows[0].cells[label], || layout.column(label).skip(1));
    if !layout.headings.is_empty() || !is_word(top) || below().any(|cell| cell == top) {
        return Ok(());
    }
    // Among many lone labels, one more says nothing.
    if 5 * below().collect::<HashSet<_>>().len() >= layout.rows.len() {
        return Ok(());
    }
    let doubt = format!("no other row has the label {}, so this line may be a header", quote(top));
    Err(layout.rows[0].error(label, format!("{doubt}; the option `header` says whether it is")))
}

fn feature(cell: &str, notation: Notation) -> Result<f64, String> {
    match notation.read(cell) {
        Some(value) if is_usable(value) => Ok(value),
        Some(_) => Err(format!("{} is too large for a feature", quote(cell))),
        // The UCI repository marks a missing value so.
        None if cell == "?" => Ok(f64::NAN),
        None if is_number(cell) => {
            Err(format!("{} is not written like the other numbers; {GIVE_THE_MARK}", quote(cell)))
        }
        None => {
            Err(format!("{} is not a number; the option `ignore` leaves a column out", quote(cell)))
        }
    }
}
