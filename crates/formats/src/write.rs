//! Writing numbers as `.npy` or `.csv`, without loss.

use std::io::{self, Write};
use std::path::Path;

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use super::write_whole;
use crate::error::{Error, Result};

/// `f32` or `f64`.
pub trait Stored: AutoSerialize + Copy + Into<f64> {}

impl Stored for f32 {}
impl Stored for f64 {}

#[derive(Clone, Copy)]
pub enum Format {
    Npy,
    Csv,
}

impl Format {
    /// The format that the name asks for. Call it before long work, so that a bad name fails early.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "npy" => Ok(Self::Npy),
            Some(ending) if ending == "csv" => Ok(Self::Csv),
            _ => Err(Error::new("the name of the output must end in .npy or .csv").in_file(path)),
        }
    }
}

/// Writes a 1-D array, or one line.
pub fn write_vector<T: Stored>(path: &Path, values: &[T]) -> Result<()> {
    write(path, &[values], &[values.len() as u64])
}

/// Writes rows of equal length, which the reader takes back with the same values and no remark.
pub fn write_rows<T: Stored>(path: &Path, rows: &[impl AsRef<[T]>]) -> Result<()> {
    let rows: Vec<&[T]> = rows.iter().map(AsRef::as_ref).collect();
    let width = rows.first().map_or(0, |row| row.len());
    if width == 0 || rows.iter().any(|row| row.len() != width) {
        return Err(Error::new("the rows to write are empty or differ in length").in_file(path));
    }
    write(path, &rows, &[rows.len() as u64, width as u64])
}

/// A name from a user's file as a cell of CSV. A spreadsheet would run `=1+1`, but shows `'=1+1`.
pub fn inert(name: &str) -> String {
    let is_formula = name.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && name.len() > 1
        && !name.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{name}") } else { name.into() }
}

fn write<T: Stored>(path: &Path, rows: &[&[T]], shape: &[u64]) -> Result<()> {
    let format = Format::of(path)?;
    write_whole(path, |out| match format {
        Format::Npy => write_npy(out, rows, shape),
        Format::Csv => write_csv(out, rows),
    })
}

fn write_npy<T: Stored>(out: &mut dyn Write, rows: &[&[T]], shape: &[u64]) -> io::Result<()> {
    let mut writer = WriteOptions::new().default_dtype().shape(shape).writer(out).begin_nd()?;
    writer.extend(rows.iter().copied().flatten().copied())?;
    writer.finish()
}

fn write_csv<T: Stored>(out: &mut dyn Write, rows: &[&[T]]) -> io::Result<()> {
    for row in rows {
        for (column, &value) in row.iter().enumerate() {
            // Text is read as f64, so an f32 is widened first. `Debug` writes `1.0` and never `1`,
            // so no value can pass for a column number, an index or half of a decimal comma.
            let value: f64 = value.into();
            write!(out, "{}{value:?}", if column == 0 { "" } else { "," })?;
        }
        writeln!(out)?;
    }
    Ok(())
}
