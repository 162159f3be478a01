//! Displays the values that each line computed for one pixel, beside or below the line.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use egui::{Align2, Color32, CursorIcon, Galley, Rect, Sense, Shape, Ui, Vec2, pos2, vec2};

use crate::base::source::{Span, normalize_text};
use crate::glsl::probe::{Component, PointKind, PointReading, ProbePoint};
use crate::live::{ImageSelection, LineMap, PixelValues, Session, SessionCommand, VariableSelection};
use crate::ui::editor::{TextBuffer, VisibleLine};
use crate::ui::{theme, widgets};

const FONT_SIZE: f32 = 10.5;
const COLUMN_WIDTH: f32 = theme::get_column_width(FONT_SIZE);
const ROW_HEIGHT: f32 = 18.0;
const PADDING: f32 = 5.0;
/// Distance in points by which chips below a line are shifted up, to associate them with it.
const ROW_OVERLAP: f32 = 1.5;
const GAP: f32 = 6.0;
const GRAPH_WIDTH: f32 = 44.0;
const SWATCH_WIDTH: f32 = 13.0;
/// Limit on chips per line, because a macro can expand to any number of values.
const MAX_CHIPS_PER_LINE: usize = 6;
const VALUE_COLOR: Color32 = Color32::from_rgb(0xa9, 0xd4, 0xf0);
/// The same color that a displayed variable uses for NaN.
pub const NAN_COLOR: Color32 = Color32::from_rgb(0xff, 0x7a, 0xf0);

#[derive(Clone, Copy)]
struct ValueChip {
    /// Index of the probed pass. `index` is the probe point's index within that pass.
    pass: usize,
    index: usize,
    /// Reserved width in points. It is independent of the value, so that the layout is stable as the pointer moves.
    width: f32,
}

/// The chips of each line of the text in the editor.
pub struct LineValues {
    values: Arc<PixelValues>,
    file: String,
    revision: u64,
    chips: HashMap<usize, Vec<ValueChip>>,
    /// Spans of the points that ran more than once for some pixel, and therefore reserve space for a graph.
    repeating: HashSet<Span>,
}

fn compute_chip_width(point: &ProbePoint, repeats: bool) -> f32 {
    let count = point.get_component_types().len();
    let characters = match point.kind {
        PointKind::Loop => 10,
        PointKind::Declaration | PointKind::Parameter | PointKind::Assignment | PointKind::Return => {
            get_label(point).len() + 1 + if count == 1 { 8 } else { 9 * count }
        }
    };
    let swatch = if matches!(count, 3 | 4) { SWATCH_WIDTH } else { 0.0 };
    let graph = if repeats { GRAPH_WIDTH + 5.0 * COLUMN_WIDTH } else { 0.0 };
    characters as f32 * COLUMN_WIDTH + swatch + graph + 2.0 * PADDING
}

fn get_label(point: &ProbePoint) -> &str {
    if point.kind == PointKind::Loop { "" } else { &point.name }
}

impl LineValues {
    /// Returns the session's latest values for `file`, whose text is in `buffer`. Reuses `before` if it is current.
    pub fn from_session(
        before: Option<Arc<Self>>,
        session: &Session,
        file: &str,
        buffer: &TextBuffer,
    ) -> Option<Arc<Self>> {
        let values = session.viewport.probing.get_pixel_values()?;
        let is_current = |cached: &&Arc<Self>| {
            Arc::ptr_eq(&cached.values, values) && cached.file == file && cached.revision == buffer.revision
        };
        if let Some(current) = before.as_ref().filter(is_current) {
            return Some(Arc::clone(current));
        }
        let sketch = &values.variant.sketch;
        let before = before.filter(|before| Arc::ptr_eq(&before.values.variant.sketch, sketch));
        let mut repeating = before.map_or_default(|before| before.repeating.clone());
        let lines = LineMap::new(&normalize_text(sketch.files.snapshot().get(file)?), buffer.text());
        let path = sketch.files.to_display_path(file);
        let is_in_file: Vec<bool> =
            sketch.prepared.sketch.sources.iter().map(|source| source.file == path).collect();

        let passes = values.collect_probed_passes();
        let mut by_old_line: HashMap<usize, Vec<ValueChip>> = HashMap::new();
        for (pass, probed) in passes.iter().enumerate() {
            for (index, point) in
                probed.points.iter().enumerate().filter(|(_, point)| is_in_file[point.span.source as usize])
            {
                let run_count = probed.inspection.readings[index].times;
                if run_count > 1 {
                    repeating.insert(point.span);
                }
                let chip = ValueChip {
                    pass,
                    index,
                    width: compute_chip_width(point, repeating.contains(&point.span)),
                };
                let chips = by_old_line.entry(point.line - 1).or_default();
                // A name has one chip per line: its last executed point, unless an earlier one produced the first
                // NaN.
                match chips.iter().position(|other| passes[other.pass].points[other.index].name == point.name)
                {
                    None if chips.len() < MAX_CHIPS_PER_LINE => chips.push(chip),
                    None => {}
                    Some(existing) => {
                        let existing = &mut chips[existing];
                        let width = existing.width.max(chip.width);
                        if run_count > 0 && passes[existing.pass].inspection.first_nan != Some(existing.index)
                        {
                            *existing = chip;
                        }
                        existing.width = width;
                    }
                }
            }
        }
        let chips = (0..buffer.count_lines())
            .filter_map(|line| Some((line, by_old_line.remove(&lines.get_old_line(line)?)?)));
        let chips = chips.collect();
        Some(Arc::new(Self {
            values: Arc::clone(values),
            file: file.into(),
            revision: buffer.revision,
            chips,
            repeating,
        }))
    }

    /// Returns each chip's rectangle relative to the line's origin: after the text if all fit, else in rows below
    /// it.
    fn lay_out_chips(&self, line: usize, text: &Galley, width: f32) -> Vec<Rect> {
        let Some(chips) = self.chips.get(&line) else { return Vec::new() };
        let last_row = text.pos_from_cursor(text.end());
        let needed: f32 = chips.iter().map(|chip| chip.width + GAP).sum();
        let indentation = text.text().len() - text.text().trim_start().len();
        let left = (indentation as f32 * 1.1 * COLUMN_WIDTH).min(width / 4.0);
        let mut next = if last_row.right() + needed + GAP <= width {
            pos2(last_row.right() + 2.0 * GAP, last_row.top())
        } else {
            pos2(left, last_row.bottom() - ROW_OVERLAP)
        };
        let mut rects: Vec<Rect> = Vec::new();
        for chip in chips {
            if next.x > left && next.x + chip.width > width {
                next = pos2(left, next.y + ROW_HEIGHT);
            } else if let Some(before) = rects.last_mut() {
                before.max.x = next.x - GAP;
            }
            // The last chip of a row may extend to the row's end.
            rects.push(Rect::from_min_size(next, vec2(width - next.x, ROW_HEIGHT)));
            next.x += chip.width + GAP;
        }
        rects
    }

    pub fn compute_space_below(&self, line: usize, text: &Galley, width: f32) -> f32 {
        self.lay_out_chips(line, text, width).last().map_or(0.0, |last| {
            if last.bottom() > text.size().y {
                last.bottom() + 2.0 * ROW_OVERLAP - text.size().y
            } else {
                0.0
            }
        })
    }

    /// Returns whether `line` produced a pass's first NaN.
    fn has_first_nan(&self, line: usize) -> bool {
        let passes = self.values.collect_probed_passes();
        self.chips
            .get(&line)
            .into_iter()
            .flatten()
            .any(|chip| passes[chip.pass].inspection.first_nan == Some(chip.index))
    }

    pub fn paint_nan_row(&self, ui: &Ui, line: &VisibleLine) {
        if self.has_first_nan(line.index) {
            let row = Rect::from_x_y_ranges(ui.max_rect().x_range(), line.get_y_range());
            ui.painter().rect_filled(row, 0, NAN_COLOR.gamma_multiply(0.1));
            ui.painter().rect_filled(row.with_max_x(row.left() + 4.0), 0, NAN_COLOR);
        }
    }

    /// Returns the variable that was assigned the first NaN.
    pub fn find_first_nan(&self) -> Option<VariableSelection> {
        let passes = self.values.collect_probed_passes();
        let point = passes.iter().find_map(|pass| pass.points.get(pass.inspection.first_nan?))?;
        Some(VariableSelection::from_point(point, &self.values.variant.sketch.prepared.sketch))
    }

    pub fn show_chips(&self, ui: &Ui, line: &VisibleLine, width: f32, session: &Session) {
        let passes = self.values.collect_probed_passes();
        let sketch = &self.values.variant.sketch;
        let displayed =
            session.viewport.get_displayed_sketch().and_then(|running| running.displayed_variable.as_ref());
        let rects = self.lay_out_chips(line.index, &line.galley, width);
        for (chip, rect) in self.chips.get(&line.index).into_iter().flatten().zip(rects) {
            let point = &passes[chip.pass].points[chip.index];
            let reading = &passes[chip.pass].inspection.readings[chip.index];
            let is_displayed = displayed.is_some_and(|displayed| {
                displayed.point.name == point.name && displayed.point.line == point.line
            });
            let mut painter = ui.painter().clone();
            painter.set_opacity(if session.viewport.is_waiting_for_probes() { 0.45 } else { 1.0 });
            let rect = rect.translate(line.origin.to_vec2()).shrink2(vec2(0.0, 1.5));
            let area = paint_chip(ui, &painter, rect, point, reading, is_displayed);

            let response =
                ui.interact(area, ui.scope_id().with((chip.pass, chip.index, "value")), Sense::CLICK);
            let description = format!("{} {}", get_label(point), format_value(point, reading));
            widgets::set_widget_name(
                &response,
                egui::Role::Button,
                &format!("Line {}: {}", line.index + 1, description.trim()),
            );
            if !point.can_be_shown {
                response.on_hover_text(description);
                continue;
            }
            let tooltip =
                if is_displayed { "Back to the picture" } else { "Draw this in place of the picture" };
            if response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(tooltip).clicked() {
                let variable =
                    ImageSelection::Variable(VariableSelection::from_point(point, &sketch.prepared.sketch));
                session.send_command(SessionCommand::SelectImage(if is_displayed {
                    ImageSelection::Image
                } else {
                    variable
                }));
            }
        }
    }
}

fn format_value(point: &ProbePoint, reading: &PointReading) -> String {
    let value = point.format_value(reading.get_display_value());
    match (reading.times, &reading.at_nan) {
        (0, _) => "not run".into(),
        (1, _) => value,
        (times, Some(at_nan)) => format!("{value} ({}/{times})", at_nan.run),
        (times, None) => format!("{value} ×{times}"),
    }
}

/// Paints a chip. Returns the part of `rect` that it occupies.
fn paint_chip(
    ui: &Ui,
    painter: &egui::Painter,
    rect: Rect,
    point: &ProbePoint,
    reading: &PointReading,
    is_displayed: bool,
) -> Rect {
    let color = match reading.times {
        0 => theme::FAINT,
        _ if reading.get_display_value().iter().any(|component| !component.0.is_finite()) => NAN_COLOR,
        _ => VALUE_COLOR,
    };
    let background = painter.add(Shape::Noop);
    let mut next = rect.left_center() + vec2(PADDING, 0.0);
    if !get_label(point).is_empty() {
        let name_color = if reading.times == 0 { theme::FAINT } else { theme::MUTED };
        next.x = painter
            .text(next, Align2::LEFT_CENTER, get_label(point), theme::get_mono_font(FONT_SIZE), name_color)
            .right()
            + COLUMN_WIDTH;
    }
    if let Some(swatch) = to_color(reading.get_display_value()) {
        painter.circle(next + vec2(4.0, 0.0), 4.0, swatch, (1.0, theme::FAINT));
        next.x += SWATCH_WIDTH;
    }
    let graph_width = if reading.history.len() > 1 { GRAPH_WIDTH } else { 0.0 };
    let available_width = rect.right() - PADDING - graph_width - next.x;
    let text = widgets::lay_out_truncated(
        ui,
        &format_value(point, reading),
        theme::get_mono_font(FONT_SIZE),
        color,
        available_width + COLUMN_WIDTH,
    );
    let size = text.size();
    painter.galley(next - vec2(0.0, size.y / 2.0), text, color);
    next.x += size.x;
    if graph_width > 0.0 {
        let graph =
            Rect::from_x_y_ranges(next.x + PADDING..=next.x + graph_width, rect.y_range().shrink(2.5));
        paint_graph(painter, graph, &reading.history);
        next.x += graph_width;
    }
    let area = rect.with_max_x(next.x + PADDING);
    let fill = if is_displayed {
        theme::blend_with_panel_color(theme::ACCENT, 0.3)
    } else {
        theme::blend_with_panel_color(color, 0.11)
    };
    painter.set(background, Shape::rect_filled(area, 4, fill));
    area
}

/// Converts a vector of 3 or 4 components to a color, if its RGB components are in 0..=1.
fn to_color(value: &[Component]) -> Option<Color32> {
    let ([red, green, blue] | [red, green, blue, _]) = *value else { return None };
    let channels = [red.0, green.0, blue.0];
    let [red, green, blue] = channels.map(|channel| (channel * 255.0).round() as u8);
    channels.iter().all(|channel| (0.0..=1.0).contains(channel)).then(|| Color32::from_rgb(red, green, blue))
}

fn paint_graph(painter: &egui::Painter, area: Rect, history: &[Component]) {
    let finite = || history.iter().map(|value| value.0).filter(|value| value.is_finite());
    let low = finite().fold(f64::INFINITY, f64::min);
    let high = finite().fold(f64::NEG_INFINITY, f64::max);
    let mut points = Vec::new();
    for (index, &Component(value)) in history.iter().enumerate() {
        let fraction = index as f32 / (history.len() - 1) as f32;
        if value.is_finite() {
            let height = if high > low { (value - low) / (high - low) } else { 0.5 };
            points.push(area.lerp_inside(Vec2::new(fraction, 1.0 - height as f32)));
        } else {
            painter.vline(area.left() + fraction * area.width(), area.y_range(), (1.0, NAN_COLOR));
        }
    }
    painter.add(Shape::line(points, (1.0, VALUE_COLOR)));
}
