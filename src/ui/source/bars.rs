//! The Source panel's header, conflict bar and save-as dialog.

use std::path::Path;

use egui::{Frame, Key, TextEdit, Ui, vec2};

use super::{SourceView, has_editor_focus};
use crate::base::diagnostic::Diagnostic;
use crate::live::{LossyAction, Session, SessionCommand};
use crate::ui::{theme, widgets};

/// The dialog that prompts for a new path for a file's text.
pub struct SaveDialog {
    file_name: String,
    title: String,
    /// The reason that the file cannot be saved at its original path.
    cause: Option<Diagnostic>,
    typed_path: String,
}

impl SaveDialog {
    pub fn new(file_name: String, session: &Session) -> Self {
        let (title, typed_path) = match session.files.get_canonical_path() {
            Some(_) => (
                format!("Save {file_name} as"),
                Path::new(&file_name).file_name().unwrap_or_default().display().to_string(),
            ),
            None => ("Save as a sketch of your own".into(), "sketch.glsl".into()),
        };
        Self { cause: session.files.check_directory_exists(&file_name).err(), file_name, title, typed_path }
    }
}

impl SourceView {
    pub(super) fn show_header(&mut self, ui: &mut Ui, session: &Session) {
        let is_unsaved = session.edits.unsaved.0.contains_key(&self.name);
        let mut saves = false;
        let first_nan = self.values.as_ref().and_then(|values| values.find_first_nan());
        let mut goes_to_nan = false;
        let actions = |ui: &mut Ui| {
            if !session.edits.unsaved.0.is_empty() {
                let button = ui.add_enabled(
                    session.edits.unsaved.find_conflict().is_none(),
                    widgets::create_primary_button("Save"),
                );
                saves = button.on_hover_text("Ctrl+S").clicked();
            } else if first_nan.is_none() || session.viewport.is_waiting_for_probes() {
                ui.label(widgets::make_muted_text(self.get_hint(ui, session)));
            }
            if is_unsaved
                && widgets::show_flat_button(ui, "Discard", false)
                    .on_hover_text("Go back to the file")
                    .clicked()
            {
                session.send_command(SessionCommand::Attempt(LossyAction::Discard(self.name.clone())));
            }
            if let Some(nan) = &first_nan {
                let text = widgets::make_muted_text(format!("First NaN: line {}", nan.line))
                    .color(super::values::NAN_COLOR);
                goes_to_nan = ui.add(egui::Button::new(text).frame_when_inactive(false)).clicked();
            }
        };
        let mut selected = self.name.clone();
        widgets::show_bar(ui, 36.0, actions, |ui| show_file_list(ui, session, &mut selected));
        self.select_file(&selected, session);
        if let Some(nan) = first_nan.filter(|_| goes_to_nan) {
            self.go_to_location(&nan.file, nan.line - 1, session);
        }
        if saves {
            self.save_files(session);
        }
    }

    fn get_hint(&self, ui: &Ui, session: &Session) -> &'static str {
        if session.viewport.is_waiting_for_probes() && session.viewport.get_displayed_sketch().is_some() {
            if session.viewport.are_probes_rejected() {
                "This sketch cannot give values"
            } else {
                "Preparing values"
            }
        } else if self.values.is_some() {
            "Click to pin a pixel, or draw a value"
        } else if has_editor_focus(ui) {
            "Escape stops typing"
        } else {
            "Click to type, or drag a number"
        }
    }

    pub fn show_save_dialog(&mut self, ui: &Ui, session: &Session) {
        let Some(SaveDialog { file_name, title, cause, typed_path: name }) = &mut self.save_dialog else {
            return;
        };
        let dialog = widgets::show_dialog(ui, title, |ui| {
            ui.set_width(380.0);
            if let Some(cause) = cause {
                ui.label(widgets::make_muted_text(&cause.message).color(theme::ERROR));
                ui.label("Save the text under a new path, or cancel and open the file at its new location, where your changes will be restored.");
                ui.add_space(4.0);
            }
            let field = TextEdit::singleline(name).font(theme::get_mono_font(12.5)).margin(vec2(8.0, 6.0));
            let field = ui.add(field.desired_width(f32::INFINITY)).accessible_name("File name");
            if std::mem::take(&mut self.requests_focus) {
                field.request_focus();
            }
            let path = match name.strip_prefix("~/").zip(dirs::home_dir()) {
                Some((rest, home)) => home.join(rest),
                None => std::path::absolute(&*name).unwrap_or_default(),
            };
            let is_unused = path.symlink_metadata().is_err() && path.file_name().is_some();
            let note =
                if is_unused { path.display().to_string() } else { "Choose a name that is not taken".into() };
            ui.label(widgets::make_muted_text(note).color(if is_unused {
                theme::MUTED
            } else {
                theme::ERROR
            }));
            ui.add_space(4.0);
            ui.horizontal(|ui| {
                let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                if ui.add_enabled(is_unused, widgets::create_primary_button("Save")).clicked()
                    || (is_entered && is_unused)
                {
                    session.send_command(SessionCommand::SaveAs(file_name.clone(), path));
                    ui.close();
                }
                if ui.button("Cancel").clicked() {
                    ui.close();
                }
            });
        });
        if dialog.should_close() {
            self.save_dialog = None;
        }
    }
}

fn show_file_list(ui: &mut Ui, session: &Session, selected: &mut String) {
    let label = |name: &String| {
        if session.edits.unsaved.0.contains_key(name) { format!("{name} •") } else { name.clone() }
    };
    let names = session.edits.list_file_names();
    if names.len() == 1 {
        return widgets::show_name(ui, &label(selected));
    }
    let list = egui::ComboBox::from_id_salt("file").selected_text(label(selected)).truncate().height(420.0);
    let list = list.show_ui(ui, |ui| {
        for name in names {
            ui.selectable_value(selected, name.clone(), label(name));
        }
    });
    list.response.accessible_name("File");
}

pub fn show_conflict(ui: &mut Ui, session: &Session) {
    let Some(name) = session.edits.unsaved.find_conflict() else { return };
    Frame::NONE
        .fill(theme::blend_with_panel_color(theme::ACCENT, 0.12))
        .inner_margin(vec2(theme::MARGIN, 10.0))
        .show(ui, |ui| {
            ui.set_min_width(ui.available_width());
            ui.spacing_mut().item_spacing.y = 6.0;
            ui.label(format!(
                "Another editor has saved {name}, and changed lines that you have changed here."
            ));
            ui.horizontal(|ui| {
                if ui.button("Keep mine").clicked() {
                    session.send_command(SessionCommand::Attempt(LossyAction::KeepTyped(name.clone())));
                }
                if ui.button("Take theirs").clicked() {
                    session.send_command(SessionCommand::Attempt(LossyAction::Discard(name.clone())));
                }
                ui.label(widgets::make_muted_text("The other stays in History."));
            });
        });
    ui.add_space(6.0);
}
