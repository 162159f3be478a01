//! The side panel: its tabs, with the controls below them.

use egui::{CursorIcon, Sense, Ui};

use super::controls::Controls;
use super::inspector::Inspector;
use super::lesson::LessonView;
use super::source::SourceView;
use super::{code, history, theme, widgets};
use crate::live::{Session, SessionCommand};

const HEADER_HEIGHT: f32 = 42.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Lesson,
    Changes,
    Source,
    History,
    Inspect,
}

impl Tab {
    fn get_title(self) -> &'static str {
        match self {
            Self::Lesson => "Lesson",
            Self::Changes => "Changes",
            Self::Source => "Source",
            Self::History => "History",
            Self::Inspect => "Inspect",
        }
    }
}

#[derive(Default)]
pub struct Panel {
    /// The selected tab, or `None` until the user selects one.
    pub tab: Option<Tab>,
    pub is_split: bool,
    lesson: LessonView,
    history: history::HistoryView,
}

fn list_tabs(session: &Session) -> &'static [Tab] {
    let all = &[Tab::Lesson, Tab::Changes, Tab::Source, Tab::History, Tab::Inspect];
    if session.is_lesson() { all } else { &all[1..] }
}

impl Panel {
    pub fn get_current_tab(&self, session: &Session) -> Tab {
        self.tab.unwrap_or(match session.loads.save_count {
            _ if !session.edits.unsaved.0.is_empty() => Tab::Source,
            _ if session.is_lesson() => Tab::Lesson,
            0 => Tab::Source,
            _ => Tab::Changes,
        })
    }

    pub fn select_tab(&mut self, session: &Session, index: usize) {
        self.tab = list_tabs(session).get(index).copied().or(self.tab);
    }

    /// Selects the next or previous step of a lesson, or else the next or previous version.
    pub fn select_adjacent_item(&mut self, session: &Session, is_down: bool) {
        if session.is_lesson() && self.tab != Some(Tab::History) {
            session.send_command(SessionCommand::SelectAdjacentStep { forwards: is_down });
        } else if let Some(position) = session.history.find_viewed_index() {
            self.tab = Some(Tab::History);
            let other = if is_down { position.saturating_sub(1) } else { position + 1 };
            session.send_command(SessionCommand::ViewVersion(other));
        }
    }

    pub fn show_panel(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        source: &mut SourceView,
        inspector: &mut Inspector,
    ) {
        let (header, rest) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().top() + HEADER_HEIGHT);
        widgets::show_in_area(ui, header, "tabs", |ui| self.show_tabs(ui, session));
        let controls = Controls::from_session(session);
        let height = controls.as_ref().map_or(0.0, |controls| controls.measure_height(rest.height() * 0.3));
        let (body, footer) = rest.split_top_bottom_at_y(rest.bottom() - height);
        // Interacting with a tab selects it, so that a save does not switch to another.
        let is_used = ui.rect_contains_pointer(body)
            && ui.input(|input| input.pointer.any_pressed() || input.is_scrolling());
        if is_used
            || session.viewport.probing.get_pixel_values().is_some()
            || !session.edits.unsaved.0.is_empty()
        {
            self.tab = Some(self.get_current_tab(session));
        }
        widgets::show_in_area(ui, body, "body", |ui| match self.get_current_tab(session) {
            Tab::Lesson => self.lesson.show_lesson(ui, session, &mut self.is_split),
            Tab::Changes if session.loads.save_count == 0 => {
                widgets::show_hint(ui, get_initial_hint(session))
            }
            Tab::Changes => widgets::show_scrollable(ui, session.loads.save_count, |ui| {
                code::show_diffs(ui, &session.loads.changes, &mut self.is_split)
            }),
            Tab::Source => source.show_source(ui, session),
            Tab::History => self.history.show_history(ui, session, &mut self.is_split),
            Tab::Inspect => inspector.show_list(ui, session),
        });
        if let Some(controls) = controls {
            widgets::show_in_area(ui, footer, "controls", |ui| controls.show_footer(ui, session));
            ui.painter().hline(footer.x_range(), footer.top() + 0.5, theme::SEPARATOR);
        }
    }

    fn show_tabs(&mut self, ui: &mut Ui, session: &Session) {
        let area = ui.max_rect();
        ui.painter().hline(area.x_range(), area.bottom() - 0.5, theme::SEPARATOR);
        let spacing = if area.width() > 380.0 { 20.0 } else { 10.0 };
        let show_all = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = spacing;
            for &tab in list_tabs(session) {
                let is_current = tab == self.get_current_tab(session);
                let color = if is_current { theme::TEXT } else { theme::MUTED };
                let text =
                    ui.painter().layout_no_wrap(tab.get_title().into(), theme::get_text_font(13.0), color);
                let (_, label) = ui.allocate_space(text.size());
                ui.painter().galley(label.min, text, color);
                let target =
                    egui::Rect::from_x_y_ranges(label.x_range().expand(spacing / 2.0), area.y_range());
                let response = ui.interact(target, ui.scope_id().with(tab.get_title()), Sense::click());
                widgets::set_widget_name(&response, egui::Role::Tab, tab.get_title());
                if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
                    self.tab = Some(tab);
                }
                if tab == Tab::Source && !session.edits.unsaved.0.is_empty() {
                    let has_errors =
                        session.messages.diagnostics.iter().any(|diagnostic| diagnostic.is_error())
                            && !is_current;
                    let color = if has_errors { theme::ERROR } else { theme::ACCENT };
                    ui.painter().circle_filled(label.right_top() + egui::vec2(5.0, 2.0), 2.5, color);
                }
                if is_current {
                    ui.painter().hline(label.x_range(), area.bottom() - 1.0, (2.0, theme::ACCENT));
                }
            }
        };
        widgets::show_bar(ui, HEADER_HEIGHT, |_| {}, show_all);
    }
}

fn get_initial_hint(session: &Session) -> &'static str {
    match session.files.get_canonical_path() {
        Some(_) => "Save the file in your editor, and what changed appears here.",
        None => {
            "This tour is built in. Drop a shader on the window, or type in Source and press Ctrl+S to make it yours."
        }
    }
}
