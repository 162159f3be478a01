//! Displays listings and diffs. Only visible rows are laid out.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Align2, Color32, Galley, Rect, RichText, Sense, TextFormat, Ui, pos2, vec2};

use super::{theme, widgets};
use crate::listing::diff::{Change, Diff, Row, pair_rows};

const FONT_SIZE: f32 = 11.5;
const COLUMN_WIDTH: f32 = theme::get_column_width(FONT_SIZE);
const LINE_HEIGHT: f32 = 18.0;
const GUTTER_WIDTH: f32 = 46.0;
const RIGHT_MARGIN: f32 = 8.0;
/// Longer lines are truncated to this many bytes.
const MAX_LINE_BYTES: usize = 2000;
/// In a listing with more rows, the heights of off-screen wrapped rows are estimated.
const MAX_MEASURED_ROWS: usize = 1000;

pub fn show_diffs(ui: &mut Ui, diffs: &[Diff], is_split: &mut bool) {
    if diffs.is_empty() {
        widgets::show_hint(ui, "No line has changed.");
    }
    for file_diff in diffs {
        show_diff(ui, file_diff, &file_diff.new_name, is_split);
    }
}

pub fn show_diff(ui: &mut Ui, diff: &Diff, title: &str, is_split: &mut bool) {
    let toggle = |ui: &mut Ui| {
        *is_split ^=
            widgets::show_flat_button(ui, "Split", *is_split).on_hover_text("Side by side (D)").clicked()
    };
    widgets::show_bar(ui, 34.0, toggle, |ui| {
        for (sign, change) in [('+', Change::Added), ('−', Change::Removed)] {
            ui.label(
                RichText::new(format!("{sign}{}", diff.count_rows(change)))
                    .font(theme::get_mono_font(12.0))
                    .color(get_change_color(change)),
            );
        }
        widgets::show_name(ui, title);
    });
    for (index, hunk) in diff.hunks.iter().enumerate() {
        if index > 0 {
            let (gap, _) = ui.allocate_exact_size(vec2(ui.available_width(), 4.0), Sense::hover());
            let ends = [gap.left_center(), gap.right_center()];
            ui.painter().extend(egui::Shape::dashed_line(&ends, theme::SEPARATOR, 4.0, 4.0));
        }
        if *is_split {
            show_table(ui, &pair_rows(hunk));
        } else {
            show_listing(ui, hunk);
        }
    }
}

pub fn show_listing(ui: &mut Ui, rows: &[Row]) {
    show_table(ui, &rows.iter().map(|row| [Some(row)]).collect::<Vec<_>>());
}

fn show_table<const COLUMNS: usize>(ui: &mut Ui, lines: &[[Option<&Row>; COLUMNS]]) {
    let corner = ui.cursor().min;
    let view = ui.clip_rect();
    let width = ui.available_width() / COLUMNS as f32;
    let gutter = if COLUMNS == 1 { GUTTER_WIDTH } else { GUTTER_WIDTH - 8.0 };
    let text_width = (width - gutter - RIGHT_MARGIN).max(8.0 * COLUMN_WIDTH);
    let mut top = corner.y;
    for line in lines {
        let longest = line.iter().flatten().map(|row| measure_row_length(row)).max().unwrap_or(0);
        let estimated_rows = (longest as f32 * COLUMN_WIDTH / text_width).ceil().max(1.0);
        let is_near = top < view.bottom() && top + 2.0 * estimated_rows * LINE_HEIGHT > view.top();
        if !is_near && (estimated_rows == 1.0 || lines.len() > MAX_MEASURED_ROWS) {
            top += estimated_rows * LINE_HEIGHT;
            continue;
        }
        let texts = line.map(|row| row.map(|row| lay_out_row(ui, row, text_width)));
        let height = texts.iter().flatten().map(|text| text.size().y).fold(LINE_HEIGHT, f32::max);
        for (column, text) in texts.into_iter().enumerate() {
            let (true, Some(row), Some(text)) = (is_near, line[column], text) else { continue };
            let area = Rect::from_min_size(pos2(corner.x + column as f32 * width, top), vec2(width, height));
            let number = if column + 1 < COLUMNS { row.old } else { row.new.or(row.old) };
            paint_gutter(ui, area, gutter, row.change, number.unwrap_or_default());
            ui.painter().galley(area.min + vec2(gutter, 0.0), text, theme::TEXT);
        }
        top += height;
    }
    ui.allocate_space(vec2(ui.available_width(), top - corner.y));
}

fn measure_row_length(row: &Row) -> usize {
    row.segments.iter().map(|segment| segment.text.len()).sum::<usize>().min(MAX_LINE_BYTES)
}

pub fn get_change_color(change: Change) -> Color32 {
    match change {
        Change::Same => theme::FAINT,
        Change::Removed => theme::ERROR,
        Change::Added => theme::SUCCESS,
    }
}

fn paint_gutter(ui: &Ui, area: Rect, width: f32, change: Change, number: usize) {
    let sign = match change {
        Change::Same => ' ',
        Change::Removed => '−',
        Change::Added => '+',
    };
    if change != Change::Same {
        ui.painter().rect_filled(area, 0, theme::blend_with_panel_color(get_change_color(change), 0.1));
    }
    let position = area.min + vec2(width - COLUMN_WIDTH, LINE_HEIGHT / 2.0);
    ui.painter().text(
        position,
        Align2::RIGHT_CENTER,
        format!("{number}{sign}"),
        theme::get_mono_font(FONT_SIZE - 1.0),
        get_change_color(change),
    );
}

fn lay_out_row(ui: &Ui, row: &Row, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::default();
    job.wrap.max_width = width;
    for segment in &row.segments {
        let format = TextFormat {
            line_height: Some(LINE_HEIGHT),
            valign: egui::Align::Center,
            background: if segment.marked {
                theme::blend_with_panel_color(get_change_color(row.change), 0.32)
            } else {
                Color32::TRANSPARENT
            },
            ..TextFormat::simple(theme::get_mono_font(FONT_SIZE), theme::get_syntax_color(segment.role))
        };
        let remaining_bytes = MAX_LINE_BYTES.saturating_sub(job.text.len());
        job.append(&segment.text[..segment.text.floor_char_boundary(remaining_bytes)], 0.0, format);
    }
    // Wrapped rows get a hanging indent relative to the line's indentation.
    let indentation = job.text.chars().take_while(|character| character.is_whitespace()).count() + 2;
    job.sections.iter_mut().for_each(|section| {
        section.wrap_indent = (indentation as f32 * COLUMN_WIDTH).min(width / 3.0).round()
    });
    ui.painter().layout_job(job)
}
