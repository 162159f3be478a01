//! The sketch's slider, select and color controls, and the row that writes changed values to the file.

mod color_picker;

use egui::{Label, RichText, Ui, vec2};

use super::{keyframes, theme, value_field, widgets};
use crate::base::rgb::Rgb;
use crate::inputs::control::{Control, ControlKind};
use crate::live::{KeyframeCommand, Session, SessionCommand};

const ROW_HEIGHT: f32 = 28.0;
const PADDING: f32 = 8.0;
const NAME_WIDTH: f32 = 104.0;

pub struct Controls<'a> {
    /// One row for each declared control, and a last row for the accent and background colors.
    rows: Vec<Vec<&'a Control>>,
    /// Number of source values that are overridden in the window.
    edit_count: usize,
    /// The controls that have both a track and an override.
    unkeyed_controls: Vec<&'a Control>,
}

impl<'a> Controls<'a> {
    /// Collects the displayed sketch's controls. Returns `None` if there are no controls or edits.
    pub fn from_session(session: &'a Session) -> Option<Self> {
        let sketch = session.viewport.get_displayed_sketch()?;
        let (declared, host) = sketch.prepared.controls.split_at(sketch.prepared.sketch.controls.len());
        let mut rows: Vec<Vec<&Control>> = declared.iter().map(|control| vec![control]).collect();
        rows.push(host.iter().filter(|color| sketch.uses_host_color(&color.name)).collect());
        rows.retain(|row| !row.is_empty());
        let edit_count =
            if sketch.is_from_history { 0 } else { session.edits.overrides.compute_edits(sketch).len() };
        let unkeyed_controls = session.edits.overrides.find_unkeyed_controls(sketch);
        (!rows.is_empty() || edit_count > 0).then_some(Self { rows, edit_count, unkeyed_controls })
    }

    fn has_changes(&self) -> bool {
        self.edit_count > 0 || !self.unkeyed_controls.is_empty()
    }

    /// Returns the footer's height in points. The rows of controls take at most `max_rows_height` and then scroll.
    pub fn measure_height(&self, max_rows_height: f32) -> f32 {
        let edits_height = if self.has_changes() { ROW_HEIGHT } else { 0.0 };
        (self.rows.len() as f32 * ROW_HEIGHT + 2.0 * PADDING).min(max_rows_height) + edits_height
    }

    pub fn show_footer(&self, ui: &mut Ui, session: &Session) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut rows_area = ui.max_rect().with_min_y(ui.max_rect().top() + PADDING);
        // The footer grows upward for this row, so that no control moves when it appears.
        if self.has_changes() {
            widgets::show_in_area(ui, rows_area, "edits", |ui| self.show_edits(ui, session));
            rows_area.min.y += ROW_HEIGHT;
        }
        widgets::show_in_area(ui, rows_area, "rows", |ui| self.show_rows(ui, session));
    }

    fn show_rows(&self, ui: &mut Ui, session: &Session) {
        widgets::show_scrollable(ui, "controls", |ui| {
            for row in &self.rows {
                let show_row = |ui: &mut Ui| {
                    for (index, control) in row.iter().enumerate() {
                        show_name(ui, control, if index == 0 { NAME_WIDTH } else { 0.0 });
                        show_control(ui, control, session);
                    }
                };
                widgets::show_bar(ui, ROW_HEIGHT, |_| {}, show_row);
            }
        });
    }

    fn show_edits(&self, ui: &mut Ui, session: &Session) {
        let text = match self.edit_count {
            0 if let [control] = self.unkeyed_controls[..] => format!("{} is not keyed", control.name),
            0 => format!("{} values are not keyed", self.unkeyed_controls.len()),
            1 => "1 value differs from the file".into(),
            count => format!("{count} values differ from the file"),
        };
        let buttons = |ui: &mut Ui| {
            if self.edit_count == 0 {
                if ui.button("Add keyframe").on_hover_text("Keep these values at the playhead (A)").clicked()
                {
                    keyframes::send_command(session, KeyframeCommand::Add);
                }
            } else if ui.button("Write").on_hover_text("Change just these values in the file (W)").clicked() {
                session.send_command(SessionCommand::WriteOverrides);
            }
            if widgets::show_flat_button(ui, "Reset", false).clicked() {
                session.send_command(SessionCommand::ResetOverrides);
            }
        };
        widgets::show_bar(ui, ROW_HEIGHT, buttons, |ui| {
            ui.label(widgets::make_muted_text(text).color(theme::ACCENT));
        });
    }
}

fn show_name(ui: &mut Ui, control: &Control, min_width: f32) {
    let name = RichText::new(&control.name).font(theme::get_mono_font(11.5)).color(theme::MUTED);
    ui.allocate_ui(vec2(NAME_WIDTH, ROW_HEIGHT), |ui| {
        ui.set_min_width(min_width);
        ui.add(Label::new(name).truncate());
    });
}

fn show_control(ui: &mut Ui, control: &Control, session: &Session) {
    let Some(sketch) = session.viewport.get_displayed_sketch() else { return };
    let before = session.edits.overrides.sample_control(sketch, control, session.get_playhead());
    let mut value = before;
    match &control.kind {
        &ControlKind::Slider { min, max, step } => {
            let range = f64::from(min)..=f64::from(max);
            let width = ui.available_width() - 58.0;
            if let Some(dragged) = widgets::show_slider(ui, &control.name, width, value[0].into(), range) {
                value[0] = snap_to_step(dragged, min, max, step);
            }
            // An interpolated value is rounded to 3 significant digits to fit in the field.
            let is_interpolated =
                sketch.has_track(control) && session.edits.overrides.find_changed_value(control).is_none();
            let displayed = if is_interpolated {
                format!("{:.2e}", value[0]).parse().unwrap_or(value[0])
            } else {
                value[0]
            };
            let text = RichText::new(displayed.to_string()).font(theme::get_mono_font(11.5));
            if let Some(typed) = value_field::show_value_field(ui, &control.name, text) {
                session.send_command(match control.parse(&typed) {
                    Ok(typed_value) => SessionCommand::SetControl(control.clone(), typed_value),
                    Err(error) => SessionCommand::Notify(Err(error)),
                });
            }
        }
        ControlKind::Select { options } => {
            let mut index = value[0] as usize;
            let list = egui::ComboBox::from_id_salt(&control.name);
            list.show_index(ui, &mut index, options.len(), |option| &options[option])
                .accessible_name(&control.name);
            value[0] = index as f32;
        }
        ControlKind::Color => {
            value = color_picker::show_color_picker(ui, &control.name, Rgb(value)).0;
            ui.add_space(theme::MARGIN);
        }
    }
    if value != before {
        session.send_command(SessionCommand::SetControl(control.clone(), value));
    }
}

/// Snaps `value` to `step`, or to a power of ten if `step` is `None`, because the value may be written to the file.
fn snap_to_step(value: f64, min: f32, max: f32, step: Option<f32>) -> f32 {
    let origin = if step.is_some() { f64::from(min) } else { 0.0 };
    let round_step = 10f64.powf(((f64::from(max) - f64::from(min)) / 200.0).log10().floor());
    let step = step.map_or(round_step, f64::from);
    let snapped = origin + ((value - origin) / step).round() * step;
    let rounded: f32 = format!("{snapped:.5e}").parse().unwrap_or(min);
    rounded.clamp(min, max)
}
