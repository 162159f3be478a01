//! The buttons over the image that grant access to a device and indicate that it is open.

use egui::{Align2, Area, Color32, CursorIcon, Frame, Rect, RichText, Sense, Ui, vec2};

use super::{theme, widgets};
use crate::inputs::device::Device;
use crate::live::{Session, SessionCommand};

/// Offset from the bottom right, above the error indicator.
const INSET: egui::Vec2 = vec2(12.0, 32.0);

/// Displays the buttons, even in a bare window, because an open device must always be indicated.
pub fn show_device_buttons(ui: &Ui, area: Rect, session: &Session) {
    let devices = session.viewport.get_requested_devices();
    if devices.is_empty() {
        return;
    }
    let corner = Area::new(ui.scope_id().with("devices")).pivot(Align2::RIGHT_BOTTOM).fade_in(false);
    corner.order(egui::Order::Foreground).fixed_pos(area.right_bottom() - INSET).show(ui.ctx(), |ui| {
        ui.horizontal(|ui| {
            for device in devices {
                show_button(ui, device, session);
            }
        });
    });
}

fn show_button(ui: &mut Ui, device: Device, session: &Session) {
    let is_open = session.devices.is_open(device);
    let name = device.as_str();
    let (text, tip, color) = if is_open {
        (format!("The {name} is on"), "Turn it off", theme::ERROR)
    } else {
        (format!("Allow the {name}"), "This sketch asks for it. It stays off until you click.", theme::ACCENT)
    };
    let frame =
        Frame::NONE.fill(theme::PANEL).stroke((1.0, color)).corner_radius(14).inner_margin(vec2(12.0, 3.0));
    let frame_output = frame.show(ui, |ui| {
        let (dot, _) = ui.allocate_exact_size(vec2(9.0, 9.0), Sense::hover());
        let fill = if is_open { color } else { Color32::TRANSPARENT };
        ui.painter().circle(dot.center(), 3.75, fill, (1.5, color));
        ui.add(egui::Label::new(RichText::new(&text).color(theme::TEXT)).selectable(false).extend());
    });
    // The button is not focusable, so that a key meant for the sketch cannot activate it.
    let button = ui.interact(frame_output.response.rect, ui.scope_id().with(name), Sense::CLICK);
    widgets::set_widget_name(&button, egui::Role::Button, &text);
    if button.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(tip).clicked() {
        session.send_command(SessionCommand::AllowDevice(device, !is_open));
    }
}
