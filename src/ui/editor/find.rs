//! The text search bar.

use std::ops::Range;

use egui::{Key, Modifiers, TextEdit, Ui, vec2};

use super::buffer::{TextBuffer, TextSelection};
use crate::ui::theme;
use crate::ui::widgets::{self, Icon};

#[derive(Default)]
pub struct FindBar {
    query: String,
    /// Byte ranges of the matches, in ascending order.
    matches: Vec<Range<usize>>,
    /// The text revision for which `matches` was computed.
    searched_revision: Option<u64>,
    pub requests_focus: bool,
}

/// Returns the byte ranges of `query` in `text`. The search is case-sensitive only if `query` has an uppercase
/// letter.
fn find_matches(text: &str, query: &str) -> Vec<Range<usize>> {
    let ignores_case = !query.chars().any(char::is_uppercase);
    match regex::RegexBuilder::new(&regex::escape(query)).case_insensitive(ignores_case).build() {
        Ok(pattern) if !query.is_empty() => pattern.find_iter(text).map(|found| found.range()).collect(),
        Ok(_) | Err(_) => Vec::new(),
    }
}

impl FindBar {
    /// Opens the bar with the selected text as its query, unless that spans several lines.
    pub fn from_selection(buffer: &TextBuffer) -> Self {
        let query = Some(buffer.get_selected_text()).filter(|text| !text.contains('\n')).unwrap_or_default();
        Self { query: query.into(), requests_focus: true, ..Self::default() }
    }

    pub fn get_matches_in(&self, bytes: &Range<usize>) -> &[Range<usize>] {
        let first = self.matches.partition_point(|found| found.end <= bytes.start);
        let end = self.matches.partition_point(|found| found.start < bytes.end);
        &self.matches[first..end.max(first)]
    }

    /// Displays the bar, and selects the match that the user navigates to. Returns whether the bar stays open.
    pub fn show_bar(&mut self, ui: &mut Ui, buffer: &mut TextBuffer) -> bool {
        let id = ui.scope_id().with("find");
        // Focus is requested first, so that the field receives this pass's keys.
        if std::mem::take(&mut self.requests_focus) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        let consume_key =
            |modifiers, key| has_focus && ui.input_mut(|input| input.consume_key(modifiers, key));
        let mut selects_previous = consume_key(Modifiers::SHIFT, Key::Enter);
        let mut selects_next = consume_key(Modifiers::NONE, Key::Enter);
        let current = self.matches.iter().position(|found| *found == buffer.selection().to_range());
        let count = match current {
            Some(index) => format!("{} of {}", index + 1, self.matches.len()),
            None if self.query.is_empty() => String::new(),
            None => format!("{} found", self.matches.len()),
        };
        let mut stays_open = true;
        let buttons = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            stays_open = !widgets::show_icon_button(ui, Icon::Close, "Close (Escape)").clicked();
            selects_next |= widgets::show_icon_button(ui, Icon::Forward, "Next (Enter)").clicked();
            selects_previous |= widgets::show_icon_button(ui, Icon::Back, "Previous (Shift+Enter)").clicked();
            ui.add_sized([72.0, 22.0], egui::Label::new(widgets::make_muted_text(count)));
        };
        let (mut is_changed, mut is_escaped) = (false, false);
        widgets::show_bar(ui, 34.0, buttons, |ui| {
            let field = TextEdit::singleline(&mut self.query)
                .id(id)
                .font(theme::get_mono_font(12.0))
                .hint_text("Find");
            let field =
                ui.add(field.margin(vec2(8.0, 4.0)).desired_width(f32::INFINITY)).accessible_name("Find");
            is_changed = field.changed();
            is_escaped =
                field.lost_focus() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape));
        });
        if is_changed || self.searched_revision != Some(buffer.revision) {
            self.matches = find_matches(buffer.text(), &self.query);
            self.searched_revision = Some(buffer.revision);
            ui.request_repaint();
        }
        if (is_changed || selects_next || selects_previous) && !self.matches.is_empty() {
            let from = buffer.selection().to_range().start + usize::from(selects_next);
            let next = self.matches.partition_point(|found| found.start < from);
            let index = (next + self.matches.len() - usize::from(selects_previous)) % self.matches.len();
            buffer.set_selection(TextSelection::from_range(self.matches[index].clone()));
            ui.request_repaint();
        }
        stays_open && !is_escaped
    }
}
