//! Finding and unpacking the files of a published data set.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::Contents;
use crate::error::Error;

/// The file's content. It is unpacked if it is gzipped, whatever its name says.
pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::new(File::open(path)?);
    let packed = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// The content, of which no more than `most` bytes are allowed.
pub(super) fn read(path: &Path, most: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match open(path).and_then(|file| file.take(most.saturating_add(1)).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= most => Ok(bytes),
        Ok(_) => Err(Error::file(path, format!("the file is too long: it has over {most} bytes"))),
        Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
            Err(Error::file(path, "the file is cut short: it ends inside its gzip stream"))
        }
        Err(cause) => Err(Error::file(path, cause)),
    }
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
