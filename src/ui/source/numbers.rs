//! Handles dragging of numeric literals in the editor.

use egui::{CursorIcon, Response, Sense, Ui, vec2};

use super::SourceView;
use crate::live::{Session, SessionCommand};
use crate::ui::editor::VisibleLine;
use crate::ui::{theme, widgets};

#[derive(Default)]
pub struct NumberDrag {
    start_value: f32,
    steps: f32,
}

impl NumberDrag {
    /// Updates the drag. Returns the new value while `handle` is being dragged.
    fn update_value(
        &mut self,
        handle: &Response,
        source_value: f32,
        override_value: Option<f32>,
    ) -> Option<f32> {
        if handle.drag_started() {
            *self = Self { start_value: override_value.unwrap_or(source_value), steps: 0.0 };
        }
        if !handle.dragged() {
            return None;
        }
        let is_fine = handle.ctx.input(|input| input.modifiers.shift);
        self.steps += handle.drag_delta().x * if is_fine { 0.1 } else { 1.0 };
        // Each step changes the third significant digit of the source value.
        let exponent =
            if source_value == 0.0 { -2 } else { (source_value.abs().log10() - 1.7).floor() as i32 };
        let step = 10f64.powi(exponent);
        let value = ((f64::from(self.start_value) / step + f64::from(self.steps)).round() * step) as f32;
        // Adding zero turns -0.0 into 0.0.
        value.is_finite().then_some(value + 0.0)
    }
}

impl SourceView {
    pub(super) fn show_numbers(&mut self, ui: &Ui, line: &VisibleLine, session: &Session) {
        let (Some(sketch), Some(location)) =
            (session.viewport.get_displayed_sketch(), self.editable.numbers.get(&line.index))
        else {
            return;
        };
        for location in location {
            let bytes = line.bytes.start + location.bytes.start..line.bytes.start + location.bytes.end;
            let Some(&area) = line.compute_range_rects(&bytes).first() else { continue };
            let number = &sketch.get_numbers()[location.index];
            let override_value = session.edits.overrides.get_dragged_value(&number.key);
            let handle = ui.interact(area, ui.scope_id().with(location.index), Sense::CLICK | Sense::DRAG);
            widgets::set_widget_name(
                &handle,
                egui::Role::SpinButton,
                &format!("Number {}", location.index + 1),
            );
            if override_value.is_some() || handle.hovered() || handle.dragged() {
                ui.painter().rect_filled(
                    area.expand2(vec2(2.0, 0.0)),
                    3,
                    theme::blend_with_panel_color(theme::ACCENT, 0.28),
                );
            } else {
                ui.painter().hline(
                    area.x_range(),
                    area.bottom() - 1.5,
                    (1.0, theme::blend_with_panel_color(theme::ACCENT, 0.4)),
                );
            }

            let source_value = number.literal.value;
            if override_value.is_some() && (handle.secondary_clicked() || handle.double_clicked()) {
                session.send_command(SessionCommand::SetNumber(location.index, None));
            } else if let Some(value) = self.number_drag.update_value(&handle, source_value, override_value) {
                session.send_command(SessionCommand::SetNumber(
                    location.index,
                    (value != source_value).then_some(value),
                ));
            } else if handle.double_clicked() {
                self.buffer.move_caret(bytes.start, false);
                self.buffer.move_caret(bytes.end, true);
                self.requests_focus = true;
            } else if let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.clicked()) {
                self.buffer.move_caret(line.hit_test(pointer), ui.input(|input| input.modifiers.shift));
                self.requests_focus = true;
            }
            handle.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        }
    }
}
