//! Stores every saved version of a sketch or lesson in the user data directory.
//!
//! Each opened file has a directory. A version is an immutable JSON file there, named by its timestamp in
//! microseconds. Sidecar files mark it as compiled or pinned, and contain its thumbnail.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::data_directory::{self, DataDirectory};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Snapshot;
use crate::system::files::Files;
use crate::system::{cleanup, output};

const FORMAT: u32 = 1;
/// When either limit is exceeded, the oldest unpinned versions are deleted.
const MAX_VERSIONS: usize = 2000;
const MAX_BYTES: usize = 128 << 20;

const COMPILED: &str = "compiled";
const PINNED: &str = "pinned";
const THUMBNAIL: &str = "png";

pub type VersionId = u64;

#[derive(Serialize, Deserialize)]
struct StoredVersion {
    format: u32,
    /// Path of the opened file, for users who browse the directory.
    path: String,
    files: Snapshot,
}

#[derive(Clone, Debug)]
pub struct Version {
    pub id: VersionId,
    pub files: Arc<Snapshot>,
    pub is_compiled: bool,
    /// The pin's name, which may be empty. `None` if the version is not pinned.
    pub pin: Option<String>,
    pub thumbnail: Option<Arc<Path>>,
}

impl Version {
    /// Formats the save time, including the date unless it is today.
    pub fn format_timestamp(&self) -> String {
        let now = jiff::ZonedDateTime::now();
        let saved = jiff::Timestamp::from_microsecond(self.id.cast_signed())
            .unwrap_or_default()
            .to_zoned_datetime(now.time_zone().clone());
        saved.strftime(if saved.date() == now.date() { "%T" } else { "%F %R" }).to_string()
    }
}

/// Returns the root directory of all histories.
pub fn get_root_directory() -> Result<PathBuf> {
    Ok(DataDirectory::for_current_user()?.get_history_path())
}

pub struct History {
    directory: PathBuf,
    opened: PathBuf,
    /// Cache of parsed version files. `None` marks a file that this release cannot parse and does not modify.
    snapshots: BTreeMap<VersionId, Option<Arc<Snapshot>>>,
    /// Versions, oldest first, as of the latest scan and this writer's later changes.
    versions: Vec<Version>,
    /// Token that this writer last wrote to the lock file. If the file still contains it, no other writer has
    /// changed the directory.
    write_token: Option<[u8; 8]>,
}

impl History {
    /// Opens the history of `files`. Returns `None` for an in-memory sketch.
    pub fn from_files(files: &Files) -> Result<Option<Self>> {
        let Some(opened) = files.get_canonical_path() else { return Ok(None) };
        Ok(Some(Self::new(&get_root_directory()?, opened)))
    }

    /// Returns the newest version that differs from `current`.
    pub fn find_previous_version(&mut self, current: &Snapshot) -> Option<Version> {
        self.scan_directory();
        self.versions.iter().rfind(|version| *version.files != *current).cloned()
    }

    pub fn new(root: &Path, opened: PathBuf) -> Self {
        Self {
            directory: root.join(data_directory::format_directory_name(&opened)),
            opened,
            snapshots: BTreeMap::new(),
            versions: Vec::new(),
            write_token: None,
        }
    }

    fn get_version_path(&self, id: VersionId, extension: &str) -> PathBuf {
        self.directory.join(format!("{id}.{extension}"))
    }

    fn list_file_names(&self) -> HashSet<String> {
        let entries = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    /// Returns the versions, oldest first, including those that other windows added before this writer's latest
    /// change.
    pub fn list_versions(&mut self) -> &[Version] {
        if self.write_token.is_none() {
            self.scan_directory();
        }
        &self.versions
    }

    fn scan_directory(&mut self) {
        let names = self.list_file_names();
        let ids = names.iter().filter_map(|name| name.strip_suffix(".json")?.parse().ok());
        let mut cached = std::mem::take(&mut self.snapshots);
        self.snapshots =
            ids.map(|id| (id, cached.remove(&id).unwrap_or_else(|| self.load_version(id)))).collect();
        let mut versions = Vec::new();
        for (&id, files) in &self.snapshots {
            let Some(files) = files.clone() else { continue };
            let find_sidecar = |extension| {
                names.contains(&format!("{id}.{extension}")).then(|| self.get_version_path(id, extension))
            };
            versions.push(Version {
                id,
                files,
                is_compiled: find_sidecar(COMPILED).is_some(),
                pin: find_sidecar(PINNED).map(|path| fs::read_to_string(path).unwrap_or_default()),
                thumbnail: find_sidecar(THUMBNAIL).map(Arc::from),
            });
        }
        self.versions = versions;
    }

    fn load_version(&self, id: VersionId) -> Option<Arc<Snapshot>> {
        let stored: StoredVersion =
            serde_json::from_slice(&fs::read(self.get_version_path(id, "json")).ok()?).ok()?;
        (stored.format == FORMAT).then(|| Arc::new(stored.files))
    }

    /// Acquires the writer lock, and rescans the directory if another writer has held it since. Two windows on one
    /// file both observe each save. The OS releases the lock when the process exits.
    fn lock_directory(&mut self) -> Result<File> {
        let previous_token = self.write_token.take();
        let token = RandomState::new().hash_one(std::process::id()).to_le_bytes();
        let replace_token = || {
            data_directory::create_private_directory(&self.directory)?;
            let mut lock = File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(self.directory.join("lock"))?;
            lock.lock()?;
            let mut found_token = Vec::new();
            lock.read_to_end(&mut found_token)?;
            lock.rewind()?;
            lock.write_all(&token)?;
            io::Result::Ok((lock, found_token))
        };
        let (lock, found_token) =
            replace_token().map_err(|error| Diagnostic::io("store history in", &self.directory, error))?;
        if previous_token.is_none_or(|previous| found_token != previous) {
            self.scan_directory();
            // Only the lock holder writes, so partial files are from a writer that was killed.
            for name in self.list_file_names().iter().filter(|name| name.ends_with(".partial")) {
                cleanup::remove_path(&self.directory.join(name));
            }
        }
        self.write_token = Some(token);
        Ok(lock)
    }

    /// Stores `files` as the newest version, unless they equal the current newest version.
    pub fn add_version(&mut self, files: &Snapshot) -> Result<VersionId> {
        #[cfg(test)]
        super::background::trigger_fail_point("history", files);
        let _lock = self.lock_directory()?;
        if let Some(newest) = self.versions.last()
            && *newest.files == *files
            && self.get_version_path(newest.id, "json").exists()
        {
            return Ok(newest.id);
        }
        let after_newest = self.snapshots.last_key_value().map_or(0, |(id, _)| id.saturating_add(1));
        let id = jiff::Timestamp::now().as_microsecond().cast_unsigned().max(after_newest);
        let stored = StoredVersion {
            format: FORMAT,
            path: self.opened.to_string_lossy().into(),
            files: files.clone(),
        };
        output::write_files_durably([(
            self.get_version_path(id, "json"),
            serde_json::to_vec_pretty(&stored).expect("StoredVersion serializes to JSON"),
        )])?;
        let files = Arc::new(stored.files);
        self.snapshots.insert(id, Some(Arc::clone(&files)));
        self.versions.push(Version { id, files, is_compiled: false, pin: None, thumbnail: None });
        self.prune_versions();
        Ok(id)
    }

    fn prune_versions(&mut self) {
        let mut byte_count = 0;
        let mut pruned_ids = BTreeSet::new();
        for (age, version) in self.versions.iter().rev().filter(|version| version.pin.is_none()).enumerate() {
            byte_count += version.files.values().map(|text| text.len()).sum::<usize>();
            let is_past_limit = age >= MAX_VERSIONS || (age > 0 && byte_count > MAX_BYTES);
            // A pin that was written without the lock is not in `versions`.
            if is_past_limit && !self.get_version_path(version.id, PINNED).exists() {
                for extension in ["json", COMPILED, THUMBNAIL] {
                    cleanup::remove_path(&self.get_version_path(version.id, extension));
                }
                self.snapshots.remove(&version.id);
                pruned_ids.insert(version.id);
            }
        }
        self.versions.retain(|version| !pruned_ids.contains(&version.id));
    }

    pub fn mark_compiled(&mut self, id: VersionId, thumbnail_png: Option<&[u8]>) -> Result<()> {
        let _lock = self.lock_directory()?;
        let Ok(index) = self.versions.binary_search_by_key(&id, |version| version.id) else { return Ok(()) };
        if let Some(png) = thumbnail_png {
            self.write_sidecar(id, THUMBNAIL, png)?;
            self.versions[index].thumbnail = Some(self.get_version_path(id, THUMBNAIL).into());
        }
        self.write_sidecar(id, COMPILED, &[])?;
        self.versions[index].is_compiled = true;
        Ok(())
    }

    /// Pins a version under `name`, or with `None` unpins it.
    pub fn set_pin(&mut self, id: VersionId, name: Option<&str>) -> Result<()> {
        let _lock = self.lock_directory()?;
        let Ok(index) = self.versions.binary_search_by_key(&id, |version| version.id) else { return Ok(()) };
        let path = self.get_version_path(id, PINNED);
        match name {
            Some(name) => self.write_sidecar(id, PINNED, name.as_bytes())?,
            None => fs::remove_file(&path).map_err(|error| Diagnostic::io("remove", &path, error))?,
        }
        self.versions[index].pin = name.map(String::from);
        Ok(())
    }

    fn write_sidecar(&self, id: VersionId, extension: &str, contents: &[u8]) -> Result<()> {
        let path = self.get_version_path(id, extension);
        fs::write(&path, contents).map_err(|error| Diagnostic::io("write", &path, error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_snapshot(text: &str) -> Snapshot {
        Snapshot::from([("a.glsl".into(), text.into())])
    }

    fn open_history(directory: &Path) -> History {
        History::new(directory, "/sketches/a.glsl".into())
    }

    #[test]
    fn concurrent_writers_store_each_save_once() {
        let directory = tempfile::tempdir().unwrap();
        for save in 0..10 {
            std::thread::scope(|scope| {
                for _ in 0..2 {
                    scope.spawn(|| {
                        open_history(directory.path())
                            .add_version(&create_snapshot(&save.to_string()))
                            .unwrap()
                    });
                }
            });
        }
        let stored: Vec<_> = open_history(directory.path())
            .list_versions()
            .iter()
            .map(|version| version.files["a.glsl"].to_string())
            .collect();
        assert_eq!(stored, (0..10).map(|save| save.to_string()).collect::<Vec<_>>());
    }

    /// A version file added without the lock is found only by a directory scan, so the test uses one to detect
    /// scans.
    #[test]
    fn directory_is_rescanned_only_after_another_writer_changes_it() {
        let directory = tempfile::tempdir().unwrap();
        let mut history = open_history(directory.path());
        let first_id = history.add_version(&create_snapshot("first")).unwrap();
        fs::copy(history.get_version_path(first_id, "json"), history.get_version_path(1, "json")).unwrap();
        let second_id = history.add_version(&create_snapshot("second")).unwrap();
        history.mark_compiled(second_id, Some(b"png")).unwrap();
        assert_eq!(history.list_versions().len(), 2);

        open_history(directory.path()).set_pin(first_id, Some("pin")).unwrap();
        history.add_version(&create_snapshot("third")).unwrap();
        let versions = history.list_versions();
        assert_eq!(versions.len(), 4);
        assert_eq!(versions[1].pin.as_deref(), Some("pin"));
        assert!(versions[2].is_compiled && versions[2].thumbnail.is_some());
    }

    /// Format 1 is released: this test's names and text must never change.
    #[test]
    fn reads_format_1_and_pruning_preserves_pins_and_newer_formats() {
        let directory = tempfile::tempdir().unwrap();
        let stored = directory.path().join("a.glsl-07d57b7986bf411a");
        fs::create_dir(&stored).unwrap();
        for id in 1..=MAX_VERSIONS + 3 {
            let json =
                format!(r#"{{"format": 1, "path": "/sketches/a.glsl", "files": {{"a.glsl": "{id}\r\n"}}}}"#);
            fs::write(stored.join(format!("{id}.json")), json).unwrap();
        }
        for (name, text) in [("1.pinned", ""), ("1.compiled", ""), ("2.json", r#"{"format": 99}"#)] {
            fs::write(stored.join(name), text).unwrap();
        }
        let mut history = open_history(directory.path());
        history.add_version(&create_snapshot("new")).unwrap();
        let versions = history.list_versions();
        assert_eq!(versions.len(), MAX_VERSIONS + 1);
        assert!(
            versions[0].pin.is_some()
                && versions[0].is_compiled
                && *versions[0].files == create_snapshot("1\r\n")
        );
        assert_eq!(versions[1].id, 5);
        assert!(stored.join("2.json").exists());
    }
}
