//! Reads files from disk and records each requested path for the file watcher.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fonts::{SystemFonts, read_font};
use super::git_ignore::GitIgnore;
use super::root::ReadRoot;
use super::stamp::compute_stamp;
use crate::base::assets::{Asset, Assets, Bytes, InstalledFonts, ReadSeek};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits::{self, Limit};
use crate::base::paths::{make_relative_path, normalize_path};
use crate::base::source::{Snapshot, Source, decode_utf8};

/// The file that represents an opened directory. It need not exist.
const DIRECTORY_SUMMARY: &str = "SUMMARY.md";

/// The state of a path when it was read.
#[derive(Clone, Debug)]
enum PathState {
    Text(Arc<str>),
    /// A directory's entry names.
    Names(Option<Vec<String>>),
    /// The metadata hash of any other file, or `None` if the file was missing.
    Stamp(Option<u64>),
}

/// The location of the opened file.
#[derive(Clone, Debug, Default)]
struct Location {
    /// The absolute path as supplied by the user, which may be a symbolic link.
    requested_path: PathBuf,
    /// The canonical path of the file's directory.
    directory: PathBuf,
    /// The file's directory as displayed in messages.
    display_directory: PathBuf,
    name: String,
    /// The read root, or `None` for an in-memory sketch, which can read only fonts.
    root: Option<ReadRoot>,
}

#[derive(Clone, Debug)]
pub struct Disk {
    location: Arc<Location>,
    /// Cache of the texts that were read, so that all callers get the same contents.
    texts: Snapshot,
    path_states: BTreeMap<PathBuf, PathState>,
    /// The ignore-rule matcher, created on first use.
    git_ignore: Option<GitIgnore>,
}

impl Disk {
    pub fn from_path(path: &Path, root: Option<&Path>) -> Result<Self> {
        let make_error = |error| Diagnostic::io("open", path, error);
        let mut canonical = path.canonicalize().map_err(make_error)?;
        let mut requested_path = std::path::absolute(path).map_err(make_error)?;
        let mut display_directory = path.parent().filter(|_| !path.is_symlink());
        if canonical.is_dir() {
            canonical.push(DIRECTORY_SUMMARY);
            requested_path.push(DIRECTORY_SUMMARY);
            display_directory = Some(path);
        }
        let (Some(directory), Some(name)) =
            (canonical.parent(), canonical.file_name().and_then(|name| name.to_str()))
        else {
            return Err(Diagnostic::io("open", path, "the path does not end in a valid UTF-8 file name"));
        };
        let root = match root {
            Some(root) => ReadRoot::Explicit(
                root.canonicalize().map_err(|error| Diagnostic::io("open the root", root, error))?,
            ),
            None => ReadRoot::from_directory(directory),
        };
        let display_directory = display_directory.unwrap_or(directory).into();
        Ok(Self::from_location(Location {
            requested_path,
            directory: directory.into(),
            display_directory,
            name: name.into(),
            root: Some(root),
        }))
    }

    /// Creates an instance for an in-memory sketch named `name`.
    pub fn without_directory(name: &str) -> Self {
        Self::from_location(Location { name: name.into(), ..Location::default() })
    }

    fn from_location(location: Location) -> Self {
        Self {
            location: Arc::new(location),
            texts: Snapshot::new(),
            path_states: BTreeMap::new(),
            git_ignore: None,
        }
    }

    /// Returns an instance for the same location with empty caches.
    pub fn reopen_location(&self) -> Self {
        let mut location = Location::clone(&self.location);
        // A symbolic link in the path may have been retargeted.
        let canonical = location
            .requested_path
            .canonicalize()
            .ok()
            .filter(|canonical| canonical.ends_with(&location.name));
        if let Some(directory) =
            canonical.as_deref().and_then(Path::parent).filter(|current| *current != location.directory)
        {
            location.directory = directory.into();
            if !matches!(location.root, Some(ReadRoot::Explicit(_))) {
                location.root = Some(ReadRoot::from_directory(directory));
            }
        }
        Self::from_location(location)
    }

    /// Returns the canonical path of the opened file, or `None` if it is in memory.
    pub fn get_canonical_path(&self) -> Option<PathBuf> {
        self.location.root.as_ref().map(|_| self.location.directory.join(&self.location.name))
    }

    /// Returns the path of the file `name` as displayed in messages.
    pub fn to_display_path(&self, name: &str) -> PathBuf {
        self.location.display_directory.join(name)
    }

    /// Resolves `path` in the file `from` to a name, without following symbolic links.
    pub fn resolve_lexical_name(&self, from: &Path, path: &str) -> String {
        make_relative_path(&self.location.directory, &normalize_path(&self.resolve_relative_path(from, path)))
    }

    /// Returns the unnormalized contents of the file `name`, if it has been read.
    pub fn get_saved_text(&self, name: &str) -> Option<&Arc<str>> {
        self.texts.get(name)
    }

    /// Yields every requested path, including missing ones.
    pub fn iter_watched_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.path_states.iter().map(|(path, state)| match state {
            // A trailing separator marks a directory whose entries are watched.
            PathState::Names(_) => path.join(""),
            PathState::Text(_) | PathState::Stamp(_) => path.clone(),
        })
    }

    /// Yields the display paths of the requested files that exist.
    pub fn iter_existing_files(&self) -> impl Iterator<Item = PathBuf> {
        let files = self
            .path_states
            .keys()
            .filter_map(|path| path.canonicalize().ok())
            .filter(|canonical| canonical.is_file());
        files.map(|canonical| self.to_display_path(&make_relative_path(&self.location.directory, &canonical)))
    }

    /// Adds the texts and path states that `other` has read.
    pub fn merge_reads(&mut self, other: &Self) {
        self.texts.extend(other.texts.clone());
        self.path_states.extend(other.path_states.clone());
    }

    /// Returns whether any requested path has changed since it was read.
    pub fn has_changed(&self) -> bool {
        self.path_states.iter().any(|(path, state)| match state {
            PathState::Text(text) => {
                !read_text(path, path, limits::LESSON_BYTES).is_ok_and(|current| *current == **text)
            }
            PathState::Names(names) => list_visible_names(path).ok() != *names,
            PathState::Stamp(previous) => compute_stamp(path) != *previous,
        })
    }

    /// Returns whether a previously non-empty text is missing or empty, which happens during a save.
    pub fn is_save_in_progress(&self) -> bool {
        self.path_states.iter().any(|(path, state)| {
            let had_content = matches!(state, PathState::Text(text) if !text.is_empty());
            had_content && !fs::metadata(path).is_ok_and(|current| current.len() > 0)
        })
    }

    fn resolve_relative_path(&self, from: &Path, path: &str) -> PathBuf {
        let from = from.strip_prefix(&self.location.display_directory).unwrap_or(from);
        self.location.directory.join(from).with_file_name("").join(path)
    }

    /// Resolves `path` in the file `from` to a canonical path, and checks that it is inside the root.
    fn resolve_path_in_root(&mut self, from: &Path, path: &str) -> Result<PathBuf> {
        let Some(root) = &self.location.root else {
            return Err(Diagnostic::error(format!("cannot read `{path}` from an in-memory sketch")));
        };
        let requested = self.resolve_relative_path(from, path);
        self.path_states
            .entry(requested.clone())
            .or_insert_with(|| PathState::Stamp(compute_stamp(&requested)));
        let missing = |error| {
            Diagnostic::io("read", &self.to_display_path(&self.resolve_lexical_name(from, path)), error)
        };
        let canonical = requested.canonicalize().map_err(missing)?;
        if Some(&canonical) != self.get_canonical_path().as_ref() {
            root.check_access(&canonical, path, &self.location.directory)?;
        }
        Ok(canonical)
    }

    fn load_source(&mut self, name: String, path: PathBuf, limit: Limit) -> Result<Source> {
        let file = self.to_display_path(&name);
        let text = match self.texts.get(&name) {
            Some(text) => Arc::clone(text),
            None => {
                // Records the stamp first, so that a failed read is retried when the file changes.
                self.path_states.insert(path.clone(), PathState::Stamp(compute_stamp(&path)));
                read_text(&path, &file, limit)?.into()
            }
        };
        self.path_states.insert(path, PathState::Text(Arc::clone(&text)));
        let source = Source::from_file(name.clone(), file, &text);
        self.texts.insert(name, text);
        Ok(source)
    }
}

impl Assets for Disk {
    fn get_opened_name(&self) -> &str {
        &self.location.name
    }

    fn get_opened_path(&self) -> PathBuf {
        self.to_display_path(&self.location.name)
    }

    fn read_opened_text(&mut self, limit: Limit) -> Result<Source> {
        self.load_source(self.location.name.clone(), self.location.requested_path.clone(), limit)
    }

    fn read_text(&mut self, from: &Path, path: &str) -> Result<Source> {
        let canonical = self.resolve_path_in_root(from, path)?;
        self.load_source(
            make_relative_path(&self.location.directory, &canonical),
            self.resolve_relative_path(from, path),
            limits::SKETCH_BYTES,
        )
    }

    fn find_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        let read = |path: &Path| match fs::read(path) {
            Ok(bytes) => Ok(Arc::new(bytes) as Bytes),
            Err(error) => Err(Diagnostic::io("read", path, error)),
        };
        make_asset(self.resolve_path_in_root(from, path)?, "read", read)
    }

    fn list_directory(&mut self, from: &Path, directory: &str) -> Result<Vec<String>> {
        let canonical = self.resolve_path_in_root(from, directory)?;
        let names = list_visible_names(&canonical).map_err(|error| Diagnostic::io("read", &canonical, error));
        self.path_states
            .insert(self.resolve_relative_path(from, directory), PathState::Names(names.clone().ok()));
        names
    }

    fn is_git_ignored(&mut self, from: &Path, path: &str) -> bool {
        let absolute_path = normalize_path(&self.resolve_relative_path(from, path));
        let matcher = self.git_ignore.get_or_insert_with(|| GitIgnore::new(&self.location.directory));
        for file in matcher.list_rule_files(&absolute_path) {
            self.path_states.entry(file).or_insert_with_key(|file| PathState::Stamp(compute_stamp(file)));
        }
        matcher.is_ignored(&absolute_path, path.ends_with('/'))
    }

    fn find_font_file(&mut self, from: &Path, path: &str) -> Result<Asset> {
        let in_home = path.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        let requested = in_home.unwrap_or_else(|| self.resolve_relative_path(from, path));
        self.path_states.insert(requested.clone(), PathState::Stamp(compute_stamp(&requested)));
        make_asset(requested, "read the font", read_font)
    }

    fn get_installed_fonts(&self) -> Arc<dyn InstalledFonts> {
        Arc::new(SystemFonts::default())
    }
}

fn make_asset(path: PathBuf, action: &str, read: fn(&Path) -> Result<Bytes>) -> Result<Asset> {
    let metadata = path.metadata().map_err(|error| Diagnostic::io(action, &path, error))?;
    if !metadata.is_file() {
        return Err(Diagnostic::io(action, &path, "it is not a file"));
    }
    let byte_count = metadata.len() as usize;
    let version = compute_stamp(&path).unwrap_or_default();
    let reader_path = path.clone();
    let reader = move || {
        limits::FILE_BYTES.check_amount(byte_count, reader_path.display())?;
        read(&reader_path)
    };
    let opened_path = path.clone();
    let opener = move || match File::open(&opened_path) {
        Ok(file) => Ok(Box::new(file) as Box<dyn ReadSeek>),
        Err(error) => Err(Diagnostic::io("read", &opened_path, error)),
    };
    Ok(Asset {
        path,
        byte_count,
        version,
        reader: Arc::new(reader),
        opener: Arc::new(opener),
        video_probe: super::video::probe_video,
    })
}

fn list_visible_names(directory: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let Ok(name) = entry.file_name().into_string() else { continue };
        let file_type = entry.file_type()?;
        let links_to_directory = file_type.is_symlink() && entry.path().is_dir();
        if !name.starts_with('.') && !links_to_directory {
            names.push(if file_type.is_dir() { name + "/" } else { name });
        }
    }
    names.sort_unstable();
    Ok(names)
}

/// Reads a UTF-8 file of at most `limit` bytes. Errors name it `display_path`.
pub fn read_text(path: &Path, display_path: &Path, limit: Limit) -> Result<String> {
    let make_error = |error| Diagnostic::io("read", display_path, error);
    // Opening a FIFO would block indefinitely.
    let metadata = fs::metadata(path).map_err(make_error)?;
    if !metadata.is_file() {
        return Err(Diagnostic::io("read", display_path, "it is not a file"));
    }
    limit.check_amount(metadata.len() as usize, display_path.display())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)
        .and_then(|file| file.take(limit.max as u64).read_to_end(&mut bytes))
        .map_err(make_error)?;
    decode_utf8(bytes, display_path)
}
