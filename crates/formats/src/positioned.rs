//! Reading and writing at any place in a file, from several threads.
//!
//! A large model is read several times over many minutes. It is not mapped into memory, where a
//! file that is cut short would end the process. And each read is followed by a look at the file's
//! length and times, so that nothing of a changed file is used.

use std::collections::VecDeque;
use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use crate::error::{Error, Result};

/// macOS allows a process 256 open files.
const MOST_HANDLES: usize = 128;

/// The files that are open, oldest first. There may be more shards than a process can have open.
#[derive(Default)]
pub struct Handles(Mutex<VecDeque<Arc<File>>>);

/// A file that must stay as it was when it was first opened.
pub struct Watched {
    path: PathBuf,
    stamp: Stamp,
    handle: Mutex<Weak<File>>,
    handles: Arc<Handles>,
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// The inode, and the time of its last change, which no program can set back.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl From<Metadata> for Stamp {
    fn from(facts: Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            length: facts.len(),
            modified: facts.modified().ok(),
            #[cfg(unix)]
            inode: (facts.ino(), facts.ctime(), facts.ctime_nsec()),
        }
    }
}

impl Watched {
    pub fn open(path: &Path, handles: &Arc<Handles>) -> io::Result<Arc<Self>> {
        let facts = fs::metadata(path)?;
        // Opening a pipe would wait for its writer.
        if !facts.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let (path, handle, handles) = (path.into(), Mutex::default(), handles.clone());
        let file = Self { path, stamp: facts.into(), handle, handles };
        file.handle().map(|_| Arc::new(file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In bytes.
    pub fn length(&self) -> u64 {
        self.stamp.length
    }

    /// Fails if the file has changed, or the path names another one or none.
    pub fn verify(&self) -> Result<()> {
        match fs::metadata(&self.path).map(Stamp::from) {
            Ok(stamp) if stamp == self.stamp => Ok(()),
            _ => Err(Error::new("the file changed while it was read").in_file(&self.path)),
        }
    }

    /// The whole file, to be read in order.
    pub fn stream(self: &Arc<Self>) -> BufReader<Stream> {
        BufReader::new(Stream { file: self.clone(), position: 0 })
    }

    fn handle(&self) -> io::Result<Arc<File>> {
        let mut own = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = own.upgrade() {
            return Ok(file);
        }
        self.verify().map_err(io::Error::other)?;
        let file = Arc::new(File::open(&self.path)?);
        *own = Arc::downgrade(&file);
        let mut all = self.handles.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() == MOST_HANDLES {
            all.pop_front();
        }
        all.push_back(file.clone());
        Ok(file)
    }
}

/// Bytes that can be read in any order.
pub trait ReadAt: Send + Sync {
    /// Fills `out` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()>;
}

impl ReadAt for Watched {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let read = self.handle().and_then(|file| {
            read_exact_at(&file, offset, out)?;
            let is_unchanged = Stamp::from(file.metadata()?) == self.stamp;
            is_unchanged.then_some(()).ok_or_else(|| io::Error::other("it has changed"))
        });
        read.or_else(|cause| self.verify().and(Err(Error::unreadable(cause).in_file(&self.path))))
    }
}

/// A temporary file of this process.
impl ReadAt for File {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        read_exact_at(self, offset, out).map_err(Error::unreadable)
    }
}

/// A [`Watched`] file with a position.
pub struct Stream {
    file: Arc<Watched>,
    position: u64,
}

impl Read for Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let left = self.file.length().saturating_sub(self.position);
        let length = left.min(out.len() as u64) as usize;
        self.file.read_at(self.position, &mut out[..length]).map_err(io::Error::other)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.file.length().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset)
}

#[cfg(unix)]
pub fn write_all_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

/// Has the system begin to write `file` to the disk, and drop from its cache what is there already.
/// The disk then works beside the caller, and the file does not push others out of the cache.
pub fn leave_to_the_disk(file: &File) {
    // It is only advice.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    let _ = file;
}

/// Other systems move the file's position, so the threads take turns.
#[cfg(not(unix))]
fn at(mut file: &File, offset: u64, job: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    file.seek(SeekFrom::Start(offset)).and_then(|_| job(file))
}

#[cfg(not(unix))]
fn read_exact_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    at(file, offset, |mut file| file.read_exact(out))
}

#[cfg(not(unix))]
pub fn write_all_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    at(file, offset, |mut file| io::Write::write_all(&mut file, bytes))
}
