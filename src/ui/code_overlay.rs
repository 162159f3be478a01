//! Draws the source in a large font over the image.

use egui::{Color32, Rect, Sense, Ui, vec2};

use super::editor::{CodeLayout, CodeScroll, VisibleLine};
use super::source::{SourceView, get_editor_id};
use super::{theme, widgets};
use crate::live::Session;

/// Number of visible rows at the default text scale.
const VISIBLE_ROWS: f32 = 23.0;
/// Text background color. Over a white image, the dimmest code color has a contrast ratio above 4.5:1 against it.
const TEXT_BACKGROUND: Color32 = Color32::from_black_alpha(205);
const FIND_BAR_WIDTH: f32 = 400.0;
const COMMENT: Color32 = Color32::from_rgb(0xb4, 0xb7, 0xa8);

#[derive(Default)]
pub struct CodeOverlay {
    scroll: CodeScroll,
    /// The source's reveal counter and the overlay's area when the caret was last scrolled into view.
    handled_reveal_count: u64,
    revealed_area: Option<Rect>,
}

fn create_layout(ui: &Ui, image_area: Rect) -> CodeLayout<'_> {
    // The area's size in points shrinks as the zoom grows, so the zoom factor is multiplied back in.
    let font_size = (image_area.height() * ui.ctx().zoom_factor() / VISIBLE_ROWS / 1.55).round().max(9.0);
    let area = image_area.shrink2(vec2(1.5 * font_size, font_size));
    CodeLayout { ui, area, font_size, comment_color: COMMENT, space_below: &|_, _| 0.0 }
}

impl CodeOverlay {
    /// Paints the overlay and handles keys as the Source panel does. Pointer input still goes to the sketch.
    pub fn show_editable_overlay(
        &mut self,
        ui: &mut Ui,
        image_area: Rect,
        source: &mut SourceView,
        session: &Session,
    ) {
        // A find bar that opens in this pass must not receive keys that the editor has consumed.
        let was_finding = source.is_finding();
        let editor = ui.interact(image_area, get_editor_id(), Sense::focusable_noninteractive());
        source.process_keys(&create_layout(ui, image_area), &editor, session);
        if let Some(caret) = self.show_overlay(ui, image_area, source, editor.has_focus(), session) {
            source.show_caret_popups(ui, caret, session);
        }
        if was_finding {
            let area = image_area.shrink(12.0);
            widgets::show_in_area(
                ui,
                area.with_min_x((area.right() - FIND_BAR_WIDTH).max(area.left())),
                "find",
                |ui| {
                    widgets::create_popup_frame(ui)
                        .inner_margin(vec2(0.0, 4.0))
                        .show(ui, |ui| source.show_find_bar(ui));
                },
            );
        }
    }

    /// Paints the overlay. Returns the caret's rectangle, if it is visible.
    pub fn show_overlay(
        &mut self,
        ui: &mut Ui,
        image_area: Rect,
        source: &SourceView,
        is_typing: bool,
        session: &Session,
    ) -> Option<Rect> {
        widgets::show_in_area(ui, image_area, "overlay", |ui| {
            let layout = create_layout(ui, image_area);
            if self.handled_reveal_count != source.reveal_count || self.revealed_area != Some(image_area) {
                self.handled_reveal_count = source.reveal_count;
                self.revealed_area = Some(image_area);
                self.scroll.reveal_caret(&layout, &source.buffer, image_area.height() / 4.0);
            }
            let lines = self.scroll.lay_out_visible_lines(&layout, &source.buffer);
            let diagnostics = source.get_debounced_diagnostics(ui, session);
            for line in &lines {
                paint_text_background(&layout, line, source, is_typing);
                if is_typing || source.is_finding() {
                    source.paint_selection(ui, line);
                }
                ui.painter().galley(line.origin, line.galley.clone(), theme::TEXT);
                if let Some(diagnostic) = source
                    .find_line_diagnostic(line.index, &diagnostics, session)
                    .filter(|candidate| candidate.is_error())
                {
                    source.paint_underline(ui, line, diagnostic);
                }
            }
            let response = ui.interact(image_area, ui.scope_id().with("overlay"), Sense::hover());
            let first = lines.first().map_or(0, |line| line.index + 1);
            widgets::set_widget_name(&response, egui::Role::Label, &format!("Overlay from line {first}"));
            if is_typing { source.paint_caret(ui, &lines) } else { None }
        })
    }
}

/// Paints a dark strip behind each row's text, leaving the rest of the image uncovered.
fn paint_text_background(layout: &CodeLayout, line: &VisibleLine, source: &SourceView, is_typing: bool) {
    let flash = source.get_flash_strength(layout.ui, line.index);
    let color = TEXT_BACKGROUND.lerp_to_gamma(theme::blend_with_panel_color(theme::SUCCESS, 0.3), flash);
    let text_start = line.bytes.start + source.buffer.get_indentation(line.index).len();
    let mut strips = line.compute_range_rects(&(text_start..line.bytes.end));
    if strips.is_empty() && is_typing && line.index == source.buffer.get_caret_line() {
        strips.push(line.get_caret_rect(source.buffer.caret()));
    }
    for strip in strips {
        layout.ui.painter().rect_filled(strip.expand2(vec2(0.4 * layout.font_size, 0.0)), 0, color);
    }
}
