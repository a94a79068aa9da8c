//! A table in delimited text.

use std::collections::HashSet;

use super::categories::Categories;
use super::columns::truth;
use super::layout::{self, Layout};
use super::{MOST_CELLS, MOST_ROWS, Table, Values, is_usable, require_at_most};
use crate::data::DataOptions;
use byzopt_formats::cell::{Kind, kind};
use byzopt_formats::decimal::{self, Doubt, Verdict, Voters};
use byzopt_formats::lines::{self, Line, SPACES};
use byzopt_formats::notation::{Mark, Notation};
use byzopt_formats::wording::quote;
use byzopt_formats::{encoding, libsvm, separator};

const SETTLE: &str = "the option `decimal_comma` says which is the decimal mark";

pub(super) fn read(
    bytes: &[u8],
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Table, String> {
    let text = encoding::decode(bytes, notes).map_err(|cause| cause.to_string())?;
    require_at_most(text.lines().count(), MOST_ROWS, "lines")?;
    // Its `1:0.5` would pass for a time of day, and that column be skipped.
    if libsvm::is_sparse(&text) {
        return Err(
            "this is LIBSVM's sparse format; save the table as CSV, or with numpy.savez".into()
        );
    }
    let declared = separator::declared(&text);
    let separator = declared.unwrap_or_else(|| separator::detect_among_words(&text));
    let cells = match separator {
        SPACES => text.split_ascii_whitespace().count(),
        _ => text.matches([separator, '\n']).count(),
    };
    require_at_most(cells, MOST_CELLS, "cells")?;
    let lines = lines::split(&text, separator, declared.is_some(), notes);
    let layout = layout::find(lines, (&text, separator), options, notes)?;
    let roles = layout.roles(options, notes)?;
    if options.header.is_none() {
        refuse_doubtful_header(&layout, roles.label)?;
    }
    let notation = match options.decimal_comma {
        Some(comma) => {
            Notation { mark: if comma { Mark::Comma } else { Mark::Point }, grouped: true }
        }
        None => notation(&layout, &roles.features, separator, notes)?,
    };

    let mut values = Vec::with_capacity(layout.rows.len() * roles.features.len());
    let booleans: Vec<bool> = roles.features.iter().map(|&at| layout.is_boolean(at)).collect();
    for row in &layout.rows {
        for (&column, &is_boolean) in roles.features.iter().zip(&booleans) {
            let cell = row.cells[column];
            values.push(if is_boolean {
                truth(cell).map_or(f64::NAN, f64::from)
            } else {
                feature(cell, notation).map_err(|cause| at(row, column, &cause))?
            });
        }
    }
    let categories = |what: &str, column| {
        let cells: Vec<&str> = layout.column(column).collect();
        Categories::new(&cells, notation)
            .map_err(|(row, cause)| at(&layout.rows[row], column, &format!("the {what} {cause}")))
    };
    Ok(Table {
        values: Values::Floats(values),
        width: roles.features.len(),
        labels: categories("label", roles.label)?,
        clients: roles
            .client
            .map(|column| categories("client", column))
            .transpose()?
            .unwrap_or_default(),
        test_from: None,
        lines: layout.rows.iter().map(|row| row.number).collect(),
    })
}

/// Headings such as years are numbers, and only the word above the labels gives them away.
fn refuse_doubtful_header(layout: &Layout, label: usize) -> Result<(), String> {
    let (top, below) = (layout.rows[0].cells[label], || layout.column(label).skip(1));
    if !layout.headings.is_empty() || kind(top) != Kind::Word || below().any(|cell| cell == top) {
        return Ok(());
    }
    // Among many lone labels, one more says nothing.
    if 5 * below().collect::<HashSet<_>>().len() >= layout.rows.len() {
        return Ok(());
    }
    let doubt = format!("no other row has the label {}, so this line may be a header", quote(top));
    Err(at(&layout.rows[0], label, &format!("{doubt}; the option `header` says whether it is")))
}

fn at(row: &Line, column: usize, cause: &str) -> String {
    format!("line {}, column {}: {cause}", row.number, row.column_number(column))
}

fn feature(cell: &str, notation: Notation) -> Result<f64, String> {
    match notation.read(cell) {
        Some(value) if is_usable(value) => Ok(value),
        Some(_) => Err(format!("{} is too large for a feature", quote(cell))),
        // The UCI repository marks a missing value so.
        None if cell == "?" => Ok(f64::NAN),
        None if Notation::any_reads(cell) => {
            Err(format!("{} is not written like the other numbers; {SETTLE}", quote(cell)))
        }
        None => {
            Err(format!("{} is not a number; the option `ignore` leaves a column out", quote(cell)))
        }
    }
}

/// The notation of most rows.
fn notation(
    layout: &Layout,
    columns: &[usize],
    separator: char,
    notes: &mut Vec<String>,
) -> Result<Notation, String> {
    let rows = (layout.rows.iter())
        .map(|row| columns.iter().map(move |&column| ((row, column), row.cells[column])));
    let Verdict { notation, doubt, .. } = decimal::vote(rows, Voters::RowsWithMarks);
    match doubt {
        // Semicolons go with decimal commas, and other separators with points.
        Some(Doubt::Fraction(_)) if (notation.mark == Mark::Comma) == (separator == ';') => {}
        Some(Doubt::Fraction(((row, column), cell)) | Doubt::Thousands(((row, column), cell))) => {
            let doubt = format!("{} may be a fraction or have its thousands grouped", quote(cell));
            return Err(at(row, column, &format!("{doubt}; {SETTLE}")));
        }
        None => {}
    }
    if notation.mark == Mark::Comma {
        notes.push("read commas as decimal marks".into());
    }
    Ok(notation)
}
