//! The confirmation dialog for an action that discards text that could not be stored.

use egui::Ui;

use super::source::SourceView;
use super::{theme, widgets};
use crate::live::{LossPrompt, LossyAction, PromptResponse, Session, SessionCommand};

pub fn show_loss_prompt(ui: &Ui, session: &Session, source: &mut SourceView) {
    let Some(LossPrompt { action, cause }) = &session.prompt else { return };
    let (verb, consequence) = match action {
        LossyAction::Quit => ("Quit", "Your unsaved changes will be lost if you quit.".into()),
        LossyAction::Open(files) => {
            ("Open", format!("Your unsaved changes will be lost if you open {}.", files.get_title()))
        }
        LossyAction::Discard(name) => ("Discard", format!("Your changes to {name} will be lost.")),
        LossyAction::KeepTyped(name) => {
            ("Keep mine", format!("The other editor's changes to {name} will be lost when you save."))
        }
    };
    let is_exit = matches!(action, LossyAction::Quit | LossyAction::Open(_));
    let mut response = None;
    let dialog = widgets::show_dialog(ui, "No backup of this text", |ui| {
        ui.set_width((ui.ctx().content_rect().width() - 100.0).clamp(200.0, 440.0));
        ui.label(consequence);
        ui.label(widgets::make_muted_text(&cause.message).color(theme::ERROR));
        ui.add_space(8.0);
        ui.horizontal_wrapped(|ui| {
            let can_save = is_exit && session.files.get_canonical_path().is_some();
            if can_save
                && ui
                    .add(widgets::create_primary_button(&format!("Save and {}", verb.to_lowercase())))
                    .clicked()
            {
                response = Some(PromptResponse::Save);
            }
            if !matches!(action, LossyAction::KeepTyped(_)) && ui.button("Save as…").clicked() {
                source.open_save_dialog(session);
                ui.close();
            }
            if ui.button(format!("{verb} anyway")).clicked() {
                response = Some(PromptResponse::Proceed);
            }
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    });
    if let Some(response) = response.or(dialog.should_close().then_some(PromptResponse::Cancel)) {
        session.send_command(SessionCommand::AnswerPrompt(response));
    }
}
