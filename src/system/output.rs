//! Atomic file output.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::staging::Staged;
use crate::base::diagnostic::{Diagnostic, Result};

/// Writes `path` atomically, replacing any existing file.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let staged = Staged::create_file(path)?;
    fs::write(staged.path(), bytes).map_err(|error| Diagnostic::io("write", path, error))?;
    staged.commit()
}

/// Writes and syncs all `files` before committing any, for data that must survive a power failure.
pub fn write_files_durably(
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
) -> Result<()> {
    let mut ready = Vec::new();
    for (path, bytes) in files {
        ready.push(stage_synced_file(path.as_ref(), bytes.as_ref())?);
    }
    ready.into_iter().try_for_each(Staged::commit)
}

fn stage_synced_file(path: &Path, bytes: &[u8]) -> Result<Staged> {
    let staged = Staged::create_file(path)?;
    overwrite_file(staged.path(), bytes).map_err(|error| Diagnostic::io("write", path, error))?;
    Ok(staged)
}

fn overwrite_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Truncates after writing, so that the file is never empty.
    let mut file = File::options().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Rewrites the user's `files` in order, preserving each one's hard links and owner. If any is read-only, none is
/// changed.
pub fn rewrite_files(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Result<()> {
    let mut ready = Vec::new();
    for (path, bytes) in files {
        // Staging also verifies that the disk has space for the new text.
        let staged = stage_synced_file(path.as_ref(), bytes.as_ref())?;
        ready.push((staged, path, bytes));
    }
    for (staged, path, bytes) in ready {
        let path = path.as_ref();
        if renaming_loses_links_or_owner(staged.path(), path) {
            overwrite_file(path, bytes.as_ref()).map_err(|error| Diagnostic::io("write", path, error))?;
        } else {
            staged.commit()?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn renaming_loses_links_or_owner(new: &Path, old: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let (Ok(new), Ok(old)) = (new.metadata(), old.metadata()) else { return false };
    old.nlink() > 1 || old.uid() != new.uid() || old.gid() != new.gid()
}

/// Returns whether `old` exists, since the standard library cannot count hard links on this platform.
#[cfg(not(unix))]
fn renaming_loses_links_or_owner(_new: &Path, old: &Path) -> bool {
    old.exists()
}

/// Writes all of `files` or none. Their paths are relative to `directory`.
pub fn write_files<'a>(directory: &Path, files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<()> {
    let staged = Staged::create_directory(directory)?;
    for (name, bytes) in files {
        let path = staged.path().join(name);
        let result = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, bytes));
        result.map_err(|error| Diagnostic::io("write", &directory.join(name), error))?;
    }
    staged.commit()
}

/// Fails if anything exists at `path`, including a broken symbolic link.
pub fn check_unused(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(Diagnostic::error(format!("{} already exists", path.display()))
            .help("choose another path, or move the existing file"));
    }
    Ok(())
}

/// Fails if `output` is the same file as one of `inputs`, under any name or link.
pub fn check_not_an_input(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    // Comparing files opens them, and opening a FIFO would block.
    if !output.is_file() {
        return Ok(());
    }
    let is_output = |input: &&PathBuf| same_file::is_same_file(input, output).unwrap_or(false);
    match inputs.iter().find(is_output) {
        Some(input) => {
            let cause = format!("the sketch reads that file, as {}", input.display());
            Err(Diagnostic::io("write", output, cause).help("choose another output path"))
        }
        None => Ok(()),
    }
}

/// Returns an unused path in the directory of `near`: `name.extension`, or else `name-2.extension` and so on.
pub fn find_unused_path(near: &Path, name: &str, extension: &str) -> PathBuf {
    let mut path = near.with_file_name(name).with_added_extension(extension);
    let mut number = 1;
    while check_unused(&path).is_err() {
        number += 1;
        path = near.with_file_name(format!("{name}-{number}")).with_added_extension(extension);
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewriting_keeps_hard_links() {
        let directory = tempfile::tempdir().unwrap();
        let [first, second] = ["a", "b"].map(|name| directory.path().join(name));
        fs::write(&first, "the older text").unwrap();
        fs::hard_link(&first, &second).unwrap();
        rewrite_files([(&first, "newer")]).unwrap();
        assert_eq!(fs::read_to_string(second).unwrap(), "newer");
        assert_eq!(directory.path().read_dir().unwrap().count(), 2);
    }

    #[test]
    fn rewrite_changes_no_file_if_one_is_read_only() {
        let directory = tempfile::tempdir().unwrap();
        let paths = ["a", "b"].map(|name| directory.path().join(name));
        paths.iter().for_each(|path| fs::write(path, "old").unwrap());
        let mut permissions = paths[1].metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&paths[1], permissions).unwrap();
        let error = rewrite_files(paths.iter().map(|path| (path, "new"))).unwrap_err();
        assert!(error.message.contains("read-only"), "{error}");
        assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap()), ["old", "old"]);
    }
}
