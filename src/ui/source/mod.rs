//! The Source panel, which displays and edits the sketch's files.

mod bars;
mod diagnostics;
mod numbers;
mod text_area;
mod values;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Id, Ui};

use super::editor::{CodeScroll, CompletionContext, CompletionList, FindBar, TextBuffer};
use super::widgets;
use crate::base::paths::normalize_path;
use crate::base::source::{Snapshot, normalize_text};
use crate::listing::highlight::is_document;
use crate::live::{EditableText, LineMap, LoadedSketch, Session, SessionCommand, ValueOverrides};

const FLASH_DURATION: Duration = Duration::from_millis(1200);

/// Returns the widget id of the editor, shared by the panel and the overlay.
pub fn get_editor_id() -> Id {
    Id::unique("code editor")
}

/// Returns whether the editor has keyboard focus and the window is focused.
pub fn has_editor_focus(ui: &Ui) -> bool {
    ui.input(|input| input.focused) && ui.memory(|memory| memory.has_focus(get_editor_id()))
}

#[derive(Default)]
pub struct SourceView {
    /// The name of the displayed file.
    name: String,
    pub buffer: TextBuffer,
    scroll: CodeScroll,
    /// Buffers of previously displayed files, with their undo histories.
    other_buffers: HashMap<String, TextBuffer>,
    editable: EditableText,
    origin: Option<EditableOrigin>,

    /// Counter that is incremented whenever the caret should be scrolled into view.
    pub reveal_count: u64,
    handled_reveal_count: u64,
    last_save: Option<Arc<Snapshot>>,
    last_step: Option<usize>,
    flash: Option<Flash>,

    pub requests_focus: bool,
    last_typed: Option<Instant>,
    /// The IME preedit text.
    composition: String,
    completions: CompletionList,
    find: Option<FindBar>,
    values: Option<Arc<values::LineValues>>,
    number_drag: numbers::NumberDrag,
    save_dialog: Option<bars::SaveDialog>,
}

/// The inputs from which the editable text was built.
struct EditableOrigin {
    text: Arc<str>,
    sketch: Option<Arc<LoadedSketch>>,
    overrides: ValueOverrides,
}

/// The lines that the latest save changed.
struct Flash {
    lines: Vec<usize>,
    since: Instant,
}

/// Returns the name of the session's file at `path`.
fn find_file_name(path: &Path, session: &Session) -> Option<String> {
    session
        .edits
        .list_file_names()
        .into_iter()
        .find(|name| session.files.to_display_path(name) == path)
        .cloned()
}

/// Creates the completion context. For low latency, a page is parsed without its book, and a shader file only as
/// part of the displayed step.
fn create_completion_context(name: &str, session: &Session) -> CompletionContext {
    let files = session.files.with_snapshot(&session.edits.unsaved.to_snapshot());
    let file = normalize_path(&files.to_display_path(name));
    let lesson_and_step =
        session.loads.latest.as_ref().and_then(|result| result.lesson.as_ref().zip(result.step));
    let opened = match lesson_and_step {
        _ if is_document(&file) => file.clone(),
        Some((lesson, step)) => normalize_path(lesson.get_block_file(step)),
        None => normalize_path(&files.to_display_path(files.name())),
    };
    CompletionContext { files, file, opened }
}

impl SourceView {
    pub fn has_text(&self) -> bool {
        self.origin.is_some()
    }

    /// Synchronizes the text with the session, and scrolls to any change.
    pub fn sync_with_session(&mut self, ui: &Ui, session: &Session) {
        if session.edits.get_latest_text(&self.name).is_none() {
            self.select_initial_file(session);
        }
        self.update_text(session);
        let Some(result) = session.loads.latest.as_ref() else { return };
        self.requests_focus &= self.has_text();
        let is_typing = has_editor_focus(ui);
        if self.last_step != result.step {
            let shows_restored_text = self.last_step.is_none() && !session.edits.unsaved.0.is_empty();
            self.last_step = result.step;
            let block = result.lesson.as_ref().zip(result.step).map(|(lesson, step)| &lesson.blocks[step]);
            if let Some(Ok(source)) =
                block.filter(|_| !is_typing && !shows_restored_text).map(|block| &block.source)
            {
                self.go_to_location(&source.file, source.first_line - 1, session);
                self.scroll = CodeScroll::from_line(source.first_line - 1);
            }
        }
        if let Some(before) = self.last_save.replace(Arc::clone(&result.saved))
            && !Arc::ptr_eq(&before, &result.saved)
        {
            self.handle_save(&before, &result.saved, is_typing, session);
        }
    }

    /// Selects the initial file. Recovered unsaved text opens at its first changed line.
    fn select_initial_file(&mut self, session: &Session) {
        let Some((name, unsaved)) = session.edits.unsaved.0.first_key_value() else {
            // A book's opened file, SUMMARY.md, need not exist.
            let names = session.edits.list_file_names();
            let is_main_file =
                |name: &&&String| **name == session.files.name() || is_document(Path::new(name));
            return self.select_file(names.iter().find(is_main_file).map_or("", |name| name), session);
        };
        self.select_file(name, session);
        if let Some(&first) =
            LineMap::new(&normalize_text(&unsaved.base), &unsaved.text).find_changed_lines().first()
        {
            self.go_to_line(first);
        }
    }

    fn handle_save(&mut self, before: &Snapshot, after: &Snapshot, is_typing: bool, session: &Session) {
        let has_changed =
            |name: &&String| before.get(*name).zip(after.get(*name)).is_some_and(|(old, new)| old != new);
        let others = after.keys().filter(|_| !is_typing);
        let Some(name) = [&self.name].into_iter().chain(others).find(has_changed).cloned() else { return };
        self.select_file(&name, session);
        let lines = LineMap::new(&normalize_text(&before[&name]), self.buffer.text()).find_changed_lines();
        if let Some(&first) = lines.first().filter(|_| !is_typing) {
            self.go_to_line(first);
        }
        self.flash = Some(Flash { lines, since: Instant::now() });
    }

    /// Returns a line's highlight intensity, which falls from 1 to 0 after the save that changed it.
    pub fn get_flash_strength(&self, ui: &Ui, line: usize) -> f32 {
        let Some(flash) = self.flash.as_ref().filter(|flash| flash.lines.binary_search(&line).is_ok()) else {
            return 0.0;
        };
        let remaining = FLASH_DURATION.saturating_sub(flash.since.elapsed());
        if !remaining.is_zero() {
            // Eight steps approximate a fade, and leave CPU time for a software driver to compile the new version.
            ui.request_repaint_after(FLASH_DURATION / 8);
        }
        remaining.div_duration_f32(FLASH_DURATION)
    }

    fn select_file(&mut self, name: &str, session: &Session) {
        if name == self.name || session.edits.get_latest_text(name).is_none() {
            return;
        }
        let create_buffer = || {
            TextBuffer::new(&session.edits.build_editable_text(name, None).text, is_document(Path::new(name)))
        };
        let selected = self.other_buffers.remove(name).unwrap_or_else(create_buffer);
        let old_name = std::mem::replace(&mut self.name, name.into());
        self.other_buffers.insert(old_name, std::mem::replace(&mut self.buffer, selected));
        self.origin = None;
        self.scroll = CodeScroll::default();
        self.flash = None;
        self.find = None;
        self.reveal_count += 1;
        self.update_text(session);
    }

    fn go_to_location(&mut self, file: &Path, line: usize, session: &Session) {
        if let Some(name) = find_file_name(file, session) {
            self.select_file(&name, session);
            self.go_to_line(line);
        }
    }

    fn go_to_line(&mut self, line: usize) {
        let line = line.min(self.buffer.count_lines() - 1);
        self.buffer.move_caret(
            self.buffer.get_line_range(line).start + self.buffer.get_indentation(line).len(),
            false,
        );
        self.reveal_count += 1;
    }

    fn update_text(&mut self, session: &Session) {
        let Some(text) = session.edits.get_latest_text(&self.name) else { return };
        let is_current = self.origin.as_ref().is_some_and(|origin| {
            Arc::ptr_eq(&origin.text, text)
                && origin.sketch.as_ref().map(Arc::as_ptr)
                    == session.viewport.get_displayed_sketch().map(Arc::as_ptr)
                && origin.overrides == session.edits.overrides
        });
        if is_current {
            return;
        }
        self.editable = session
            .edits
            .build_editable_text(&self.name, session.viewport.get_displayed_sketch().map(Arc::as_ref));
        self.buffer.sync_text(&self.editable.text);
        let sketch = session.viewport.get_displayed_sketch().cloned();
        self.completions.context = Some(create_completion_context(&self.name, session));
        self.origin = Some(EditableOrigin {
            text: Arc::clone(text),
            sketch,
            overrides: session.edits.overrides.clone(),
        });
    }

    /// Sends the edited text to the session.
    fn send_text(&mut self, session: &Session) {
        let text: Arc<str> = self.buffer.text().into();
        // The rest of this pass needs the new line positions of numbers and values.
        let sketch = session.viewport.get_displayed_sketch().map(Arc::as_ref);
        self.editable = EditableText::new(&self.name, Arc::clone(&text), sketch, &ValueOverrides::default());
        self.origin = self.origin.take().map(|origin| EditableOrigin { text: "".into(), ..origin });
        self.last_typed = Some(Instant::now());
        self.flash = None;
        session.send_command(SessionCommand::SetText { file: self.name.clone(), text });
    }

    pub fn save_files(&mut self, session: &Session) {
        let is_writable = |name: &String| session.files.check_directory_exists(name).is_ok();
        if session.files.get_canonical_path().is_some()
            && session.edits.collect_edits().0.keys().all(is_writable)
        {
            session.send_command(SessionCommand::Save);
        } else {
            self.open_save_dialog(session);
        }
    }

    /// Opens the save dialog for one edited file. A file whose directory is missing has priority, then the
    /// displayed file.
    pub fn open_save_dialog(&mut self, session: &Session) {
        let names = session.edits.collect_edits().0.into_keys();
        let name =
            names.min_by_key(|name| (session.files.check_directory_exists(name).is_ok(), *name != self.name));
        self.save_dialog = Some(bars::SaveDialog::new(name.unwrap_or(session.files.name().into()), session));
        self.requests_focus = true;
    }

    pub fn is_finding(&self) -> bool {
        self.find.is_some()
    }

    pub fn show_find_bar(&mut self, ui: &mut Ui) {
        let Some(find) = &mut self.find else { return };
        let selection = self.buffer.selection();
        if !find.show_bar(ui, &mut self.buffer) {
            self.find = None;
            self.requests_focus = true;
        }
        self.reveal_count += u64::from(selection != self.buffer.selection());
    }

    pub fn has_save_dialog(&self) -> bool {
        self.save_dialog.is_some()
    }

    pub fn show_source(&mut self, ui: &mut Ui, session: &Session) {
        self.sync_with_session(ui, session);
        if !self.has_text() {
            return widgets::show_hint(ui, "The source appears here once it has been read.");
        }
        self.values = values::LineValues::from_session(self.values.take(), session, &self.name, &self.buffer);
        ui.spacing_mut().item_spacing.y = 0.0;
        self.show_header(ui, session);
        bars::show_conflict(ui, session);
        self.show_find_bar(ui);
        let area = ui.available_rect_before_wrap();
        widgets::show_in_area(ui, area, "text", |ui| self.show_text(ui, session));
    }
}
