//! The thread that loads and bakes a sketch after each save, edit, or request for another step or version.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::background::catch_panic;
use super::history::{Version, VersionId};
use super::line_map::LineMap;
use super::loaded::LoadedSketch;
use super::values::ImageSelection;
use crate::base::assets::Assets;
use crate::base::diagnostic::{Diagnostic, Failure, Result, Severity};
use crate::base::limits;
use crate::base::source::{Snapshot, Source, normalize_text};
use crate::lesson::prepared::Prepared;
use crate::lesson::{Lesson, ParseCache};
use crate::sketch::Bakery;
use crate::sketch::moment::Overrides;
use crate::system::files::Files;
use crate::system::threads::spawn_parser;
use crate::system::watcher::{Messenger, Watcher};
use crate::worker::create_bake_timeout;

#[derive(Clone)]
pub enum LoaderCommand {
    Step(String),
    Picture(ImageSelection),
    Version(Version),
    /// The unsaved texts have changed.
    UnsavedChanged,
    Stop,
}

/// The result of loading the current files.
pub struct LoadResult {
    /// The texts that were loaded, with unsaved texts replacing the saved ones.
    pub snapshot: Arc<Snapshot>,
    /// The on-disk contents of the files in `snapshot`.
    pub saved: Arc<Snapshot>,
    /// Revision number of the unsaved texts.
    pub revision: u64,
    pub lesson: Option<Arc<Lesson>>,
    pub step: Option<usize>,
    /// Indices of the steps that fail to parse.
    pub failed_steps: Vec<usize>,
    pub sketch: Result<Arc<LoadedSketch>, Failure>,
    /// Whether a save triggered the load, rather than opening the file or changing the step.
    pub is_save: bool,
    /// Whether the unsaved texts changed since the previous load.
    pub is_typed: bool,
    /// Whether unsaved text changes one of the step's sources. Also true for unsaved text in a standalone sketch,
    /// or in a lesson with no readable step.
    is_step_edited: bool,
}

impl LoadResult {
    pub fn has_unsaved_text(&self) -> bool {
        !Arc::ptr_eq(&self.snapshot, &self.saved)
    }

    /// Returns whether unsaved text may be the cause of `diagnostic`, which refers to the step or the document.
    pub fn is_from_unsaved_text(&self, diagnostic: &Diagnostic) -> bool {
        let is_about_document =
            self.lesson.as_ref().is_some_and(|lesson| lesson.diagnostics.contains(diagnostic));
        self.has_unsaved_text() && (self.is_step_edited || is_about_document)
    }
}

/// The unsaved texts and their revision. Only the latest is retained, so that edits never queue up.
#[derive(Clone, Default)]
struct UnsavedRevision {
    number: u64,
    texts: Snapshot,
}

#[derive(Clone)]
pub struct LoaderHandle {
    messenger: Messenger<LoaderCommand>,
    unsaved: Arc<Mutex<UnsavedRevision>>,
}

impl LoaderHandle {
    pub fn send_command(&self, command: LoaderCommand) {
        self.messenger.send_message(command);
    }

    /// Sets `texts` to be loaded instead of their files. Returns their revision number.
    pub fn set_unsaved(&self, texts: Snapshot) -> u64 {
        let mut unsaved = self.unsaved.lock().unwrap_or_else(PoisonError::into_inner);
        *unsaved = UnsavedRevision { number: unsaved.number + 1, texts };
        self.send_command(LoaderCommand::UnsavedChanged);
        unsaved.number
    }
}

pub enum LoaderReport {
    Current(LoadResult),
    Version(VersionId, Result<Arc<LoadedSketch>, Failure>),
}

struct LoaderThread {
    /// The opened files, with an empty snapshot and no unsaved text.
    opened: Files,
    /// The files as of the latest load.
    files: Files,
    saved: Arc<Snapshot>,
    unsaved: Arc<Mutex<UnsavedRevision>>,
    revision: u64,
    parse_cache: ParseCache,
    bakery: Bakery,
    overrides: Overrides,
    step: Option<String>,
    picture: ImageSelection,
    /// Hash of each step's sources at the latest load, keyed by step name.
    fingerprints: HashMap<String, u64>,
}

pub fn spawn_loader(
    files: Files,
    overrides: Overrides,
    step: Option<String>,
    unsaved: Snapshot,
    timeout: Duration,
    report: impl Fn(LoaderReport) + Send + 'static,
) -> Result<LoaderHandle> {
    let mut watcher = Watcher::new()?;
    let unsaved = Arc::new(Mutex::new(UnsavedRevision { number: 0, texts: unsaved }));
    let handle = LoaderHandle { messenger: watcher.create_messenger(), unsaved: Arc::clone(&unsaved) };
    let mut loader = LoaderThread {
        opened: files.reopen_files(),
        files,
        saved: Arc::default(),
        unsaved,
        revision: 0,
        parse_cache: ParseCache::default(),
        bakery: Bakery::with_timeout(create_bake_timeout(timeout)),
        overrides,
        step,
        picture: ImageSelection::default(),
        fingerprints: HashMap::new(),
    };
    let run = move || {
        report(LoaderReport::Current(loader.load_current(false)));
        loop {
            match watcher.wait_for_change(&loader.files) {
                None => report(LoaderReport::Current(loader.load_current(true))),
                Some(LoaderCommand::Step(name)) => {
                    loader.step = Some(name);
                    loader.picture = ImageSelection::Default;
                    report(LoaderReport::Current(loader.load_current(false)));
                }
                Some(LoaderCommand::Picture(choice)) => {
                    loader.picture = choice;
                    report(LoaderReport::Current(loader.load_current(false)));
                }
                Some(LoaderCommand::Version(version)) => {
                    let sketch = catch_panic("loading a version", || loader.read_version(&version.files));
                    report(LoaderReport::Version(version.id, sketch));
                }
                Some(LoaderCommand::UnsavedChanged) => {
                    if loader.get_latest_unsaved().number != loader.revision {
                        report(LoaderReport::Current(loader.load_current(false)));
                    }
                }
                Some(LoaderCommand::Stop) => return,
            }
        }
    };
    spawn_parser(run)?;
    Ok(handle)
}

impl LoaderThread {
    fn get_latest_unsaved(&self) -> UnsavedRevision {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn load_current(&mut self, is_watcher_event: bool) -> LoadResult {
        let unsaved = self.get_latest_unsaved();
        let is_typed = unsaved.number != self.revision;
        self.revision = unsaved.number;
        let mut files = if unsaved.texts.is_empty() {
            self.opened.reopen_files()
        } else {
            self.opened.with_snapshot(&unsaved.texts)
        };
        let mut failed_steps = Vec::new();
        let mut step = None;
        let lesson =
            catch_panic("reading the file", || Lesson::read_with_cache(&mut files, &mut self.parse_cache))
                .map(Arc::new);
        let sketch = catch_panic("loading the sketch", || {
            let lesson = lesson.clone()?;
            failed_steps = self.scan_steps(&lesson, &mut files, is_watcher_event || is_typed);
            let current = self.resolve_step(&lesson)?;
            step = Some(current);
            let mut sketch = self.prepare_sketch(&lesson, current, &mut files)?;
            if let Some(variable) = self.picture.resolve_variable(&sketch.prepared) {
                sketch.display_variable(variable)?;
            }
            Ok(Arc::new(sketch))
        });
        let snapshot = Arc::new(files.snapshot().clone());
        let saved = self.read_saved_texts(&snapshot, &unsaved.texts, &mut files);
        // A load with another trigger may detect a save before the watcher does.
        let differs = |(name, text)| self.saved.get(name).is_some_and(|before| before != text);
        let is_save = is_watcher_event || saved.iter().any(differs);
        self.saved = Arc::clone(&saved);
        let is_step_edited = !unsaved.texts.is_empty() && {
            let sources = match (&sketch, &lesson, step) {
                (_, Ok(lesson), _) if !lesson.is_document() => None,
                (Ok(sketch), ..) => Some(sketch.prepared.sketch.sources.clone()),
                (Err(_), Ok(lesson), Some(step)) => read_partial_sources(lesson, step, &mut files),
                (Err(_), ..) => None,
            };
            sources.is_none_or(|sources| has_unsaved_lines(&sources, &unsaved.texts, &saved, &files))
        };
        self.files = files;
        let revision = self.revision;
        LoadResult {
            snapshot,
            saved,
            revision,
            lesson: lesson.ok(),
            step,
            failed_steps,
            sketch,
            is_save,
            is_typed,
            is_step_edited,
        }
    }

    /// Returns `loaded` with on-disk contents replacing the `unsaved` texts, and adds those files to the watch set
    /// of `files`.
    fn read_saved_texts(
        &self,
        loaded: &Arc<Snapshot>,
        unsaved: &Snapshot,
        files: &mut Files,
    ) -> Arc<Snapshot> {
        if unsaved.is_empty() {
            return Arc::clone(loaded);
        }
        let mut saved = Snapshot::clone(loaded);
        for name in unsaved.keys() {
            let built_in = || {
                let source = self.opened.reopen_files().read_opened_text(limits::LESSON_BYTES);
                source.ok().map(|source| source.text)
            };
            let text =
                if files.get_canonical_path().is_some() { files.read_saved_text(name) } else { built_in() };
            match text {
                Some(text) => saved.insert(name.clone(), text),
                None => saved.remove(name),
            };
        }
        Arc::new(saved)
    }

    /// Parses every step, so that all their files are watched, and returns the indices of those that fail. If
    /// `is_edit`, selects a step that has changed.
    fn scan_steps(&mut self, lesson: &Lesson, files: &mut Files, is_edit: bool) -> Vec<usize> {
        let mut failed = Vec::new();
        if !lesson.is_document() {
            return failed;
        }
        let mut changed = Vec::new();
        let before = std::mem::take(&mut self.fingerprints);
        for step in lesson.iter_steps() {
            let block = &lesson.blocks[step];
            let sources = match catch_panic("reading a step", || lesson.load_sketch(step, files)) {
                Ok(sketch) => sketch.sources,
                Err(_) => {
                    failed.push(step);
                    block.source.iter().cloned().collect()
                }
            };
            let mut fingerprint = 0;
            for source in sources {
                fingerprint = xxhash_rust::xxh3::xxh3_64_with_seed(source.text.as_bytes(), fingerprint);
            }
            if before.get(&block.name) != Some(&fingerprint) {
                changed.push(block.name.clone());
            }
            self.fingerprints.insert(block.name.clone(), fingerprint);
        }
        let has_current_changed = self.step.as_ref().is_some_and(|current| changed.contains(current));
        if is_edit && !has_current_changed && !changed.is_empty() {
            self.step = Some(changed.remove(0));
        }
        failed
    }

    /// Returns the selected step, or the first if it no longer exists.
    fn resolve_step(&self, lesson: &Lesson) -> Result<usize> {
        match lesson.find_step(self.step.as_deref()) {
            Ok(step) => Ok(step),
            // A document without steps can still be displayed, so this is only a warning.
            Err(error) => {
                lesson.iter_steps().next().ok_or(Diagnostic { severity: Severity::Warning, ..error })
            }
        }
    }

    fn prepare_sketch(
        &mut self,
        lesson: &Lesson,
        step: usize,
        files: &mut Files,
    ) -> Result<LoadedSketch, Failure> {
        let prepared = Prepared::new(lesson, step, files, &mut self.bakery, &self.overrides)?;
        #[cfg(test)]
        super::background::trigger_fail_point("loader", files.snapshot());
        Ok(LoadedSketch::new(prepared, files.clone(), step))
    }

    fn read_version(&mut self, snapshot: &Snapshot) -> Result<Arc<LoadedSketch>, Failure> {
        let mut files = self.opened.with_snapshot(snapshot);
        let lesson = Lesson::from_assets(&mut files)?;
        let mut sketch = self.prepare_sketch(&lesson, self.resolve_step(&lesson)?, &mut files)?;
        sketch.is_from_history = true;
        Ok(Arc::new(sketch))
    }
}

/// Returns the readable sources of a `step` that fails to load.
fn read_partial_sources(lesson: &Lesson, step: usize, files: &mut Files) -> Option<Vec<Source>> {
    Some(catch_panic("reading a step", || lesson.load_partial_sketch(step, files)).ok()?.sketch.sources)
}

/// Returns whether `unsaved` differs from `saved` in the lines of any of `sources`, or in their code fences.
fn has_unsaved_lines(sources: &[Source], unsaved: &Snapshot, saved: &Snapshot, files: &Files) -> bool {
    unsaved.iter().any(|(name, text)| {
        let path = files.to_display_path(name);
        let mut sources_in_file = sources.iter().filter(|source| source.file == path).peekable();
        let Some(saved_text) = saved.get(name).filter(|_| sources_in_file.peek().is_some()) else {
            return sources_in_file.next().is_some();
        };
        let changed_lines =
            LineMap::with_long_timeout(&normalize_text(saved_text), text).find_changed_lines();
        sources_in_file.any(|source| {
            // `first_line` is 1-based, and `changed_lines` is 0-based.
            let lines = source.first_line.saturating_sub(2)..source.first_line + source.text.lines().count();
            changed_lines.iter().any(|line| lines.contains(line))
        })
    })
}
