//! The image area of the window: its layers, pointer input, and the comparison divider.

use egui::{Align2, Color32, CursorIcon, Pos2, Rect, Response, Sense, Ui, Vec2, pos2, vec2};

use super::inspector::Inspector;
use super::navigation::Navigation;
use super::{overlays, theme, widgets};
use crate::base::picture::Size;
use crate::base::rgb::Rgb;
use crate::glsl::probe::format_number;
use crate::live::history::Version;
use crate::live::{InspectionTarget, PixelValues, Session, SessionCommand};
use crate::worker::Frame;

const PIN_RADIUS: f32 = 7.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LayerRole {
    Main,
    Compared,
    Texture,
}

/// A layer's placement: it is stretched over `area` and clipped to `clip`.
#[derive(Clone, Copy)]
pub struct LayerPlacement {
    pub role: LayerRole,
    pub area: Rect,
    pub clip: Rect,
}

impl LayerPlacement {
    pub fn new_unclipped(role: LayerRole, area: Rect) -> Self {
        Self { role, area, clip: area }
    }
}

pub struct ImageView {
    /// The layers in back-to-front order.
    pub layers: Vec<LayerPlacement>,
    /// Render scale: image pixels per screen pixel along each axis.
    pub scale: f64,
    /// Whether the Source panel is visible to display a pixel's values.
    pub is_source_visible: bool,
    /// Whether a pixel has been inspected since the Source panel opened. Probes then stay compiled.
    needs_probes: bool,
    /// Position of the pinned pixel, as fractions of the image size from the top left.
    pub pinned: Option<Vec2>,
    /// Whether the image is blended over a checkerboard.
    pub shows_alpha: bool,
    /// Fraction of the width that displays the compared version.
    wipe: f32,
    navigation: Navigation,
}

impl Default for ImageView {
    fn default() -> Self {
        Self {
            layers: Vec::new(),
            scale: 1.0,
            is_source_visible: false,
            needs_probes: false,
            pinned: None,
            shows_alpha: false,
            wipe: 0.5,
            navigation: Navigation::default(),
        }
    }
}

/// Returns the pixel under `pointer` in an image of `size` that fills `area`, with the origin at the bottom left.
fn to_image_pixel(pointer: Pos2, area: Rect, size: Size) -> [f32; 2] {
    let fraction = vec2(pointer.x - area.left(), area.bottom() - pointer.y - 0.01) / area.size();
    [(fraction.x * size.width as f32).floor(), (fraction.y * size.height as f32).floor()]
}

/// Forwards pointer input over the image to the sketch.
pub fn forward_pointer(ui: &Ui, response: &Response, session: &Session) {
    let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
    let point = |position, is_down| {
        let pixel = to_image_pixel(position, response.rect, session.viewport.size);
        session.send_command(SessionCommand::SetPointer { pixel, is_down });
    };
    // A click can begin and end between two frames.
    if response.contains_pointer() && ui.input(|input| input.pointer.primary_pressed()) {
        point(ui.input(|input| input.pointer.press_origin()).unwrap_or(pointer), true);
    }
    let is_held = response.is_pointer_button_down_on() && ui.input(|input| input.pointer.primary_down());
    point(pointer, is_held);
}

impl ImageView {
    pub fn compute_render_size(&self, area: Rect, pixels_per_point: f32) -> Size {
        let pixels = (area.max * pixels_per_point).round() - (area.min * pixels_per_point).round();
        Size::new(pixels.x as usize, pixels.y as usize).scale_by(self.scale)
    }

    pub fn show_image(
        &mut self,
        ui: &mut Ui,
        area: Rect,
        session: &Session,
        inspector: &mut Inspector,
        is_bare: bool,
    ) {
        let response = ui.interact(area, ui.scope_id().with("picture"), Sense::CLICK | Sense::DRAG);
        widgets::set_widget_name(&response, egui::Role::Image, "Picture");
        if inspector.show_texture(ui, &response, session) {
            session.send_command(SessionCommand::Inspect(InspectionTarget::default()));
            self.layers = vec![LayerPlacement::new_unclipped(LayerRole::Texture, area)];
            return;
        }
        let buffer = inspector.get_selected_buffer(session);
        // The camera does not transform a buffer.
        if buffer.is_some() || !self.navigation.handle_input(ui, &response, session) {
            forward_pointer(ui, &response, session);
        }
        let hovered = response.hover_pos().filter(|&pointer| !is_bare && area.contains(pointer));
        let inspected = self.show_pin(ui, &response).or(hovered);
        self.needs_probes = self.is_source_visible && (self.needs_probes || inspected.is_some());
        let pixel = inspected.map(|pointer| {
            to_image_pixel(pointer, area, session.viewport.size).map(|coordinate| coordinate as usize)
        });

        self.layers = vec![LayerPlacement::new_unclipped(LayerRole::Main, area)];
        let mut is_on_compared = false;
        let history = &session.history;
        if let Some(compared) = &history.compared {
            let clip = self.show_divider(ui, area, compared, history.viewed.as_ref());
            if session.viewport.get_compared_frame().is_some() {
                self.layers.push(LayerPlacement { role: LayerRole::Compared, area, clip });
                is_on_compared = inspected.is_some_and(|point| clip.contains(point));
            }
        } else if let Some(viewed) = history.viewed.as_ref().filter(|_| !is_bare) {
            overlays::show_caption(ui, area, &format!("Saved at {}", viewed.format_timestamp()));
        } else if let Some(name) = &buffer {
            overlays::show_caption(ui, area, name);
        } else if let Some(variable) = session
            .viewport
            .get_displayed_sketch()
            .and_then(|sketch| sketch.displayed_variable.as_ref())
            .filter(|_| !is_bare)
        {
            overlays::show_caption(
                ui,
                area,
                &format!("{}, line {}", variable.point.name, variable.point.line),
            );
        }
        let frame =
            if is_on_compared { session.viewport.get_compared_frame() } else { session.viewport.get_frame() };
        // A plot has its own readout, and its axis labels occupy the position of the pixel readout.
        if let (Some(frame), Some(pixel)) = (frame, pixel)
            && !is_plot(session)
        {
            let outputs = session.viewport.probing.pixel_outputs.as_deref().filter(|_| !is_on_compared);
            show_pixel(ui, area, frame, pixel, outputs, buffer.as_deref());
        }
        let target = InspectionTarget {
            buffer,
            pixel,
            needs_probes: self.needs_probes,
            preserves_alpha: self.shows_alpha,
        };
        session.send_command(SessionCommand::Inspect(target));
    }

    /// Pins the clicked pixel, or unpins it if the pin is clicked. Returns the pin's position.
    fn show_pin(&mut self, ui: &Ui, response: &Response) -> Option<Pos2> {
        let area = response.rect;
        if !self.is_source_visible {
            return None;
        }
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            let is_on_pin =
                self.pinned.is_some_and(|fraction| area.lerp_inside(fraction).distance(pointer) < PIN_RADIUS);
            self.pinned = (!is_on_pin).then(|| (pointer - area.min) / area.size());
        }
        // The offset prevents rounding down to the previous pixel.
        let pin = area.lerp_inside(self.pinned?) + Vec2::splat(0.001);
        for stroke in [(3.5, Color32::BLACK), (1.5, Color32::WHITE)] {
            ui.painter_at(area).circle_stroke(pin, PIN_RADIUS, stroke);
        }
        Some(pin)
    }

    /// Displays the comparison divider. Returns the area to its left.
    fn show_divider(&mut self, ui: &Ui, area: Rect, compared: &Version, viewed: Option<&Version>) -> Rect {
        let x = area.left() + area.width() * self.wipe;
        let handle = Rect::from_x_y_ranges(x - 12.0..=x + 12.0, area.y_range());
        let handle = ui.interact(handle, ui.scope_id().with("wipe"), Sense::DRAG);
        if let Some(pointer) = handle.on_hover_cursor(CursorIcon::ResizeHorizontal).interact_pointer_pos() {
            self.wipe = ((pointer.x - area.left()) / area.width()).clamp(0.0, 0.99);
        }
        let x = (area.left() + area.width() * self.wipe).round();
        let painter = ui.painter_at(area);
        painter.vline(x, area.y_range(), (2.0, theme::TEXT));
        painter.circle_filled(pos2(x, area.center().y), 13.0, theme::TEXT);
        painter.text(
            pos2(x, area.center().y),
            Align2::CENTER_CENTER,
            "↔",
            theme::get_bold_font(13.0),
            theme::PANEL,
        );
        let top = area.top() + 12.0;
        let right_label = viewed.map_or("now".into(), Version::format_timestamp);
        overlays::paint_chip(&painter, pos2(x - 10.0, top), Align2::RIGHT_TOP, &compared.format_timestamp());
        overlays::paint_chip(&painter, pos2(x + 10.0, top), Align2::LEFT_TOP, &right_label);
        area.with_max_x(x)
    }
}

fn is_plot(session: &Session) -> bool {
    let Some(loaded) = session.loads.latest.as_ref() else { return false };
    let running = loaded.lesson.as_ref().zip(loaded.step);
    running.is_some_and(|(lesson, step)| lesson.document.blocks[step].plot.is_some())
}

/// Displays the pixel readout. `outputs` lags the pointer by about a frame, so its own coordinates are displayed.
fn show_pixel(
    ui: &Ui,
    area: Rect,
    frame: &Frame,
    hovered_pixel: [usize; 2],
    outputs: Option<&PixelValues>,
    buffer: Option<&str>,
) {
    let [x, y] = outputs.map_or(hovered_pixel, |outputs| outputs.pixel);
    if x >= frame.size.width || y >= frame.size.height {
        return;
    }
    let [red, green, blue, _] = frame.pixel(x, y);
    let color = Rgb::from_bytes([red, green, blue]);
    let shows_variable =
        buffer.is_none() && outputs.is_some_and(|values| values.variant.sketch.displayed_variable.is_some());
    let value = match outputs.and_then(|outputs| outputs.get_pass_output(buffer)) {
        _ if shows_variable => outputs.and_then(PixelValues::format_displayed_value).unwrap_or_default(),
        Some(output) if output.discarded => "discarded".into(),
        Some(output) => {
            format!("({})  {color}", output.color.map(|component| format_number(component.0)).join(", "))
        }
        None => color.to_string(),
    };
    // A displayed variable's legend is at the bottom left, so the readout is positioned above it.
    let legend_height = if shows_variable { (area.size().min_elem() / 12.0).max(45.0) } else { 0.0 };
    let area = area.with_max_y(area.bottom() - legend_height);
    overlays::show_readout(ui, area, Color32::from_rgb(red, green, blue), &format!("{x}, {y}   {value}"));
}
