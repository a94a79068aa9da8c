//! A table in delimited text.

use std::collections::HashSet;

use super::categories::Categories;
use super::columns::truth;
use super::layout::{self, Layout};
use super::{MOST_CELLS, MOST_ROWS, Table, Values, is_usable, require_at_most};
use crate::data::DataOptions;
use crate::formats::cell::{Kind, is_whole, kind};
use crate::formats::lines::{self, Line, SPACES};
use crate::formats::notation::{Mark, Notation, has_both_marks, is_grouped};
use crate::formats::wording::quote;
use crate::formats::{encoding, separator};

const SETTLE: &str = "the option `decimal_comma` says which is the decimal mark";

pub(super) fn read(
    bytes: &[u8],
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Table, String> {
    let text = encoding::decode(bytes, notes).map_err(|cause| cause.to_string())?;
    require_at_most(text.lines().count(), MOST_ROWS, "lines")?;
    refuse_sparse(&text)?;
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

/// LIBSVM's `1:0.5` would pass for a time of day, and its column be skipped.
fn refuse_sparse(text: &str) -> Result<(), String> {
    let is_entry = |cell: &str| {
        cell.split_once(':').is_some_and(|(at, value)| is_whole(at) && value.parse::<f64>().is_ok())
    };
    let first = text.lines().next().unwrap_or_default();
    let mut entries = first.split_ascii_whitespace().skip(1).peekable();
    if entries.peek().is_some() && entries.all(is_entry) && !first.contains([',', ';']) {
        return Err(
            "this is LIBSVM's sparse format; save the table as CSV, or with numpy.savez".into()
        );
    }
    Ok(())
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

/// The notation that the first number without two readings shows.
fn notation(
    layout: &Layout,
    columns: &[usize],
    separator: char,
    notes: &mut Vec<String>,
) -> Result<Notation, String> {
    let cells = layout
        .rows
        .iter()
        .flat_map(|row| columns.iter().map(move |&column| (row, column, row.cells[column])));
    let mut marked = cells.filter(|(.., cell)| cell.contains(['.', ',']));
    let grouped = marked.clone().find(|(.., cell)| has_both_marks(cell));
    let is_clear =
        |cell| Notation::any_reads(cell) && !is_grouped(cell, '.') && !is_grouped(cell, ',');
    let clear = grouped.or_else(|| marked.clone().find(|&(.., cell)| is_clear(cell)));
    let Some((row, column, cell)) =
        clear.or_else(|| marked.find(|(.., cell)| Notation::any_reads(cell)))
    else {
        return Ok(Notation { mark: Mark::Point, grouped: false });
    };
    let mark = if cell.rfind(',') > cell.rfind('.') { Mark::Comma } else { Mark::Point };
    // Semicolons go with decimal commas, and other separators with points.
    if clear.is_none() && (mark == Mark::Comma) != (separator == ';') {
        let doubt = format!("{} may be a fraction or have its thousands grouped", quote(cell));
        return Err(at(row, column, &format!("{doubt}; {SETTLE}")));
    }
    if mark == Mark::Comma {
        notes.push("read commas as decimal marks".into());
    }
    Ok(Notation { mark, grouped: grouped.is_some() })
}
