//! The user data directory, which stores history and unsaved text for each opened file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::base::diagnostic::{Diagnostic, Result};

#[derive(Clone)]
pub struct DataDirectory(pub PathBuf);

impl DataDirectory {
    pub fn for_current_user() -> Result<Self> {
        let missing = || {
            Diagnostic::error("cannot find the user data directory, which stores history and unsaved text")
        };
        Ok(Self(dirs::data_dir().ok_or_else(missing)?.join("glyphtoy")))
    }

    pub fn get_history_path(&self) -> PathBuf {
        self.0.join("history")
    }

    pub fn get_unsaved_path(&self) -> PathBuf {
        self.0.join("unsaved")
    }
}

/// Returns the name of the storage subdirectory for the file `opened`.
pub fn format_directory_name(opened: &Path) -> String {
    let name: String = opened.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
    let hash = xxhash_rust::xxh3::xxh3_64(opened.to_string_lossy().as_bytes());
    format!("{name}-{hash:016x}")
}

/// Creates a directory with mode 0700, so that other users cannot read it.
pub fn create_private_directory(directory: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)
}
