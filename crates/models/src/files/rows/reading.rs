//! What the reader of a file of rows is told, and what it has to tell.

use byzopt_formats::text::Mark;

/// What is left unset is worked out from the file.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct TextOptions {
    /// Whether the table's first line is a header.
    pub header: Option<bool>,
    /// Whether the first column holds names or an index.
    pub names: Option<bool>,
    /// The decimal mark. The other may then group thousands.
    pub decimal: Option<Mark>,
    /// Whether a row of empty cells is a gap, and not a faulty client.
    pub skip_empty_rows: bool,
}

/// The reading of one file, with what was skipped or assumed so far.
pub struct Reading {
    pub(super) options: TextOptions,
    pub(super) f: usize,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Reading {
    /// Up to `f` of the rows may be hostile.
    pub fn new(options: TextOptions, f: usize) -> Self {
        Self { options, f, notes: Vec::new(), warnings: Vec::new() }
    }

    pub(super) fn warn_of_unused_options(&mut self) {
        if self.options != TextOptions::default() {
            self.warnings.push("this is a NumPy array, so the flags for text do nothing".into());
        }
    }
}
