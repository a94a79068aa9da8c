//! What a command hands back.

use serde_json::Value;

use crate::console;
use crate::error::Result;

/// One result in both its forms, and whether the command's checks passed.
pub struct Outcome {
    text: String,
    json: Value,
    passed: bool,
}

impl Outcome {
    /// `json` is an object. serde_json writes a NaN or an infinity in it as null.
    pub fn new(text: impl ToString, json: Value) -> Self {
        debug_assert!(json.is_object());
        Self { text: text.to_string(), json, passed: true }
    }

    /// Makes the exit code 1 if `failed`. The result is printed either way.
    pub fn failed_if(self, failed: bool) -> Self {
        Self { passed: self.passed && !failed, ..self }
    }

    pub fn passed(&self) -> bool {
        self.passed
    }

    pub fn print(&self, as_json: bool) -> Result<()> {
        if as_json { console::result(&self.json) } else { console::result(self.text.trim_end()) }
    }
}
