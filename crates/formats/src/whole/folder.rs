//! Writing a folder whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::path::{parent, resolve, temporary};
use crate::error::{Error, Result};
use crate::wording::quote;

/// A temporary folder that takes the place of its target when it is committed, or else vanishes. It
/// replaces an existing folder only if it has a new version of all that is in there.
pub struct FolderDraft {
    target: PathBuf,
    folder: TempDir,
    /// Whether a file of this name is replaced even by none, as old shards are.
    is_outdated: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl FolderDraft {
    pub fn new(
        path: &Path,
        is_outdated: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Result<Self> {
        let begin = || {
            let target = resolve(path)?;
            fs::create_dir_all(parent(&target))?;
            let folder = temporary().tempdir_in(parent(&target))?;
            if let Ok(old) = fs::metadata(&target) {
                require_movable(&old, &fs::metadata(&folder)?)?;
                fs::set_permissions(&folder, old.permissions())?;
            }
            Ok(Self { target, folder, is_outdated: Box::new(is_outdated) })
        };
        begin().map_err(|cause| Error::unwritable(cause).in_file(path))
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    /// Adds a file at a relative `path`.
    pub fn write(&self, path: &Path, mut content: impl Read) -> io::Result<()> {
        let mut file = self.create(path)?;
        io::copy(&mut content, &mut file)?;
        file.sync_all()
    }

    pub(crate) fn create(&self, path: &Path) -> io::Result<File> {
        let path = self.folder.path().join(path);
        fs::create_dir_all(parent(&path))?;
        File::create_new(path)
    }

    /// Fails if the target has a file at or below this relative `path` that would be lost.
    pub(crate) fn require_no_loss(&self, path: &Path) -> io::Result<()> {
        let (old, new) = (self.target.join(path), self.folder.path().join(path));
        match fs::symlink_metadata(&old) {
            Err(_) => Ok(()),
            Ok(facts) if facts.is_dir() => fs::read_dir(old)?
                .try_for_each(|entry| self.require_no_loss(&path.join(entry?.file_name()))),
            Ok(_) if new.is_file() || (self.is_outdated)(&path.to_string_lossy()) => Ok(()),
            Ok(_) => Err(io::Error::other(format!(
                "the folder holds {}, which would be lost; choose a new or an empty folder",
                quote(&path.to_string_lossy())
            ))),
        }
    }

    pub(crate) fn commit(mut self) -> io::Result<()> {
        self.require_no_loss(Path::new(""))?;
        // No system swaps two folders portably, so the old one steps aside first.
        let mut aside = temporary().tempdir_in(parent(&self.target))?;
        let (old, has_old) = (aside.path().join("old"), self.target.exists());
        if has_old {
            fs::rename(&self.target, &old)?;
        }
        let moved = fs::rename(&self.folder, &self.target);
        self.folder.disable_cleanup(moved.is_ok());
        if moved.is_err() && has_old {
            aside.disable_cleanup(fs::rename(&old, &self.target).is_err());
        }
        moved
    }
}

/// Refuses an `old` target that the `new` folder beside it cannot replace.
fn require_movable(old: &fs::Metadata, new: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::dev(old) != std::os::unix::fs::MetadataExt::dev(new) {
        return Err(io::Error::other("a disk is mounted there; name a folder inside it"));
    }
    let _ = new;
    match old {
        _ if !old.is_dir() => Err(io::Error::other("it is not a folder")),
        _ if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
        _ => Ok(()),
    }
}
