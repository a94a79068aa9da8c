//! Aligned text tables, and the numbers in them.

use std::fmt;

/// Rows of cells, displayed in left-aligned columns. A heading is just the first row.
#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn row(&mut self, cells: &[&dyn fmt::Display]) -> &mut Self {
        self.rows.push(cells.iter().map(ToString::to_string).collect());
        self
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..columns).map(width).collect();
        for row in &self.rows {
            let padded = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            writeln!(out, "{}", padded.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

/// A number for people to read: six significant digits, and `-` where there is none.
pub fn figure(value: impl Into<Option<f64>>) -> String {
    let Some(value) = value.into() else { return "-".into() };
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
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

    #[test]
    fn figures_keep_six_digits_at_every_scale() {
        let shown = [0.0, 7.0 / 11.0, 200.000_000_01, 1.234_567_8e-9, -3e20].map(figure);
        assert_eq!(shown, ["0", "0.636364", "200", "1.23457e-9", "-3e20"]);
        assert_eq!(figure(None), "-");
    }
}
