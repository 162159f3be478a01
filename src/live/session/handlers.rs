//! Routes events from background threads to the session's components.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::events::{RendererRole, SessionEvent};
use super::{RECOVERED_NOTICE, Session};
use crate::base::diagnostic::{Diagnostic, Failure, Result, Severity};
use crate::lesson::prepared::Timings;
use crate::live::checker::BrowserWarnings;
use crate::live::history::{Version, VersionId};
use crate::live::history_browser::HistoryReport;
use crate::live::loaded::LoadedSketch;
use crate::live::loader::{LoadResult, LoaderReport};
use crate::live::reloader::WorkerId;
use crate::live::renderer::RenderEvent;
use crate::live::sound::SoundReport;
use crate::worker::{DeviceEvent, Reply};

impl Session {
    /// Handles `event`. Returns whether the window needs a repaint.
    pub(super) fn handle_event(&mut self, event: SessionEvent) -> bool {
        let load_duration = self.viewport.get_load_duration();
        match event {
            SessionEvent::Tick | SessionEvent::Stop => {
                return self.viewport.pacing.update_progress(load_duration);
            }
            SessionEvent::Reply(_, _, Reply::Described(driver)) => {
                self.viewport.pacing.is_software = driver.is_software();
                return false;
            }
            SessionEvent::Reply(RendererRole::Main, worker, reply) => {
                return self.handle_reply(worker, reply);
            }
            SessionEvent::Reply(RendererRole::Comparison(number), worker, reply) => {
                return number == self.viewport.comparison_count
                    && self.handle_comparison_reply(worker, reply);
            }
            SessionEvent::Loaded(LoaderReport::Current(result)) => {
                self.handle_load_result(result);
                // The first frame of the new version triggers a repaint.
                let needs_repaint =
                    !self.messages.diagnostics.is_empty() || self.edits.unsaved.find_conflict().is_some();
                return needs_repaint || !self.viewport.pacing.is_software;
            }
            SessionEvent::Loaded(LoaderReport::Version(id, sketch)) => self.handle_version_loaded(id, sketch),
            SessionEvent::History(HistoryReport { versions, message }) => {
                self.history.versions = versions;
                self.history.update_changes(self.files.name());
                match message.transpose() {
                    Some(message) => self.messages.post_notice(message),
                    None => return load_duration.is_none(),
                }
            }
            SessionEvent::Checked(BrowserWarnings { sketch, warnings }) => {
                if self
                    .viewport
                    .renderer
                    .reloader()
                    .requested()
                    .is_some_and(|requested| Arc::ptr_eq(requested, &sketch))
                {
                    self.messages.add_diagnostics(warnings);
                }
            }
            SessionEvent::ProbesTranslated => self.viewport.probing.is_translating = false,
            SessionEvent::StoreFailed(error) => self.messages.post_notice(Err(error)),
            SessionEvent::Sound(SoundReport::Waveform) => {}
            SessionEvent::Sound(SoundReport::NoSpeakers(cause)) => {
                self.messages.print_diagnostic(Diagnostic { severity: Severity::Warning, ..cause.clone() });
                self.messages.post_notice(Err(cause));
            }
            // A sound pass that fails to compile also fails the main renderer's load, which reports it.
            SessionEvent::Sound(SoundReport::Failed(_)) if self.viewport.get_displayed_sketch().is_none() => {
            }
            SessionEvent::Sound(SoundReport::Failed(Failure(errors))) => {
                self.messages.add_diagnostics(errors)
            }
            // Redraws even while paused, to display the device's first data.
            SessionEvent::Device(DeviceEvent { result: Ok(()), .. }) => {
                self.viewport.pacing.last_request = None
            }
            SessionEvent::Device(DeviceEvent { device, result: Err(error) }) => {
                self.devices.set_allowed(device, false);
                self.messages.print_diagnostic(error.clone());
                self.messages.post_notice(Err(error));
            }
            SessionEvent::Job(report) => self.outputs.handle_job_report(report, &mut self.messages),
        }
        true
    }

    /// Updates the sound, the devices and the workers. Returns the deadline for the next call.
    pub(super) fn update_components(&mut self) -> Option<Instant> {
        self.playback.update_sound(&self.viewport, &self.edits.overrides);
        self.devices.set_open_devices(&self.viewport.get_requested_devices());
        self.viewport.update_renderers(
            &self.playback.clock,
            &self.edits.overrides,
            self.devices.list_feed_names(),
        )
    }

    fn handle_load_result(&mut self, result: LoadResult) {
        if self.edits.merge_saves(&result) {
            self.messages.post_notice(Ok(RECOVERED_NOTICE.into()));
        }
        if !result.saved.is_empty() && (result.is_save || !result.is_typed) {
            self.history.add_version(Arc::clone(&result.saved));
        }
        self.loads.set_latest_result(result, self.files.name());
        self.view_version(None);
        if let Err(error) = self.apply_pending_edit() {
            self.messages.post_notice(Err(error));
        }
    }

    fn handle_version_loaded(&mut self, id: VersionId, sketch: Result<Arc<LoadedSketch>, Failure>) {
        let has_id = |selected: &Option<Version>| selected.as_ref().is_some_and(|selected| selected.id == id);
        if let Some(comparison) = &mut self.viewport.comparison
            && has_id(&self.history.compared)
        {
            comparison.request_sketch(sketch.clone().ok());
        }
        if has_id(&self.history.viewed) {
            self.request_sketch(sketch);
        }
    }

    pub(super) fn request_sketch(&mut self, sketch: Result<Arc<LoadedSketch>, Failure>) {
        self.viewport.renderer.request_sketch(sketch.clone().ok());
        self.messages.diagnostics.clear();
        if let Err(Failure(diagnostics)) = sketch {
            self.report_diagnostics(diagnostics, None);
        }
    }

    fn report_diagnostics(&mut self, mut diagnostics: Vec<Diagnostic>, timings: Option<Timings>) {
        if let Some(lesson) = self.loads.latest.as_ref().and_then(|result| result.lesson.as_ref()) {
            diagnostics.extend(lesson.diagnostics.clone());
        }
        self.messages.diagnostics.clone_from(&diagnostics);
        diagnostics.retain(|diagnostic| self.should_print(diagnostic));
        (self.messages.on_load)(&diagnostics, timings);
    }

    /// Returns whether to print `diagnostic` to the terminal. A load triggered by a keystroke prints no
    /// diagnostics.
    fn should_print(&self, diagnostic: &Diagnostic) -> bool {
        let latest = self.loads.latest.as_ref().filter(|_| self.history.viewed.is_none());
        let is_keystroke = latest.is_some_and(|result| result.is_typed && result.has_unsaved_text());
        !is_keystroke && !self.is_from_unsaved_text(diagnostic)
    }

    fn handle_reply(&mut self, worker: WorkerId, reply: Reply) -> bool {
        let is_first_frame = self.viewport.get_frame().is_none();
        let event = self.viewport.renderer.handle_reply(worker, reply);
        let is_animated = self.viewport.is_animated();
        match event {
            None => return false,
            Some(RenderEvent::Inspected(values)) => {
                // During animation, the next frame triggers a repaint.
                return self.viewport.probing.set_values(values)
                    || !(is_animated && self.playback.clock.is_playing());
            }
            Some(RenderEvent::RangeChanged) => self.viewport.pacing.last_request = None,
            Some(RenderEvent::Failed(Failure(diagnostics))) => self.report_diagnostics(diagnostics, None),
            Some(RenderEvent::Frame { seconds, compile_time }) => {
                if is_first_frame {
                    self.playback.restart_clock();
                }
                self.viewport.pacing.record_frame_time(seconds, compile_time.is_some(), is_animated);
                if let Some(compile_time) = compile_time {
                    self.handle_version_displayed(compile_time);
                }
            }
        }
        true
    }

    fn handle_comparison_reply(&mut self, worker: WorkerId, reply: Reply) -> bool {
        let Some(comparison) = &mut self.viewport.comparison else { return false };
        match comparison.handle_reply(worker, reply) {
            None | Some(RenderEvent::Inspected(_) | RenderEvent::RangeChanged) => return false,
            Some(RenderEvent::Frame { .. }) => {}
            Some(RenderEvent::Failed(Failure(mut errors))) => {
                self.messages.post_notice(Err(errors.remove(0)))
            }
        }
        true
    }

    /// Handles the first displayed frame of a new version.
    fn handle_version_displayed(&mut self, compile: Duration) {
        let Some(sketch) = self.viewport.get_displayed_sketch().cloned() else { return };
        // A displayed variable must not become the thumbnail.
        let frame = self.viewport.get_frame().filter(|_| sketch.displayed_variable.is_none()).cloned();
        let scene = &sketch.prepared.scene;
        self.report_diagnostics(scene.warnings.clone(), Some(Timings { compile, ..sketch.prepared.timings }));
        // These warnings go to the terminal only. The window has a button for each device.
        let closed_devices =
            scene.list_devices().into_iter().filter(|&device| !self.devices.is_allowed(device));
        for warning in closed_devices.map(|device| scene.make_device_warning(device)) {
            if self.should_print(&warning) {
                self.messages.print_diagnostic(warning);
            }
        }
        if let Some(viewed) = &self.history.viewed {
            self.history.mark_compiled(Arc::clone(&viewed.files), frame);
        } else if let Some(result) = &self.loads.latest {
            if result.is_save || result.is_typed {
                self.edits.update_overrides(|overrides| overrides.remove_stale_overrides(&sketch));
            }
            if result.has_unsaved_text() {
                return;
            }
            self.loads.compiled = Some(Arc::clone(&result.snapshot));
            self.history.mark_compiled(Arc::clone(&result.snapshot), frame);
            let _ = self.checker.send(sketch);
        }
    }
}
