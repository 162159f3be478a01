//! Shared memory that a worker writes frames to and its parent displays them from.
//!
//! The parent owns the memory, so the last valid frame survives a worker crash. Access is exclusive: the worker has
//! it from the request that names the memory until its reply or exit, and the parent has it at all other times.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::MmapMut;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};

const NAME: &str = "glyphtoy-frame";

/// The identifier with which a worker opens the shared memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedName {
    /// A unique serial number, since paths are reused.
    serial: u64,
    path: PathBuf,
}

impl SharedName {
    fn open_file(&self) -> Result<File> {
        File::options().read(true).write(true).open(&self.path).map_err(make_error)
    }
}

#[cfg(any(target_os = "linux", windows))]
type Backing = File;

/// Creates an anonymous memfd, so that no file remains however the process terminates.
#[cfg(target_os = "linux")]
fn create_backing() -> std::io::Result<(Backing, PathBuf)> {
    let file = File::from(rustix::fs::memfd_create(NAME, rustix::fs::MemfdFlags::CLOEXEC)?);
    let path = format!("/proc/{}/fd/{}", std::process::id(), std::os::fd::AsRawFd::as_raw_fd(&file));
    Ok((file, path.into()))
}

/// Creates a temporary file that Windows deletes on close, however the process terminates, and avoids flushing to
/// disk.
#[cfg(windows)]
fn create_backing() -> std::io::Result<(Backing, PathBuf)> {
    use std::os::windows::fs::OpenOptionsExt;
    use windows_sys::Win32::Storage::FileSystem::{FILE_ATTRIBUTE_TEMPORARY, FILE_FLAG_DELETE_ON_CLOSE};

    let mut options = File::options();
    options.write(true).create_new(true);
    options.attributes(FILE_ATTRIBUTE_TEMPORARY).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    let mut names = tempfile::Builder::new();
    let made = names.prefix(NAME).disable_cleanup(true).make(|path| options.open(path))?;
    let path = made.path().to_owned();
    Ok((made.into_file(), path))
}

#[cfg(not(any(target_os = "linux", windows)))]
type Backing = crate::system::cleanup::TemporaryPath;

#[cfg(not(any(target_os = "linux", windows)))]
fn create_backing() -> std::io::Result<(Backing, PathBuf)> {
    let create = || Ok(tempfile::NamedTempFile::with_prefix(NAME)?.into_temp_path().keep()?);
    let backing = Backing::create_path(create)?;
    let path = backing.path().to_owned();
    Ok((backing, path))
}

#[derive(Debug)]
pub struct SharedMemory {
    map: MmapMut,
    name: SharedName,
    _backing: Option<Backing>,
}

impl SharedMemory {
    pub fn new(byte_count: usize) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let (backing, path) = create_backing().map_err(make_error)?;
        let name = SharedName { serial: SERIAL.fetch_add(1, Ordering::Relaxed), path };
        Self::map_file(name, Some(byte_count), Some(backing))
    }

    pub fn open(name: &SharedName) -> Result<Self> {
        Self::map_file(name.clone(), None, None)
    }

    fn map_file(name: SharedName, new_length: Option<usize>, backing: Option<Backing>) -> Result<Self> {
        let file = name.open_file()?;
        new_length.map_or(Ok(()), |length| file.set_len(length as u64)).map_err(make_error)?;
        // SAFETY: the file is never resized again, and its two users never access it concurrently.
        let map = unsafe { MmapMut::map_mut(&file) }.map_err(make_error)?;
        Ok(Self { map, name, _backing: backing })
    }

    pub fn name(&self) -> &SharedName {
        &self.name
    }

    /// Opens a new handle to the backing file.
    pub fn open_file(&self) -> Result<File> {
        self.name.open_file()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.map
    }
}

fn make_error(cause: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot share memory with the worker process: {cause}"))
}
