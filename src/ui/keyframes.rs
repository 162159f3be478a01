//! Keyframes on the scrubber, and the controls of the selected one.

use egui::{CursorIcon, Popup, Rect, Sense, Ui, pos2, vec2};

use super::theme;
use super::widgets::{self, Icon};
use crate::live::{KeyframeCommand, KeyframeEdit, KeyframeMarker, Session, SessionCommand, is_same_time};
use crate::timeline::EASING_NAMES;

/// Side length in points of a marker's square hit area.
const MARKER_SIZE: f32 = 14.0;

pub fn list_markers(session: &Session) -> &[KeyframeMarker] {
    session.viewport.get_displayed_sketch().map_or(&[], |sketch| &sketch.keyframe_markers)
}

pub fn send_command(session: &Session, command: KeyframeCommand) {
    session.send_command(SessionCommand::Keyframe(command));
}

fn find_selected_marker(session: &Session) -> Option<&KeyframeMarker> {
    let time = session.keyframes.selected_time?;
    list_markers(session).iter().find(|marker| is_same_time(marker.time, time))
}

pub fn delete_selected_keyframe(session: &Session) {
    if let Some(marker) = find_selected_marker(session) {
        send_command(session, KeyframeCommand::Edit(KeyframeEdit::Delete { time: marker.time }));
    }
}

/// Selects the first keyframe after the playhead if `is_forward`, or else the last keyframe before it.
pub fn select_adjacent_keyframe(session: &Session, is_forward: bool) {
    let playhead = session.get_playhead();
    let times = list_markers(session).iter().map(|marker| marker.time);
    let mut times = times.filter(|&time| !is_same_time(time, playhead) && (time > playhead) == is_forward);
    if let Some(time) = if is_forward { times.next() } else { times.next_back() } {
        send_command(session, KeyframeCommand::Select(time));
    }
}

/// Shows the markers on `rail`, which spans `duration` seconds from 0.
pub fn show_markers(ui: &Ui, rail: Rect, duration: f64, session: &Session) {
    let pending_move = session.edits.overrides.get_previewed_move();
    for marker in list_markers(session) {
        let moved_time = pending_move.filter(|&[from, _]| is_same_time(from, marker.time)).map(|[_, to]| to);
        let locate = |time: f64| pos2(rail.left() + rail.width() * (time / duration) as f32, rail.center().y);
        let center = locate(moved_time.unwrap_or(marker.time));
        let area = Rect::from_center_size(center, vec2(MARKER_SIZE, MARKER_SIZE));
        let id = ui.scope_id().with(("keyframe", marker.time.to_bits()));
        let response = ui.interact(area, id, Sense::click_and_drag());
        widgets::set_widget_name(
            &response,
            egui::Role::Button,
            &format!("Keyframe at {} s", marker.time as f32),
        );
        if response.clicked() {
            send_command(session, KeyframeCommand::Select(marker.time));
        } else if let Some(pointer) = response.interact_pointer_pos() {
            let fraction = f64::from((pointer.x - rail.left()) / rail.width()).clamp(0.0, 1.0);
            let step = session.viewport.get_period().map_or(0.1, |period| period / 100.0);
            let step = if ui.input(|input| input.modifiers.shift) { step / 10.0 } else { step };
            let (from, to) = (marker.time, (fraction * duration / step).round() * step);
            if response.drag_stopped() {
                send_command(session, KeyframeCommand::Edit(KeyframeEdit::Move { from, to }));
            } else if response.dragged() && moved_time != Some(to) {
                send_command(session, KeyframeCommand::PreviewMove { from, to });
            }
        }
        let is_selected = moved_time.is_some()
            || session.keyframes.selected_time.is_some_and(|time| is_same_time(time, marker.time));
        let color = match (is_selected, response.hovered()) {
            (true, _) => theme::ACCENT,
            (false, true) => egui::Color32::WHITE,
            (false, false) => theme::TEXT,
        };
        let radius = if is_selected { 8.5 } else { 7.0 };
        ui.painter().add(widgets::create_diamond(center.round(), radius, color, (1.5, theme::PANEL).into()));
        response.on_hover_cursor(CursorIcon::ResizeHorizontal).on_hover_text(&marker.description);
    }
}

/// Shows the easing menu and the delete button of the selected keyframe.
pub fn show_keyframe_controls(ui: &mut Ui, session: &Session) {
    let Some(marker) = find_selected_marker(session) else { return };
    let current_name = EASING_NAMES.into_iter().find(|name| name.parse() == Ok(marker.easing));
    let button = widgets::show_flat_button(ui, current_name.unwrap_or("cubic-bezier"), true);
    Popup::menu(&button.on_hover_text("The easing from this keyframe to the next")).show(|ui| {
        for easing_name in EASING_NAMES {
            if ui.selectable_label(current_name == Some(easing_name), easing_name).clicked() {
                let edit = KeyframeEdit::Ease { time: marker.time, easing_name };
                send_command(session, KeyframeCommand::Edit(edit));
            }
        }
    });
    if widgets::show_icon_button(ui, Icon::Close, "Delete the keyframe (Delete)").clicked() {
        delete_selected_keyframe(session);
    }
}
