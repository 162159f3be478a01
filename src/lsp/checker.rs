//! The thread that computes parser diagnostics for open files whenever one changes in the editor or on disk.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::compiler::CompilerEvent;
use super::open_files::{OpenFiles, SharedFiles};
use super::publisher::{CheckedFile, Publisher};
use crate::analysis::{FileReport, Project};
use crate::base::diagnostic::Result;
use crate::lesson::is_lesson;
use crate::system::threads::spawn_parser;

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(500);
/// The interval after a search for dependents, as a multiple of that search's duration.
const SEARCH_INTERVAL_FACTOR: u32 = 100;

pub struct CheckRequest {
    pub files: OpenFiles,
    /// The file that was edited. `None` means that any file may have changed.
    pub edited_file: Option<PathBuf>,
}

struct DiagnosticChecker {
    publisher: Publisher,
    compiler: Sender<CompilerEvent>,
    /// The files to check, most recently edited first.
    pending: VecDeque<PathBuf>,
    inputs: HashMap<PathBuf, CheckInputs>,
    check_count: u64,
    next_search: Instant,
}

/// The inputs that the latest check of one file read.
#[derive(Default)]
struct CheckInputs {
    /// The sketch, lesson or book in which the file was checked.
    owner: PathBuf,
    sources: Vec<PathBuf>,
    /// Tracks every path read, including media, fonts and missing files.
    disk: Option<SharedFiles>,
}

pub fn spawn_checker(publisher: Publisher, compiler: Sender<CompilerEvent>) -> Result<Sender<CheckRequest>> {
    let (sender, requests) = channel();
    spawn_parser(move || {
        let (pending, inputs) = Default::default();
        DiagnosticChecker {
            publisher,
            compiler,
            pending,
            inputs,
            check_count: 0,
            next_search: Instant::now(),
        }
        .run_check_loop(&requests);
    })?;
    Ok(sender)
}

impl DiagnosticChecker {
    fn run_check_loop(mut self, requests: &Receiver<CheckRequest>) {
        let mut files = OpenFiles::new(None);
        loop {
            let timeout = if self.pending.is_empty() { MIN_POLL_INTERVAL } else { Duration::ZERO };
            match requests.recv_timeout(timeout) {
                Ok(request) => files = self.handle_request(request),
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => match self.pending.pop_front() {
                    // A panic on one file must not stop the checks of the others.
                    Some(file) => drop(catch_unwind(AssertUnwindSafe(|| self.check_file(file, &files)))),
                    None => self.poll_disk(&files),
                },
            }
        }
    }

    /// Queues the files whose inputs changed on disk. Not every editor can report such changes.
    fn poll_disk(&mut self, files: &OpenFiles) {
        let start = Instant::now();
        let mut dependents_changed = false;
        if start >= self.next_search {
            dependents_changed = files.search.refresh_scans();
            self.next_search = start + start.elapsed() * SEARCH_INTERVAL_FACTOR;
        }
        for (file, inputs) in &self.inputs {
            let has_new_owner = dependents_changed
                && files
                    .open_project(file)
                    .is_ok_and(|(project, _)| project.get_opened_file() != inputs.owner);
            if has_new_owner || inputs.disk.as_ref().is_some_and(|disk| disk.borrow().has_changed()) {
                self.pending.push_back(file.clone());
            }
        }
    }

    fn handle_request(&mut self, CheckRequest { files, edited_file }: CheckRequest) -> OpenFiles {
        for (closed, _) in self.inputs.extract_if(|file, _| !files.documents.contains_key(file)) {
            self.publisher.clear_file(&closed);
            let _ = self.compiler.send(CompilerEvent::Closed(closed));
        }
        for file in files.documents.keys() {
            let inputs = self.inputs.get(file);
            let is_affected = inputs
                .zip(edited_file.as_ref())
                .is_none_or(|(inputs, edited)| inputs.sources.contains(edited));
            if inputs.is_none() || edited_file.as_ref() == Some(file) {
                self.pending.retain(|other| other != file);
                self.pending.push_front(file.clone());
            } else if is_affected && !self.pending.contains(file) {
                self.pending.push_back(file.clone());
            }
        }
        files
    }

    fn check_file(&mut self, file: PathBuf, files: &OpenFiles) {
        let Some(document) = files.documents.get(&file).cloned() else { return };
        // The inputs are cleared first, so that a check that panics is not repeated at every poll.
        let inputs = self.inputs.entry(file.clone()).insert_entry(CheckInputs::default()).into_mut();
        let report = files.open_project(&file).ok().map(|(project, disk)| {
            let report = analyze_file(&file, &project);
            *inputs = CheckInputs {
                owner: project.get_opened_file(),
                sources: report.files_read.clone(),
                disk: Some(disk),
            };
            report
        });
        let Some(report) = report.filter(|report| report.has_shaders) else {
            return self.publisher.clear_file(&file);
        };
        self.check_count += 1;
        let checked = CheckedFile { file, document, check_id: self.check_count, report };
        self.publisher.publish_diagnostics(&checked);
        let _ = self.compiler.send(CompilerEvent::Checked(Box::new(checked)));
    }
}

fn analyze_file(file: &Path, project: &Project) -> FileReport {
    let report = FileReport::new(project, file);
    if report.sketches.is_empty() && project.get_opened_file() != file && !is_lesson(file) {
        // The owner no longer references this file, so it is checked standalone.
        let mut standalone = FileReport::new(&project.with_opened_file(file), file);
        standalone.files_read.extend(report.files_read);
        return standalone;
    }
    report
}
