//! Handles zooming and panning of the image, and displays the toolbar in its corner.

use egui::{Align, Event, Layout, PointerButton, Pos2, Rect, Response, Ui, UiBuilder, vec2};

use super::record_menu::RecordMenu;
use super::{theme, widgets};
use crate::live::{Session, SessionCommand};

/// Scroll distance in points that multiplies the zoom by e.
const SCROLL_SCALE: f32 = 200.0;
const TOOLBAR_HEIGHT: f32 = 28.0;
const TOOLBAR_MARGIN: f32 = 12.0;
const TOOLBAR_PADDING: f32 = 3.0;

#[derive(Default)]
pub struct Navigation {
    /// The pointer's previous position during a pan drag.
    pan_position: Option<Pos2>,
}

impl Navigation {
    /// Zooms and pans the view from scroll and drag input on `image`. Returns whether a pan is in progress.
    pub fn handle_input(&mut self, ui: &Ui, image: &Response, session: &Session) -> bool {
        let Some(sketch) = session.viewport.get_displayed_sketch() else { return false };
        let move_view = |from: Pos2, to: Pos2, zoom_factor: f32| {
            let [from, to] = [from, to].map(|position| {
                let offset = (position - image.rect.center()) / image.rect.height();
                [offset.x, -offset.y].map(f64::from)
            });
            session.send_command(SessionCommand::MoveView { from, to, zoom_factor: zoom_factor.into() });
        };
        let zoom_factor =
            ui.input(|input| (input.smooth_scroll_delta.y / SCROLL_SCALE).exp() * input.zoom_delta());
        if let Some(pointer) = image.hover_pos().filter(|_| zoom_factor != 1.0) {
            move_view(pointer, pointer, zoom_factor);
        }
        let find_pan_start = |event: &Event| match *event {
            Event::PointerButton { pos, button, pressed: true, modifiers } => {
                let is_primary_free = modifiers.shift || !sketch.reads_mouse;
                (button == PointerButton::Middle || (button == PointerButton::Primary && is_primary_free))
                    .then_some(pos)
            }
            _ => None,
        };
        if image.is_pointer_button_down_on() {
            self.pan_position =
                self.pan_position.or(ui.input(|input| input.events.iter().find_map(find_pan_start)));
        }
        if let (Some(from), Some(to)) = (self.pan_position, image.interact_pointer_pos())
            && (image.dragged() || image.drag_stopped())
            && from != to
        {
            move_view(from, to, 1.0);
            self.pan_position = Some(to);
        }
        self.pan_position.take_if(|_| !image.is_pointer_button_down_on());
        self.pan_position.is_some()
    }
}

/// Displays the aspect ratio toggles while the pointer is in `area`, and the zoom factor if the view is overridden.
pub fn show_toolbar(ui: &mut Ui, area: Rect, record_menu: &mut RecordMenu, session: &Session) {
    let view = session.edits.overrides.get_view_camera();
    if session.viewport.get_displayed_sketch().is_none()
        || (view.is_none() && !ui.rect_contains_pointer(area))
    {
        return;
    }
    let bounds = area.shrink(TOOLBAR_MARGIN);
    let row = bounds.with_min_y(bounds.bottom() - TOOLBAR_HEIGHT).shrink2(vec2(TOOLBAR_PADDING, 0.0));
    let background = ui.painter().add(egui::Shape::Noop);
    let builder = UiBuilder::new().id_salt("toolbar").max_rect(row);
    let ui = &mut ui.new_child(builder.layout(Layout::right_to_left(Align::Center)));
    ui.spacing_mut().item_spacing.x = 0.0;
    record_menu.show_aspect_toggles(ui, session);
    if let Some(camera) = view {
        let label = format!("{:.*}×  Reset view", if camera.zoom < 10.0 { 2 } else { 0 }, camera.zoom);
        let button = widgets::show_flat_button(ui, &label, true);
        if button.on_hover_text("Follow the file's camera again (H)").clicked() {
            session.send_command(SessionCommand::ResetView);
        }
    }
    let frame = row.with_min_x(ui.min_rect().left()).expand2(vec2(TOOLBAR_PADDING, 0.0));
    let shape =
        egui::epaint::RectShape::new(frame, 6, theme::PANEL, theme::SEPARATOR, egui::StrokeKind::Inside);
    ui.painter().set(background, shape);
}
