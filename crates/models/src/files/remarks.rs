//! What the user should be told beside a result or an error.

/// One thing to tell the user.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    /// What was done.
    Note(String),
    /// Why the result may not be the one that the user wants.
    Warning(String),
}

/// What the reader of one file skipped or assumed.
#[derive(Debug, Default)]
pub struct Remarks {
    pub(super) notes: Vec<String>,
    pub(super) warnings: Vec<String>,
}
