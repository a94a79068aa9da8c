//! Data sets: the published ones, and a user's own table.

mod cifar;
mod covtype;
mod digits;
mod files;
mod idx;
mod samples;
mod table;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use byzopt::grammar::Call;

use crate::error::Error;
pub(crate) use samples::Samples;

const NAMES: [&str; 5] = ["digits", "mnist", "fashion-mnist", "cifar10", "covtype"];

/// The part of the rows that tests, where the data comes without a test set.
const TEST_PART: f64 = 0.2;

/// Where to find data and how to read a table. Start from the default and assign what you need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataOptions {
    /// The folder in which published sets are looked for. Default: the current one.
    pub folder: PathBuf,
    /// A table's label column: its heading, or its number from 0; in `.npz`, the array's name.
    /// Default: the one called `label`, `class`, `target` or `y`, else the last.
    pub label: Option<String>,
    /// A table's client column, named likewise. Default: the one called `client`, if any.
    pub client: Option<String>,
    /// Columns of a text table to leave out, named likewise.
    pub ignore: Vec<String>,
    /// Whether a text table has a header. Default: judged from the file.
    pub header: Option<bool>,
    /// Whether a text table's decimal mark is the comma. Default: judged from the file.
    pub decimal_comma: Option<bool>,
    /// Which fifth of a table is kept for testing, from 0 to 4. Default 0.
    pub fold: usize,
}

/// Where a training row stands in its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// Counted from 0 over the rows of data, test rows included and titles and headers not.
    pub row: usize,
    /// In a text file, the line on which it begins, counted from 1.
    pub line: Option<usize>,
}

/// The network that suits a data set.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Model {
    Mlp { hidden: usize },
    Cnn,
}

impl Model {
    const USUAL: Self = Self::Mlp { hidden: 200 };
}

/// Labelled training and test rows. Clones share them.
#[derive(Clone, Debug)]
pub struct Dataset(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    training: Samples,
    test: Samples,
    model: Model,
    classes: Vec<String>,
    clients: Vec<String>,
    /// Each training row's number in the source. Empty if the two are the same.
    rows: Vec<usize>,
    /// The line of each row of the source, if that is text.
    lines: Vec<usize>,
    notes: Vec<String>,
}

impl Contents {
    /// The classes of every published set of images are numbered from 0 to 9.
    const CLASSES: u8 = 10;

    fn published(training: Samples, test: Samples, model: Model) -> Self {
        let classes = (0..Self::CLASSES).map(|class| class.to_string()).collect();
        let (clients, rows, lines, notes) = Default::default();
        Self { training, test, model, classes, clients, rows, lines, notes }
    }
}

impl Dataset {
    /// Reads `digits`, `mnist`, `fashion-mnist`, `cifar10` or `covtype`, or the table at the path
    /// `source`.
    ///
    /// # Errors
    ///
    /// If the name is unknown, or a file is missing, cut short or not what it should be.
    pub fn load(source: &str, options: &DataOptions) -> Result<Self, Error> {
        let (folder, path) = (&options.folder, Path::new(source));
        let call = Call::parse(source).ok().filter(|call| call.finish().is_ok());
        let contents = match call.as_ref().map(|call| (call.name(), call)) {
            Some(("digits", _)) => digits::load(),
            Some(("mnist", _)) => idx::load(&idx::MNIST, &idx::FASHION, folder)?,
            Some(("fashion-mnist", _)) => idx::load(&idx::FASHION, &idx::MNIST, folder)?,
            Some(("cifar10" | "cifar-10", _)) => cifar::load(folder)?,
            Some(("covtype", _)) => covtype::load(folder)?,
            Some((name, call)) if !name.contains(['.', '/', '\\']) && !path.exists() => {
                let hint = call.unknown("data set", &NAMES);
                return Err(Error::Invalid(format!("{hint}, or the path of a CSV or .npz file")));
            }
            _ => table::load(path, options)?,
        };
        Ok(Self(Arc::new(contents)))
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.0.training.width
    }

    /// The names of the classes, in the order of the network's outputs.
    pub fn classes(&self) -> &[String] {
        &self.0.classes
    }

    /// The names in a table's client column, in the order of the split `by-client`; or none.
    pub fn clients(&self) -> &[String] {
        &self.0.clients
    }

    /// The class of each training row, as an index into [`Dataset::classes`].
    pub fn labels(&self) -> &[u32] {
        self.0.training.labels()
    }

    /// Where the training row with this index into [`Dataset::labels`] comes from.
    pub fn origin(&self, row: usize) -> Option<Origin> {
        self.labels().get(row)?;
        let row = self.0.rows.get(row).copied().unwrap_or(row);
        Some(Origin { row, line: self.0.lines.get(row).copied() })
    }

    /// The number of test rows.
    pub fn test_rows(&self) -> usize {
        self.0.test.labels().len()
    }

    /// What the reader skipped or assumed. Show these to the user.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    pub(crate) fn training(&self) -> &Samples {
        &self.0.training
    }

    pub(crate) fn test(&self) -> &Samples {
        &self.0.test
    }

    pub(crate) fn model(&self) -> Model {
        self.0.model
    }
}
