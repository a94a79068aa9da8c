//! Keeping two processes out of one folder.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result};

/// The file stays behind, empty: deleting it would let two processes lock two files of one name.
const NAME: &str = ".byzopt.lock";

/// Creates and locks `folder`, and clears it of what a killed process was writing. The lock ends
/// when the returned file is dropped, or when the process ends in any way.
pub fn lock(folder: &Path) -> Result<File> {
    let refusal = |cause: String| Error::new(cause).in_file(folder);
    // Windows cannot lock a file that is open only for appending.
    let open =
        |()| File::options().create(true).write(true).truncate(false).open(folder.join(NAME));
    let file = fs::create_dir_all(folder).and_then(open);
    let file = file.map_err(|cause| refusal(format!("cannot write to this folder: {cause}")))?;
    file.try_lock().map_err(|failure| match failure {
        TryLockError::WouldBlock => refusal("another byzopt process uses this folder".into()),
        TryLockError::Error(cause) => refusal(format!("cannot lock this folder: {cause}")),
    })?;
    byzopt_formats::remove_drafts(folder, Duration::ZERO);
    Ok(file)
}
