//! Bringing a published data set's folder up to date. Only bytes with the right hash reach the disk.

mod catalogue;
mod mirror;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use byzopt_formats::{remove_drafts, write_whole};
use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use self::catalogue::{DataSet, File, Package};
pub use self::mirror::Mirror;
use self::mirror::PATIENCE;
use crate::error::{Error, Result};
use crate::lab::Lab;
use crate::observer::Observer;

/// What an archive may hold besides the files that we want.
const EXTRA_BYTES: u64 = 1 << 24;

enum Failure {
    /// Another mirror may do better.
    Source(String),
    Disk(Error),
}

/// A data set whose files are all there and verified.
pub struct Download {
    /// The name, in its usual spelling.
    pub name: &'static str,
    /// Where the files are.
    pub folder: PathBuf,
    /// Their number.
    pub files: usize,
    /// How many of them were missing or wrong.
    pub downloaded: usize,
}

impl Lab {
    /// Fetches a published data set, such as `mnist`, from its home or from `mirror`. It goes to
    /// the folder in which runs look for it. Files that are already right are kept.
    #[doc(hidden)]
    pub fn download(&self, name: &str, mirror: Option<Mirror>) -> Result<Download> {
        let set = catalogue::find(name)?;
        let homes = || set.homes.iter().map(|home| home.parse()).collect();
        let mirrors = mirror.map_or_else(homes, |mirror| Ok(vec![mirror]))?;
        let folder = self.data_dir.join(set.folder);
        let downloaded = get(set, &mirrors, &folder, &*self.observer)?;
        let files = set.packages.iter().flat_map(Package::files).count();
        Ok(Download { name: set.name, folder, files, downloaded })
    }
}

/// Returns the number of files that `folder` lacked.
fn get(set: &DataSet, mirrors: &[Mirror], folder: &Path, observer: &dyn Observer) -> Result<usize> {
    // A younger draft may belong to a download that is under way in another process.
    remove_drafts(folder, PATIENCE);
    let mut lacking = 0;
    'packages: for package in set.packages {
        let is_wanted = |file: &&File| !holds(folder, file, observer);
        let mut wanted: Vec<_> = package.files().iter().filter(is_wanted).collect();
        if wanted.is_empty() {
            continue;
        }
        lacking += wanted.len();
        let (name, mut failures) = (package.name(), Vec::new());
        for mirror in mirrors {
            let content = mirror.open(&name, observer).map_err(Failure::Source);
            match content.and_then(|content| unpack(content, package, &mut wanted, folder)) {
                Ok(()) => continue 'packages,
                Err(Failure::Disk(error)) => return Err(error),
                Err(Failure::Source(cause)) => {
                    failures.push(format!("{}: {cause}", mirror.address(&name)))
                }
            }
        }
        return Err(Error::new(format!("cannot get {}", failures.join("; nor "))));
    }
    Ok(lacking)
}

/// Whether the copy that a run would read, unpacked or else packed, is right.
fn holds(folder: &Path, file: &File, observer: &dyn Observer) -> bool {
    let (plain, packed) = (folder.join(file.name), folder.join(format!("{}.gz", file.name)));
    let (path, content): (_, Box<dyn Read>) = match [&plain, &packed].map(fs::File::open) {
        [Ok(content), _] => (plain, Box::new(content)),
        [_, Ok(content)] => (packed, Box::new(MultiGzDecoder::new(content))),
        _ => return false,
    };
    let complain = |cause: &String| observer.warning(&format!("{}: {cause}", path.display()));
    verified(content, file).inspect_err(complain).is_ok()
}

/// Takes each file off `wanted` once it is written.
fn unpack(
    mut content: impl Read,
    package: &Package,
    wanted: &mut Vec<&File>,
    folder: &Path,
) -> Result<(), Failure> {
    let store = |content: &mut dyn Read, file: &File| {
        let named = |cause| Failure::Source(format!("{}: {cause}", file.name));
        let bytes = verified(content, file).map_err(named)?;
        write_whole(&folder.join(file.name), |out| out.write_all(&bytes))
            .map_err(|cause| Failure::Disk(cause.into()))
    };
    if let Package::Plain(file) = package {
        return store(&mut content, file);
    }
    let most = package.files().iter().map(|file| file.bytes).sum::<u64>() + EXTRA_BYTES;
    let mut content = MultiGzDecoder::new(content).take(most);
    if let Package::Gzip(file) = package {
        return store(&mut content, file);
    }
    let unreadable = |cause| Failure::Source(describe(cause));
    for entry in tar::Archive::new(content).entries().map_err(unreadable)? {
        let mut entry = entry.map_err(unreadable)?;
        // The archive's paths only pick the entry. What is written is named by the catalogue.
        let path = entry.path().map_err(unreadable)?;
        if let Some(place) = wanted.iter().position(|file| path.ends_with(file.name)) {
            store(&mut entry, wanted[place])?;
            wanted.remove(place);
        }
    }
    let lacks = |file: &&File| Err(Failure::Source(format!("the archive lacks {}", file.name)));
    wanted.first().map_or(Ok(()), lacks)
}

/// The content, if it is that of `file`.
fn verified(content: impl Read, file: &File) -> Result<Vec<u8>, String> {
    let (mut bytes, expected) = (Vec::new(), file.bytes);
    let found = content.take(expected + 1).read_to_end(&mut bytes).map_err(describe)? as u64;
    if found < expected {
        return Err(format!("the file is cut short: it has {found} of {expected} bytes"));
    }
    if found > expected {
        return Err(format!("this is the wrong file: it has more than {expected} bytes"));
    }
    let hash = format!("{:x}", Sha256::digest(&bytes));
    if hash != file.sha256 {
        return Err(format!("this is the wrong file: its SHA-256 is {hash}, not {}", file.sha256));
    }
    Ok(bytes)
}

fn describe(cause: io::Error) -> String {
    match cause.kind() {
        ErrorKind::UnexpectedEof => "the file is cut short".into(),
        ErrorKind::InvalidInput | ErrorKind::InvalidData => {
            format!("the file is damaged, or is the wrong one: {cause}")
        }
        _ => cause.to_string(),
    }
}
