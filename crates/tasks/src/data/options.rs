//! What the user says of the data.

use std::path::PathBuf;

/// Where to find data and how to read a table. Start from the default and assign what you need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataOptions {
    /// The folder in which published sets are looked for. Default: the current one.
    pub folder: PathBuf,
    /// A table's label column: its heading, or its number from 0; in `.npz`, the array's name.
    /// Default: the one called `label`, `labels`, `class`, `target` or `y`. Else it is the last
    /// column, or the array `y_train` or `arr_1`. A heading `y` counts only if there is no `x`.
    pub label: Option<String>,
    /// A table's client column, named likewise. Default: the one called `client`, `clients` or
    /// `client_id`, if any.
    pub client: Option<String>,
    /// Columns of a text table to leave out, named likewise.
    pub ignore: Vec<String>,
    /// Whether a text table has a header. Default: judged from the file.
    pub header: Option<bool>,
    /// Whether a text table's decimal mark is the comma. Default: judged from the file.
    pub decimal_comma: Option<bool>,
    /// Which fifth of a table is kept for testing, from 0 to 4. Default 0.
    pub fold: usize,
    /// Whether these come from a config, so that messages name its keys, such as `table.label`.
    #[doc(hidden)]
    pub in_config: bool,
}

impl DataOptions {
    /// What the user calls this field.
    pub(super) fn name_of(&self, field: &str) -> String {
        format!("the {}{field}`", if self.in_config { "key `table." } else { "option `" })
    }
}
