//! The editor's text area: keyboard input, pointer input and painting.

use egui::{Align2, Color32, CursorIcon, EventFilter, Pos2, Rect, Response, Sense, Ui, pos2, vec2};

use super::{SourceView, get_editor_id};
use crate::base::diagnostic::Diagnostic;
use crate::listing::highlight::Role;
use crate::live::{ImageSelection, Session, SessionCommand, VariableSelection};
use crate::ui::editor::{CodeLayout, FindBar, VisibleLine, handle_keys};
use crate::ui::{overlays, theme, widgets};

const FONT_SIZE: f32 = 11.5;
const RIGHT_MARGIN: f32 = 12.0;
const SELECTION_COLOR: Color32 = Color32::from_rgb(0x2f, 0x4a, 0x5e);

impl SourceView {
    pub(super) fn show_text(&mut self, ui: &Ui, session: &Session) {
        let area = ui.max_rect();
        let digits = self.buffer.count_lines().max(100).ilog10() + 1;
        let text_left = area.left() + 25.0 + 7.0 * digits as f32;
        let values = self.values.clone();
        let width = area.right() - RIGHT_MARGIN - text_left;
        let layout = CodeLayout {
            ui,
            area: Rect::from_x_y_ranges(text_left..=area.right() - RIGHT_MARGIN, area.y_range()),
            font_size: FONT_SIZE,
            comment_color: theme::get_syntax_color(Role::Comment),
            space_below: &|line, text| {
                values.as_ref().map_or(0.0, |values| values.compute_space_below(line, text, width))
            },
        };
        let response =
            ui.interact(area, get_editor_id(), Sense::click_and_drag()).on_hover_cursor(CursorIcon::Text);
        if ui.rect_contains_pointer(area) {
            self.scroll.scroll_by_distance(-ui.input(|input| input.smooth_scroll_delta.y));
        }
        self.handle_pointer(&layout, &response, session);
        self.process_keys(&layout, &response, session);
        if self.handled_reveal_count != self.reveal_count {
            self.handled_reveal_count = self.reveal_count;
            self.scroll.reveal_caret(&layout, &self.buffer, 3.0 * layout.get_row_height());
        }

        let lines = self.scroll.lay_out_visible_lines(&layout, &self.buffer);
        let diagnostics = self.get_debounced_diagnostics(ui, session);
        for line in &lines {
            let diagnostic = self.find_line_diagnostic(line.index, &diagnostics, session);
            self.paint_row(&layout, line, diagnostic, response.has_focus());
            if let Some(values) = &values {
                values.paint_nan_row(ui, line);
                values.show_chips(ui, line, width, session);
            }
            self.paint_selection(ui, line);
            self.show_numbers(ui, line, session);
            ui.painter().galley(line.origin, line.galley.clone(), theme::TEXT);
            if let Some(diagnostic) = diagnostic {
                self.paint_underline(ui, line, diagnostic);
            }
        }
        self.scroll.show_bar(ui, area, lines.len(), self.buffer.count_lines());
        if response.has_focus()
            && let Some(caret) = self.paint_caret(ui, &lines)
        {
            self.show_caret_popups(ui, caret, session);
        }
        self.show_diagnostic_bar(ui, area, &diagnostics, session);
        if self.requests_focus {
            ui.request_repaint();
        }
    }

    /// Applies this pass's key events to the text, if `editor` has the focus.
    pub fn process_keys(&mut self, layout: &CodeLayout, editor: &Response, session: &Session) {
        widgets::set_widget_name(editor, egui::Role::MultilineTextInput, "Code");
        if !self.has_save_dialog() && std::mem::take(&mut self.requests_focus) {
            editor.request_focus();
            layout.ui.request_repaint();
        }
        if !editor.has_focus() || self.find.as_ref().is_some_and(|find| find.requests_focus) {
            return self.completions.close_list();
        }
        let all = EventFilter { tab: true, horizontal_arrows: true, vertical_arrows: true, escape: true };
        layout.ui.memory_mut(|memory| memory.set_focus_lock_filter(editor.id, all));
        // The filter applies only from the second pass after the focus arrives.
        layout.ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        let revision = self.buffer.revision;
        let requests = handle_keys(layout, &mut self.buffer, &mut self.completions);
        if self.buffer.revision != revision {
            self.send_text(session);
        }
        self.reveal_count += u64::from(requests.reveals_caret);
        if let Some(composition) = requests.composition {
            self.composition = composition;
        }
        if requests.opens_find {
            self.find = Some(FindBar::from_selection(&self.buffer));
            layout.ui.request_repaint();
        }
        if requests.releases_focus {
            editor.surrender_focus();
        }
    }

    fn handle_pointer(&mut self, layout: &CodeLayout, response: &Response, session: &Session) {
        let Some(pointer) = response.interact_pointer_pos() else { return };
        if layout.ui.input(|input| input.modifiers.command) {
            return self.show_variable_if_clicked(layout, response, pointer, session);
        }
        response.request_focus();
        let (is_press, has_shift, origin) = layout.ui.input(|input| {
            (input.pointer.primary_pressed(), input.modifiers.shift, input.pointer.press_origin())
        });
        let lines = self.scroll.lay_out_visible_lines(layout, &self.buffer);
        let position_at = |point: Pos2| {
            let line = lines.iter().find(|line| point.y < line.get_y_range().max).or(lines.last());
            line.map_or(0, |line| line.hit_test(point))
        };
        if is_press {
            self.buffer.move_caret(position_at(origin.unwrap_or(pointer)), has_shift);
        }
        let position = position_at(pointer);
        if response.triple_clicked() || response.double_clicked() {
            let line = self.buffer.get_full_line_range(self.buffer.find_line_index(position));
            let bytes = if response.triple_clicked() { line } else { self.buffer.find_word_range(position) };
            self.buffer.move_caret(bytes.start, false);
            self.buffer.move_caret(bytes.end, true);
        } else if response.dragged_by(egui::PointerButton::Primary) {
            self.buffer.move_caret(position, true);
            let beyond_edge = pointer.y - layout.area.y_range().clamp(pointer.y);
            if beyond_edge != 0.0 {
                self.scroll.scroll_by_distance(beyond_edge / 3.0);
                layout.ui.request_repaint();
            }
        }
    }

    fn show_variable_if_clicked(
        &mut self,
        layout: &CodeLayout,
        response: &Response,
        pointer: Pos2,
        session: &Session,
    ) {
        let lines = self.scroll.lay_out_visible_lines(layout, &self.buffer);
        let Some(line) =
            lines.iter().find(|line| line.get_y_range().contains(pointer.y) && response.clicked())
        else {
            return;
        };
        let choice = VariableSelection {
            name: self.buffer.text()[self.buffer.find_word_range(line.hit_test(pointer))].into(),
            file: session.files.to_display_path(&self.name),
            line: line.index + 1,
        };
        session.send_command(SessionCommand::SelectImage(ImageSelection::Variable(choice)));
    }

    /// Paints a line's background and its number.
    fn paint_row(
        &self,
        layout: &CodeLayout,
        line: &VisibleLine,
        diagnostic: Option<&Diagnostic>,
        has_focus: bool,
    ) {
        let ui = layout.ui;
        let row = Rect::from_x_y_ranges(ui.max_rect().x_range(), line.get_y_range());
        let flash = self.get_flash_strength(ui, line.index);
        let mut number_color = theme::FAINT;
        if let Some(diagnostic) = diagnostic {
            number_color = overlays::get_severity_color(diagnostic);
            ui.painter().rect_filled(row, 0, theme::blend_with_panel_color(number_color, 0.1));
        } else if flash > 0.0 {
            ui.painter().rect_filled(row, 0, theme::blend_with_panel_color(theme::SUCCESS, 0.2 * flash));
        } else if has_focus && line.index == self.buffer.get_caret_line() {
            number_color = theme::MUTED;
            ui.painter().rect_filled(row, 0, theme::blend_with_panel_color(theme::TEXT, 0.045));
        }
        let at = pos2(line.origin.x - 13.0, line.origin.y + layout.get_row_height() / 2.0);
        ui.painter().text(
            at,
            Align2::RIGHT_CENTER,
            line.index + 1,
            theme::get_mono_font(FONT_SIZE - 1.0),
            number_color,
        );
    }

    pub fn paint_selection(&self, ui: &Ui, line: &VisibleLine) {
        for found in self.find.iter().flat_map(|find| find.get_matches_in(&line.bytes)) {
            for area in line.compute_range_rects(found) {
                ui.painter().rect_filled(area, 2, theme::blend_with_panel_color(theme::TEXT, 0.16));
            }
        }
        for area in line.compute_range_rects(&self.buffer.selection().to_range()) {
            ui.painter().rect_filled(area, 2, SELECTION_COLOR);
        }
    }

    /// Paints the caret. Returns its rectangle, if it is visible.
    pub fn paint_caret(&self, ui: &Ui, lines: &[VisibleLine]) -> Option<Rect> {
        let line = lines.iter().find(|line| line.index == self.buffer.get_caret_line())?;
        let caret = line.get_caret_rect(self.buffer.caret());
        let width = (caret.height() / 10.0).max(1.5);
        ui.painter().vline(caret.left(), caret.y_range().shrink(1.0), (width, theme::ACCENT));
        Some(caret)
    }

    /// Displays the completion list and the IME preedit text at `caret`.
    pub fn show_caret_popups(&mut self, ui: &Ui, caret: Rect, session: &Session) {
        ui.output_mut(|output| {
            output.ime = Some(egui::output::IMEOutput {
                purpose: egui::IMEPurpose::Normal,
                rect: caret,
                cursor_rect: caret,
                should_interrupt_composition: false,
            });
        });
        if !self.composition.is_empty() {
            overlays::paint_chip(
                ui.painter(),
                caret.left_center() + vec2(2.0, 0.0),
                Align2::LEFT_CENTER,
                &self.composition,
            );
        }
        if self.completions.show_suggestions(ui, caret, &mut self.buffer) {
            self.send_text(session);
            self.requests_focus = true;
        }
    }
}
