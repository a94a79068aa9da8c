//! Aligned text tables, and the numbers in them.

use std::fmt;

pub use byzopt_lab::internal::six_digits as figure;

/// Rows of cells, displayed in left-aligned columns. A heading is just the first row.
#[derive(Default)]
pub struct Table(pub Vec<Vec<String>>);

impl Table {
    pub fn row(&mut self, cells: &[&dyn fmt::Display]) -> &mut Self {
        self.0.push(cells.iter().map(ToString::to_string).collect());
        self
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.0.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column: usize| {
            let cells = self.0.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..columns).map(width).collect();
        for row in &self.0 {
            let padded = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            writeln!(out, "{}", padded.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_characters_and_lines_end_bare() {
        let mut table = Table::default();
        table.row(&[&"κ", &"source"]).row(&[&0.25, &"-"]).row(&[&"end"]);
        assert_eq!(table.to_string(), "κ     source\n0.25  -\nend\n");
    }
}
