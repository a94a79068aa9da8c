//! What a command hands back.

use std::path::PathBuf;

use serde_json::Value;

/// The libraries' errors name the file and the line, so the command only prints them.
pub type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// One result in both its forms, and whether the command's checks passed.
pub struct Outcome {
    pub text: String,
    pub json: Value,
    pub passed: bool,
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

    /// Adds the files that the command wrote.
    pub fn wrote(mut self, files: &[PathBuf]) -> Self {
        let names: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
        let lines: String = names.iter().map(|name| format!("\nwrote {name}")).collect();
        self.text = format!("{}{lines}", self.text.trim_end()).trim_start().into();
        self.json["files"] = names.into();
        self
    }
}
