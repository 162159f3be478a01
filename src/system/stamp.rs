//! Detects changes to files and directories from their metadata.

use std::fs::Metadata;
use std::path::Path;

use crate::base::key::compute_key;

/// Returns a hash that changes when the file or a symbolic link in its path does, or `None` if it is missing.
pub fn compute_stamp(path: &Path) -> Option<u64> {
    let canonical = path.canonicalize().ok()?;
    let metadata = canonical.metadata().ok()?;
    Some(compute_key((
        &canonical,
        metadata.len(),
        metadata.modified().ok(),
        hash_change_state(&canonical, &metadata),
    )))
}

/// Hashes the inode and ctime. Copying and unpacking can restore a file's mtime, but not its ctime.
#[cfg(unix)]
fn hash_change_state(_path: &Path, metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    compute_key((metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
}

/// Hashes the contents, since this platform has no ctime.
#[cfg(not(unix))]
fn hash_change_state(path: &Path, metadata: &Metadata) -> u64 {
    compute_key(metadata.is_file().then(|| std::fs::read(path).ok()))
}

/// Returns a hash that changes when the directory is replaced, or `None` if it is missing.
pub fn compute_directory_id(directory: &Path) -> Option<u64> {
    let metadata = directory.metadata().ok()?;
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let number = 0;
    Some(compute_key((number, metadata.created().ok())))
}
