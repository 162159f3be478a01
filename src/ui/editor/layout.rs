//! Line layout: wrapping, scrolling, and mapping between screen and text positions.

use std::ops::Range;
use std::sync::Arc;

use egui::text::{CCursor, LayoutJob};
use egui::{Color32, Galley, Pos2, Rect, Sense, TextFormat, Ui, Vec2, pos2, vec2};

use super::buffer::TextBuffer;
use super::line_kinds::{LineKind, highlight_line};
use crate::listing::highlight::Role;
use crate::ui::theme;

/// Longer lines are truncated to this many bytes.
const MAX_LINE_BYTES: usize = 20_000;

/// Parameters for laying out lines.
pub struct CodeLayout<'a> {
    pub ui: &'a Ui,
    /// The text area. Lines wrap at its width.
    pub area: Rect,
    pub font_size: f32,
    pub comment_color: Color32,
    /// Returns the extra height in points that a line needs below its text.
    pub space_below: &'a dyn Fn(usize, &Galley) -> f32,
}

pub struct VisibleLine {
    pub index: usize,
    /// Byte range of the line's text in the buffer.
    pub bytes: Range<usize>,
    pub origin: Pos2,
    pub galley: Arc<Galley>,
    /// Height in points, including the extra space below the text.
    pub height: f32,
}

impl CodeLayout<'_> {
    pub fn get_row_height(&self) -> f32 {
        (self.font_size * 1.55).round()
    }

    fn lay_out_line(&self, buffer: &TextBuffer, index: usize, top: f32) -> VisibleLine {
        let text = buffer.get_line(index);
        let text = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        let kind = buffer.get_line_kind(index);
        let format = |color| TextFormat {
            line_height: Some(self.get_row_height()),
            valign: egui::Align::Center,
            ..TextFormat::simple(theme::get_mono_font(self.font_size), color)
        };
        let mut job = LayoutJob::default();
        job.wrap.max_width = self.area.width();
        for (bytes, role) in highlight_line(text, kind) {
            let color =
                if role == Role::Comment { self.comment_color } else { theme::get_syntax_color(role) };
            job.append(&text[bytes], 0.0, format(color));
        }
        if kind != LineKind::Prose {
            // Wrapped rows get a hanging indent relative to the line's indentation.
            let columns = buffer.get_indentation(index).replace('\t', "    ").len() + 2;
            let indent = (columns as f32 * theme::get_column_width(self.font_size))
                .min(self.area.width() / 3.0)
                .round();
            for section in &mut job.sections {
                section.wrap_indent = indent;
            }
        }
        let galley = self.ui.painter().layout_job(job);
        let height = galley.size().y.max(self.get_row_height()) + (self.space_below)(index, &galley);
        VisibleLine {
            index,
            bytes: buffer.get_line_range(index),
            origin: pos2(self.area.left(), top),
            galley,
            height,
        }
    }

    /// Moves the caret down by `rows`, or up if `rows` is negative.
    pub fn move_rows(&self, buffer: &mut TextBuffer, rows: isize, extends: bool) {
        let mut line = self.lay_out_line(buffer, buffer.get_caret_line(), 0.0);
        let caret = line.get_caret_rect(buffer.caret()).center();
        let goal_x = buffer.goal_x.unwrap_or(caret.x);
        let mut row = (caret.y / self.get_row_height()) as isize + rows;
        while row < 0 && line.index > 0 {
            line = self.lay_out_line(buffer, line.index - 1, 0.0);
            row += line.galley.rows.len() as isize;
        }
        while row >= line.galley.rows.len() as isize && line.index + 1 < buffer.count_lines() {
            row -= line.galley.rows.len() as isize;
            line = self.lay_out_line(buffer, line.index + 1, 0.0);
        }
        buffer.move_caret(line.hit_test(pos2(goal_x, (row as f32 + 0.5) * self.get_row_height())), extends);
        buffer.goal_x = Some(goal_x);
    }
}

impl VisibleLine {
    pub fn get_y_range(&self) -> egui::Rangef {
        (self.origin.y..=self.origin.y + self.height).into()
    }

    /// Returns the zero-width caret rectangle for `position`, a buffer offset on this line.
    pub fn get_caret_rect(&self, position: usize) -> Rect {
        let text = self.galley.text();
        let characters = text[..text.floor_char_boundary(position - self.bytes.start)].chars().count();
        let cursor = CCursor { prefer_next_row: true, ..CCursor::new(characters) };
        self.galley.pos_from_cursor(cursor).translate(self.origin.to_vec2())
    }

    pub fn hit_test(&self, point: Pos2) -> usize {
        let characters: usize = self.galley.cursor_from_pos(point - self.origin).index.into();
        let text = self.galley.text();
        self.bytes.start + text.char_indices().nth(characters).map_or(text.len(), |(byte, _)| byte)
    }

    /// Returns one rectangle per row for the part of the buffer range `bytes` that is on this line.
    pub fn compute_range_rects(&self, bytes: &Range<usize>) -> Vec<Rect> {
        if bytes.is_empty() || bytes.end <= self.bytes.start || bytes.start > self.bytes.end {
            return Vec::new();
        }
        let first = self.get_caret_rect(bytes.start.max(self.bytes.start));
        let last = self.get_caret_rect(bytes.end.min(self.bytes.end));
        // The line ending is drawn as a narrow space.
        let end = last.right() + if bytes.end > self.bytes.end { 0.3 * last.height() } else { 0.0 };
        let mut rects = Vec::new();
        for row in &self.galley.rows {
            let row = row.rect_without_leading_space().translate(self.origin.to_vec2());
            let middle = row.center().y;
            if middle > first.top() && middle < last.bottom() {
                let left = if middle < first.bottom() { first.left() } else { row.left() };
                let right = if middle > last.top() { end } else { row.right() };
                rects.push(Rect::from_x_y_ranges(left..=right, row.y_range()));
            }
        }
        rects
    }
}

/// A scroll position stored as a line index and an offset, so that off-screen lines are never measured.
#[derive(Default)]
pub struct CodeScroll {
    top_line: usize,
    /// Height in points of the part of `top_line` that is above the viewport.
    offset: f32,
}

impl CodeScroll {
    pub fn from_line(top_line: usize) -> Self {
        Self { top_line, offset: 0.0 }
    }

    pub fn scroll_by_distance(&mut self, distance: f32) {
        self.offset += distance;
    }

    /// Scrolls by the minimum distance that makes the caret visible, with `margin` points above and below it.
    pub fn reveal_caret(&mut self, layout: &CodeLayout, buffer: &TextBuffer, margin: f32) {
        let caret_line = buffer.get_caret_line();
        let caret = layout.lay_out_line(buffer, caret_line, 0.0).get_caret_rect(buffer.caret());
        let lines = self.lay_out_visible_lines(layout, buffer);
        let min_top = margin.min((layout.area.height() - caret.height()) / 2.0);
        let max_top = (layout.area.height() - caret.height() - min_top).max(min_top);
        let distance_from_top = match lines.iter().find(|line| line.index == caret_line) {
            Some(line) => (line.origin.y + caret.top() - layout.area.top()).clamp(min_top, max_top),
            // After a jump, the caret is positioned a third of the way down, to display its context.
            None => (layout.area.height() / 3.0).clamp(min_top, max_top),
        };
        self.top_line = caret_line;
        self.offset = caret.top() - distance_from_top;
    }

    pub fn lay_out_visible_lines(&mut self, layout: &CodeLayout, buffer: &TextBuffer) -> Vec<VisibleLine> {
        let mut lines = self.lay_out_lines(layout, buffer);
        // Scrolling is limited to 3 rows past the end of the text.
        let end = lines.last().map_or(0.0, |last| last.get_y_range().max);
        let overshoot = layout.area.bottom() - end - 3.0 * layout.get_row_height();
        if overshoot > 0.0 && (self.top_line > 0 || self.offset > 0.0) {
            self.offset -= overshoot;
            lines = self.lay_out_lines(layout, buffer);
        }
        lines
    }

    fn lay_out_lines(&mut self, layout: &CodeLayout, buffer: &TextBuffer) -> Vec<VisibleLine> {
        let last_line = buffer.count_lines() - 1;
        let height = |line| layout.lay_out_line(buffer, line, 0.0).height;
        self.top_line = self.top_line.min(last_line);
        while self.offset < 0.0 && self.top_line > 0 {
            self.top_line -= 1;
            self.offset += height(self.top_line);
        }
        self.offset = self.offset.max(0.0);
        while self.top_line < last_line && self.offset >= height(self.top_line) {
            self.offset -= height(self.top_line);
            self.top_line += 1;
        }
        let mut lines = Vec::new();
        let mut top = (layout.area.top() - self.offset).round();
        for index in self.top_line..=last_line {
            let line = lines.push_mut(layout.lay_out_line(buffer, index, top));
            top += line.height;
            if top > layout.area.bottom() {
                break;
            }
        }
        lines
    }

    /// Displays a scroll bar at the right edge of `area`, where `visible_count` of `total` lines are visible.
    pub fn show_bar(&mut self, ui: &Ui, area: Rect, visible_count: usize, total: usize) {
        if self.top_line == 0 && visible_count >= total {
            return;
        }
        let track = area.with_min_x(area.right() - 10.0);
        let length = (track.height() * visible_count as f32 / total as f32).max(28.0);
        let scroll_range = (track.height() - length).max(1.0);
        let last_top = (total - visible_count).max(1) as f32;
        let response = ui.interact(track, ui.scope_id().with("scroll bar"), Sense::DRAG);
        if let Some(pointer) = response.interact_pointer_pos() {
            let fraction = (pointer.y - track.top() - length / 2.0) / scroll_range;
            self.top_line = (fraction.max(0.0) * last_top) as usize;
            self.offset = 0.0;
            ui.request_repaint();
        }
        let top = track.top() + scroll_range * (self.top_line as f32 / last_top).min(1.0);
        let handle = Rect::from_min_size(pos2(track.left(), top), vec2(track.width(), length));
        let is_active = response.hovered() || response.dragged();
        ui.painter().rect_filled(
            handle.shrink2(Vec2::splat(3.0)),
            2,
            theme::blend_with_panel_color(theme::TEXT, if is_active { 0.5 } else { 0.2 }),
        );
    }
}
