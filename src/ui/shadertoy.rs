//! "Copy for Shadertoy": copies directly to the clipboard, or opens a dialog if the export has several tabs.

use egui::{RichText, Ui};

use super::{theme, widgets};
use crate::base::assets::Assets;
use crate::base::deadline::BakeTimeout;
use crate::base::diagnostic::{Diagnostic, Failure, Result};
use crate::export::{self, ExportOptions, ExportedTab, ShadertoyExport};
use crate::live::{Session, SessionCommand};

#[derive(Default)]
pub struct ShadertoyCopy {
    pub is_requested: bool,
    /// The tabs that the dialog lists.
    tabs: Vec<DialogTab>,
}

struct DialogTab {
    tab: ExportedTab,
    is_copied: bool,
}

/// Exports the displayed sketch with its current control and number overrides.
fn export_displayed_sketch(session: &Session) -> Result<ShadertoyExport> {
    let displayed = session
        .viewport
        .get_displayed_sketch()
        .ok_or_else(|| Diagnostic::error("cannot copy for Shadertoy: no sketch is displayed"))?;
    let mut controls = displayed.prepared.controls.clone();
    for control in &mut controls {
        control.default = session.edits.overrides.get_control_value(control);
    }
    let numbers = if displayed.is_from_history {
        Default::default()
    } else {
        session.edits.overrides.compute_edits(displayed)
    };
    let fonts = displayed.files.get_installed_fonts();
    let options = ExportOptions {
        controls: &controls,
        fonts: &*fonts,
        numbers: &numbers,
        secret_sources: &[],
        // The sketch has been baked within its timeout already.
        timeout: BakeTimeout::default(),
    };
    export::export_sketch(&displayed.prepared.sketch, &options)
        .map_err(|Failure(mut errors)| errors.remove(0))
}

impl ShadertoyCopy {
    pub fn has_dialog(&self) -> bool {
        !self.tabs.is_empty()
    }

    pub fn show_export(&mut self, ui: &Ui, session: &Session) {
        if std::mem::take(&mut self.is_requested) {
            self.copy_export(ui, session);
        }
        if self.has_dialog() {
            self.show_dialog(ui);
        }
    }

    fn copy_export(&mut self, ui: &Ui, session: &Session) {
        let ShadertoyExport { mut tabs, warnings } = match export_displayed_sketch(session) {
            Ok(exported) => exported,
            Err(error) => return session.send_command(SessionCommand::Notify(Err(error))),
        };
        let note = warnings.first().map(|warning| format!("Note: {}.", warning.message));
        if tabs.len() == 1 {
            ui.copy_text(tabs.remove(0).text);
            let message =
                format!("Copied. Paste it into Shadertoy's Image tab. {}", note.unwrap_or_default());
            session.send_command(SessionCommand::Notify(Ok(message.trim_end().into())));
        } else {
            self.tabs = tabs.into_iter().map(|tab| DialogTab { tab, is_copied: false }).collect();
            if let Some(note) = note {
                session.send_command(SessionCommand::Notify(Ok(note)));
            }
        }
    }

    fn show_dialog(&mut self, ui: &Ui) {
        let dialog = widgets::show_dialog(ui, "Copy for Shadertoy", |ui| {
            ui.set_width(430.0);
            ui.label(widgets::make_muted_text("Add each tab there, paste its code, and set its channels."));
            for DialogTab { tab, is_copied } in &mut self.tabs {
                ui.add_space(10.0);
                ui.horizontal(|ui| {
                    if ui.add_sized([124.0, 26.0], egui::Button::new(format!("Copy {}", tab.name))).clicked()
                    {
                        ui.copy_text(tab.text.clone());
                        *is_copied = true;
                    }
                    if *is_copied {
                        ui.label(widgets::make_muted_text("Copied").color(theme::ACCENT));
                    }
                });
                ui.add_space(2.0);
                for line in &tab.channel_setup {
                    ui.label(RichText::new(line).font(theme::get_mono_font(11.5)).color(theme::MUTED));
                }
            }
            ui.add_space(14.0);
            if ui.add(widgets::create_primary_button("Done")).clicked() {
                ui.close();
            }
        });
        if dialog.should_close() {
            self.tabs.clear();
        }
    }
}
