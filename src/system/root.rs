//! Restricts the files that a sketch or lesson may read, so that an untrusted one cannot publish private files.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum ReadRoot {
    /// The directory passed as `--root`, including its subdirectories.
    Explicit(PathBuf),
    /// The enclosing repository or the opened file's directory, including its subdirectories.
    Detected(PathBuf),
    /// The opened file's directory without its subdirectories, because it is or contains the home directory.
    NonRecursive(PathBuf),
}

impl ReadRoot {
    /// Returns the default root for a file in `directory`.
    pub fn from_directory(directory: &Path) -> Self {
        let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
        let contains_home = |candidate: &Path| home.as_ref().is_some_and(|home| home.starts_with(candidate));
        if contains_home(directory) {
            return Self::NonRecursive(directory.into());
        }
        let mut candidates = directory.ancestors().take_while(|ancestor| !contains_home(ancestor));
        Self::Detected(candidates.find(|ancestor| ancestor.join(".git").exists()).unwrap_or(directory).into())
    }

    /// Checks that the path `canonical` may be read by a file opened in `opened_directory`. Errors quote
    /// `source_path`.
    pub fn check_access(&self, canonical: &Path, source_path: &str, opened_directory: &Path) -> Result<()> {
        let (Self::Explicit(root) | Self::Detected(root) | Self::NonRecursive(root)) = self;
        let reject = |message: String| {
            Err(Diagnostic::error(message)
                .help("if you trust this file, set an enclosing root with `--root DIR`"))
        };
        if !canonical.starts_with(root) {
            return reject(format!("`{source_path}` is outside the root, {}", root.display()));
        }
        if matches!(self, Self::NonRecursive(_))
            && canonical != root
            && (canonical.parent() != Some(root) || canonical.is_dir())
        {
            let root = root.display();
            return reject(format!(
                "`{source_path}` is outside the root: subdirectories of {root} are excluded by default"
            ));
        }

        // The check for hidden directories skips the ancestors of the opened file.
        let shared =
            canonical.components().zip(opened_directory.components()).take_while(|(a, b)| a == b).count();
        let mut names = canonical.iter().skip(shared.max(root.components().count()));
        match names.find(|name| name.as_encoded_bytes().starts_with(b".")) {
            Some(hidden) => Err(Diagnostic::error(format!(
                "`{source_path}` resolves to {}, which is hidden",
                hidden.display()
            ))
            .help(
                "hidden files and directories are never read; move the file, or put `--root` inside the directory",
            )),
            None => Ok(()),
        }
    }
}
