//! Widgets that the panels share.

use std::ops::RangeInclusive;
use std::sync::Arc;

use egui::{
    Align, Color32, CursorIcon, Frame, Layout, Margin, Painter, Pos2, Rect, Response, RichText, Sense, Shape,
    Stroke, Ui, UiBuilder, pos2, vec2,
};

use super::theme;
use crate::base::picture::Size;

/// Lays out `contents` from the top of `area`, clipped to it.
pub fn show_in_area<T>(ui: &mut Ui, area: Rect, name: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let mut child =
        ui.new_child(UiBuilder::new().id_salt(name).max_rect(area).layout(Layout::top_down(Align::Min)));
    child.set_clip_rect(area.intersect(ui.clip_rect()));
    contents(&mut child)
}

pub fn show_padded<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    Frame::NONE.inner_margin(Margin::symmetric(theme::MARGIN as i8, 0)).show(ui, contents).inner
}

/// Displays one padded row, with `right` laid out from the right and `left` in the remaining space.
pub fn show_bar(ui: &mut Ui, height: f32, right: impl FnOnce(&mut Ui), left: impl FnOnce(&mut Ui)) {
    show_padded(ui, |ui| {
        ui.allocate_ui_with_layout(
            vec2(ui.available_width(), height),
            Layout::right_to_left(Align::Center),
            |ui| {
                ui.set_min_height(height);
                ui.scope(right);
                ui.with_layout(Layout::left_to_right(Align::Center), left);
            },
        );
    });
}

pub fn show_scrollable(ui: &mut Ui, name: impl egui::AsIdSalt, contents: impl FnOnce(&mut Ui)) {
    egui::ScrollArea::vertical().id_salt(name).auto_shrink(false).animated(false).show(ui, contents);
}

pub fn make_muted_text(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::get_text_font(12.0)).color(theme::MUTED)
}

pub fn show_name(ui: &mut Ui, text: &str) {
    ui.add(egui::Label::new(RichText::new(text).font(theme::get_mono_font(12.0))).truncate());
}

/// Lays out `text` on one line, truncated to `width`.
pub fn lay_out_truncated(
    ui: &Ui,
    text: &str,
    font: egui::FontId,
    color: Color32,
    width: f32,
) -> Arc<egui::Galley> {
    let mut job = egui::text::LayoutJob::simple_singleline(text.into(), font, color);
    job.wrap = egui::text::TextWrapping::truncate_at_width(width);
    ui.painter().layout_job(job)
}

/// Displays the placeholder text of an empty panel.
pub fn show_hint(ui: &mut Ui, text: &str) {
    ui.add_space(theme::MARGIN);
    show_padded(ui, |ui| ui.label(make_muted_text(text).size(13.0).line_height(Some(20.0))));
}

/// Displays a text button that has a frame only while hovered.
pub fn show_flat_button(ui: &mut Ui, text: &str, is_on: bool) -> Response {
    let text = make_muted_text(text).color(if is_on { theme::ACCENT } else { theme::MUTED });
    ui.add(egui::Button::new(text).frame_when_inactive(false))
}

/// Creates the primary button of a menu or dialog.
pub fn create_primary_button(text: &str) -> egui::Button<'static> {
    egui::Button::new(RichText::new(text).font(theme::get_bold_font(12.5)).color(theme::PANEL))
        .fill(theme::ACCENT)
}

pub fn create_popup_frame(ui: &Ui) -> Frame {
    Frame::popup(ui.style()).inner_margin(14).corner_radius(8)
}

pub fn show_dialog(ui: &Ui, title: &str, contents: impl FnOnce(&mut Ui)) -> egui::ModalResponse<()> {
    let frame = Frame::popup(ui.style()).inner_margin(22).corner_radius(10);
    egui::Modal::new(ui.scope_id().with(title)).frame(frame).show(ui.ctx(), |ui| {
        ui.heading(title);
        ui.add_space(6.0);
        contents(ui);
    })
}

/// Sets the accessible name of a custom-painted widget, for assistive technology and tests.
pub fn set_widget_name(response: &Response, role: egui::Role, name: &str) {
    response.widget_info(|| egui::WidgetInfo::labeled(role, true, name));
}

/// Returns the largest centered rectangle in `bounds` with the aspect ratio of `size`.
pub fn fit_aspect(bounds: Rect, size: Size) -> Rect {
    let aspect = vec2(size.width as f32, size.height as f32);
    Rect::from_center_size(bounds.center(), aspect * (bounds.size() / aspect).min_elem())
}

/// Displays a selectable full-width row. `left` and `right` are as in [`show_bar`], and may contain buttons.
pub fn show_list_row(
    ui: &mut Ui,
    is_selected: bool,
    right: impl FnOnce(&mut Ui),
    left: impl FnOnce(&mut Ui),
) -> Response {
    show_sized_list_row(ui, ROW_HEIGHT, is_selected, right, left)
}

pub fn show_sized_list_row(
    ui: &mut Ui,
    height: f32,
    is_selected: bool,
    right: impl FnOnce(&mut Ui),
    left: impl FnOnce(&mut Ui),
) -> Response {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    if is_selected || response.contains_pointer() {
        ui.painter().rect_filled(area, 0, theme::RAISED);
    }
    if is_selected {
        ui.painter().rect_filled(area.with_max_x(area.left() + 3.0), 0, theme::ACCENT);
    }
    if ui.is_rect_visible(area) {
        let mut child = ui.new_child(UiBuilder::new().id_salt(response.id).max_rect(area));
        show_bar(&mut child, height, right, left);
    }
    response
}

pub const ROW_HEIGHT: f32 = 30.0;

/// Displays a slider `width` points wide. Returns the new value while it is dragged.
pub fn show_slider(
    ui: &mut Ui,
    name: &str,
    width: f32,
    value: f64,
    range: RangeInclusive<f64>,
) -> Option<f64> {
    show_custom_slider(ui, name, width, value, range, |painter, rail, x, is_hovered| {
        painter.rect_filled(rail, 2, theme::LINE);
        painter.rect_filled(rail.with_max_x(x), 2, theme::ACCENT);
        painter.circle_filled(pos2(x, rail.center().y), if is_hovered { 6.0 } else { 5.0 }, theme::ACCENT);
    })
}

/// Like [`show_slider`], with custom painting. `paint` receives the rail, the value's x coordinate and the hover
/// state.
pub fn show_custom_slider(
    ui: &mut Ui,
    name: &str,
    width: f32,
    value: f64,
    range: RangeInclusive<f64>,
    paint: impl FnOnce(&Painter, Rect, f32, bool),
) -> Option<f64> {
    // A tap that begins and ends between two frames is a click, and never a drag.
    let (area, response) = ui.allocate_exact_size(vec2(width.max(24.0), 22.0), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::slider(true, value, name));
    let rail = area.shrink2(vec2(6.0, 9.5));
    let (low, high) = range.into_inner();
    let to_fraction = |pointer: Pos2| f64::from((pointer.x - rail.left()) / rail.width()).clamp(0.0, 1.0);
    let dragged = response.interact_pointer_pos().map(|pointer| low + to_fraction(pointer) * (high - low));
    let x =
        rail.left() + rail.width() * ((dragged.unwrap_or(value) - low) / (high - low)).clamp(0.0, 1.0) as f32;
    paint(ui.painter(), rail, x, response.hovered());
    dragged
}

#[derive(Clone, Copy)]
pub enum Icon {
    Play,
    Pause,
    Restart,
    Back,
    Forward,
    Camera,
    Copy,
    AddKeyframe,
    Record,
    Stop,
    FullScreen,
    Keys,
    Close,
    Pin { is_on: bool },
    Speaker { is_on: bool },
}

pub fn show_icon_button(ui: &mut Ui, icon: Icon, tooltip: &str) -> Response {
    let (area, response) = ui.allocate_exact_size(vec2(28.0, 28.0), Sense::click());
    set_widget_name(&response, egui::Role::Button, tooltip);
    let color = match icon {
        Icon::Stop => theme::ERROR,
        Icon::Pin { is_on: true } => theme::ACCENT,
        Icon::Play | Icon::Pause => theme::TEXT,
        _ if response.hovered() => theme::TEXT,
        Icon::Pin { .. } => theme::FAINT,
        _ => theme::MUTED,
    };
    if response.hovered() {
        ui.painter().rect_filled(area, 6, theme::blend_with_panel_color(theme::TEXT, 0.1));
    }
    paint_icon(ui.painter(), icon, area.center().round(), color);
    response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(tooltip)
}

/// Creates the symbol of a keyframe. `radius` is the distance from `center` to a corner.
pub fn create_diamond(center: Pos2, radius: f32, fill: Color32, stroke: Stroke) -> Shape {
    let corners = [vec2(0.0, -1.0), vec2(1.0, 0.0), vec2(0.0, 1.0), vec2(-1.0, 0.0)];
    Shape::convex_polygon(corners.map(|corner| center + radius * corner).into(), fill, stroke)
}

fn paint_icon(painter: &Painter, icon: Icon, center: Pos2, color: Color32) {
    let stroke = Stroke::new(1.5, color);
    let translate =
        |points: &[(f32, f32)]| points.iter().map(|&(x, y)| center + vec2(x, y)).collect::<Vec<_>>();
    let fill = |points: &[(f32, f32)]| Shape::convex_polygon(translate(points), color, Stroke::NONE);
    let block = |x: f32, width: f32, height: f32| {
        Shape::rect_filled(Rect::from_center_size(center + vec2(x, 0.0), vec2(width, height)), 1, color)
    };
    let chevron = |x: f32| Shape::line(translate(&[(-x, -5.0), (x, 0.0), (-x, 5.0)]), stroke);
    let corner = |(x, y): (f32, f32)| {
        Shape::line(translate(&[(x * 2.0, y * 6.0), (x * 6.0, y * 6.0), (x * 6.0, y * 2.0)]), stroke)
    };
    let ring = |radius: f32| Shape::circle_stroke(center, radius, stroke);
    painter.extend(match icon {
        Icon::Play => vec![fill(&[(-4.0, -7.0), (7.0, 0.0), (-4.0, 7.0)])],
        Icon::Pause => vec![block(-3.0, 4.0, 12.0), block(3.0, 4.0, 12.0)],
        Icon::Restart => vec![block(-5.0, 2.0, 10.0), fill(&[(5.0, -5.5), (5.0, 5.5), (-3.5, 0.0)])],
        Icon::Back => vec![chevron(-2.5)],
        Icon::Forward => vec![chevron(2.5)],
        Icon::Camera => {
            let body = [
                (-7.0, -4.0),
                (-3.5, -4.0),
                (-2.0, -6.5),
                (2.0, -6.5),
                (3.5, -4.0),
                (7.0, -4.0),
                (7.0, 5.5),
                (-7.0, 5.5),
            ];
            vec![
                Shape::closed_line(translate(&body), stroke),
                Shape::circle_filled(center + vec2(0.0, 0.5), 2.3, color),
            ]
        }
        Icon::Copy => vec![
            Shape::closed_line(translate(&[(-2.5, -2.5), (6.5, -2.5), (6.5, 6.5), (-2.5, 6.5)]), stroke),
            Shape::line(translate(&[(-6.0, 3.0), (-6.0, -6.0), (3.0, -6.0)]), stroke),
        ],
        Icon::AddKeyframe => vec![
            create_diamond(center, 8.0, Color32::TRANSPARENT, stroke),
            block(0.0, 6.0, 1.5),
            block(0.0, 1.5, 6.0),
        ],
        Icon::Record => vec![ring(6.0), Shape::circle_filled(center, 3.5, theme::ERROR)],
        Icon::Stop => vec![block(0.0, 10.0, 10.0)],
        Icon::FullScreen => [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner).into(),
        Icon::Close => [-4.5, 4.5].map(|x| Shape::line(translate(&[(x, -4.5), (-x, 4.5)]), stroke)).into(),
        Icon::Speaker { is_on } => {
            let mut shapes = vec![block(-5.5, 4.0, 6.0), fill(&[(-6.0, 0.0), (0.0, -6.5), (0.0, 6.5)])];
            if is_on {
                for radius in [4.0, 7.5] {
                    let arc = (-4..=4).map(|step| center + radius * egui::Vec2::angled(0.2 * step as f32));
                    shapes.push(Shape::line(arc.collect(), stroke));
                }
            } else {
                shapes.extend([-2.5, 2.5].map(|y| Shape::line(translate(&[(3.0, y), (8.0, -y)]), stroke)));
            }
            shapes
        }
        Icon::Keys => {
            painter.text(center, egui::Align2::CENTER_CENTER, "?", theme::get_bold_font(15.0), color);
            Vec::new()
        }
        Icon::Pin { is_on } => {
            let head = translate(&[(-2.5, -6.0), (2.5, -6.0), (4.5, 1.5), (-4.5, 1.5)]);
            let head = Shape::convex_polygon(head, if is_on { color } else { Color32::TRANSPARENT }, stroke);
            vec![head, Shape::line(translate(&[(0.0, 1.5), (0.0, 7.0)]), stroke)]
        }
    });
}
