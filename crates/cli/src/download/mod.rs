//! Downloading a published data set. Only bytes with the right hash ever reach the disk.

mod catalogue;
mod mirror;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

pub use catalogue::find;
use catalogue::{DataSet, File, Package};
pub use mirror::Mirror;

use crate::console;
use crate::error::{Error, Result};
use crate::files::{remove_drafts, write_whole};

/// What an archive may hold besides the files that we want.
const EXTRA_BYTES: u64 = 1 << 24;

enum Failure {
    /// Another mirror may do better.
    Source(String),
    Disk(Error),
}

/// Brings `folder` up to date, and returns the number of files that it lacked.
pub fn get(set: &DataSet, mirror: Option<Mirror>, folder: &Path) -> Result<usize> {
    let homes = set.homes.iter().map(|home| home.parse().expect("the catalogue is valid"));
    let mirrors: Vec<Mirror> = mirror.map_or_else(|| homes.collect(), |mirror| vec![mirror]);
    // A younger draft may belong to a download that is under way in another process.
    remove_drafts(folder, mirror::PATIENCE);
    let mut lacking = 0;
    for package in set.packages {
        let wanted: Vec<_> = package.files().iter().filter(|file| !holds(folder, file)).collect();
        lacking += wanted.len();
        if !wanted.is_empty() {
            fetch_from_any(&mirrors, package, wanted, folder)?;
        }
    }
    Ok(lacking)
}

/// Whether the copy that a run would read, unpacked or else packed, is right.
fn holds(folder: &Path, file: &File) -> bool {
    let (plain, packed) = (folder.join(file.name), folder.join(format!("{}.gz", file.name)));
    let (path, content): (_, Box<dyn Read>) = match [&plain, &packed].map(fs::File::open) {
        [Ok(content), _] => (plain, Box::new(content)),
        [_, Ok(content)] => (packed, Box::new(MultiGzDecoder::new(content))),
        _ => return false,
    };
    let complain = |cause: &String| console::warning(format!("{}: {cause}", path.display()));
    verified(content, file).inspect_err(complain).is_ok()
}

fn fetch_from_any(
    mirrors: &[Mirror],
    package: &Package,
    mut wanted: Vec<&File>,
    folder: &Path,
) -> Result<()> {
    let mut failures = Vec::new();
    for mirror in mirrors {
        match fetch(mirror, package, &mut wanted, folder) {
            Ok(()) => return Ok(()),
            Err(Failure::Disk(error)) => return Err(error),
            Err(Failure::Source(cause)) => {
                failures.push(format!("{}: {cause}", mirror.address(&package.name())));
            }
        }
    }
    Err(Error::new(format!("cannot get {}", failures.join("; nor "))))
}

/// Takes each file off `wanted` once it is written.
fn fetch(
    mirror: &Mirror,
    package: &Package,
    wanted: &mut Vec<&File>,
    folder: &Path,
) -> std::result::Result<(), Failure> {
    let mut content = mirror.open(&package.name()).map_err(Failure::Source)?;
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
fn verified(content: impl Read, file: &File) -> std::result::Result<Vec<u8>, String> {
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
