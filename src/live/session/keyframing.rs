//! Applies keyframe edits to the unsaved text, with undo and redo.

use std::collections::VecDeque;
use std::sync::Arc;

use similar::TextMerge;

use super::Session;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::{Snapshot, normalize_text};
use crate::live::editable::EditableText;
use crate::live::keyframes::{KeyframeEdit, format_camera, snap_time};
use crate::live::write;
use crate::timeline::CAMERA;

const MAX_UNDO_COUNT: usize = 200;

#[derive(Clone, Debug)]
pub enum KeyframeCommand {
    /// Captures the camera and the changed controls at the playhead.
    Add,
    /// Selects the keyframe at a time in seconds, and pauses there.
    Select(f64),
    /// Previews the keyframe at `from` seconds at the time `to`, without editing the text.
    PreviewMove {
        from: f64,
        to: f64,
    },
    Edit(KeyframeEdit),
    Undo,
    Redo,
}

#[derive(Default)]
pub struct KeyframeState {
    /// The time of the selected keyframe, in seconds.
    pub selected_time: Option<f64>,
    /// Edits that are queued until the latest text has loaded, because they need its spans.
    pending_edits: VecDeque<KeyframeEdit>,
    undo_stack: Vec<TextChange>,
    redo_stack: Vec<TextChange>,
}

/// The texts of the files that one edit changed.
struct TextChange {
    before: Snapshot,
    after: Snapshot,
}

impl Session {
    /// Returns the scrubber's time in seconds. For a static image it is 0 until the clock is paused.
    pub fn get_playhead(&self) -> f64 {
        if self.is_still() { 0.0 } else { self.get_shader_time() }
    }

    /// Returns whether the clock is playing and the sketch is not animated.
    pub fn is_still(&self) -> bool {
        !self.viewport.is_animated() && self.playback.clock.is_playing()
    }

    pub(super) fn run_keyframe_command(&mut self, command: KeyframeCommand) -> Result<()> {
        match command {
            KeyframeCommand::Add => {
                let edit = self.capture_keyframe()?;
                self.keyframes.pending_edits.push_back(edit);
            }
            KeyframeCommand::Select(time) => self.select_keyframe(time),
            KeyframeCommand::PreviewMove { from, to } => self.edits.overrides.preview_move(Some([from, to])),
            KeyframeCommand::Edit(edit) => self.keyframes.pending_edits.push_back(edit),
            KeyframeCommand::Undo => {
                let change = self.keyframes.undo_stack.pop();
                let inverse = self.revert_change(change, "undo")?;
                self.keyframes.redo_stack.push(inverse);
            }
            KeyframeCommand::Redo => {
                let change = self.keyframes.redo_stack.pop();
                let inverse = self.revert_change(change, "redo")?;
                self.keyframes.undo_stack.push(inverse);
            }
        }
        self.apply_pending_edit()
    }

    fn select_keyframe(&mut self, time: f64) {
        self.keyframes.selected_time = Some(time);
        // The end of a loop would wrap to its start.
        self.playback
            .pause_at_time(self.viewport.get_period().map_or(time, |period| time.min(period.next_down())));
    }

    fn capture_keyframe(&mut self) -> Result<KeyframeEdit> {
        let sketch = self
            .viewport
            .get_displayed_sketch()
            .ok_or_else(|| Diagnostic::error("cannot add a keyframe: no frame has been rendered"))?;
        let (playhead, overrides) = (self.get_playhead(), &self.edits.overrides);
        let controls = &sketch.prepared.controls;
        let mut assignments = Vec::new();
        // A control named `iCamera` shadows the camera.
        if controls.iter().all(|control| control.name != CAMERA) {
            assignments.push((CAMERA.into(), format_camera(overrides.sample_camera(sketch, playhead))));
        }
        for control in controls {
            let value = overrides.find_changed_value(control);
            assignments.extend(value.map(|value| (control.name.clone(), control.format_value(value))));
        }
        if let Some((name, _)) =
            assignments.iter().find(|(name, _)| self.settings.overrides.has_override(name))
        {
            let message = format!("`{name}` is set on the command line, which overrides its keyframes");
            return Err(Diagnostic::error(message));
        }
        let time = snap_time(&sketch.prepared.sketch, playhead);
        self.select_keyframe(time);
        Ok(KeyframeEdit::Set { time, assignments })
    }

    /// Applies the oldest pending edit, if the latest text has loaded.
    pub(super) fn apply_pending_edit(&mut self) -> Result<()> {
        if self.loads.latest.as_ref().is_none_or(|result| result.revision < self.edits.revision) {
            return Ok(());
        }
        let Some(edit) = self.keyframes.pending_edits.pop_front() else { return Ok(()) };
        self.apply_edit(&edit).inspect_err(|_| {
            self.keyframes.pending_edits.clear();
            self.edits.overrides.preview_move(None);
        })
    }

    fn apply_edit(&mut self, edit: &KeyframeEdit) -> Result<()> {
        if self.history.viewed.is_some() {
            return Err(Diagnostic::error(
                "keyframes cannot be edited while an earlier version is displayed",
            ));
        }
        let Some(Ok(sketch)) = self.loads.latest.as_ref().map(|result| &result.sketch) else {
            return Err(Diagnostic::error("cannot edit keyframes: the sketch failed to load"));
        };
        let edited = write::apply_edits(sketch, &edit.compute_replacements(&sketch.prepared.sketch)?)?;
        let mut change = TextChange { before: Snapshot::new(), after: Snapshot::new() };
        for (name, text) in edited {
            let loaded_text = sketch.files.snapshot().get(&name).map(|text| normalize_text(text));
            if self.edits.get_latest_text(&name).map(|text| normalize_text(text)) != loaded_text {
                return Err(Diagnostic::error(format!(
                    "cannot edit the keyframe: {name} has changed since it was loaded"
                )));
            }
            let after =
                EditableText::new(&name, normalize_text(&text).into(), None, &self.edits.overrides).text;
            change.before.insert(name.clone(), self.edits.build_editable_text(&name, None).text);
            change.after.insert(name, after);
        }
        self.edits.overrides.mark_keyed(edit);
        self.keyframes.selected_time = match *edit {
            KeyframeEdit::Set { time, .. }
            | KeyframeEdit::Move { to: time, .. }
            | KeyframeEdit::Ease { time, .. } => Some(time),
            KeyframeEdit::Delete { .. } => None,
        };
        self.set_unsaved_texts(&change.after);
        if change.before != change.after {
            let KeyframeState { undo_stack, redo_stack, .. } = &mut self.keyframes;
            undo_stack.push(change);
            undo_stack.drain(..undo_stack.len().saturating_sub(MAX_UNDO_COUNT));
            redo_stack.clear();
        }
        Ok(())
    }

    /// Reverts `change`, preserving later edits to other lines. Returns the inverse change.
    fn revert_change(&mut self, change: Option<TextChange>, verb: &str) -> Result<TextChange> {
        let change = change.ok_or_else(|| {
            Diagnostic::error(format!("cannot {verb} a keyframe edit: the {verb} stack is empty"))
        })?;
        let mut inverse = TextChange { before: Snapshot::new(), after: Snapshot::new() };
        for (name, after) in &change.after {
            let current = self.edits.build_editable_text(name, None).text;
            let merge = TextMerge::from_lines(&**after, &*current, &*change.before[name]);
            if merge.is_conflicted() {
                let message =
                    format!("cannot {verb} the keyframe edit: the same lines of {name} have changed");
                return Err(Diagnostic::error(message));
            }
            inverse.after.insert(name.clone(), merge.to_string().into());
            inverse.before.insert(name.clone(), Arc::clone(&current));
        }
        self.set_unsaved_texts(&inverse.after);
        Ok(inverse)
    }

    fn set_unsaved_texts(&mut self, texts: &Snapshot) {
        for (name, text) in texts {
            self.edits.set_text(name, Arc::clone(text));
        }
    }
}
