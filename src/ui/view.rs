//! The window's UI state that persists between frames, and its layout.

use std::time::{Duration, Instant};

use egui::{CursorIcon, Popup, Rect, Sense, Ui, pos2, vec2};

use super::code_overlay::CodeOverlay;
use super::image_view::ImageView;
use super::inspector::Inspector;
use super::keys::{KeyOwner, KeyPress};
use super::panel::{Panel, Tab};
use super::record_menu::RecordMenu;
use super::shadertoy::ShadertoyCopy;
use super::source::{SourceView, has_editor_focus};
use super::{history, keyframes, keys, loss_prompt, navigation, overlays, theme, transport, widgets};
use crate::base::picture::Size;
use crate::live::{ImageSelection, Session, SessionCommand};

const TRANSPORT_HEIGHT: f32 = 44.0;
/// Minimum window width in points at which the side panel is displayed.
const MIN_WIDTH_FOR_PANEL: f32 = 600.0;
/// Period after a window opens during which the OS may still resize it.
const INITIAL_RESIZE_PERIOD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct View {
    pub image: ImageView,
    pub panel: Panel,
    pub inspector: Inspector,
    pub record_menu: RecordMenu,
    pub shadertoy: ShadertoyCopy,
    pub source: SourceView,
    overlay: CodeOverlay,
    pub shows_overlay: bool,
    /// The projector window's size in pixels, if it is open. The projector then displays the overlay and determines
    /// the image size.
    pub projector_size: Option<Size>,
    pub is_bare: bool,
    pub is_full_screen: bool,
    pub shows_keys: bool,
    pub text_scale: f32,
    /// Key presses that run at the end of the next pass, so that shortcuts apply after previously typed text.
    pub pressed_keys: Vec<KeyPress>,
    opened_at: Option<Instant>,
    /// Panel width in points, if the user has resized it.
    panel_width: Option<f32>,
    /// Whether a text field had keyboard focus at the end of the last pass.
    is_typing: bool,
    /// Whether the code editor had keyboard focus at the end of the last pass.
    pub is_typing_code: bool,
    /// Whether a menu or dialog was open at the end of the last pass.
    has_popup: bool,
    /// Whether a dialog took the focus from the editor, which regains it when the dialog closes.
    resumes_typing: bool,
    /// Whether the displayed sketch has keyframes, in which case the scrubber is on a separate row.
    pub has_keyframes: bool,
}

struct Regions {
    image: Rect,
    transport: Option<Rect>,
    panel: Option<Rect>,
}

impl View {
    pub fn new(is_bare: bool) -> Self {
        Self { is_bare, text_scale: 1.0, ..Self::default() }
    }

    pub fn clone_preferences(&self) -> Self {
        Self {
            is_full_screen: self.is_full_screen,
            shows_overlay: self.shows_overlay,
            text_scale: self.text_scale,
            panel_width: self.panel_width,
            ..Self::new(self.is_bare)
        }
    }

    /// Returns the image size for a window of `size` at a scale factor of 1.
    pub fn predict_image_size(&self, size: Size) -> Size {
        let window = Rect::from_min_size(pos2(0.0, 0.0), vec2(size.width as f32, size.height as f32));
        self.image.compute_render_size(self.compute_regions(window).image, 1.0)
    }

    pub fn is_initializing(&self) -> bool {
        self.opened_at.is_none_or(|opened_at| opened_at.elapsed() < INITIAL_RESIZE_PERIOD)
    }

    pub fn set_text_scale(&mut self, scale: f32) {
        self.text_scale = scale.clamp(0.6, 3.0);
    }

    pub fn get_key_owner(&self, session: &Session) -> KeyOwner {
        let reads_keyboard = session
            .viewport
            .get_displayed_sketch()
            .is_some_and(|sketch| sketch.prepared.scene.reads_keyboard());
        if self.is_typing {
            KeyOwner::TextField
        } else if reads_keyboard && !self.has_popup {
            KeyOwner::Sketch
        } else {
            KeyOwner::Shortcuts
        }
    }

    /// Focuses the editor in the Source panel, or in the overlay if there is no panel.
    pub fn focus_editor(&mut self) {
        self.panel.tab = Some(Tab::Source);
        self.source.requests_focus = true;
    }

    /// Exits one mode per call: texture view, displayed variable, pinned pixel, history, then full screen.
    pub fn exit_mode(&mut self, session: &Session) {
        if self.inspector.selected.is_some() {
            self.inspector.selected = None;
        } else if session
            .viewport
            .get_displayed_sketch()
            .is_some_and(|sketch| sketch.displayed_variable.is_some())
        {
            session.send_command(SessionCommand::SelectImage(ImageSelection::Image));
        } else if self.image.pinned.is_some() {
            self.image.pinned = None;
        } else if session.history.viewed.is_some() || session.history.compared.is_some() {
            session.send_command(SessionCommand::LeaveHistory);
        } else {
            self.is_full_screen = false;
        }
    }

    fn compute_regions(&self, window: Rect) -> Regions {
        if self.is_bare || window.height() < 3.0 * TRANSPORT_HEIGHT {
            return Regions { image: window, transport: None, panel: None };
        }
        let has_panel = window.width() * self.text_scale >= MIN_WIDTH_FOR_PANEL;
        let default_width = (window.width() * 0.37 * self.text_scale.sqrt()).min(720.0);
        let preferred_width =
            self.panel_width.unwrap_or(default_width).min(window.width() - 280.0).max(320.0);
        let width = if has_panel { preferred_width.min(0.8 * window.width()).round() } else { 0.0 };
        let (left, panel) = window.split_left_right_at_x(window.right() - width);
        let height = TRANSPORT_HEIGHT + if self.has_keyframes { transport::SCRUBBER_ROW_HEIGHT } else { 0.0 };
        let (picture, transport) = left.split_top_bottom_at_y(left.bottom() - height);
        Regions { image: picture, transport: Some(transport), panel: has_panel.then_some(panel) }
    }

    /// Runs one UI pass: displays the session, then runs the queued commands.
    pub fn run_pass(&mut self, ui: &mut Ui, session: &mut Session) {
        self.show_session(ui, session);
        self.run_shortcuts(ui, session);
        ui.ctx().set_zoom_factor(self.text_scale);
        if session.run_commands() {
            ui.request_repaint();
        }
    }

    fn run_shortcuts(&mut self, ui: &Ui, session: &Session) {
        let was_typing_code = std::mem::replace(&mut self.is_typing_code, has_editor_focus(ui));
        let has_text_focus =
            self.is_typing_code || self.source.requests_focus || ui.ctx().text_edit_focused();
        self.is_typing |= has_text_focus;
        for press in std::mem::take(&mut self.pressed_keys) {
            // Menus, dialogs and text fields have already handled this Escape.
            if press.name == "Escape" && (self.has_popup || self.is_typing) {
                self.is_typing = has_text_focus;
                self.has_popup = false;
            } else if session.prompt.is_none() {
                keys::run_shortcut(&press, self.get_key_owner(session), self, session);
            }
            ui.request_repaint();
        }
        self.is_typing = has_text_focus;
        let has_dialog = self.shows_keys
            || self.shadertoy.has_dialog()
            || self.source.has_save_dialog()
            || session.prompt.is_some()
            || session.history.proposed_restore.is_some();
        if has_dialog {
            self.resumes_typing |= was_typing_code;
        } else {
            self.source.requests_focus |= std::mem::take(&mut self.resumes_typing);
        }
        self.has_popup = has_dialog || Popup::is_any_open(ui.ctx());
    }

    fn show_session(&mut self, ui: &mut Ui, session: &Session) {
        self.opened_at.get_or_insert_with(Instant::now);
        let window = ui.max_rect();
        self.has_keyframes = !keyframes::list_markers(session).is_empty();
        let regions = self.compute_regions(window);
        let image_area = self.lay_out_image(ui, regions.image, session);
        if let Some(area) = regions.panel {
            widgets::show_in_area(ui, area, "panel", |ui| {
                self.panel.show_panel(ui, session, &mut self.source, &mut self.inspector)
            });
            self.show_panel_edge(ui, area);
        }
        if let Some(area) = regions.transport {
            widgets::show_in_area(ui, area, "transport", |ui| transport::show_transport(ui, self, session));
            ui.painter().hline(area.x_range(), area.top() + 0.5, theme::SEPARATOR);
        }
        self.image.is_source_visible =
            regions.panel.is_some() && self.panel.get_current_tab(session) == Tab::Source;
        self.image.shows_alpha = self.record_menu.has_alpha;
        self.image.show_image(ui, image_area, session, &mut self.inspector, self.is_bare);
        self.show_overlay(ui, regions.image, regions.panel.is_some(), session);
        if !self.is_bare && self.inspector.selected.is_none() {
            navigation::show_toolbar(ui, regions.image, &mut self.record_menu, session);
        }
        // A bare window displays no messages, unless it has no frame to display.
        if !self.is_bare || session.viewport.get_frame().is_none() {
            overlays::show_overlays(ui, regions.image, session);
        } else {
            overlays::show_error_indicator(ui, regions.image, session);
            // A user who types in the overlay must still see that a save was rejected.
            if self.is_typing_code && session.messages.notice.as_ref().is_some_and(|notice| notice.is_error) {
                overlays::show_notice(ui, window, window.right_top() + vec2(-12.0, 12.0), session);
            }
        }
        super::devices::show_device_buttons(ui, regions.image, session);
        loss_prompt::show_loss_prompt(ui, session, &mut self.source);
        self.source.show_save_dialog(ui, session);
        self.shadertoy.show_export(ui, session);
        history::show_proposed_restore(ui, session, &mut self.panel.is_split);
        if self.shows_keys {
            self.shows_keys = keys::show_list(ui);
        }
    }

    fn show_overlay(&mut self, ui: &mut Ui, area: Rect, has_panel: bool, session: &Session) {
        // Without a panel, the overlay is the only editor.
        self.shows_overlay |= !has_panel && self.source.requests_focus && !self.source.has_save_dialog();
        if !self.shows_overlay {
            return;
        }
        if !has_panel || self.panel.get_current_tab(session) != Tab::Source {
            self.source.sync_with_session(ui, session);
        }
        if !has_panel && self.source.has_text() {
            self.overlay.show_editable_overlay(ui, area, &mut self.source, session);
        } else if self.projector_size.is_none() {
            self.overlay.show_overlay(ui, area, &self.source, self.is_typing_code, session);
        }
    }

    /// Returns the part of `available` that the image occupies, and sends its size to the session.
    fn lay_out_image(&self, ui: &Ui, available: Rect, session: &Session) -> Rect {
        let aspect = self.record_menu.get_preview_size(session);
        let area =
            self.projector_size.or(aspect).map_or(available, |aspect| widgets::fit_aspect(available, aspect));
        let size = match self.projector_size {
            Some(size) => size.scale_by(self.image.scale),
            None => self.image.compute_render_size(area, ui.pixels_per_point()),
        };
        if size != session.viewport.size {
            session.send_command(SessionCommand::SetImageSize(size));
            // Shaders initialize their buffers at frame 0, which must not use a transient window size.
            if self.is_initializing() {
                session.send_command(SessionCommand::Restart);
            }
        }
        area
    }

    fn show_panel_edge(&mut self, ui: &Ui, panel: Rect) {
        let edge = ui.interact(panel.with_max_x(panel.left() + 5.0), ui.scope_id().with("edge"), Sense::DRAG);
        if let Some(pointer) = edge.on_hover_cursor(CursorIcon::ResizeColumn).interact_pointer_pos() {
            self.panel_width = Some(panel.right() - pointer.x);
        }
        ui.painter().vline(panel.left() + 0.5, panel.y_range(), theme::SEPARATOR);
    }
}
