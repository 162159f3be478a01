//! The completion list for the word at the caret.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use egui::{Align2, Area, Key, Modifiers, Rect, Sense, Ui, vec2};

use super::buffer::{EditKind, TextBuffer};
use super::movement::is_word_character;
use crate::analysis::{self, Completion, CompletionKind, Completions, FileTexts, IndexedText, Project};
use crate::system::files::Files;
use crate::system::threads::spawn_parser;
use crate::ui::{theme, widgets};

const MAX_VISIBLE_ROWS: usize = 8;
/// Minimum prefix length at which GLSL completions open automatically.
const MIN_PREFIX_LENGTH: usize = 2;
/// Interval at which the window polls for a pending response.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The project context in which the buffer's text is analyzed.
pub struct CompletionContext {
    /// The project's files, including the unsaved texts of other files.
    pub files: Files,
    /// The buffer's file.
    pub file: PathBuf,
    /// The sketch or page that includes `file`.
    pub opened: PathBuf,
}

impl CompletionContext {
    /// Computes completions on another thread, because parsing a long sketch takes longer than a frame.
    fn request_completions(&self, buffer: &TextBuffer) -> Receiver<Option<Completions>> {
        let (files, file, opened) = (self.files.reopen_files(), self.file.clone(), self.opened.clone());
        let (text, caret) = (buffer.text().to_owned(), buffer.caret());
        let (sender, response) = channel();
        let run = move || {
            let typed = FileTexts::from([(file.clone(), IndexedText::new(text.into()))]);
            let project = Project::new(files, typed).with_opened_file(&opened);
            let _ = sender.send(analysis::find_completions(&project, &file, caret));
        };
        // If the thread fails to spawn, there is no response and the list stays closed.
        let _ = spawn_parser(run);
        response
    }
}

#[derive(Default)]
pub struct CompletionList {
    pub context: Option<CompletionContext>,
    pending: Option<Receiver<Option<Completions>>>,
    /// Whether the user requested the list, so that it opens for any prefix length.
    is_explicit: bool,
    /// All candidates for the word's position. `suggestions` is the displayed subset.
    candidates: Option<Completions>,
    suggestions: Vec<Completion>,
    /// Byte range of the typed prefix. The list is closed unless it ends at the caret and `revision` is current.
    word: Range<usize>,
    revision: u64,
    /// The item selected with an arrow key. Enter accepts only a selected item, and otherwise inserts a newline.
    selected: Option<usize>,
}

impl CompletionList {
    fn is_open(&self, buffer: &TextBuffer) -> bool {
        !self.suggestions.is_empty() && self.is_current(buffer)
    }

    fn is_current(&self, buffer: &TextBuffer) -> bool {
        self.revision == buffer.revision && self.word.end == buffer.caret()
    }

    pub fn close_list(&mut self) {
        self.suggestions.clear();
        self.pending = None;
    }

    /// Updates the list after `typed` was inserted. The sketch is parsed about once per word, to keep input latency
    /// low.
    pub fn handle_typed_text(&mut self, typed: &str, buffer: &TextBuffer) {
        let is_in_word = typed.chars().all(is_word_character);
        let is_next = buffer.revision == self.revision + 1 && buffer.caret() == self.word.end + typed.len();
        if is_in_word && is_next && !self.word.is_empty() {
            self.word.end = buffer.caret();
        } else if is_in_word || typed.ends_with(analysis::TRIGGERS) {
            self.start_request(buffer);
        } else {
            return self.close_list();
        }
        self.is_explicit = false;
        self.update_suggestions(buffer);
    }

    fn start_request(&mut self, buffer: &TextBuffer) {
        self.candidates = None;
        self.pending = self.context.as_ref().map(|context| context.request_completions(buffer));
        self.word = buffer.find_word_range(buffer.caret()).start..buffer.caret();
    }

    /// Receives the response to the latest request, if it arrives within `timeout`.
    fn receive_response(&mut self, buffer: &TextBuffer, timeout: Duration) {
        let Some(response) = self.pending.as_ref().map(|response| response.recv_timeout(timeout)) else {
            return;
        };
        match response {
            Ok(Some(candidates)) if self.is_current(buffer) => {
                self.pending = None;
                self.word.start = candidates.prefix_range.start;
                self.candidates = Some(candidates);
                self.update_suggestions(buffer);
            }
            Ok(_) | Err(RecvTimeoutError::Disconnected) => self.close_list(),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }

    fn update_suggestions(&mut self, buffer: &TextBuffer) {
        self.revision = buffer.revision;
        self.selected = None;
        let Some(candidates) = &self.candidates else { return self.suggestions.clear() };
        let typed = &buffer.text()[self.word.clone()];
        let opens_automatically = |item: &Completion| match item.kind {
            _ if candidates.is_code => typed.len() >= MIN_PREFIX_LENGTH,
            CompletionKind::Option => !typed.is_empty(),
            _ => true,
        };
        let lowered = typed.to_lowercase();
        let matching = candidates
            .items
            .iter()
            .filter(|item| item.text.to_lowercase().starts_with(&lowered) && item.text != typed);
        self.suggestions =
            matching.filter(|item| self.is_explicit || opens_automatically(item)).cloned().collect();
        self.suggestions.sort_by_key(|item| (!item.text.starts_with(typed), item.text.len()));
    }

    /// Returns whether the list consumed the key.
    pub fn handle_key(&mut self, key: Key, modifiers: Modifiers, buffer: &mut TextBuffer) -> bool {
        if key == Key::Space && modifiers.ctrl {
            self.start_request(buffer);
            self.is_explicit = true;
            self.update_suggestions(buffer);
            return true;
        }
        // Tab waits for the response, so that its effect does not depend on typing speed.
        if key == Key::Tab {
            self.receive_response(buffer, Duration::MAX);
        }
        if !self.is_open(buffer) || modifiers.any() {
            return false;
        }
        let count = self.suggestions.len();
        match (key, self.selected) {
            (Key::ArrowDown, selected) => self.selected = Some((selected.unwrap_or(0) + 1) % count),
            (Key::ArrowUp, selected) => self.selected = Some((selected.unwrap_or(0) + count - 1) % count),
            (Key::Tab, None) => self.accept_suggestion(0, buffer),
            (Key::Tab | Key::Enter, Some(selected)) => self.accept_suggestion(selected, buffer),
            (Key::Escape, _) => self.close_list(),
            _ => return false,
        }
        true
    }

    fn accept_suggestion(&mut self, index: usize, buffer: &mut TextBuffer) {
        let text = self.suggestions.swap_remove(index).format_insertion();
        buffer.replace_range(self.word.clone(), &text, EditKind::Single);
        self.close_list();
        if text.ends_with(analysis::TRIGGERS) {
            self.handle_typed_text(&text, buffer);
        }
    }

    /// Displays the list at `caret`. Returns whether a click accepted a suggestion.
    pub fn show_suggestions(&mut self, ui: &Ui, caret: Rect, buffer: &mut TextBuffer) -> bool {
        self.receive_response(buffer, Duration::ZERO);
        if self.pending.is_some() {
            ui.ctx().request_repaint_after(POLL_INTERVAL);
        }
        if !self.is_open(buffer) {
            return false;
        }
        let selected = self.selected.unwrap_or(0);
        let first = (selected + 1).saturating_sub(MAX_VISIBLE_ROWS);
        let fits_below = caret.bottom() + 200.0 < ui.ctx().content_rect().bottom();
        let list = Area::new(ui.scope_id().with("completions")).order(egui::Order::Foreground).fade_in(false);
        let list = if fits_below {
            list.fixed_pos(caret.left_bottom() + vec2(-24.0, 2.0))
        } else {
            list.pivot(Align2::LEFT_BOTTOM).fixed_pos(caret.left_top() + vec2(-24.0, -2.0))
        };
        let mut clicked = None;
        list.show(ui.ctx(), |ui| {
            widgets::create_popup_frame(ui).inner_margin(4).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                let has_details = self.suggestions.iter().any(|item| item.detail.len() > 16);
                let width = if has_details { 400.0 } else { 260.0 };
                for (index, suggestion) in
                    self.suggestions.iter().enumerate().skip(first).take(MAX_VISIBLE_ROWS)
                {
                    if show_row(ui, suggestion, width, index == selected) {
                        clicked = Some(index);
                    }
                }
            });
        });
        if let Some(index) = clicked {
            self.accept_suggestion(index, buffer);
        }
        clicked.is_some()
    }
}

/// Displays one suggestion. Returns whether it was pressed.
fn show_row(ui: &mut Ui, suggestion: &Completion, width: f32, is_selected: bool) -> bool {
    let (area, response) = ui.allocate_exact_size(vec2(width, 22.0), Sense::CLICK);
    widgets::set_widget_name(&response, egui::Role::Button, &suggestion.text);
    if is_selected || response.hovered() {
        ui.painter().rect_filled(
            area,
            4,
            theme::blend_with_panel_color(theme::ACCENT, if is_selected { 0.25 } else { 0.12 }),
        );
    }
    let inner = area.shrink2(vec2(8.0, 0.0));
    let name = ui.painter().text(
        inner.left_center(),
        Align2::LEFT_CENTER,
        &suggestion.text,
        theme::get_mono_font(12.0),
        theme::TEXT,
    );
    let detail = widgets::lay_out_truncated(
        ui,
        &suggestion.detail,
        theme::get_text_font(11.5),
        theme::MUTED,
        inner.right() - name.right() - 16.0,
    );
    ui.painter().galley(
        Align2::RIGHT_CENTER.anchor_size(inner.right_center(), detail.size()).min,
        detail,
        theme::MUTED,
    );
    response.is_pointer_button_down_on() || response.clicked()
}

#[test]
fn suggestions_depend_on_caret_context() {
    let get_suggestions = |text: &str| {
        let (files, file) = (Files::in_memory("a.glsl", ""), PathBuf::from("a.glsl"));
        let context = Some(CompletionContext { files, opened: file.clone(), file });
        let mut list = CompletionList { context, ..CompletionList::default() };
        let (before, last_keys) = text.split_at(text.len() - 3);
        let mut buffer = TextBuffer::from_marked_text(&format!("{before}|"));
        for key in last_keys.split_inclusive(|_| true) {
            buffer.type_text(key);
            list.handle_typed_text(key, &buffer);
        }
        list.receive_response(&buffer, Duration::MAX);
        list.suggestions.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(get_suggestions("float smoke; // smog\nfloat x = smo"), "smoke smoothstep");
    assert_eq!(get_suggestions("x = ires"), "iResolution");
    assert_eq!(get_suggestions("// @sli"), "slider");
    assert_eq!(get_suggestions("// @texture t a.png fil"), "filter=");
    assert!(get_suggestions("// @texture t a.png filter=").contains("nearest"));
    for prefix in ["float smo", "float x = s", "// @sdf t A ", "// smo", "/*\nsmo", "// @sdf t \"a fo"] {
        assert_eq!(get_suggestions(prefix), "", "{prefix}");
    }
}
