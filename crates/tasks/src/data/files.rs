//! Finding and unpacking the files of a published data set.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use byzopt_formats::read::{ALWAYS_ALLOWED, MOST_GROWTH, allowance};
use flate2::bufread::MultiGzDecoder;

use super::contents::Contents;
use crate::error::Error;

/// Why content of over `allowed` bytes is refused, where none may have over `most`.
pub(super) fn excess(allowed: u64, most: u64) -> String {
    if allowed == most {
        return format!("is too long: it has over {most} bytes");
    }
    format!(
        "unpacks to over {MOST_GROWTH} times its size and over {ALWAYS_ALLOWED} bytes; if that is \
         right, save it unpacked"
    )
}

/// The content, of which no more than `most` bytes are allowed. It is unpacked if it is gzipped,
/// whatever its name says.
pub(super) fn read(path: &Path, most: u64) -> Result<Vec<u8>, Error> {
    content(path, most).map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof => {
            Error::file(path, "the file is cut short: it ends inside its gzip stream")
        }
        _ => Error::file(path, cause),
    })
}

fn content(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let too_long = |allowed| io::Error::other(format!("the file {}", excess(allowed, most)));
    let (file, mut stored) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut stored)? as u64 > most
    {
        return Err(too_long(most));
    }
    if !stored.starts_with(&[0x1f, 0x8b]) {
        return Ok(stored);
    }
    let allowed = allowance(stored.len() as u64).min(most);
    let unpack = || MultiGzDecoder::new(&stored[..]).take(allowed + 1);
    let (mut stream, mut bytes) = (unpack(), Vec::new());
    stream.by_ref().take(2 * ALWAYS_ALLOWED).read_to_end(&mut bytes)?;
    // The rest is only measured, so that a stream without end is refused before it fills the memory.
    let length = bytes.len() as u64 + io::copy(&mut stream, &mut io::sink())?;
    if length > allowed {
        return Err(too_long(allowed));
    }
    if length > bytes.len() as u64 {
        bytes.clear();
        bytes.try_reserve_exact(length as usize)?;
        unpack().read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub(super) fn require_labels(path: &Path, labels: &[u8]) -> Result<(), Error> {
    let Some(row) = labels.iter().position(|&label| label >= Contents::CLASSES) else {
        return Ok(());
    };
    let cause = format!("image {row} has the label {}, but labels run from 0 to 9", labels[row]);
    Err(Error::file(path, cause))
}

/// Looks through `folder`'s `subfolders` and then itself, and returns the first set of files with
/// these `names` that `accept` reads. `accept` may pass over a set by giving the reason.
pub(super) fn search<const N: usize>(
    name: &'static str,
    (folder, subfolders): (&Path, &[&str]),
    names: [&str; N],
    mut accept: impl FnMut(&[PathBuf; N]) -> Result<Result<Contents, String>, Error>,
) -> Result<Contents, Error> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut places = Vec::new();
    for place in subfolders.iter().map(|name| folder.join(name)).chain([folder.into()]) {
        let found = names.map(|name| find(&place, name));
        let remark = match found.iter().position(Option::is_none) {
            None => match accept(&found.map(Option::unwrap_or_default))? {
                Ok(contents) => return Ok(contents),
                Err(reason) => format!(" ({reason})"),
            },
            Some(_) if found.iter().all(Option::is_none) => String::new(),
            Some(lacking) => format!(" (which lacks {})", names[lacking]),
        };
        places.push(format!("{}{remark}", place.display()));
    }
    Err(Error::Missing { name, places: places.join(", ") })
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    // Some unpackers restore the name inside MNIST's gzip files, which has a dot.
    let spellings = [name.into(), format!("{name}.gz"), name.replace("-idx", ".idx")];
    spellings.into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
}
