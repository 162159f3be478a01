//! The record button, and its menu of aspect ratios and formats.

use egui::{Button, Popup, PopupCloseBehavior, Ui};

use super::widgets::{self, Icon};
use super::{theme, transport, value_field};
use crate::base::picture::Size;
use crate::live::{RecordingFormat, Session, SessionCommand};

const FORMATS: [&str; 5] = ["mp4", "webm", "mov", "gif", "apng"];
const FRAME_RATES: [f64; 5] = [24.0, 25.0, 30.0, 50.0, 60.0];
/// Frame rates in fps for GIF, whose frame delays are multiples of 10 ms.
const GIF_FRAME_RATES: [f64; 4] = [10.0, 20.0, 25.0, 50.0];
const RATIOS: [Size; 3] = [Size::new(16, 9), Size::new(1, 1), Size::new(9, 16)];

#[derive(Default)]
pub struct RecordMenu {
    /// Recording size in pixels. `None` means the size that the window was opened with.
    size: Option<Size>,
    /// An index into [`FORMATS`].
    format: usize,
    /// Frame rate in fps. `None`, or a rate that the format does not support, selects the format's maximum.
    fps: Option<f64>,
    /// Duration in seconds. `None` records one loop.
    duration: Option<f64>,
    pub has_alpha: bool,
    /// Whether the image is previewed with the recording's aspect ratio.
    pub previews_aspect: bool,
}

/// Returns the even size with aspect `ratio` whose shorter side equals that of `default_size`.
fn compute_size(ratio: Size, default_size: Size) -> Size {
    let unit = default_size.width.min(default_size.height) as f64 / ratio.width.min(ratio.height) as f64;
    let even = |ratio_side: usize| 2 * ((ratio_side as f64 * unit / 2.0).round() as usize).max(1);
    Size::new(even(ratio.width), even(ratio.height))
}

fn format_ratio(ratio: Size) -> String {
    format!("{}:{}", ratio.width, ratio.height)
}

/// Displays a checkbox with square corners. With the theme's corner radius it would resemble a radio button.
fn show_checkbox(ui: &mut Ui, is_on: &mut bool, label: &str) {
    ui.scope(|ui| {
        ui.spacing_mut().icon_spacing = 8.0;
        let states = &mut ui.visuals_mut().widgets;
        for state in [&mut states.inactive, &mut states.hovered, &mut states.active] {
            state.bg_fill = theme::blend_with_panel_color(theme::TEXT, 0.28);
            state.corner_radius = 2.into();
        }
        ui.checkbox(is_on, label);
    });
}

impl RecordMenu {
    fn get_size(&self, session: &Session) -> Size {
        self.size.unwrap_or(session.settings.size)
    }

    pub fn get_preview_size(&self, session: &Session) -> Option<Size> {
        self.previews_aspect.then(|| self.get_size(session))
    }

    pub fn create_recording_format(&self, session: &Session) -> RecordingFormat {
        RecordingFormat {
            extension: FORMATS[self.format],
            size: self.get_size(session),
            has_alpha: self.has_alpha,
            fps: self.resolve_fps(),
            duration: self.duration,
        }
    }

    pub fn toggle_recording(&self, session: &Session) {
        session.send_command(SessionCommand::ToggleRecording(self.create_recording_format(session)));
    }

    pub fn show_menu(&mut self, ui: &mut Ui, session: &Session) {
        if session.outputs.recording.as_ref().is_some() {
            if widgets::show_icon_button(ui, Icon::Stop, "Cancel the recording (V)").clicked() {
                self.toggle_recording(session);
            }
            return;
        }
        let button = widgets::show_icon_button(ui, Icon::Record, "Record one loop (V)");
        let menu = Popup::from_toggle_button_response(&button).align(egui::RectAlign::TOP_END).gap(14.0);
        let menu = menu
            .frame(widgets::create_popup_frame(ui))
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        menu.show(|ui| {
            ui.set_width(288.0);
            ui.spacing_mut().item_spacing = egui::vec2(4.0, 8.0);
            self.show_aspect_ratios(ui, session);
            self.show_formats(ui);
            self.show_frame_rates(ui);
            self.show_duration(ui, session);
            show_checkbox(ui, &mut self.has_alpha, "Keep alpha");
            // `FORMATS[0]`, MP4, has no alpha channel.
            if self.has_alpha {
                self.format = self.format.max(1);
            }
            show_checkbox(ui, &mut self.previews_aspect, "Show that shape");
            let label = format!("Record {} at {}", FORMATS[self.format], self.get_size(session));
            if ui.add_sized([ui.available_width(), 28.0], widgets::create_primary_button(&label)).clicked() {
                self.toggle_recording(session);
                ui.close();
            }
        });
    }

    fn show_aspect_ratios(&mut self, ui: &mut Ui, session: &Session) {
        let default_size = session.settings.size;
        let mut shapes =
            RATIOS.map(|ratio| (compute_size(ratio, default_size), format_ratio(ratio))).to_vec();
        if shapes.iter().all(|(size, _)| *size != default_size) {
            shapes.push((default_size, default_size.to_string()));
        }
        ui.horizontal(|ui| {
            for (size, label) in shapes {
                if ui.add(Button::new(label).selected(size == self.get_size(session))).clicked() {
                    self.size = Some(size);
                    self.previews_aspect = true;
                }
            }
        });
    }

    /// Displays a toggle for each aspect ratio in [`RATIOS`], in a right-to-left layout.
    pub fn show_aspect_toggles(&mut self, ui: &mut Ui, session: &Session) {
        for ratio in RATIOS.into_iter().rev() {
            let (size, label) = (compute_size(ratio, session.settings.size), format_ratio(ratio));
            let is_selected = self.get_preview_size(session) == Some(size);
            let button = widgets::show_flat_button(ui, &label, is_selected);
            if button.on_hover_text("The shape of the canvas and of recordings").clicked() {
                self.size = (!is_selected).then_some(size);
                self.previews_aspect = !is_selected;
            }
        }
    }

    fn list_frame_rates(&self) -> &'static [f64] {
        if FORMATS[self.format] == "gif" { &GIF_FRAME_RATES } else { &FRAME_RATES }
    }

    fn resolve_fps(&self) -> Option<f64> {
        let rates = self.list_frame_rates();
        self.fps.filter(|fps| rates.contains(fps)).or(rates.last().copied())
    }

    fn show_frame_rates(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            for &fps in self.list_frame_rates() {
                if ui.add(Button::new(fps.to_string()).selected(self.resolve_fps() == Some(fps))).clicked() {
                    self.fps = Some(fps);
                }
            }
            ui.label(widgets::make_muted_text(" fps"));
        });
    }

    fn show_duration(&mut self, ui: &mut Ui, session: &Session) {
        let period = session.viewport.get_period();
        let default_duration =
            session.viewport.get_displayed_sketch().and_then(|sketch| sketch.get_recording_duration());
        let text = self
            .duration
            .or(default_duration)
            .map_or("whole sound".into(), |seconds| format!("{} s", seconds as f32));
        ui.horizontal(|ui| {
            ui.label("Length ");
            let value =
                egui::RichText::new(text).font(theme::get_mono_font(12.0)).color(theme::ACCENT).underline();
            match value_field::show_value_field(ui, "Length", value)
                .map(|typed| transport::parse_time(&typed, period))
            {
                Some(Ok(seconds)) => self.duration = Some(seconds),
                Some(Err(error)) => session.send_command(SessionCommand::Notify(Err(error))),
                None => {}
            }
            if self.duration.is_some() && widgets::show_flat_button(ui, "Default", false).clicked() {
                self.duration = None;
            }
        });
    }

    fn show_formats(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            for (index, extension) in FORMATS.into_iter().enumerate() {
                let button = Button::new(extension).selected(index == self.format);
                if ui.add_enabled(index > 0 || !self.has_alpha, button).clicked() {
                    self.format = index;
                }
            }
        });
    }
}
