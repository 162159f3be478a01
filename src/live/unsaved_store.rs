//! Persists unsaved text in the user data directory, so that it survives any exit or crash.
//!
//! Each opened file has a directory, with one JSON file for each window that has unsaved text. The window holds a
//! lock on a sibling file. Text that is not locked is orphaned, and the next window recovers it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::background::catch_panic;
use super::data_directory::{self, DataDirectory};
use super::unsaved::{UnsavedText, UnsavedTexts};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths::normalize_path;
use crate::base::source::Snapshot;
use crate::system::files::Files;
use crate::system::{cleanup, output};

const FORMAT: u32 = 1;
/// The delay before a failed write is retried.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
struct StoredUnsaved {
    format: u32,
    /// The opened file. The names in `files` are relative to its directory.
    path: String,
    files: UnsavedTexts,
}

impl StoredUnsaved {
    fn from_file(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok().filter(|stored: &Self| stored.format == FORMAT)
    }
}

/// Returns the JSON files in `directories`, newest first.
fn list_stored_files(directories: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = directories.into_iter().flat_map(list_directory).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort_by(|left, right| right.file_name().cmp(&left.file_name()));
    paths
}

fn list_directory(directory: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// This window's JSON file in the directory.
struct UnsavedFile {
    path: PathBuf,
    opened: String,
    /// The file lock, acquired at the first write.
    lock: Option<File>,
}

impl UnsavedFile {
    /// Returns the newest orphaned file with its texts, or else a new file that is not yet created.
    fn recover_or_create_file(directory: &Path, opened: String) -> (Self, UnsavedTexts) {
        if let Some(found) =
            list_stored_files([directory.into()]).into_iter().find_map(Self::lock_and_read_file)
        {
            return found;
        }
        let name = format!("{}-{}.json", jiff::Timestamp::now().as_microsecond(), std::process::id());
        (Self { path: directory.join(name), opened, lock: None }, UnsavedTexts::default())
    }

    /// Locks and reads the file at `path`. Returns `None` if another window holds the lock, or if the format is
    /// unknown.
    fn lock_and_read_file(path: PathBuf) -> Option<(Self, UnsavedTexts)> {
        let lock = acquire_lock(&path).ok()?;
        let stored = StoredUnsaved::from_file(&path)?;
        Some((Self { path, opened: stored.path, lock: Some(lock) }, stored.files))
    }

    fn write_texts(&mut self, files: UnsavedTexts) -> Result<()> {
        #[cfg(test)]
        super::background::trigger_fail_point("store", &files.to_snapshot());
        if files.0.is_empty() {
            if self.lock.take().is_some() {
                cleanup::remove_path(&self.path);
                cleanup::remove_path(&self.path.with_extension("lock"));
            }
            return Ok(());
        }
        if self.lock.is_none() {
            let lock = data_directory::create_private_directory(&self.path.with_file_name(""))
                .and_then(|()| acquire_lock(&self.path));
            self.lock =
                Some(lock.map_err(|error| Diagnostic::io("store unsaved text in", &self.path, error))?);
        }
        let stored = StoredUnsaved { format: FORMAT, path: self.opened.clone(), files };
        output::write_files_durably([(
            &self.path,
            serde_json::to_vec_pretty(&stored).expect("StoredUnsaved serializes to JSON"),
        )])
    }
}

/// Acquires the lock for `path`. The OS releases it when the process exits.
fn acquire_lock(path: &Path) -> std::io::Result<File> {
    let lock = File::create(path.with_extension("lock"))?;
    lock.try_lock()?;
    Ok(lock)
}

/// The texts to store, with an optional reply channel for the result.
type StoreUpdate = (UnsavedTexts, Option<Sender<Result<()>>>);

/// Stores unsaved text on a background thread, so that disk I/O does not block the caller.
pub struct UnsavedStore {
    /// The latest texts that were sent to the thread.
    texts: UnsavedTexts,
    /// The root directory of unsaved texts, and the path of this window's opened file. `None` if either is
    /// unavailable.
    search_paths: Option<(PathBuf, PathBuf)>,
    /// The files that [`Self::recover_texts`] has already searched for.
    searched_names: HashSet<String>,
    updates: Sender<StoreUpdate>,
    thread: Option<JoinHandle<()>>,
}

impl UnsavedStore {
    /// Opens the store with any text orphaned by an earlier window. `report` receives the first of consecutive
    /// write errors.
    pub fn open_store(
        files: &Files,
        data: &Result<DataDirectory>,
        report: impl Fn(Diagnostic) + Send + 'static,
    ) -> Self {
        let opened = files.get_canonical_path().unwrap_or_else(|| files.name().into());
        let root = data.clone().map(|data| data.get_unsaved_path());
        let directory = root.clone().map(|root| root.join(data_directory::format_directory_name(&opened)));
        let found = directory.map(|directory| {
            UnsavedFile::recover_or_create_file(&directory, opened.to_string_lossy().into())
        });
        let texts = found.as_ref().map_or_default(|(_, texts)| texts.clone());
        let (updates, queue) = channel();
        let thread = std::thread::spawn(move || write_updates(found.map(|(file, _)| file), &queue, report));
        let search_paths = root.ok().zip(files.get_canonical_path());
        Self { texts, search_paths, searched_names: HashSet::new(), updates, thread: Some(thread) }
    }

    pub fn texts(&self) -> &UnsavedTexts {
        &self.texts
    }

    pub fn update_texts(&mut self, texts: UnsavedTexts) {
        if texts != self.texts {
            self.texts = texts.clone();
            let _ = self.updates.send((texts, None));
        }
    }

    /// Stores `texts`, and blocks until they are written to disk.
    pub fn flush_texts(&mut self, texts: UnsavedTexts) -> Result<()> {
        self.texts = texts.clone();
        let (reply, result) = channel();
        let _ = self.updates.send((texts, Some(reply)));
        result.recv().unwrap_or_else(|_| {
            Err(Diagnostic::error("cannot flush unsaved text: the writer thread has terminated"))
        })
    }

    /// Moves orphaned text for any of the `saved` files into this store, regardless of which file its window had
    /// opened. Returns the recovered texts.
    pub fn recover_texts(&mut self, saved: &Snapshot) -> UnsavedTexts {
        let mut recovered = UnsavedTexts::default();
        let is_new = |name: &&String| !self.searched_names.contains(*name);
        let names: Vec<&String> = saved.keys().filter(is_new).collect();
        let Some((root, opened)) = self.search_paths.clone().filter(|_| !names.is_empty()) else {
            return recovered;
        };
        self.searched_names.extend(names.iter().copied().cloned());
        let find_local_name = |stored_opened: &str, stored_name: &str, unsaved: &UnsavedText| {
            let stored_path = normalize_path(&Path::new(stored_opened).with_file_name(stored_name));
            // Text from a renamed directory is matched by its file name and base contents.
            let is_orphan = stored_path.is_absolute() && !stored_path.with_file_name("").exists();
            names.iter().copied().find(|&name| {
                let is_moved = is_orphan
                    && stored_path.file_name() == Path::new(name).file_name()
                    && saved[name] == unsaved.base;
                is_moved || stored_path == normalize_path(&opened.with_file_name(name))
            })
        };
        for path in list_stored_files(list_directory(root)) {
            let has_match = |stored: StoredUnsaved| {
                stored
                    .files
                    .0
                    .iter()
                    .any(|(name, unsaved)| find_local_name(&stored.path, name, unsaved).is_some())
            };
            let matching_path = StoredUnsaved::from_file(&path).is_some_and(has_match).then_some(path);
            let Some((mut file, mut remaining)) = matching_path.and_then(UnsavedFile::lock_and_read_file)
            else {
                continue;
            };
            let mut merged = self.texts.clone();
            remaining.0.retain(|name, unsaved| {
                let local_name = find_local_name(&file.opened, name, unsaved);
                let Some(name) = local_name.filter(|name| !merged.0.contains_key(*name)) else { return true };
                merged.0.insert(name.clone(), unsaved.clone());
                recovered.0.insert(name.clone(), unsaved.clone());
                false
            });
            // If either write fails, the text stays in the other window's file too.
            let _ = self.flush_texts(merged).and_then(|()| file.write_texts(remaining));
        }
        recovered
    }

    /// Ends the thread, which releases the lock on this window's file.
    pub fn close_store(&mut self) {
        self.updates = channel().0;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Writes the newest update in `queue` to `file`, and retries a failed write until the next update arrives.
fn write_updates(mut file: Result<UnsavedFile>, queue: &Receiver<StoreUpdate>, report: impl Fn(Diagnostic)) {
    let mut texts = UnsavedTexts::default();
    let mut is_failing = false;
    loop {
        let mut reply = None;
        match queue.recv_timeout(if is_failing { RETRY_INTERVAL } else { Duration::MAX }) {
            // The sender of an update with a reply is blocked, so no later update replaces it.
            Ok(update) => (texts, reply) = queue.try_iter().last().unwrap_or(update),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        let result = match &mut file {
            Ok(file) => catch_panic("storing unsaved text", || file.write_texts(texts.clone())),
            Err(_) if texts.0.is_empty() => Ok(()),
            Err(error) => Err(error.clone()),
        };
        let was_failing = std::mem::replace(&mut is_failing, result.is_err());
        match (reply, result) {
            (Some(reply), result) => drop(reply.send(result)),
            (None, Err(error)) if !was_failing => report(error),
            (None, _) => {}
        }
    }
}

/// Format 1 is released: this test's text must never change.
#[test]
fn format_1_is_recovered_once_and_newer_formats_are_ignored() {
    let directory = tempfile::tempdir().unwrap();
    let json = r#"{"format": 1, "path": "/a.glsl", "files": {"a.glsl": {"base": "a\r\n", "text": "b\n"}}}"#;
    fs::write(directory.path().join("1-1.json"), json).unwrap();
    fs::write(directory.path().join("2-1.json"), json.replace(": 1,", ": 99,")).unwrap();
    let (mut first, recovered) = UnsavedFile::recover_or_create_file(directory.path(), "/a.glsl".into());
    assert_eq!(&*recovered.to_file_contents()["a.glsl"], "b\r\n");
    assert!(UnsavedFile::recover_or_create_file(directory.path(), "/a.glsl".into()).1.0.is_empty());
    first.write_texts(UnsavedTexts::default()).unwrap();
    assert!(!directory.path().join("1-1.json").exists() && directory.path().join("2-1.json").exists());
}
