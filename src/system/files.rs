//! File access with an overlay of in-memory texts, such as unsaved edits or an earlier version.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::Disk;
pub(crate) use super::disk::read_text;
pub(crate) use super::root::ReadRoot;
use crate::base::assets::{Asset, Assets, InstalledFonts};
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::limits::{self, Limit};
use crate::base::source::{Snapshot, Source};
use crate::sketch::Sketch;

/// The files of one sketch or lesson.
#[derive(Clone, Debug)]
pub struct Files {
    disk: Disk,
    unsaved: Snapshot,
    /// The texts that were read, from the disk or from `unsaved`.
    used: Snapshot,
}

impl Files {
    /// Opens the files of the sketch, lesson or book at `path`. Paths in its source must stay inside `root`, which
    /// defaults to the enclosing git repository, else the file's directory, but never to the whole home directory.
    pub fn open(path: &Path, root: Option<&Path>) -> Result<Self> {
        Ok(Self::new(Disk::from_path(path, root)?, Snapshot::new()))
    }

    /// Creates files for an in-memory sketch with the source `text`, which can read only fonts from disk.
    pub fn in_memory(name: &str, text: &str) -> Self {
        Self::new(Disk::without_directory(name), Snapshot::from([(name.into(), text.into())]))
    }

    fn new(disk: Disk, unsaved: Snapshot) -> Self {
        Self { disk, unsaved, used: Snapshot::new() }
    }

    /// Returns the same files with empty caches.
    pub(crate) fn reopen_files(&self) -> Self {
        self.with_snapshot(&self.unsaved)
    }

    /// Returns the same files with the texts of `snapshot` overlaid on the disk.
    pub(crate) fn with_snapshot(&self, snapshot: &Snapshot) -> Self {
        Self::new(self.disk.reopen_location(), snapshot.clone())
    }

    /// Returns the opened file's name.
    pub fn name(&self) -> &str {
        self.disk.get_opened_name()
    }

    /// Returns the canonical path of the opened file, or `None` if it is in memory.
    pub(crate) fn get_canonical_path(&self) -> Option<PathBuf> {
        self.disk.get_canonical_path()
    }

    /// Returns the path at which the text `name` is saved. Fails for an in-memory sketch.
    pub(crate) fn resolve_disk_path(&self, name: &str) -> Result<PathBuf> {
        let built_in = || {
            Diagnostic::error(format!(
                "cannot save built-in sketch `{name}`; run `glyphtoy new FILE` to create an editable sketch"
            ))
        };
        self.get_canonical_path().map(|opened| opened.with_file_name("").join(name)).ok_or_else(built_in)
    }

    /// Fails if the directory of the file `name` was moved or deleted, because a write would recreate it.
    pub(crate) fn check_directory_exists(&self, name: &str) -> Result<()> {
        let directory = self.resolve_disk_path(name).ok().and_then(|path| path.parent().map(Path::to_owned));
        directory.filter(|directory| !directory.is_dir()).map_or(Ok(()), |directory| {
            let error = Diagnostic::error(format!("the directory {} no longer exists", directory.display()));
            Err(error.help(format!("open {name} at its new location")))
        })
    }

    /// Returns the opened file's name, or the directory name for a book.
    pub(crate) fn get_title(&self) -> String {
        let book = self.get_canonical_path().filter(|_| self.name() == crate::lesson::SUMMARY);
        let directory_name = book.as_deref().and_then(Path::parent).and_then(Path::file_name);
        directory_name.map_or(self.name().into(), |name| name.to_string_lossy().into())
    }

    /// Returns the path of the file `name` as displayed in messages.
    pub(crate) fn to_display_path(&self, name: &str) -> PathBuf {
        self.disk.to_display_path(name)
    }

    /// Returns every text read so far.
    pub fn snapshot(&self) -> &Snapshot {
        &self.used
    }

    /// Reads the text `name` from disk, ignoring any unsaved version, and starts watching it.
    pub(crate) fn read_saved_text(&mut self, name: &str) -> Option<Arc<str>> {
        self.get_canonical_path()?;
        let source = if name == self.name() {
            self.disk.read_opened_text(limits::LESSON_BYTES)
        } else {
            self.disk.read_text(&self.get_opened_path(), name)
        };
        self.disk.get_saved_text(&source.ok()?.name).cloned()
    }

    /// Lists the display paths of all files that were read from disk.
    pub(crate) fn list_read_paths(&self) -> BTreeSet<PathBuf> {
        self.disk.iter_existing_files().collect()
    }

    /// Adds the texts and path states that `other` has read.
    pub(crate) fn merge_reads(&mut self, other: &Self) {
        self.disk.merge_reads(&other.disk);
        self.used.extend(other.used.clone());
    }

    /// Returns whether any requested path has changed since it was read.
    pub(crate) fn has_changed(&self) -> bool {
        self.disk.has_changed()
    }

    pub(super) fn disk(&self) -> &Disk {
        &self.disk
    }

    fn load_unsaved_source(&mut self, name: &str) -> Option<Source> {
        let text = self.unsaved.get(name)?;
        self.used.insert(name.into(), Arc::clone(text));
        Some(Source::from_file(name.into(), self.to_display_path(name), text))
    }

    /// Returns `saved`, or its unsaved version if a symbolic link resolved to a file with unsaved edits.
    fn select_current_source(&mut self, saved: Source) -> Source {
        if let Some(text) = self.disk.get_saved_text(&saved.name) {
            self.used.insert(saved.name.clone(), Arc::clone(text));
        }
        self.load_unsaved_source(&saved.name).unwrap_or(saved)
    }
}

impl Assets for Files {
    fn get_opened_name(&self) -> &str {
        self.disk.get_opened_name()
    }

    fn get_opened_path(&self) -> PathBuf {
        self.disk.get_opened_path()
    }

    fn read_opened_text(&mut self, limit: Limit) -> Result<Source> {
        let name = self.name().to_owned();
        if let Some(source) = self.load_unsaved_source(&name) {
            return Ok(source);
        }
        let saved = self.disk.read_opened_text(limit)?;
        Ok(self.select_current_source(saved))
    }

    fn read_text(&mut self, from: &Path, path: &str) -> Result<Source> {
        if let Some(source) = self.load_unsaved_source(&self.disk.resolve_lexical_name(from, path)) {
            return Ok(source);
        }
        let saved = self.disk.read_text(from, path)?;
        Ok(self.select_current_source(saved))
    }

    fn find_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        self.disk.find_file(from, path)
    }

    fn list_directory(&mut self, from: &Path, directory: &str) -> Result<Vec<String>> {
        self.disk.list_directory(from, directory)
    }

    fn is_git_ignored(&mut self, from: &Path, path: &str) -> bool {
        self.disk.is_git_ignored(from, path)
    }

    fn find_font_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        self.disk.find_font_file(from, path)
    }

    fn get_installed_fonts(&self) -> Arc<dyn InstalledFonts> {
        self.disk.get_installed_fonts()
    }
}

impl Sketch {
    /// Reads the sketch in `path`, under the default root.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Failure> {
        let path = path.as_ref();
        if path.is_dir() {
            return Err(Diagnostic::io("open", path, "it is a directory").into());
        }
        Self::read(&mut Files::open(path, None)?)
    }

    /// Reads the sketch that `files` was opened on.
    pub fn read(files: &mut Files) -> Result<Self, Failure> {
        Self::from_assets(files)
    }
}
