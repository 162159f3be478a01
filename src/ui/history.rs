//! The list of saved versions, above the diff of the selected one.

use std::collections::HashMap;

use egui::text::LayoutJob;
use egui::{Label, RichText, Sense, TextEdit, TextFormat, TextureHandle, Ui, vec2};

use super::widgets::{self, Icon};
use super::{code, theme};
use crate::listing::diff::{Change, Diff, Row};
use crate::live::history::{Version, VersionId};
use crate::live::{Session, SessionCommand};

const ROW_HEIGHT: f32 = 48.0;
const THUMBNAIL_SIZE: egui::Vec2 = vec2(64.0, 36.0);

#[derive(Default)]
pub struct HistoryView {
    /// The version index that the list last scrolled to.
    scrolled_index: Option<usize>,
    /// Cached thumbnails of the versions that have been visible.
    thumbnails: HashMap<VersionId, Option<TextureHandle>>,
    changed_lines: HashMap<VersionId, Option<Row>>,
    /// The pin's name, while it is being typed.
    typed_name: Option<String>,
}

impl HistoryView {
    pub fn show_history(&mut self, ui: &mut Ui, session: &Session, is_split: &mut bool) {
        let history = &session.history;
        let count = history.versions.len();
        let Some(position) = history.find_viewed_index() else {
            return widgets::show_hint(ui, "Every save of a file is kept here. A built-in sketch has none.");
        };
        let pins = history.versions.iter().filter(|version| version.pin.is_some()).count();
        let export = |ui: &mut Ui| {
            let button = ui.add_enabled(pins > 0, egui::Button::new("Export lesson"));
            if button.on_disabled_hover_text("Pin the versions that should become its steps").clicked() {
                session.send_command(SessionCommand::ExportLesson);
            }
        };
        widgets::show_bar(ui, 38.0, export, |ui| {
            ui.label(widgets::make_muted_text(format!("{count} saved, {pins} pinned")));
        });

        ui.spacing_mut().item_spacing.y = 0.0;
        // A half-visible row indicates that the list scrolls.
        let height = ((ui.available_height() * 0.45 / ROW_HEIGHT).floor() + 0.5) * ROW_HEIGHT;
        let mut list = egui::ScrollArea::vertical().id_salt("versions").max_height(height).animated(false);
        if self.scrolled_index.replace(position) != Some(position) {
            let middle = ((count - position) as f32 - 0.5) * ROW_HEIGHT;
            list = list.vertical_scroll_offset((middle - height / 2.0).max(0.0));
        }
        list.show_rows(ui, ROW_HEIGHT, count, |ui, ages| {
            for age in ages {
                self.show_version(ui, session, count - 1 - age);
            }
        });
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top() + 0.5, theme::SEPARATOR);
        self.show_pin_name(ui, session, position);
        if position == 0 && history.compared.is_none() {
            return widgets::show_hint(ui, "This is the first version.");
        }
        widgets::show_scrollable(ui, position, |ui| code::show_diffs(ui, &history.changes, is_split));
    }

    fn show_version(&mut self, ui: &mut Ui, session: &Session, position: usize) {
        let history = &session.history;
        let version = &history.versions[position];
        let is_viewed = history.find_viewed_index() == Some(position);
        let describe = |ui: &mut Ui| {
            self.show_thumbnail(ui, version);
            ui.vertical(|ui| {
                ui.spacing_mut().interact_size.y = 16.0;
                ui.add_space(7.0);
                ui.horizontal(|ui| show_title(ui, version, position, position + 1 == history.versions.len()));
                ui.add_space(2.0);
                self.show_changed_line(ui, session, position);
            });
        };
        let buttons = |ui: &mut Ui| show_buttons(ui, session, position, is_viewed);
        let row = widgets::show_sized_list_row(ui, ROW_HEIGHT, is_viewed, buttons, describe);
        widgets::set_widget_name(&row, egui::Role::Button, &format!("Version {}", position + 1));
        if row.clicked() {
            session.send_command(SessionCommand::ViewVersion(position));
            self.scrolled_index = Some(position);
        }
    }

    fn show_thumbnail(&mut self, ui: &mut Ui, version: &Version) {
        let (area, response) = ui.allocate_exact_size(THUMBNAIL_SIZE, Sense::hover());
        ui.painter().rect_filled(area, 4, theme::blend_with_panel_color(theme::TEXT, 0.05));
        let Some(path) = &version.thumbnail else { return };
        let load = || {
            let thumbnail = image::open(path).ok()?.into_rgb8();
            let size = [thumbnail.width() as usize, thumbnail.height() as usize];
            Some(ui.ctx().load_texture(
                "thumbnail",
                egui::ColorImage::from_rgb(size, &thumbnail),
                Default::default(),
            ))
        };
        if let Some(texture) = self.thumbnails.entry(version.id).or_insert_with(load) {
            egui::Image::new(&*texture).corner_radius(4).paint_at(ui, area);
            widgets::set_widget_name(&response, egui::Role::Image, "Thumbnail");
        }
    }

    fn show_changed_line(&mut self, ui: &mut Ui, session: &Session, position: usize) {
        let versions = &session.history.versions;
        let find = || {
            find_first_changed_line(session.files.name(), versions[..position].last()?, &versions[position])
        };
        let Some(row) = self.changed_lines.entry(versions[position].id).or_insert_with(find) else { return };
        // The excerpt starts 3 segments before the first changed one, so that the change is not truncated.
        let first_marked = row.segments.iter().position(|segment| segment.marked).unwrap_or(0);
        let skipped = first_marked.saturating_sub(3);
        let plain = TextFormat::simple(theme::get_mono_font(11.0), theme::MUTED);
        let mut job = LayoutJob::single_section(if skipped > 0 { "…" } else { "" }.into(), plain.clone());
        for segment in row.segments.iter().skip(skipped).take(40) {
            let is_changed = segment.marked || row.change == Change::Removed;
            let color = if is_changed { code::get_change_color(row.change) } else { theme::MUTED };
            let text = if job.text.is_empty() { segment.text.trim_start() } else { &segment.text };
            job.append(text, 0.0, TextFormat { color, ..plain.clone() });
        }
        ui.add(Label::new(job).truncate().show_tooltip_when_elided(false));
    }

    fn show_pin_name(&mut self, ui: &mut Ui, session: &Session, position: usize) {
        let Some(saved_name) = &session.history.versions[position].pin else { return };
        let show_field = |ui: &mut Ui| {
            let mut name = self.typed_name.take().unwrap_or_else(|| saved_name.clone());
            let field = TextEdit::singleline(&mut name).hint_text("Name this pin").margin(vec2(8.0, 4.0));
            let field = ui.add(field.id_salt(position).char_limit(80).desired_width(f32::INFINITY));
            if field.changed() {
                session.send_command(SessionCommand::NamePin(position, name.clone()));
            }
            self.typed_name = field.accessible_name("Pin name").has_focus().then_some(name);
        };
        widgets::show_bar(ui, 42.0, |_| {}, show_field);
    }
}

fn find_first_changed_line(opened: &str, before: &Version, after: &Version) -> Option<Row> {
    let diffs = Diff::compare_snapshots((opened, &before.files), (opened, &after.files));
    let has_text = |row: &Row| row.segments.iter().any(|segment| !segment.text.trim().is_empty());
    let rows: Vec<Row> = diffs.into_iter().flat_map(|diff| diff.hunks).flatten().filter(has_text).collect();
    let first = |change| rows.iter().find(|row| row.change == change).cloned();
    first(Change::Added).or_else(|| first(Change::Removed))
}

fn show_title(ui: &mut Ui, version: &Version, position: usize, is_newest: bool) {
    ui.label(RichText::new((position + 1).to_string()).font(theme::get_mono_font(11.5)).color(theme::FAINT));
    ui.label(RichText::new(version.format_timestamp()).font(theme::get_mono_font(12.0)));
    if !version.is_compiled {
        ui.add(Label::new(widgets::make_muted_text("did not run").color(theme::ERROR)).truncate());
    } else if let Some(name) = version.pin.as_ref().filter(|name| !name.is_empty()) {
        ui.add(Label::new(widgets::make_muted_text(name).color(theme::ACCENT)).truncate());
    } else if is_newest {
        ui.label(widgets::make_muted_text("now"));
    }
}

fn show_buttons(ui: &mut Ui, session: &Session, position: usize, is_viewed: bool) {
    let history = &session.history;
    let version = &history.versions[position];
    ui.spacing_mut().item_spacing.x = 2.0;
    let pin = Icon::Pin { is_on: version.pin.is_some() };
    if widgets::show_icon_button(ui, pin, "Pin: keep for good, and make a step of the lesson (K)").clicked() {
        session.send_command(SessionCommand::TogglePin(position));
    }
    let is_newest = position + 1 == history.versions.len();
    if is_viewed
        && !is_newest
        && ui.button("Restore").on_hover_text("Write this version to its files").clicked()
    {
        session.send_command(SessionCommand::Restore(position));
    }
    let is_compared = history.compared.as_ref().is_some_and(|compared| compared.id == version.id);
    let is_hovered = ui.rect_contains_pointer(ui.max_rect().with_min_x(ui.clip_rect().left()));
    let offers_compare = is_compared || (is_hovered && !is_viewed);
    if offers_compare && widgets::show_flat_button(ui, "Compare", is_compared).clicked() {
        session.send_command(SessionCommand::Compare((!is_compared).then_some(position)));
    }
}

/// Displays the confirmation dialog for a restore that changes files other than the opened one.
pub fn show_proposed_restore(ui: &Ui, session: &Session, is_split: &mut bool) {
    let Some(plan) = &session.history.proposed_restore else { return };
    let dialog = widgets::show_dialog(ui, "Restore this version?", |ui| {
        let window_size = ui.ctx().content_rect().size();
        ui.set_width((window_size.x - 100.0).clamp(200.0, 620.0));
        ui.label(format!("This changes {}.", plan.format_file_names()));
        ui.label(widgets::make_muted_text(
            "Other sketches may include these files. What they hold now stays in the history.",
        ));
        egui::Frame::NONE.fill(theme::PANEL).corner_radius(6).show(ui, |ui| {
            egui::ScrollArea::vertical()
                .max_height(window_size.y * 0.5)
                .show(ui, |ui| code::show_diffs(ui, &plan.diffs, is_split));
        });
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            let count = plan.new_texts.len();
            let label = format!("Restore {count} file{}", if count == 1 { "" } else { "s" });
            if ui.add(widgets::create_primary_button(&label)).clicked() {
                session.send_command(SessionCommand::ConfirmRestore);
            }
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    });
    if dialog.should_close() {
        session.send_command(SessionCommand::CancelRestore);
    }
}
