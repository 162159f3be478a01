//! The transport bar below the image: time, sound, speed, render scale and output buttons.

use egui::{Align, Layout, Painter, Popup, Rect, RichText, Ui, UiBuilder, pos2, vec2};

use super::view::View;
use super::widgets::{self, Icon, show_icon_button};
use super::{keyframes, theme, value_field};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::inputs::keyframe::KeyframeTime;
use crate::live::{KeyframeCommand, Session, SessionCommand, Waveform};

/// Increment in seconds by which the scrubber's range grows for a sketch with no `@loop`.
const RANGE_STEP_SECONDS: f64 = 60.0;
/// Bar widths in points below which controls are hidden to leave space for the scrubber.
const WIDTH_FOR_ALL: f32 = 680.0;
const WIDTH_FOR_MENUS: f32 = 480.0;
/// Additional bar height in points when the scrubber is on a separate row.
pub const SCRUBBER_ROW_HEIGHT: f32 = 24.0;
const WAVEFORM_HEIGHT: f32 = 20.0;
/// Distance in points between adjacent waveform bars.
const BAR_PITCH: f32 = 3.0;

pub fn show_transport(ui: &mut Ui, view: &mut View, session: &Session) {
    let mut area = ui.max_rect().shrink2(vec2(8.0, 0.0));
    if view.has_keyframes {
        let row = area.with_min_y(area.top() + 7.0).shrink2(vec2(8.0, 0.0));
        show_scrubber(&mut ui.new_child(UiBuilder::new().id_salt("scrubber").max_rect(row)), true, session);
        area.min.y += SCRUBBER_ROW_HEIGHT;
    }
    let has_all = area.width() > WIDTH_FOR_ALL;
    let has_menus = area.width() > WIDTH_FOR_MENUS;
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(area).layout(Layout::right_to_left(Align::Center)));
    ui.spacing_mut().item_spacing.x = 2.0;
    view.shows_keys ^= show_icon_button(ui, Icon::Keys, "Keys (?)").clicked();
    if has_all {
        view.is_full_screen ^= show_icon_button(ui, Icon::FullScreen, "Full screen (F)").clicked();
    }
    view.record_menu.show_menu(ui, session);
    if show_icon_button(ui, Icon::Camera, "Save a screenshot (S)").clicked() {
        session.send_command(SessionCommand::Screenshot);
    }
    if has_menus {
        view.shadertoy.is_requested |= show_icon_button(ui, Icon::Copy, "Copy for Shadertoy (C)").clicked();
    }
    show_divider(ui);
    if has_all {
        let milliseconds = format!("{:4.1} ms ", session.viewport.pacing.frame_seconds * 1000.0);
        ui.label(create_numeric_text(milliseconds).color(theme::FAINT))
            .on_hover_text("The time that a frame takes to draw");
    }
    if has_menus {
        show_menus(ui, view, session);
        show_divider(ui);
    }
    if session.playback.sound.has_sound() {
        show_mute_button(ui, session);
        ui.add_space(6.0);
    }
    show_clock(ui, has_menus, session);
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        show_play_buttons(ui, session, has_all);
        if has_menus && show_icon_button(ui, Icon::AddKeyframe, "Add keyframe (A)").clicked() {
            keyframes::send_command(session, KeyframeCommand::Add);
        }
        if view.has_keyframes {
            keyframes::show_keyframe_controls(ui, session);
        } else {
            show_scrubber(ui, false, session);
        }
    });
}

fn show_clock(ui: &mut Ui, shows_period: bool, session: &Session) {
    let (time, period) = (session.get_shader_time(), session.viewport.get_period());
    let text = match period {
        _ if session.is_still() => "still".into(),
        Some(period) if shows_period => format!("{time:6.2} / {period} s"),
        Some(_) | None => format!("{time:6.2} s"),
    };
    if let Some(typed) = value_field::show_value_field(ui, "Clock", create_numeric_text(text)) {
        session.send_command(
            parse_time(&typed, period)
                .map_or_else(|error| SessionCommand::Notify(Err(error)), SessionCommand::Scrub),
        );
    }
}

/// Parses `text` as seconds, or as a percentage of `period`.
pub fn parse_time(text: &str, period: Option<f64>) -> Result<f64> {
    let time: KeyframeTime = text.replace(" s", "s").parse().map_err(Diagnostic::error)?;
    time.to_seconds(period)
        .ok_or_else(|| Diagnostic::error(format!("`{text}` is a percentage of `@loop`, which is not set")))
}

fn show_divider(ui: &mut Ui) {
    let (area, _) = ui.allocate_exact_size(vec2(17.0, 16.0), egui::Sense::hover());
    ui.painter().vline(area.center().x, area.y_range(), theme::SEPARATOR);
}

fn show_play_buttons(ui: &mut Ui, session: &Session, has_steps: bool) {
    let mut button = |icon, tooltip, command| {
        if show_icon_button(ui, icon, tooltip).clicked() {
            session.send_command(command);
        }
    };
    if session.playback.clock.is_playing() {
        button(Icon::Pause, "Pause (Space)", SessionCommand::TogglePlay);
    } else {
        button(Icon::Play, "Play (Space)", SessionCommand::TogglePlay);
    }
    button(Icon::Restart, "Restart (R)", SessionCommand::Restart);
    if has_steps {
        button(Icon::Back, "One frame back (←)", SessionCommand::StepFrame { forwards: false });
        button(Icon::Forward, "One frame on (→)", SessionCommand::StepFrame { forwards: true });
    }
}

fn show_scrubber(ui: &mut Ui, has_keyframes: bool, session: &Session) {
    let time = session.get_playhead();
    let latest_time = keyframes::list_markers(session).last().map_or(time, |marker| marker.time.max(time));
    let waveform = session.playback.sound.get_waveform();
    let track_end =
        waveform.as_ref().map(|waveform| waveform.get_duration_seconds()).filter(|&end| latest_time < end);
    let end = session
        .viewport
        .get_period()
        .or(track_end)
        .unwrap_or((latest_time / RANGE_STEP_SECONDS).floor() * RANGE_STEP_SECONDS + RANGE_STEP_SECONDS);
    // The exact end is excluded, because it would wrap to the start or extend the range during a drag.
    let range = 0.0..=end * 0.9999;
    let width = ui.available_width();
    let mut rail_area = Rect::NOTHING;
    let dragged = if waveform.is_none() && !has_keyframes {
        widgets::show_slider(ui, "Time", width, time, range)
    } else {
        widgets::show_custom_slider(ui, "Time", width, time, range, |painter, rail, x, is_hovered| {
            rail_area = rail;
            if let Some(waveform) = &waveform {
                paint_waveform(painter, waveform, end, rail, x);
            } else {
                painter.rect_filled(rail, 2, theme::LINE);
                painter.rect_filled(rail.with_max_x(x), 2, theme::blend_with_panel_color(theme::ACCENT, 0.6));
            }
            let size = vec2(if is_hovered { 3.0 } else { 2.0 }, WAVEFORM_HEIGHT + 4.0);
            painter.rect_filled(Rect::from_center_size(pos2(x, rail.center().y), size), 1, theme::TEXT);
        })
    };
    keyframes::show_markers(ui, rail_area, end, session);
    if let Some(time) = dragged {
        session.send_command(SessionCommand::Scrub(time));
    }
}

/// Paints the first `seconds` of `waveform` across `rail`, highlighted up to the playhead at `x`.
fn paint_waveform(painter: &Painter, waveform: &Waveform, seconds: f64, rail: Rect, x: f32) {
    let bars = waveform.compute_bars(seconds, (rail.width() / BAR_PITCH) as usize);
    for (index, loudness) in bars.into_iter().enumerate() {
        let middle = pos2(rail.left().round() + 1.0 + BAR_PITCH * index as f32, rail.center().y);
        let bar = Rect::from_center_size(middle, vec2(2.0, (WAVEFORM_HEIGHT * loudness).max(2.0)));
        painter.rect_filled(bar, 0, if middle.x <= x { theme::ACCENT } else { theme::FAINT });
    }
}

fn show_mute_button(ui: &mut Ui, session: &Session) {
    let is_on = session.playback.sound.is_audible();
    let tooltip = match (is_on, session.playback.sound.is_muted()) {
        (true, _) => "Mute (M)",
        (false, true) => "Unmute (M)",
        (false, false) => "Look for speakers again (M)",
    };
    if show_icon_button(ui, Icon::Speaker { is_on }, tooltip).clicked() {
        session.send_command(SessionCommand::ToggleMute);
    }
}

fn show_menus(ui: &mut Ui, view: &mut View, session: &Session) {
    let percent = |scale: f64| format!("{}%", scale * 100.0);
    view.image.scale = show_menu(ui, "Render scale", view.image.scale, &[0.25, 0.5, 1.0, 2.0], percent);
    let speeds = [0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
    let speed = show_menu(ui, "Speed ([ and ])", session.playback.clock.speed(), &speeds, |speed| {
        format!("{speed}×")
    });
    if speed != session.playback.clock.speed() {
        session.send_command(SessionCommand::SetSpeed(speed));
    }
}

fn create_numeric_text(text: String) -> RichText {
    RichText::new(text).font(theme::get_mono_font(11.5)).color(theme::MUTED)
}

/// Displays a menu button for `current`, highlighted unless it is 1. Returns the selected value.
fn show_menu(
    ui: &mut Ui,
    tooltip: &str,
    mut current: f64,
    choices: &[f64],
    format_value: fn(f64) -> String,
) -> f64 {
    let button = widgets::show_flat_button(ui, &format_value(current), current != 1.0).on_hover_text(tooltip);
    Popup::menu(&button).show(|ui| {
        for &choice in choices {
            ui.selectable_value(&mut current, choice, format_value(choice));
        }
    });
    current
}
