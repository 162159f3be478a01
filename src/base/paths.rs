//! Path manipulation without file system access.

use std::path::{Component, Path, PathBuf};

/// Returns whether `path` has one of `extensions`, compared case-insensitively.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|actual| extensions.iter().any(|expected| actual.eq_ignore_ascii_case(expected)))
}

/// Resolves each `..` in `path` lexically. Leading `..` components of a relative path are preserved.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && (normalized.has_root() || normalized.file_name().is_some()) {
            normalized.pop();
        } else {
            normalized.push(part);
        }
    }
    normalized
}

/// Returns `path` relative to `directory`, with `/` as the separator.
pub fn make_relative_path(directory: &Path, path: &Path) -> String {
    let common_count = directory.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = directory.components().skip(common_count).map(|_| "..".into());
    let down = path.components().skip(common_count).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
