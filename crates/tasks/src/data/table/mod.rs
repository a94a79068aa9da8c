//! A user's own table, from its file to standardised training and test rows.

mod array;
mod categories;
mod columns;
mod footer;
mod layout;
mod npz;
mod text;

use std::path::Path;

use super::samples::Features;
use super::{Contents, DataOptions, Model, Samples, TEST_PART, files};
use crate::error::{Error, require};
use crate::split::set_aside;
use crate::stream::Purpose;
use byzopt_formats::wording::{count, list, quote};
use byzopt_formats::{foreign, npy};
use categories::Categories;

/// The most that a file may unpack to.
const MOST_BYTES: u64 = 1 << 31;
/// Short rows and cells take far more memory than file, so their numbers are limited too.
const MOST_ROWS: usize = 20_000_000;
const MOST_CELLS: usize = 500_000_000;

/// What a label column is called, in order of preference.
const LABEL_NAMES: [&str; 5] = ["label", "labels", "class", "target", "y"];
const CLIENT_NAMES: [&str; 3] = ["client", "clients", "client_id"];

enum Values {
    Bytes(Vec<u8>),
    /// A missing value is NaN.
    Floats(Vec<f64>),
}

/// A table as it is in the file, with at least one row and one feature.
pub(super) struct Table {
    values: Values,
    width: usize,
    labels: Categories,
    /// Empty without a client column.
    clients: Categories,
    /// Where the test rows begin, if the file sets them apart.
    test_from: Option<usize>,
    /// Of each row, if the file is text.
    lines: Vec<usize>,
}

pub(super) fn load(path: &Path, options: &DataOptions) -> Result<Contents, Error> {
    require(options.fold < 5, "the fold", "from 0 to 4", options.fold)?;
    let (bytes, mut notes) = (files::read(path, MOST_BYTES)?, Vec::new());
    let table = if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
        npz::read(&bytes, options, &mut notes)
    } else if bytes.starts_with(npy::MAGIC) {
        Err("a .npy file has no labels; save with numpy.savez(path, x=features, y=labels)".into())
    } else if let Some(format) = foreign::identify(&bytes) {
        Err(format!("this is {format}; save the table as CSV in UTF-8, or with numpy.savez"))
    } else {
        text::read(&bytes, options, &mut notes)
    };
    table
        .and_then(|table| table.prepare(options.fold, notes))
        .map_err(|cause| Error::file(path, cause))
}

impl Table {
    /// Rows of equal length with these numbers as their labels, if there are any.
    pub(super) fn numbered(values: Vec<f64>, labels: &[u8], lines: Vec<usize>) -> Option<Self> {
        Some(Self {
            width: values.len().checked_div(labels.len())?,
            values: Values::Floats(values),
            labels: Categories::sorted(labels, |label| label.to_string()),
            clients: Categories::default(),
            test_from: None,
            lines,
        })
    }

    pub(super) fn prepare(self, fold: usize, mut notes: Vec<String>) -> Result<Contents, String> {
        const CHOOSE: &str = "the option `label` names the column of classes";
        let (rows, classes) = (self.labels.indices.len(), &self.labels.names);
        if classes.len() < 2 {
            return Err(format!("every row has the label {}; {CHOOSE}", quote(&classes[0])));
        }
        if classes.len() > (rows / 2).max(2) {
            return Err(format!(
                "{rows} rows have {} different labels, which looks like a measurement; {CHOOSE}",
                classes.len()
            ));
        }
        let (training, test) = match self.test_from {
            Some(start) => ((0..start).collect(), (start..rows).collect()),
            None => set_aside(
                &self.labels.indices,
                &self.clients.indices,
                (TEST_PART, fold),
                Purpose::Test,
            ),
        };
        if test.is_empty() {
            let whose = if self.clients.names.is_empty() { "" } else { " of one client" };
            return Err(format!("a fifth of the rows is kept for testing, so 5{whose} are needed"));
        }
        notes.push(format!(
            "{} rows train and {} test, with {} and the {}",
            training.len(),
            test.len(),
            count(self.width, "feature"),
            list("label", &classes.iter().map(|name| quote(name)).collect::<Vec<_>>())
        ));
        if let names @ [_, ..] = &self.clients.names[..] {
            let names: Vec<String> = names.iter().map(|name| quote(name)).collect();
            notes.push(format!("the rows belong to the {}", list("client", &names)));
        }
        for (what, categories) in [("label", &self.labels), ("client", &self.clients)] {
            notes.extend(categories.lookalikes().map(|[first, second]| {
                format!(
                    "{} and {} look alike, but count as two {what}s",
                    quote(first),
                    quote(second)
                )
            }));
        }
        let mut sizes = vec![0_usize; classes.len()];
        self.labels.indices.iter().for_each(|&class| sizes[class as usize] += 1);
        let lone = classes.iter().zip(sizes).filter(|&(_, size)| size == 1);
        if let lone @ [_, ..] = &lone.map(|(name, _)| quote(name)).collect::<Vec<_>>()[..] {
            notes.push(format!("only one row has the {}", list("label", lone)));
        }
        let standards = self.standards(&training);
        if let Values::Floats(values) = &self.values
            && let missing @ 1.. = values.iter().filter(|value| value.is_nan()).count()
        {
            notes
                .push(format!("filled {} with the column's mean", count(missing, "missing value")));
        }
        Ok(Contents {
            training: self.samples(&training, &standards)?,
            test: self.samples(&test, &standards)?,
            model: Model::USUAL,
            classes: self.labels.names,
            clients: self.clients.names,
            rows: training,
            lines: self.lines,
            notes,
        })
    }

    /// Each feature's mean over `rows` and the inverse of its deviation, which is 0 for a constant.
    fn standards(&self, rows: &[usize]) -> Vec<(f64, f64)> {
        // Welford's update keeps a constant exact, and a small spread far from zero accurate.
        let mut moments = vec![(0.0, 0.0, 0.0_f64); self.width];
        for row in rows {
            for (index, (seen, mean, squares)) in (row * self.width..).zip(&mut moments) {
                let value = match &self.values {
                    Values::Bytes(values) => values[index].into(),
                    Values::Floats(values) => values[index],
                };
                if !value.is_nan() {
                    let gap = value - *mean;
                    *seen += 1.0;
                    *mean += gap / *seen;
                    *squares += gap * (value - *mean);
                }
            }
        }
        let standard = |(seen, mean, squares): (f64, f64, f64)| {
            (mean, if squares > 0.0 { seen.sqrt() / squares.sqrt() } else { 0.0 })
        };
        moments.into_iter().map(standard).collect()
    }

    fn samples(&self, rows: &[usize], standards: &[(f64, f64)]) -> Result<Samples, String> {
        let places = || rows.iter().flat_map(|row| (row * self.width..).zip(standards));
        let features = match &self.values {
            Values::Bytes(values) => Features::Bytes {
                values: places().map(|(index, _)| values[index]).collect(),
                scales: standards.iter().map(|&(_, scale)| scale as f32).collect(),
                shifts: standards.iter().map(|(mean, scale)| (-mean * scale) as f32).collect(),
            },
            Values::Floats(values) => {
                let standardised = |(index, &(mean, scale)): (usize, &(f64, f64))| {
                    let value = values[index];
                    let scaled = if value.is_nan() { 0.0 } else { ((value - mean) * scale) as f32 };
                    scaled.is_finite().then_some(scaled).ok_or_else(|| {
                        let (row, feature) = (index / self.width, index % self.width);
                        format!(
                            "row {row}, feature {feature}: {value:e} is too far from the others"
                        )
                    })
                };
                Features::Floats(places().map(standardised).collect::<Result<_, _>>()?)
            }
        };
        let pick = |all: &[u32]| rows.iter().filter_map(|&row| all.get(row).copied()).collect();
        let (labels, owners) = (pick(&self.labels.indices), pick(&self.clients.indices));
        Ok(Samples { features, width: self.width, labels, owners })
    }
}

fn require_at_most(found: usize, most: usize, what: &str) -> Result<(), String> {
    if found <= most {
        return Ok(());
    }
    Err(format!("it has {found} {what}, and at most {most} are read"))
}

/// Whether a feature can be standardised: its square must stay finite. NaN means missing.
fn is_usable(value: f64) -> bool {
    value.abs() < 1e100 || value.is_nan()
}

/// The position of the first of `wanted` that is among `names`, whatever its case.
fn position_of(names: &[&str], wanted: &[&str]) -> Option<usize> {
    let find = |wanted: &&str| {
        let exact = names.iter().position(|name| name == wanted);
        exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
    };
    wanted.iter().find_map(find)
}
