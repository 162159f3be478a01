//! A color swatch that opens a saturation-value square, a hue bar and a hex field.

use egui::ecolor::{hsv_from_rgb, rgb_from_hsv};
use egui::{Color32, Id, Mesh, Painter, Popup, PopupCloseBehavior, Rect, Sense, TextEdit, Ui, Vec2, vec2};

use crate::base::rgb::Rgb;
use crate::ui::{theme, widgets};

const WIDTH: f32 = 232.0;
const SQUARE_HEIGHT: f32 = 156.0;
const HUE_BAR_HEIGHT: f32 = 12.0;
/// Number of gradient cells per side. It is a multiple of 6, so that the primary and secondary hues fall on
/// vertices.
const GRADIENT_CELLS: u32 = 18;

/// HSV of gamma-encoded sRGB, as in paint programs. Each component is in 0..=1.
#[derive(Clone, Copy)]
struct Hsv {
    hue: f32,
    saturation: f32,
    value: f32,
}

impl Hsv {
    fn from_rgb(color: Rgb) -> Self {
        let (hue, saturation, value) = hsv_from_rgb(color.0);
        Self { hue, saturation, value }
    }

    /// Converts to RGB, quantized to the 8 bits per channel that the file stores.
    fn to_rgb(self) -> Rgb {
        Rgb::from_bytes(Rgb(rgb_from_hsv((self.hue, self.saturation, self.value))).bytes())
    }
}

fn to_color32(color: Rgb) -> Color32 {
    let [red, green, blue] = color.bytes();
    Color32::from_rgb(red, green, blue)
}

/// Displays the swatch and its popup. Returns the selected color.
pub fn show_color_picker(ui: &mut Ui, name: &str, mut color: Rgb) -> Rgb {
    let (area, swatch) = ui.allocate_exact_size(vec2(34.0, 16.0), Sense::click());
    widgets::set_widget_name(&swatch, egui::Role::ColorWell, name);
    ui.painter().rect(area, 3, to_color32(color), (1.0, theme::FAINT), egui::StrokeKind::Inside);
    let popup = Popup::from_toggle_button_response(&swatch).frame(widgets::create_popup_frame(ui)).gap(6.0);
    popup.close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.set_width(WIDTH);
        ui.spacing_mut().item_spacing.y = 12.0;
        color = show_gradients(ui, swatch.id.with("hsv"), color);
        color = show_hex_field(ui, swatch.id.with("hex"), color);
    });
    color
}

fn show_gradients(ui: &mut Ui, id: Id, color: Rgb) -> Rgb {
    // Gray has no defined hue, so the last selected hue is retained.
    let last_picked = ui.data(|data| data.get_temp::<Hsv>(id)).filter(|hsv| hsv.to_rgb() == color);
    let current = last_picked.unwrap_or_else(|| Hsv::from_rgb(color));

    let shade_at = |fraction: Vec2| Hsv { saturation: fraction.x, value: 1.0 - fraction.y, ..current };
    let knob = vec2(current.saturation, 1.0 - current.value);
    let shade = show_gradient(ui, "Shade", SQUARE_HEIGHT, knob, shade_at).map(shade_at);

    let hue_at = |fraction: Vec2| Hsv { hue: fraction.x, saturation: 1.0, value: 1.0 };
    let hue = show_gradient(ui, "Hue", HUE_BAR_HEIGHT, vec2(current.hue, 0.5), hue_at);

    let Some(picked) = shade.or(hue.map(|fraction| Hsv { hue: fraction.x, ..current })) else { return color };
    ui.data_mut(|data| data.insert_temp(id, picked));
    picked.to_rgb()
}

/// Displays a gradient, and returns the pressed position. Positions are fractions of its size from the top left.
fn show_gradient(
    ui: &mut Ui,
    name: &str,
    height: f32,
    knob: Vec2,
    color_at: impl Fn(Vec2) -> Hsv,
) -> Option<Vec2> {
    let (area, response) = ui.allocate_exact_size(vec2(WIDTH, height), Sense::click_and_drag());
    widgets::set_widget_name(&response, egui::Role::Slider, name);
    let color_at = |fraction| to_color32(color_at(fraction).to_rgb());
    paint_gradient(ui.painter(), area, color_at);
    ui.painter().circle_filled(area.lerp_inside(knob), 9.0, Color32::from_black_alpha(110));
    ui.painter().circle(area.lerp_inside(knob), 6.0, color_at(knob), (2.0, Color32::WHITE));
    response.interact_pointer_pos().map(|pointer| (area.clamp(pointer) - area.min) / area.size())
}

fn paint_gradient(painter: &Painter, area: Rect, color_at: impl Fn(Vec2) -> Color32) {
    let mut mesh = Mesh::default();
    let side = GRADIENT_CELLS + 1;
    for vertex in 0..side * side {
        let (column, row) = (vertex % side, vertex / side);
        let fraction = vec2(column as f32, row as f32) / GRADIENT_CELLS as f32;
        mesh.colored_vertex(area.lerp_inside(fraction), color_at(fraction));
        if column > 0 && row > 0 {
            mesh.add_triangle(vertex, vertex - 1, vertex - side);
            mesh.add_triangle(vertex - 1, vertex - side, vertex - side - 1);
        }
    }
    painter.add(mesh);
}

/// Displays a text field that accepts any CSS color, or hex digits without `#`.
fn show_hex_field(ui: &mut Ui, id: Id, color: Rgb) -> Rgb {
    let typed =
        ui.data(|data| data.get_temp::<String>(id)).filter(|_| ui.memory(|memory| memory.has_focus(id)));
    let mut text = typed.unwrap_or_else(|| color.to_string());
    let field = TextEdit::singleline(&mut text).id(id).font(theme::get_mono_font(12.5)).desired_width(WIDTH);
    let is_changed = ui.add(field.margin(vec2(8.0, 5.0))).accessible_name("Hex").changed();
    let parsed = text.trim().parse().or_else(|_| format!("#{}", text.trim()).parse());
    ui.data_mut(|data| data.insert_temp(id, text));
    parsed.ok().filter(|_| is_changed).unwrap_or(color)
}
