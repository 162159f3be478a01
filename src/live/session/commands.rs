//! The commands that the window sends to a session.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::keyframing::KeyframeCommand;
use super::outputs::RecordingFormat;
use super::prompt::{LossPrompt, LossyAction, PromptResponse};
use super::{Session, SessionExit, SessionSettings};
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::inputs::control::Control;
use crate::inputs::device::Device;
use crate::live::history::Version;
use crate::live::loader::LoaderCommand;
use crate::live::osc::OscSetting;
use crate::live::pool::InspectionTarget;
use crate::live::renderer::LiveRenderer;
use crate::live::restore::RestorePlan;
use crate::live::values::ImageSelection;
use crate::system::files::Files;

/// A request from the window. Version positions are history indices, where 0 is the oldest.
pub enum SessionCommand {
    SetImageSize(Size),
    SetDisplayInterval(Duration),
    SetPointer {
        pixel: [f32; 2],
        is_down: bool,
    },
    Key {
        /// A JavaScript `keyCode`.
        code: u8,
        is_down: bool,
    },
    ReleaseKeys,
    Inspect(InspectionTarget),

    TogglePlay,
    ToggleMute,
    /// Sets a device permission. Must be sent only in response to a user click.
    AllowDevice(Device, bool),
    Restart,
    /// Pauses, and steps one frame forward or backward. Buffers only advance.
    StepFrame {
        forwards: bool,
    },
    /// Pauses at the given time in seconds.
    Scrub(f64),
    SetSpeed(f64),
    SelectImage(ImageSelection),
    SelectStep(String),
    SelectAdjacentStep {
        forwards: bool,
    },

    SetControl(Control, [f32; 3]),
    /// Overrides the number at an index in the running sketch. `None` restores the source value.
    SetNumber(usize, Option<f32>),
    Osc(OscSetting),
    ResetOverrides,
    WriteOverrides,
    /// Zooms by `zoom_factor`, and moves the point at `from` to `to`. Both are offsets from the image center, in
    /// units of the image height.
    MoveView {
        from: [f64; 2],
        to: [f64; 2],
        zoom_factor: f64,
    },
    ResetView,
    Keyframe(KeyframeCommand),

    /// Replaces the whole text of a file, in the window only.
    SetText {
        file: String,
        text: Arc<str>,
    },
    Save,
    /// Writes the named file's text to a new path. If the named file is the opened file, the window then opens the
    /// new path.
    SaveAs(String, PathBuf),
    /// Runs the action, or prompts the user if the text that it discards cannot be persisted.
    Attempt(LossyAction),
    AnswerPrompt(PromptResponse),

    /// Displays the version at this history index. The newest version matches the current files.
    ViewVersion(usize),
    /// Selects the version to compare with, or ends the comparison if `None`.
    Compare(Option<usize>),
    LeaveHistory,
    TogglePin(usize),
    NamePin(usize, String),
    /// Restores a version. Requires confirmation if it changes any file other than the opened one.
    Restore(usize),
    ConfirmRestore,
    CancelRestore,
    ExportLesson,

    Screenshot,
    /// Records the displayed sketch in the background, or cancels the recording in progress.
    ToggleRecording(RecordingFormat),
    DismissDiagnostics,
    Notify(Result<String>),
}

impl SessionCommand {
    /// Returns whether the command requires a repaint. Other commands are already visible, or appear with the next
    /// frame.
    fn needs_repaint(&self) -> bool {
        !matches!(
            self,
            Self::SetDisplayInterval(_)
                | Self::SetPointer { .. }
                | Self::Key { .. }
                | Self::ReleaseKeys
                | Self::Inspect(_)
                | Self::SetText { .. }
        )
    }
}

impl Session {
    /// Queues `command` for [`Self::run_commands`], so that the state is constant during one UI pass.
    pub fn send_command(&self, command: SessionCommand) {
        self.commands.borrow_mut().push(command);
    }

    /// Runs the queued commands. Returns whether the panels need a repaint.
    pub fn run_commands(&mut self) -> bool {
        let commands = self.commands.take();
        let needs_repaint = commands.iter().any(SessionCommand::needs_repaint);
        let get_status =
            |session: &Self| (session.edits.unsaved.0.len(), session.viewport.probing.target.pixel.is_some());
        let previous_status = get_status(self);
        if !commands.is_empty() {
            self.viewport.request_tick();
        }
        for command in commands {
            if let Some(message) = self.run_command(command).transpose() {
                self.messages.post_notice(message);
            }
        }
        needs_repaint || previous_status != get_status(self)
    }

    /// Runs `command`. Returns the notice to display, if any.
    fn run_command(&mut self, command: SessionCommand) -> Result<Option<String>> {
        let Self { viewport, playback, edits, history, outputs, .. } = self;
        let step_name = self.loads.get_step_name();
        match command {
            SessionCommand::SetImageSize(size) => viewport.size = size,
            SessionCommand::SetDisplayInterval(interval) => viewport.pacing.interval = interval,
            SessionCommand::SetPointer { pixel, is_down } => viewport.input.set_pointer(pixel, is_down),
            SessionCommand::Key { code, is_down } => viewport.input.set_key(code, is_down),
            SessionCommand::ReleaseKeys => viewport.input.release_keys(),
            SessionCommand::Inspect(target) => viewport.probing.target = target,
            SessionCommand::TogglePlay => playback.toggle_play(),
            SessionCommand::AllowDevice(device, is_allowed) => {
                self.devices.set_allowed(device, is_allowed);
                // A denial also applies to the next file that this window opens.
                self.settings.allows_devices &= is_allowed;
                self.devices.set_open_devices(&viewport.get_requested_devices());
            }
            SessionCommand::ToggleMute => playback.sound.toggle_mute(),
            SessionCommand::Restart => {
                playback.restart_clock();
                viewport.iter_renderers_mut().for_each(LiveRenderer::restart_sketch);
                viewport.pacing.last_request = None;
            }
            SessionCommand::StepFrame { forwards } => {
                playback.step_frame(forwards, viewport.get_period().is_some());
                viewport.iter_renderers_mut().filter(|_| forwards).for_each(LiveRenderer::step_frame);
            }
            SessionCommand::Scrub(time) => {
                playback.pause_at_time(time);
                self.keyframes.selected_time = None;
            }
            SessionCommand::SetSpeed(speed) => playback.clock.set_speed(speed),
            SessionCommand::SelectImage(choice) => self.loader.send_command(LoaderCommand::Picture(choice)),
            SessionCommand::SelectStep(name) => self.loader.send_command(LoaderCommand::Step(name)),
            SessionCommand::SelectAdjacentStep { forwards } => {
                if let Some(name) = self.loads.find_adjacent_step(forwards) {
                    self.loader.send_command(LoaderCommand::Step(name));
                }
            }
            SessionCommand::SetControl(control, value) => edits.overrides.set_control(control, value),
            SessionCommand::SetNumber(index, value) if let Some(sketch) = viewport.get_displayed_sketch() => {
                edits.update_overrides(|overrides| overrides.set_number(sketch, index, value));
            }
            SessionCommand::Osc(setting) if let Some(sketch) = viewport.get_displayed_sketch() => {
                let control = setting.find_control(&sketch.prepared.controls)?;
                edits.overrides.set_control(control.clone(), setting.to_control_value(control)?);
            }
            SessionCommand::ResetOverrides if let Some(sketch) = viewport.get_displayed_sketch() => {
                edits.update_overrides(|overrides| overrides.reset_overrides(sketch));
            }
            SessionCommand::WriteOverrides => {
                return edits.write_overrides(viewport.get_displayed_sketch()).map(Some);
            }
            SessionCommand::MoveView { from, to, zoom_factor }
                if let Some(sketch) = viewport.get_displayed_sketch() =>
            {
                let camera = edits.overrides.sample_camera(sketch, playback.clock.get_time());
                edits.overrides.move_view(camera, from, to, zoom_factor);
            }
            SessionCommand::ResetView => edits.overrides.reset_view(),
            SessionCommand::Keyframe(command) => self.run_keyframe_command(command)?,
            SessionCommand::SetText { file, text } => edits.set_text(&file, text),
            SessionCommand::Save => return edits.save_files().map(Some),
            SessionCommand::SaveAs(file, path) => {
                edits.save_as(&file, &path)?;
                if file == self.files.name() {
                    self.attempt_action(LossyAction::Open(Files::open(&path, None)?));
                }
                return Ok(Some(format!("Saved {}", path.display())));
            }
            SessionCommand::Attempt(action) => self.attempt_action(action),
            SessionCommand::AnswerPrompt(answer) => self.handle_prompt_response(&answer),
            SessionCommand::ViewVersion(position) => {
                let is_newest = position + 1 >= history.versions.len();
                self.view_version(self.history.versions.get(position).filter(|_| !is_newest).cloned());
            }
            SessionCommand::Compare(position) => {
                self.compare_version(
                    position.and_then(|position| self.history.versions.get(position)).cloned(),
                );
            }
            SessionCommand::LeaveHistory => {
                self.compare_version(None);
                self.view_version(None);
            }
            SessionCommand::TogglePin(position) => return Ok(history.toggle_pin(position)),
            SessionCommand::NamePin(position, name) => history.set_pin(position, Some(name)),
            SessionCommand::Restore(position) => return self.propose_restore(position),
            SessionCommand::ConfirmRestore => self.confirm_restore(),
            SessionCommand::CancelRestore => history.proposed_restore = None,
            SessionCommand::ExportLesson => return outputs.export_lesson(history, step_name).map(Some),
            SessionCommand::Screenshot if let Some(frame) = viewport.get_frame() => {
                outputs.save_screenshot(frame.clone(), viewport.probing.target.preserves_alpha, step_name)?;
            }
            SessionCommand::ToggleRecording(choice) if let Some(sketch) = viewport.get_displayed_sketch() => {
                let feeds = self.devices.list_feed_names();
                outputs.toggle_recording(Arc::clone(sketch), &choice, &edits.overrides, feeds, step_name)?;
            }
            SessionCommand::DismissDiagnostics => self.messages.diagnostics.clear(),
            SessionCommand::Notify(message) => return message.map(Some),
            // These have no effect before the first frame.
            SessionCommand::SetNumber(..)
            | SessionCommand::Osc(_)
            | SessionCommand::ResetOverrides
            | SessionCommand::MoveView { .. }
            | SessionCommand::Screenshot
            | SessionCommand::ToggleRecording(_) => {}
        }
        Ok(None)
    }

    fn attempt_action(&mut self, action: LossyAction) {
        self.prompt = None;
        match action.back_up_text(&mut self.edits, &self.history) {
            Ok(()) => self.perform_action(action),
            Err(cause) => self.prompt = Some(LossPrompt { action, cause }),
        }
    }

    fn handle_prompt_response(&mut self, response: &PromptResponse) {
        let Some(LossPrompt { action, .. }) = self.prompt.take() else { return };
        match response {
            PromptResponse::Save => match self.edits.save_files() {
                Ok(_) => self.attempt_action(action),
                Err(cause) => self.prompt = Some(LossPrompt { action, cause }),
            },
            PromptResponse::Proceed => self.perform_action(action),
            PromptResponse::Cancel => {}
        }
    }

    fn perform_action(&mut self, action: LossyAction) {
        match action {
            LossyAction::Quit => self.exit = Some(SessionExit::Quit),
            LossyAction::Open(files) => {
                let is_muted = self.playback.sound.is_muted();
                let settings = SessionSettings { step: None, is_muted, ..self.settings.clone() };
                self.exit = Some(SessionExit::Open(files, Box::new(settings)));
            }
            LossyAction::Discard(name) => self.edits.discard_unsaved_text(&name),
            LossyAction::KeepTyped(name) => self.edits.resolve_with_typed_text(&name),
        }
    }

    /// Displays an earlier `version`, or the current files if it is `None`.
    pub(super) fn view_version(&mut self, version: Option<Version>) {
        self.history.viewed.clone_from(&version);
        self.history.update_changes(self.files.name());
        if let Some(version) = version {
            self.loader.send_command(LoaderCommand::Version(version));
        } else if let Some(result) = &self.loads.latest {
            self.request_sketch(result.sketch.clone());
        }
    }

    fn compare_version(&mut self, version: Option<Version>) {
        self.viewport.reset_comparison(version.is_some().then_some(self.settings.workers));
        self.history.compared.clone_from(&version);
        self.history.update_changes(self.files.name());
        if let Some(version) = version {
            self.loader.send_command(LoaderCommand::Version(version));
        }
    }

    fn propose_restore(&mut self, position: usize) -> Result<Option<String>> {
        let (Some(version), Some(result)) = (self.history.versions.get(position), &self.loads.latest) else {
            return Ok(None);
        };
        let plan = RestorePlan::new(version, &self.files, &result.saved)?;
        if plan.new_texts.is_empty() {
            return Ok(Some("The files are already identical to this version".into()));
        }
        let changes_others = plan.new_texts.keys().any(|name| name != self.files.name());
        self.history.proposed_restore = Some(plan);
        if !changes_others {
            self.confirm_restore();
        }
        Ok(None)
    }

    fn confirm_restore(&mut self) {
        if let Some(plan) = self.history.proposed_restore.take() {
            self.history.restore_version(plan);
            self.view_version(None);
        }
    }
}
