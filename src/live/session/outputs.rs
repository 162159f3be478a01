//! Writes a session's output files: screenshots, recordings and exported lessons.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use super::events::{SessionEvent, forward_events};
use super::messages::MessageLog;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::base::picture::Size;
use crate::gpu::FeedNames;
use crate::lesson::document::slugify_text;
use crate::live::export;
use crate::live::history_browser::HistoryBrowser;
use crate::live::jobs::{self, JobReport, RecordingJob};
use crate::live::loaded::LoadedSketch;
use crate::live::overrides::ValueOverrides;
use crate::record::{Quality, Recording, RecordingEvent, RecordingOptions};
use crate::system::files::Files;
use crate::system::output;
use crate::worker::Frame;

#[derive(Clone)]
pub struct RecordingFormat {
    pub extension: &'static str,
    pub size: Size,
    pub has_alpha: bool,
    /// Frame rate in fps. `None` selects the format's default.
    pub fps: Option<f64>,
    /// Duration in seconds. `None` records one loop.
    pub duration: Option<f64>,
}

pub struct Outputs {
    pub recording: Option<RecordingJob>,
    files: Files,
    timeout: Duration,
    events: Sender<SessionEvent>,
}

impl Outputs {
    pub(super) fn new(files: Files, timeout: Duration, events: Sender<SessionEvent>) -> Self {
        Self { recording: None, files, timeout, events }
    }

    /// Returns an unused path in the opened file's directory.
    fn find_output_path(&self, step: Option<&str>, suffix: &str, extension: &str) -> Result<PathBuf> {
        self.files.check_directory_exists(self.files.name())?;
        let mut name =
            Path::new(&self.files.get_title()).file_stem().unwrap_or_default().display().to_string();
        if let Some(step) = step {
            name += &format!("-{}", slugify_text(&step.replace(['#', '/', '.'], "-")));
        }
        Ok(output::find_unused_path(
            &self.files.to_display_path(self.files.name()),
            &(name + suffix),
            extension,
        ))
    }

    pub(super) fn handle_job_report(&mut self, report: JobReport, messages: &mut MessageLog) {
        match report {
            JobReport::Recording(RecordingEvent::Progress(progress)) => {
                if let Some(job) = &mut self.recording {
                    job.progress = progress;
                }
            }
            JobReport::Recording(RecordingEvent::Warning(warning)) => messages.diagnostics.push(warning),
            JobReport::Recorded(result) => {
                self.recording = None;
                messages.post_notice(format_save_result(result));
            }
            JobReport::Saved(result) => {
                messages.post_notice(format_save_result(result.map_err(Failure::from)))
            }
        }
    }

    pub(super) fn export_lesson(&self, history: &HistoryBrowser, step: Option<&str>) -> Result<String> {
        let export = || {
            let markdown = export::generate_lesson(
                &self.files.get_title(),
                &self.files,
                &history.collect_pinned_versions()?,
                step,
            )?;
            let path = self.find_output_path(step, "-lesson", "md")?;
            output::write(&path, markdown.as_bytes())?;
            Ok(path)
        };
        format_save_result(export())
    }

    pub(super) fn save_screenshot(
        &self,
        frame: Frame,
        preserves_alpha: bool,
        step: Option<&str>,
    ) -> Result<()> {
        let path = self.find_output_path(step, "", "png")?;
        jobs::spawn_screenshot_job(
            frame,
            preserves_alpha,
            path,
            forward_events(&self.events, SessionEvent::Job),
        );
        Ok(())
    }

    /// Cancels the recording in progress, or else starts recording `sketch`.
    pub(super) fn toggle_recording(
        &mut self,
        sketch: Arc<LoadedSketch>,
        format: &RecordingFormat,
        overrides: &ValueOverrides,
        feeds: FeedNames,
        step: Option<&str>,
    ) -> Result<()> {
        if let Some(job) = &self.recording {
            job.cancel_recording();
            return Ok(());
        }
        if overrides.has_dragged_numbers(&sketch) {
            let error = Diagnostic::error("cannot record while dragged numbers differ from the file");
            return Err(error.help("write the dragged numbers to the file, or reset them"));
        }
        let (output, scene) = (self.find_output_path(step, "", format.extension)?, &sketch.prepared.scene);
        let options = RecordingOptions {
            size: format.size,
            quality: Quality { alpha: format.has_alpha, ..Quality::default() },
            fps: format.fps,
            duration: format.duration.or(sketch.get_recording_duration()),
            start: RecordingOptions::get_default_start(scene),
            ..RecordingOptions::default()
        };
        let recording = Recording::new(&output, &options, scene, overrides.collect_recorded_values(&sketch))?;
        let report = forward_events(&self.events, SessionEvent::Job);
        self.recording =
            Some(RecordingJob::start_job(sketch, recording, output, feeds, self.timeout, report));
        Ok(())
    }
}

fn format_save_result(saved: Result<PathBuf, Failure>) -> Result<String> {
    saved.map(|path| format!("Saved {}", path.display())).map_err(|Failure(mut errors)| errors.remove(0))
}
