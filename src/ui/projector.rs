//! The projector window's contents: the image and the code overlay only.

use egui::{Sense, Ui};

use super::code_overlay::CodeOverlay;
use super::image_view::{LayerPlacement, LayerRole, forward_pointer};
use super::view::View;
use super::{overlays, widgets};
use crate::live::Session;

#[derive(Default)]
pub struct ProjectorView {
    overlay: CodeOverlay,
}

impl ProjectorView {
    /// Displays the projector's contents. Returns the image's placement.
    pub fn show_contents(&mut self, ui: &mut Ui, view: &View, session: &Session) -> LayerPlacement {
        ui.ctx().set_zoom_factor(view.text_scale);
        let area = widgets::fit_aspect(ui.max_rect(), session.viewport.size);
        let response = ui.interact(area, ui.scope_id().with("picture"), Sense::CLICK | Sense::DRAG);
        forward_pointer(ui, &response, session);
        if view.shows_overlay {
            self.overlay.show_overlay(ui, ui.max_rect(), &view.source, view.is_typing_code, session);
        }
        overlays::show_error_indicator(ui, area, session);
        LayerPlacement::new_unclipped(LayerRole::Main, area)
    }
}
