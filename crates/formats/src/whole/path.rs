//! Where a result goes, and what its draft is called.

use std::path::{self, Component, Path, PathBuf};
use std::{fs, io};

use tempfile::Builder;

/// A temporary file's name is this and some random letters and digits.
pub(super) const DRAFT: &str = ".byzopt-";
pub(super) const RANDOM_LETTERS: usize = 6;

/// The file that `path` will name once its folders exist: `new/../a` is `a`.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in path::absolute(path)?.components() {
        match part {
            Component::ParentDir => {
                resolved.pop();
            }
            // On Windows a bare `S:` means that drive's current folder, so it waits for its root.
            Component::Prefix(_) => resolved.push(part),
            _ => {
                resolved.push(part);
                resolved = fs::canonicalize(&resolved).unwrap_or(resolved);
            }
        }
    }
    Ok(resolved)
}

pub(super) fn temporary() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(DRAFT).rand_bytes(RANDOM_LETTERS);
    builder
}

pub(super) fn parent(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}
