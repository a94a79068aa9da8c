//! Numbering the classes or clients that a column names.

use std::collections::HashMap;

use byzopt_formats::text::Notation;
use byzopt_formats::wording::quote;
use unicode_normalization::UnicodeNormalization;

#[derive(Default)]
pub(super) struct Categories {
    /// Sorted: by value if all are numbers, so that 10 follows 9 and `1.0` is `1`.
    pub(super) names: Vec<String>,
    /// For each row, into `names`.
    pub(super) indices: Vec<u32>,
}

impl Categories {
    /// The error is a row without a value, and its cause.
    pub(super) fn new(cells: &[&str], notation: Notation) -> Result<Self, (usize, String)> {
        // Long numbers are identifiers, which rounding could merge.
        let number =
            |cell| notation.read(cell).filter(|value| value.abs() < 1e15 || value.is_nan());
        let numbers: Option<Vec<f64>> = cells.iter().copied().map(number).collect();
        // Among words, `none` and `NA` are names like any other.
        let numbers = numbers.filter(|numbers| !numbers.iter().all(|number| number.is_nan()));
        let missing = match &numbers {
            Some(numbers) => numbers.iter().position(|number| number.is_nan()),
            None => {
                cells.iter().position(|cell| cell.is_empty() || cell.eq_ignore_ascii_case("nan"))
            }
        };
        if let Some(row) = missing {
            let found = if cells[row].is_empty() { "empty".into() } else { quote(cells[row]) };
            return Err((row, format!("is missing: it is {found}")));
        }
        Ok(match numbers {
            // Adding zero turns −0 into 0.
            Some(numbers) => Self::sorted(&numbers, |number| (number + 0.0).to_string()),
            None => Self::sorted(&in_one_spelling(cells), |cell| cell.replace("\"\"", "\"")),
        })
    }

    /// Two names that differ only in case, width, spacing or a final stop. They may be a slip, but they
    /// may be meant, as with the letters of an alphabet.
    pub(super) fn lookalikes(&self) -> Option<[&str; 2]> {
        let mut seen = HashMap::new();
        self.names.iter().find_map(|name| {
            let plain: String = name.nfkc().collect();
            let plain: String =
                plain.trim_end_matches('.').to_lowercase().split_whitespace().collect();
            seen.insert(plain, name.as_str()).map(|earlier| [earlier, name.as_str()])
        })
    }

    pub(super) fn sorted<V: Copy + PartialOrd>(values: &[V], name: impl Fn(V) -> String) -> Self {
        let mut distinct = values.to_vec();
        distinct.sort_by(|a, b| a.partial_cmp(b).expect("NaN was refused"));
        distinct.dedup();
        let index = |value| distinct.partition_point(|other| other < value) as u32;
        Self {
            indices: values.iter().map(index).collect(),
            names: distinct.iter().copied().map(name).collect(),
        }
    }
}

/// Unicode has `é` as one character and as two, and macOS uses the second. The first one met stays.
fn in_one_spelling<'a>(cells: &[&'a str]) -> Vec<&'a str> {
    let mut spellings = HashMap::<String, &str>::new();
    let spell = |&cell: &&'a str| match cell.is_ascii() {
        true => cell,
        false => *spellings.entry(cell.nfc().collect()).or_insert(cell),
    };
    cells.iter().map(spell).collect()
}
