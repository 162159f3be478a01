//! The history writer thread, and the state of which versions are viewed and compared.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use super::background::catch_panic;
use super::data_directory::DataDirectory;
use super::history::{History, Version};
use super::restore::RestorePlan;
use super::thumbnail::create_thumbnail;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Snapshot;
use crate::listing::diff::Diff;
use crate::system::files::Files;
use crate::worker::Frame;

enum HistoryJob {
    Add(Arc<Snapshot>),
    MarkCompiled(Arc<Snapshot>, Option<Frame>),
    SavePin(Version),
    Restore(Box<RestorePlan>),
}

/// A job, with an optional reply channel for its result.
type HistoryRequest = (HistoryJob, Option<Sender<Result<()>>>);

/// The writer's result after each job.
pub struct HistoryReport {
    pub versions: Vec<Version>,
    /// Notice or error to display to the user.
    pub message: Result<Option<String>>,
}

struct HistoryWriter {
    jobs: Sender<HistoryRequest>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
pub struct HistoryBrowser {
    /// All versions, oldest first.
    pub versions: Vec<Version>,
    /// The version that is displayed instead of the current files.
    pub viewed: Option<Version>,
    /// The version on the left of the comparison divider.
    pub compared: Option<Version>,
    /// Diff to the viewed version from the compared version, or else from the latest earlier version that compiled.
    pub changes: Vec<Diff>,
    /// A restore that awaits user confirmation.
    pub proposed_restore: Option<RestorePlan>,
    /// `None` for an in-memory sketch, or if there is no data directory.
    writer: Option<HistoryWriter>,
}

impl HistoryBrowser {
    /// Starts the writer thread, so that disk I/O does not block the caller.
    pub fn start_browser(
        files: &Files,
        data: &Result<DataDirectory>,
        report: impl Fn(HistoryReport) + Send + 'static,
    ) -> Self {
        let (Some(opened), Ok(data)) = (files.get_canonical_path(), data) else { return Self::default() };
        let mut history = History::new(&data.get_history_path(), opened);
        let files = files.clone();
        let (jobs, queue) = channel::<HistoryRequest>();
        let thread = std::thread::spawn(move || {
            for (job, reply) in queue {
                let mut message = catch_panic("writing the history", || run_job(job, &mut history, &files));
                if let Some(reply) = reply {
                    let _ = reply.send(std::mem::replace(&mut message, Ok(None)).map(drop));
                }
                report(HistoryReport { versions: history.list_versions().to_vec(), message });
            }
        });
        Self { writer: Some(HistoryWriter { jobs, thread }), ..Self::default() }
    }

    /// Blocks until every queued job has finished.
    pub fn join_writer(&mut self) {
        if let Some(HistoryWriter { jobs, thread }) = self.writer.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }

    fn send_job(&self, job: HistoryJob) {
        if let Some(writer) = &self.writer {
            let _ = writer.jobs.send((job, None));
        }
    }

    pub fn add_version(&self, snapshot: Arc<Snapshot>) {
        self.send_job(HistoryJob::Add(snapshot));
    }

    /// Adds `snapshot` to the history, and blocks until it is written to disk.
    pub fn add_version_durably(&self, snapshot: Arc<Snapshot>) -> Result<()> {
        let writer = self.writer.as_ref().ok_or_else(|| {
            Diagnostic::error("cannot store a version: history requires a sketch file and a data directory")
        })?;
        let (reply, result) = channel();
        let _ = writer.jobs.send((HistoryJob::Add(snapshot), Some(reply)));
        result.recv().unwrap_or_else(|_| Err(Diagnostic::error("the history writer thread has terminated")))
    }

    pub fn mark_compiled(&self, snapshot: Arc<Snapshot>, first_frame: Option<Frame>) {
        self.send_job(HistoryJob::MarkCompiled(snapshot, first_frame));
    }

    /// Pins the version at `index` under `name`, or unpins it if `name` is `None`.
    pub fn set_pin(&mut self, index: usize, name: Option<String>) {
        if let Some(version) = self.versions.get_mut(index) {
            version.pin = name;
            let job = HistoryJob::SavePin(version.clone());
            self.send_job(job);
        }
    }

    /// Toggles the pin of the version at `index`. Returns the notice to display.
    pub fn toggle_pin(&mut self, index: usize) -> Option<String> {
        let should_pin = self.versions.get(index)?.pin.is_none();
        self.set_pin(index, should_pin.then(String::new));
        Some(format!("{} version {}", if should_pin { "Pinned" } else { "Unpinned" }, index + 1))
    }

    pub fn restore_version(&self, plan: RestorePlan) {
        self.send_job(HistoryJob::Restore(Box::new(plan)));
    }

    /// Returns the index of the viewed version, or else of the newest.
    pub fn find_viewed_index(&self) -> Option<usize> {
        match &self.viewed {
            Some(viewed) => self.versions.iter().position(|version| version.id == viewed.id),
            None => self.versions.len().checked_sub(1),
        }
    }

    pub fn update_changes(&mut self, opened: &str) {
        let Some(position) = self.find_viewed_index() else { return };
        let older = &self.versions[..position];
        let last_compiled = older.iter().rfind(|version| version.is_compiled);
        self.changes = match self.compared.as_ref().or(last_compiled).or(older.last()) {
            Some(before) => {
                Diff::compare_snapshots((opened, &before.files), (opened, &self.versions[position].files))
            }
            None => Vec::new(),
        };
    }

    pub fn collect_pinned_versions(&self) -> Result<Vec<Version>> {
        let mut pinned = Vec::new();
        for (version, number) in self.versions.iter().zip(1..).filter(|(version, _)| version.pin.is_some()) {
            if !version.is_compiled {
                return Err(Diagnostic::error(format!(
                    "cannot export pinned version {number}: it did not compile"
                )));
            }
            pinned.push(version.clone());
        }
        if pinned.is_empty() {
            return Err(Diagnostic::error("cannot export a lesson: expected at least 1 pinned version"));
        }
        Ok(pinned)
    }
}

/// Runs `job`. Returns the notice to display, if any.
fn run_job(job: HistoryJob, history: &mut History, files: &Files) -> Result<Option<String>> {
    match job {
        HistoryJob::Add(snapshot) => {
            history.add_version(&snapshot)?;
        }
        HistoryJob::MarkCompiled(snapshot, frame) => {
            let version = history.list_versions().iter().rfind(|version| version.files == snapshot).cloned();
            if let Some(version) =
                version.filter(|version| !version.is_compiled || version.thumbnail.is_none())
            {
                history.mark_compiled(
                    version.id,
                    frame.map(|frame| create_thumbnail(&frame).to_png(false)).as_deref(),
                )?;
            }
        }
        HistoryJob::SavePin(version) => history.set_pin(version.id, version.pin.as_deref())?,
        HistoryJob::Restore(plan) => {
            plan.restore_files(files, history)?;
            let names = plan.format_file_names();
            return Ok(Some(format!("Restored {names}. The previous contents are stored in the history.")));
        }
    }
    Ok(None)
}
