//! A value label that becomes a text field when clicked.

use egui::{CursorIcon, Key, Label, RichText, Sense, TextEdit, Ui};

use super::{theme, widgets};

const FIELD_WIDTH: f32 = 50.0;

/// Displays `value` under the accessible name `name`. Returns the typed text once it is confirmed.
pub fn show_value_field(ui: &mut Ui, name: &str, value: RichText) -> Option<String> {
    let id = ui.scope_id().with(("value field", name));
    let Some((mut text, is_new)) = ui.data(|data| data.get_temp::<(String, bool)>(id)) else {
        let accessible_name = format!("{name}: {}", value.text().trim());
        let label = ui.add(Label::new(value).truncate().sense(Sense::CLICK));
        widgets::set_widget_name(&label, egui::Role::Button, &accessible_name);
        if label.on_hover_cursor(CursorIcon::Text).clicked() {
            ui.data_mut(|data| data.insert_temp(id, (String::new(), true)));
            ui.request_repaint();
        }
        return None;
    };
    if is_new {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let hint = RichText::new(value.text().split_whitespace().next().unwrap_or_default())
        .font(theme::get_mono_font(11.5));
    let field = TextEdit::singleline(&mut text).id(id).font(theme::get_mono_font(11.5)).hint_text(hint);
    ui.add(field.desired_width(FIELD_WIDTH).margin(egui::vec2(3.0, 3.0))).accessible_name(name);
    if ui.memory(|memory| memory.has_focus(id)) {
        ui.data_mut(|data| data.insert_temp(id, (text, false)));
        return None;
    }
    ui.data_mut(|data| data.remove::<(String, bool)>(id));
    ui.request_repaint();
    let is_canceled = ui.input(|input| input.key_pressed(Key::Escape));
    Some(text.trim().to_owned()).filter(|text| !is_canceled && !text.is_empty())
}
