//! Writing numbers as `.npy` or `.csv`, without loss.

use std::path::Path;

use crate::dtype::Stored;
use crate::error::{Error, Result};
use crate::numpy::array;
use crate::tensor::{Item, Tensor};
use crate::whole::write_whole;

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
    write(path, &[values], vec![values.len()])
}

/// Writes rows of equal length, which the reader takes back with the same values and no remark.
pub fn write_rows<T: Stored>(path: &Path, rows: &[impl AsRef<[T]>]) -> Result<()> {
    let rows: Vec<&[T]> = rows.iter().map(AsRef::as_ref).collect();
    let width = rows.first().map_or(0, |row| row.len());
    if width == 0 || rows.iter().any(|row| row.len() != width) {
        return Err(Error::new("the rows to write are empty or differ in length").in_file(path));
    }
    write(path, &rows, vec![rows.len(), width])
}

/// A name from a user's file as a cell of CSV. A spreadsheet would run `=1+1`, but shows `'=1+1`.
pub fn inert(name: &str) -> String {
    let is_formula = name.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && name.len() > 1
        && !name.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{name}") } else { name.into() }
}

fn write<T: Stored>(path: &Path, rows: &[&[T]], shape: Vec<usize>) -> Result<()> {
    let format = Format::of(path)?;
    let tensor = Tensor { name: String::new(), item: Item::Number(T::DTYPE), shape };
    write_whole(path, |out| match format {
        Format::Npy => array::write(out, &tensor, rows.iter().map(|row| bytemuck::cast_slice(row))),
        Format::Csv => {
            // Text is read as f64, so an f32 is widened first. `Debug` writes `1.0` and never `1`,
            // so no value can pass for a column number, an index or half of a decimal comma.
            let cell = |&value: &T| format!("{:?}", value.into());
            let mut writer = csv::Writer::from_writer(out);
            rows.iter().try_for_each(|row| writer.write_record(row.iter().map(cell)))?;
            writer.flush()
        }
    })
}
