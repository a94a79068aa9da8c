//! Writing a file or a folder whole or not at all.

mod folder;
mod path;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

pub use self::folder::FolderDraft;
use self::path::{DRAFT, RANDOM_LETTERS, parent, resolve, temporary};
use crate::error::{Error, Result};

/// Has `fill` write a temporary file beside `path`, which then takes its place.
///
/// Missing folders are created. A file that is replaced keeps its permissions, and a symbolic link
/// keeps pointing at the file.
pub fn write_whole(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write = || {
        let draft = Draft::new(path)?;
        let mut writer = BufWriter::new(draft.file());
        fill(&mut writer)?;
        writer.into_inner()?;
        draft.commit()
    };
    write().map_err(|cause| Error::unwritable(cause).in_file(path))
}

/// Creates `folder`, so that a bad one fails before long work and not after it.
pub fn require_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .map_err(|cause| Error::new(format!("cannot use it as a folder: {cause}")).in_file(folder))
}

/// Deletes the temporary files that a killed process left in `folder` at least `age` ago.
pub fn remove_drafts(folder: &Path, age: Duration) {
    let is_random = |rest: &str| {
        rest.len() == RANDOM_LETTERS && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_draft = name.to_string_lossy().strip_prefix(DRAFT).is_some_and(is_random);
        let written = entry.metadata().and_then(|file| file.modified());
        if is_draft && written.is_ok_and(|time| time.elapsed().unwrap_or_default() >= age) {
            // One that cannot be deleted only takes up space.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Fails if writing `output` would replace `input`, however the two are spelled.
pub fn refuse_overwriting(input: &Path, output: &Path) -> Result<()> {
    match (fs::canonicalize(input), resolve(output)) {
        (Ok(input), Ok(resolved)) if input == resolved => {
            Err(Error::new("this is the input file; choose another for the output").in_file(output))
        }
        _ => Ok(()),
    }
}

/// A temporary file that takes the place of its target when it is committed, or else vanishes.
pub(crate) struct Draft {
    target: PathBuf,
    file: NamedTempFile,
}

impl Draft {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        let target = resolve(path)?;
        let existing = fs::metadata(&target).ok();
        // A rename would succeed over a device or a read-only file, where a plain write would not.
        match &existing {
            Some(old) if !old.is_file() => {
                return Err(io::Error::other("it is not an ordinary file"));
            }
            Some(old) if old.permissions().readonly() => {
                return Err(io::Error::other("it is read-only"));
            }
            _ => {}
        }
        fs::create_dir_all(parent(&target))?;

        // tempfile's own way to open a file would make it private to its owner.
        let file = temporary().make_in(parent(&target), |path| File::create_new(path))?;
        if let Some(old) = existing {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { target, file })
    }

    pub(crate) fn file(&self) -> &File {
        self.file.as_file()
    }

    pub(crate) fn folder(&self) -> &Path {
        parent(&self.target)
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist(&self.target)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result.csv");
        fs::write(&path, "old").unwrap();
        let result = write_whole(&path, |out| {
            out.write_all(&[0; 100_000])?;
            Err(io::Error::other("disk full"))
        });
        assert!(
            result.unwrap_err().to_string().ends_with("result.csv: cannot write it: disk full")
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
