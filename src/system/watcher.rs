//! Waits for changes to the files that were read.
//!
//! Editors save in place, by rename, or by moving the old file first, so directories are watched instead of files,
//! and an event only triggers a comparison of contents. The watcher also polls, since network and WSL mounts and
//! the replacement of an ancestor directory produce no events.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf, is_separator};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::files::Files;
use super::stamp::compute_directory_id;
use crate::base::diagnostic::{Diagnostic, Result};

/// Debounce delay for a file that is still open for writing. Only Linux reports when it is closed.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 60 } else { 4 });
/// How long a file may be missing or empty before that is treated as a change.
const SAVE_TIMEOUT: Duration = Duration::from_millis(400);
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(300);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(3);
/// The poll interval as a multiple of one poll's duration, within the bounds above.
const POLL_INTERVAL_FACTOR: u32 = 300;

enum WatcherSignal<Message> {
    Files(notify::Event),
    Message(Message),
}

/// Interrupts a [`Watcher`] from another thread.
#[derive(Clone)]
pub struct Messenger<Message>(Sender<WatcherSignal<Message>>);

impl<Message> Messenger<Message> {
    pub fn send_message(&self, message: Message) {
        // The receiver lives until the watcher's thread is told to stop.
        let _ = self.0.send(WatcherSignal::Message(message));
    }
}

pub struct Watcher<Message> {
    native: RecommendedWatcher,
    /// The watched directories, each with its id at the time that it was registered.
    directories: BTreeMap<PathBuf, Option<u64>>,
    sender: Sender<WatcherSignal<Message>>,
    signals: Receiver<WatcherSignal<Message>>,
}

/// The paths whose events trigger a check.
#[derive(Default)]
struct WatchedPaths {
    files: BTreeSet<PathBuf>,
    listed_directories: BTreeSet<PathBuf>,
}

impl WatchedPaths {
    fn are_affected_by(&self, event: &notify::Event) -> bool {
        let affects = |changed: &PathBuf| {
            let is_listed =
                changed.parent().is_some_and(|directory| self.listed_directories.contains(directory));
            is_listed || self.files.iter().any(|file| file.starts_with(changed))
        };
        event.paths.is_empty() || event.paths.iter().any(affects)
    }
}

impl<Message: Send + 'static> Watcher<Message> {
    pub fn new() -> Result<Self> {
        let (sender, signals) = channel();
        let events = sender.clone();
        let native = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // An error may mean lost events. An event with no paths triggers a check of all files.
            let _ = events.send(WatcherSignal::Files(event.unwrap_or_default()));
        });
        let native =
            native.map_err(|error| Diagnostic::error(format!("cannot start the file watcher: {error}")))?;
        Ok(Self { native, directories: BTreeMap::new(), sender, signals })
    }

    pub fn create_messenger(&self) -> Messenger<Message> {
        Messenger(self.sender.clone())
    }

    /// Blocks until a message arrives and returns it, or returns `None` once `files` have changed.
    pub fn wait_for_change(&mut self, files: &Files) -> Option<Message> {
        let mut paths = self.update_watches(files);
        // Checks immediately, since a file may have been saved before the watch started.
        let mut next_check = Instant::now();
        let mut is_poll = false;
        let mut missing_since = None;
        loop {
            match self.signals.recv_timeout(next_check.saturating_duration_since(Instant::now())) {
                Ok(WatcherSignal::Message(message)) => return Some(message),
                Ok(WatcherSignal::Files(event)) => {
                    if let Some(delay) = get_check_delay(event.kind).filter(|_| paths.are_affected_by(&event))
                    {
                        next_check = Instant::now() + delay;
                        is_poll = false;
                    }
                    continue;
                }
                Err(_) => {}
            }

            let now = Instant::now();
            paths = self.update_watches(files);
            missing_since = files.disk().is_save_in_progress().then(|| missing_since.unwrap_or(now));
            if let Some(since) = missing_since.filter(|&since| now < since + SAVE_TIMEOUT) {
                next_check = since + SAVE_TIMEOUT;
            } else if !files.has_changed() {
                next_check =
                    now + (now.elapsed() * POLL_INTERVAL_FACTOR).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL);
                is_poll = true;
            } else if is_poll {
                // The poll may have occurred during a write.
                next_check = now + DEBOUNCE_DELAY;
                is_poll = false;
            } else {
                return None;
            }
        }
    }

    /// Watches the directory of each path and of its link target.
    fn update_watches(&mut self, files: &Files) -> WatchedPaths {
        let mut paths = WatchedPaths::default();
        let mut directories = BTreeSet::new();
        for path in files.disk().iter_watched_paths() {
            let canonical = path.canonicalize().ok();
            if path.to_string_lossy().ends_with(is_separator) {
                paths.listed_directories.extend(canonical.clone());
                directories.extend(canonical);
                continue;
            }
            for file in [Some(path), canonical].into_iter().flatten() {
                let Some((directory, rest)) = split_at_existing_directory(&file) else { continue };
                paths.files.insert(directory.join(rest));
                directories.insert(directory);
            }
        }

        let is_outdated = |directory: &PathBuf, identity: &mut Option<u64>| {
            !directories.contains(directory) || compute_directory_id(directory) != *identity
        };
        for (directory, _) in self.directories.extract_if(.., is_outdated) {
            let _ = self.native.unwatch(&directory);
        }
        for directory in directories {
            // A directory that cannot be watched, such as a system font's, is retried on the next call.
            if !self.directories.contains_key(&directory)
                && self.native.watch(&directory, RecursiveMode::NonRecursive).is_ok()
            {
                self.directories.insert(directory.clone(), compute_directory_id(&directory));
            }
        }
        paths
    }
}

/// Returns the canonical path of the nearest existing ancestor of `file`, and `file` relative to it.
fn split_at_existing_directory(file: &Path) -> Option<(PathBuf, &Path)> {
    let mut directories = file.ancestors().skip(1);
    directories
        .find_map(|directory| Some((directory.canonicalize().ok()?, file.strip_prefix(directory).ok()?)))
}

/// Returns the delay before checking after an event of `kind`, or `None` if it modifies nothing.
fn get_check_delay(kind: EventKind) -> Option<Duration> {
    match kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Modify(ModifyKind::Name(_)) => {
            Some(Duration::ZERO)
        }
        EventKind::Access(_) => None,
        _ => Some(DEBOUNCE_DELAY),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::base::assets::Assets;
    use crate::base::limits::SKETCH_BYTES;

    const OPENED: &str = "top/inner/a.glsl";

    fn write_file(directory: &Path, name: &str, text: &str) {
        fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
        fs::write(directory.join(name), text).unwrap();
    }

    /// Reads a sketch, an image and a listing, applies `change` while the watcher waits, and returns the reopened
    /// files.
    fn watch_change(opened: &str, change: impl FnOnce(&Path) + Send) -> Files {
        let directory = tempfile::tempdir().unwrap().keep();
        write_file(&directory, OPENED, "old");
        write_file(&directory, "top/inner/i.png", "old");
        std::os::unix::fs::symlink("top", directory.join("link")).unwrap();
        fs::hard_link(directory.join(OPENED), directory.join("elsewhere")).unwrap();
        let mut files = Files::open(&directory.join(opened), None).unwrap();
        let from = files.read_opened_text(SKETCH_BYTES).unwrap().file;
        files.find_file(&from, "i.png").unwrap();
        files.list_directory(&from, "").unwrap();

        let mut watcher = Watcher::<&str>::new().unwrap();
        let messenger = watcher.create_messenger();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_secs(20));
            messenger.send_message("timed out after 20 s waiting for the change");
        });
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(50));
                change(&directory);
            });
            assert_eq!(watcher.wait_for_change(&files), None);
        });
        let mut files = files.reopen_files();
        files.read_opened_text(SKETCH_BYTES).unwrap();
        let _ = files.read_text(&from, "b.glsl");
        fs::remove_dir_all(directory).unwrap();
        files
    }

    #[test]
    fn detects_a_save_that_produces_no_event() {
        let files = watch_change(OPENED, |directory| write_file(directory, "elsewhere", "new"));
        assert_eq!(&*files.snapshot()["a.glsl"], "new");
    }

    #[test]
    fn detects_a_replaced_ancestor_directory() {
        let files = watch_change(OPENED, |directory| {
            write_file(directory, "next/inner/a.glsl", "new");
            fs::rename(directory.join("top"), directory.join("older")).unwrap();
            fs::rename(directory.join("next"), directory.join("top")).unwrap();
        });
        assert_eq!(&*files.snapshot()["a.glsl"], "new");
    }

    #[test]
    fn includes_resolve_through_a_retargeted_ancestor_symlink() {
        let files = watch_change("link/inner/a.glsl", |directory| {
            write_file(directory, "next/inner/a.glsl", "new");
            write_file(directory, "next/inner/b.glsl", "included");
            std::os::unix::fs::symlink("next", directory.join("other")).unwrap();
            fs::rename(directory.join("other"), directory.join("link")).unwrap();
        });
        assert_eq!(&*files.snapshot()["b.glsl"], "included");
    }

    #[test]
    fn detects_a_changed_image_with_the_same_size_and_mtime() {
        watch_change(OPENED, |directory| {
            let path = directory.join("top/inner/i.png");
            let modified = path.metadata().unwrap().modified().unwrap();
            let mut file = fs::File::options().write(true).open(path).unwrap();
            std::io::Write::write_all(&mut file, b"new").unwrap();
            file.set_modified(modified).unwrap();
        });
    }

    #[test]
    fn detects_a_file_added_to_a_listed_directory() {
        let files = watch_change(OPENED, |directory| write_file(directory, "top/inner/b.glsl", "added"));
        assert_eq!(&*files.snapshot()["b.glsl"], "added");
    }
}
