//! Tracks the child processes and partial output that must be cleaned up at exit.
//!
//! Each owner's `Drop` normally does the cleanup. This registry handles Ctrl-C, which skips destructors.

use std::io;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::process_group::ProcessGroup;

#[derive(Default)]
pub struct CleanupRegistry {
    pub children: Vec<ProcessGroup>,
    paths: Vec<PathBuf>,
}

/// Locks the registry. Holding the guard also blocks the interrupt handler.
pub fn lock_registry() -> MutexGuard<'static, CleanupRegistry> {
    static REGISTRY: Mutex<CleanupRegistry> =
        Mutex::new(CleanupRegistry { children: Vec::new(), paths: Vec::new() });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills all child processes and removes all temporary paths. Hold the guard until exit so that no thread registers
/// more.
pub fn release_all_resources() -> MutexGuard<'static, CleanupRegistry> {
    let mut registry = lock_registry();
    for child in registry.children.drain(..) {
        child.terminate();
    }
    registry.paths.drain(..).for_each(|path| remove_path(&path));
    registry
}

/// A file or directory that is removed when this is dropped, and when the program ends or is interrupted.
#[derive(Debug)]
pub struct TemporaryPath(PathBuf);

impl TemporaryPath {
    /// Calls `create` and registers the resulting path, atomically with respect to interrupts.
    pub fn create_path(create: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Self> {
        let mut registry = lock_registry();
        let path = create()?;
        registry.paths.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Disables the removal and returns the path.
    pub fn into_path(self) -> PathBuf {
        self.unregister_path();
        std::mem::take(&mut ManuallyDrop::new(self).0)
    }

    fn unregister_path(&self) {
        lock_registry().paths.retain(|path| *path != self.0);
    }
}

impl Drop for TemporaryPath {
    fn drop(&mut self) {
        remove_path(&self.0);
        self.unregister_path();
    }
}

/// Removes the temporary file or directory at `path`, if it exists.
pub fn remove_path(path: &Path) {
    if std::fs::remove_file(path).is_ok() {
        return;
    }
    // Renames the directory first, so that other threads can no longer add files to it.
    let renamed = path.with_added_extension("partial");
    let directory = if std::fs::rename(path, &renamed).is_ok() { &renamed } else { path };
    let _ = std::fs::remove_dir_all(directory);
}
