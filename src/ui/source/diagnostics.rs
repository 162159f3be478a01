//! Displays errors and warnings at their source lines.

use std::time::Duration;

use egui::{CursorIcon, Rect, Sense, Shape, Ui, pos2, vec2};

use super::SourceView;
use crate::base::diagnostic::Diagnostic;
use crate::live::Session;
use crate::ui::editor::VisibleLine;
use crate::ui::{overlays, theme, widgets};

/// Delay after the last keystroke before diagnostics are displayed, because a partly typed line is usually invalid.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(600);

impl SourceView {
    /// Returns the session's diagnostics, errors first, or none within the debounce delay.
    pub fn get_debounced_diagnostics<'a>(&self, ui: &Ui, session: &'a Session) -> Vec<&'a Diagnostic> {
        if let Some(remaining) = self.last_typed.and_then(|typed| DEBOUNCE_DELAY.checked_sub(typed.elapsed()))
        {
            ui.request_repaint_after(remaining);
            return Vec::new();
        }
        let is_current = session.history.viewed.is_none();
        let mut diagnostics: Vec<&Diagnostic> =
            session.messages.diagnostics.iter().filter(|_| is_current).collect();
        diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
        diagnostics
    }

    pub fn find_line_diagnostic<'a>(
        &self,
        line: usize,
        diagnostics: &[&'a Diagnostic],
        session: &Session,
    ) -> Option<&'a Diagnostic> {
        diagnostics.iter().copied().find(|diagnostic| {
            let location = diagnostic.place.as_ref().filter(|location| location.line == line + 1);
            location.is_some_and(|location| location.file == session.files.to_display_path(&self.name))
        })
    }

    /// Draws a wavy line under the span of `diagnostic`.
    pub fn paint_underline(&self, ui: &Ui, line: &VisibleLine, diagnostic: &Diagnostic) {
        let Some(location) = &diagnostic.place else { return };
        let text = self.buffer.get_line(line.index);
        let bytes = match text.rfind(&location.text).filter(|_| !location.span.is_empty()) {
            Some(start) => start + location.span.start..start + location.span.end,
            None => self.buffer.get_indentation(line.index).len()..text.len(),
        };
        for area in line.compute_range_rects(&(line.bytes.start + bytes.start..line.bytes.start + bytes.end))
        {
            let step = area.height() / 8.0;
            let point = |index: usize| {
                pos2(
                    area.left() + index as f32 * step,
                    area.bottom() - step * (0.3 + 0.7 * (index % 2) as f32),
                )
            };
            let points = (0..=(area.width() / step) as usize).map(point).collect();
            ui.painter().add(Shape::line(points, (step / 2.0, overlays::get_severity_color(diagnostic))));
        }
    }

    /// Displays the caret line's diagnostic, or else the first one, at the bottom of `area`.
    pub(super) fn show_diagnostic_bar(
        &mut self,
        ui: &Ui,
        area: Rect,
        diagnostics: &[&Diagnostic],
        session: &Session,
    ) {
        let on_caret_line = self.find_line_diagnostic(self.buffer.get_caret_line(), diagnostics, session);
        let Some(diagnostic) = on_caret_line.or(diagnostics.first().copied()) else { return };
        let color = overlays::get_severity_color(diagnostic);
        let mut text = diagnostic.message.clone();
        if let Some(location) = &diagnostic.place {
            text = format!(
                "`{}:{}`  {text}",
                location.file.file_name().unwrap_or_default().display(),
                location.line
            );
        }
        if let Some(help) = &diagnostic.help {
            text += &format!(": {help}");
        }
        if diagnostics.len() > 1 {
            text += &format!(" (and {} more)", diagnostics.len() - 1);
        }
        let mut job = overlays::lay_out_message(&text, theme::get_text_font(12.5), color);
        job.wrap.max_width = area.width() - 2.0 * theme::MARGIN;
        job.wrap.max_rows = 3;
        let galley = ui.painter().layout_job(job);
        let bar = area.with_min_y(area.bottom() - galley.size().y - 16.0);
        ui.painter().rect_filled(bar, 0, theme::blend_with_panel_color(color, 0.1));
        ui.painter().hline(bar.x_range(), bar.top() + 0.5, (1.0, theme::blend_with_panel_color(color, 0.4)));
        ui.painter().galley(bar.min + vec2(theme::MARGIN, 8.0), galley, color);

        let response = ui.interact(bar, ui.scope_id().with("problem"), Sense::CLICK);
        widgets::set_widget_name(&response, egui::Role::Button, &format!("Problem: {text}"));
        if let Some(location) = &diagnostic.place
            && response.on_hover_cursor(CursorIcon::PointingHand).clicked()
        {
            self.go_to_location(&location.file, location.line - 1, session);
            self.requests_focus = true;
        }
    }
}
