//! Overlays on the image: diagnostics, notices and readouts.

use std::time::Duration;

use egui::text::LayoutJob;
use egui::{
    Align2, Area, Color32, CursorIcon, Frame, LayerId, Order, Painter, Pos2, Rect, Sense, Stroke, TextFormat,
    Ui, vec2,
};

use super::widgets::Icon;
use super::{external_editor, theme, widgets};
use crate::base::diagnostic::{Diagnostic, Place};
use crate::live::{Session, SessionCommand};

const INSET: f32 = 12.0;
const GAP: f32 = 6.0;
const NOTICE_DURATION: Duration = Duration::from_secs(4);
/// Tasks shorter than this have no progress indicator.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);
const MAX_DISPLAYED_DIAGNOSTICS: usize = 3;

pub fn show_overlays(ui: &Ui, area: Rect, session: &Session) {
    show_diagnostics(ui, area, session);
    let mut messages = Vec::new();
    if let Some(job) = session.outputs.recording.as_ref() {
        let percent = 100 * job.progress.done / job.progress.total.max(1);
        messages
            .push(format!("Recording {}  {percent}%", job.output.file_name().unwrap_or_default().display()));
    }
    match session.viewport.get_load_duration() {
        Some(time) if time > PROGRESS_DELAY => messages.push(format!("Compiling  {} s", time.as_secs())),
        None if session.viewport.get_draw_duration() > 4 * PROGRESS_DELAY => {
            messages
                .push(format!("This frame has taken {} s", session.viewport.get_draw_duration().as_secs()));
        }
        _ => {}
    }
    // A hung frame sends no event, so the window polls.
    if !session.viewport.get_draw_duration().is_zero() {
        ui.request_repaint_after(Duration::from_secs(1));
    }
    let mut corner = area.right_top() + vec2(-INSET, INSET);
    for message in messages {
        corner.y += paint_chip(ui.painter(), corner, Align2::RIGHT_TOP, &message).height() + GAP;
    }
    show_notice(ui, area, corner, session);
}

/// Displays the current notice, with its top right at `corner`.
pub fn show_notice(ui: &Ui, area: Rect, corner: Pos2, session: &Session) {
    if let Some(notice) = session.messages.notice.as_ref()
        && let Some(remaining) =
            (NOTICE_DURATION * if notice.is_error { 2 } else { 1 }).checked_sub(notice.since.elapsed())
    {
        let color = if notice.is_error { theme::ERROR } else { theme::TEXT };
        let text =
            ui.painter().layout(notice.text.clone(), theme::get_text_font(13.0), color, area.width() - 60.0);
        paint_text_box(ui.painter(), corner, Align2::RIGHT_TOP, text);
        ui.request_repaint_after(remaining);
    }
}

/// Displays a red dot if the latest save has errors. It is the only error indication in presentation mode.
pub fn show_error_indicator(ui: &Ui, area: Rect, session: &Session) {
    if session
        .messages
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.is_error() && !session.is_from_unsaved_text(diagnostic))
    {
        // The dot scales with the image, so that it is visible on a 4K projector.
        let radius = (area.height() / 144.0).max(5.0);
        let center = area.right_bottom() - vec2(3.2, 3.2) * radius;
        ui.painter().circle(center, radius, theme::ERROR, (0.3 * radius, Color32::BLACK));
        let mark =
            ui.interact(Rect::from_pos(center).expand(radius), ui.scope_id().with("broken"), Sense::hover());
        widgets::set_widget_name(&mark, egui::Role::Image, "The last save is broken");
    }
}

pub fn paint_chip(painter: &Painter, position: Pos2, align: Align2, text: &str) -> Rect {
    paint_text_box(
        painter,
        position,
        align,
        painter.layout_no_wrap(text.into(), theme::get_mono_font(11.5), theme::TEXT),
    )
}

fn paint_text_box(
    painter: &Painter,
    position: Pos2,
    align: Align2,
    text: std::sync::Arc<egui::Galley>,
) -> Rect {
    let padding = vec2(10.0, 6.0);
    let area = align.anchor_size(position, text.size() + 2.0 * padding);
    painter.rect(area, 6, theme::PANEL, theme::SEPARATOR, egui::StrokeKind::Inside);
    painter.galley(area.min + padding, text, theme::TEXT);
    area
}

/// Returns a painter for a layer above the code overlay, which would otherwise cover captions and readouts.
fn create_top_painter(ui: &Ui) -> Painter {
    ui.painter().clone().with_layer_id(LayerId::new(Order::Middle, ui.scope_id().with("over code")))
}

/// Displays `text` as a caption that identifies the content displayed instead of the live image.
pub fn show_caption(ui: &Ui, area: Rect, text: &str) {
    paint_chip(
        &create_top_painter(ui),
        area.left_top() + vec2(INSET, INSET),
        Align2::LEFT_TOP,
        &format!("{text}  ·  Escape returns"),
    );
}

/// Displays the color and value under the pointer.
pub fn show_readout(ui: &Ui, area: Rect, color: Color32, text: &str) {
    let mut corner = area.left_bottom() + vec2(INSET, -INSET);
    // The diagnostics card uses the same corner.
    let covering_layer =
        ui.ctx().layer_id_at(corner + vec2(INSET, -INSET)).filter(|layer| layer.order == Order::Middle);
    if let Some(card) = covering_layer.and_then(|layer| ui.memory(|memory| memory.area_rect(layer.id))) {
        corner.y = card.top() - GAP;
    }
    let painter = create_top_painter(ui);
    let chip = paint_chip(&painter, corner, Align2::LEFT_BOTTOM, &format!("   {text}"));
    widgets::set_widget_name(
        &ui.interact(chip, ui.scope_id().with("readout"), Sense::hover()),
        egui::Role::Button,
        text,
    );
    painter.circle(chip.left_center() + vec2(16.0, 0.0), 5.5, color, (1.0, theme::FAINT));
}

fn show_diagnostics(ui: &Ui, area: Rect, session: &Session) {
    let mut diagnostics: Vec<&Diagnostic> = session.messages.diagnostics.iter().collect();
    // Diagnostics from unsaved text are displayed at their lines, and must not flicker over the image.
    diagnostics.retain(|candidate| {
        session.viewport.get_frame().is_none() || !session.is_from_unsaved_text(candidate)
    });
    diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
    let Some(most_severe) = diagnostics.first() else { return };
    // Only one warning is displayed, so that it covers little of the image.
    let count = if most_severe.is_error() { MAX_DISPLAYED_DIAGNOSTICS } else { 1 };
    let frame = Frame::NONE.fill(theme::PANEL).corner_radius(8).inner_margin(14);
    let card = Area::new(ui.scope_id().with("problems")).pivot(Align2::LEFT_BOTTOM).fade_in(false);
    card.fixed_pos(area.left_bottom() + vec2(INSET, -INSET)).show(ui.ctx(), |ui| {
        frame.stroke((1.0, theme::blend_with_panel_color(get_severity_color(most_severe), 0.55))).show(
            ui,
            |ui| {
                ui.set_width((area.width() - 2.0 * INSET - 30.0).clamp(100.0, 880.0));
                let mut text_width = ui.available_width();
                if !most_severe.is_error() {
                    text_width -= show_dismiss_button(ui, session).width();
                }
                for (index, diagnostic) in diagnostics.iter().take(count).enumerate() {
                    ui.add_space(if index > 0 { 8.0 } else { 0.0 });
                    let entry = ui.scope_builder(egui::UiBuilder::new().sense(Sense::click()), |ui| {
                        ui.set_width(text_width);
                        show_diagnostic(ui, diagnostic)
                    });
                    widgets::set_widget_name(&entry.response, egui::Role::Button, &diagnostic.message);
                    if let Some(location) = &diagnostic.place {
                        let entry = entry.response.on_hover_cursor(CursorIcon::PointingHand);
                        if entry.on_hover_text("Open this line in your editor").clicked()
                            && let Err(error) = external_editor::open_location(location)
                        {
                            session.send_command(SessionCommand::Notify(Err(error)));
                        }
                    }
                }
                if diagnostics.len() > count {
                    ui.label(widgets::make_muted_text(format!(
                        "and {} more in the terminal",
                        diagnostics.len() - count
                    )));
                }
            },
        );
    });
}

/// Displays the dismiss button at the card's top right. Returns its rectangle.
fn show_dismiss_button(ui: &mut Ui, session: &Session) -> Rect {
    let area = Rect::from_center_size(ui.max_rect().right_top() + vec2(-7.0, 8.0), vec2(28.0, 28.0));
    if widgets::show_in_area(ui, area, "dismiss", |ui| widgets::show_icon_button(ui, Icon::Close, "Dismiss"))
        .clicked()
    {
        session.send_command(SessionCommand::DismissDiagnostics);
    }
    area
}

pub fn get_severity_color(diagnostic: &Diagnostic) -> Color32 {
    if diagnostic.is_error() { theme::ERROR } else { theme::ACCENT }
}

fn show_diagnostic(ui: &mut Ui, diagnostic: &Diagnostic) {
    ui.label(lay_out_message(
        &diagnostic.message,
        theme::get_bold_font(13.5),
        get_severity_color(diagnostic),
    ));
    if let Some(location) = &diagnostic.place {
        let mut job = LayoutJob::default();
        let file = location.file.file_name().unwrap_or_default().display();
        job.append(
            &format!("{file}:{}   ", location.line),
            0.0,
            TextFormat::simple(theme::get_mono_font(12.0), theme::MUTED),
        );
        let plain = TextFormat::simple(theme::get_mono_font(12.0), theme::TEXT);
        let marked = TextFormat {
            background: theme::blend_with_panel_color(get_severity_color(diagnostic), 0.25),
            underline: Stroke::new(1.0, get_severity_color(diagnostic)),
            ..plain.clone()
        };
        for (part, format) in extract_excerpt(location).iter().zip([&plain, &marked, &plain]) {
            job.append(part, 0.0, format.clone());
        }
        ui.label(job);
    }
    if let Some(help) = &diagnostic.help {
        ui.label(lay_out_message(help, theme::get_text_font(12.5), theme::MUTED));
    }
}

/// Lays out `message`, with text between backticks in a monospace font.
pub fn lay_out_message(message: &str, font: egui::FontId, color: Color32) -> LayoutJob {
    let formats =
        [TextFormat::simple(font, color), TextFormat::simple(theme::get_mono_font(12.5), theme::TEXT)];
    let mut job = LayoutJob::default();
    for (part, format) in message[..message.floor_char_boundary(400)].split('`').zip(formats.iter().cycle()) {
        job.append(part, 0.0, TextFormat { valign: egui::Align::Center, ..format.clone() });
    }
    job
}

/// Returns the source text before, in and after the diagnostic's span, each truncated for display.
fn extract_excerpt(Place { text, span, .. }: &Place) -> [String; 3] {
    let truncate = |part: &str, max_length: usize| match part.char_indices().nth(max_length) {
        Some((end, _)) => format!("{}…", &part[..end]),
        None => part.into(),
    };
    let reversed = |part: &str| part.chars().rev().collect::<String>();
    let before = reversed(&truncate(&reversed(text[..span.start].trim_start()), 60));
    [before, truncate(&text[span.clone()], 120), truncate(&text[span.end..], 60)]
}
