//! The Lesson panel: one page of prose, with the running step expanded to display its diff.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Align, RichText, Ui, vec2};

use super::prose::Typesetter;
use super::{code, theme, widgets};
use crate::lesson::Lesson;
use crate::lesson::block::CodeDisplay;
use crate::lesson::node::{LinkTarget, Node, Tag};
use crate::listing::diff::{Diff, Row, build_listing};
use crate::live::{Session, SessionCommand};

const BAR_HEIGHT: f32 = 40.0;
/// Width of the label before the page and step lists, so that the lists are aligned.
const POSITION_WIDTH: f32 = 82.0;

#[derive(Default)]
pub struct LessonView {
    lesson: Option<Arc<Lesson>>,
    page: usize,
    /// The layout width, and the cached height of each node of the page that has been laid out.
    width: f32,
    heights: HashMap<usize, f32>,
    typesetter: Typesetter,
    code: CodeCache,
    /// The name of the step that was running at the last frame.
    running: Option<String>,
    /// Whether a page change requested the next step, in which case the page stays scrolled to its top.
    awaits_step: bool,
    scroll_request: Option<ScrollRequest>,
}

#[derive(Clone, Copy, PartialEq)]
enum ScrollRequest {
    Top,
    /// Scrolls the page's node with this index to the top.
    Node(usize),
    /// Scrolls the step node with this index into view, below the prose that precedes it.
    Step(usize),
}

#[derive(Default)]
struct CodeCache {
    blocks: HashMap<usize, CachedCode>,
    comparisons: HashMap<usize, CachedCode>,
}

enum CachedCode {
    Diff(Diff),
    Listing(Vec<Row>),
}

impl LessonView {
    pub fn show_lesson(&mut self, ui: &mut Ui, session: &Session, is_split: &mut bool) {
        let Some(loaded) = session.loads.latest.as_ref() else { return };
        let Some(lesson) = &loaded.lesson else { return };
        self.set_lesson(lesson, loaded.is_save);
        self.scroll_to_step(lesson, loaded.step);
        if self.width != ui.available_width() {
            self.width = ui.available_width();
            self.heights.clear();
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        if lesson.is_book() {
            self.show_page_list(ui, session, lesson);
        }
        if let Some(step) = loaded.step {
            show_step_list(ui, session, lesson, step);
        }
        widgets::show_scrollable(ui, "prose", |ui| self.show_page(ui, session, lesson, is_split));
        if let Some(LinkTarget::Page { page, anchor }) = self.typesetter.followed_link.take() {
            self.select_page(session, lesson, page);
            let node = anchor
                .and_then(|anchor| find_node(lesson, page, |node| get_anchor(lesson, node) == Some(&anchor)));
            self.scroll_request = Some(node.map_or(ScrollRequest::Top, ScrollRequest::Node));
            ui.request_repaint();
        }
    }

    fn set_lesson(&mut self, lesson: &Arc<Lesson>, is_save: bool) {
        let earlier = self.lesson.replace(Arc::clone(lesson));
        if earlier.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, lesson)) {
            return;
        }
        let stem = earlier.as_ref().map(|earlier| &earlier.document.pages[self.page].stem);
        self.page = lesson.document.pages.iter().position(|page| Some(&page.stem) == stem).unwrap_or(0);
        self.heights.clear();
        self.code = CodeCache::default();
        if is_save {
            // The save may have changed an image file.
            self.typesetter.clear_images();
        }
        // A lesson opens at its top, unless another step was requested.
        if earlier.is_none_or(|earlier| earlier.path != lesson.path) {
            self.running = lesson.iter_steps().next().map(|step| lesson.blocks[step].name.clone());
            self.scroll_request = Some(ScrollRequest::Top);
        }
    }

    /// Navigates to the running step if it has changed.
    fn scroll_to_step(&mut self, lesson: &Lesson, step: Option<usize>) {
        let Some(step) = step.filter(|&step| self.running.as_ref() != Some(&lesson.blocks[step].name)) else {
            return;
        };
        self.running = Some(lesson.blocks[step].name.clone());
        let page = lesson.document.blocks[step].page;
        if std::mem::take(&mut self.awaits_step) && page == self.page {
            return;
        }
        self.set_page(page);
        self.scroll_request =
            find_node(lesson, page, |node| *node == Node::Shader(step)).map(ScrollRequest::Step);
    }

    fn set_page(&mut self, page: usize) {
        if page != self.page {
            self.page = page;
            self.heights.clear();
        }
    }

    /// Displays `page` from its top, and runs its first step.
    fn select_page(&mut self, session: &Session, lesson: &Lesson, page: usize) {
        let first_step = lesson.iter_steps().find(|&step| lesson.document.blocks[step].page == page);
        if let Some(name) = first_step.map(|step| &lesson.blocks[step].name)
            && page != self.page
            && self.running.as_ref() != Some(name)
        {
            self.awaits_step = true;
            session.send_command(SessionCommand::SelectStep(name.clone()));
        }
        self.set_page(page);
        self.scroll_request = Some(ScrollRequest::Top);
    }

    fn show_page_list(&mut self, ui: &mut Ui, session: &Session, lesson: &Lesson) {
        let pages = &lesson.document.pages;
        let mut target_page = None;
        let show_navigation = |ui: &mut Ui| {
            target_page = match show_navigation_buttons(ui, "Previous page", "Next page") {
                Some(true) => Some(self.page + 1).filter(|&next| next < pages.len()),
                Some(false) => self.page.checked_sub(1),
                None => None,
            };
        };
        widgets::show_bar(ui, BAR_HEIGHT, show_navigation, |ui| {
            show_position(ui, "Page", self.page + 1, pages.len());
            let list = egui::ComboBox::from_id_salt("pages").selected_text(&pages[self.page].title);
            let list = list.height(420.0).truncate().show_ui(ui, |ui| {
                for entry in &lesson.document.contents {
                    let label = format!("{}{}", "    ".repeat(entry.depth), entry.label);
                    let Some(page) = entry.page else {
                        ui.label(widgets::make_muted_text(label));
                        continue;
                    };
                    if ui.selectable_label(page == self.page && entry.anchor.is_none(), label).clicked() {
                        self.typesetter.followed_link =
                            Some(LinkTarget::Page { page, anchor: entry.anchor.clone() });
                    }
                }
            });
            list.response.accessible_name("Page");
        });
        paint_separator(ui);
        if let Some(page) = target_page {
            self.select_page(session, lesson, page);
        }
    }

    fn show_page(&mut self, ui: &mut Ui, session: &Session, lesson: &Lesson, is_split: &mut bool) {
        let page = &lesson.document.pages[self.page];
        let request = self.scroll_request.take();
        if request == Some(ScrollRequest::Top) {
            ui.scroll_to_cursor_animation(Some(Align::TOP), egui::style::ScrollAnimation::none());
        }
        ui.add_space(theme::MARGIN);
        widgets::show_padded(ui, |ui| ui.label(RichText::new(&page.title).font(theme::get_bold_font(23.0))));
        ui.add_space(14.0);
        for (index, node) in page.nodes.iter().enumerate() {
            let (top, view) = (ui.cursor().top(), ui.clip_rect());
            let start = ui.cursor().with_max_y(top);
            if request == Some(ScrollRequest::Node(index)) {
                ui.scroll_to_rect(start, Some(Align::TOP));
            } else if request == Some(ScrollRequest::Step(index)) {
                ui.scroll_to_rect(start.translate(vec2(0.0, -view.height() / 3.0)), Some(Align::TOP));
            }
            let is_out_of_view = |&&height: &&f32| top > view.bottom() || top + height < view.top();
            if let Some(&height) = self.heights.get(&index).filter(is_out_of_view) {
                ui.allocate_space(vec2(0.0, height));
                continue;
            }
            let mut show_block =
                |ui: &mut Ui, node: &Node| self.code.show_code(ui, session, lesson, node, is_split);
            ui.push_id((self.page, index), |ui| self.typesetter.show_node(ui, node, lesson, &mut show_block));
            self.heights.insert(index, ui.cursor().top() - top);
        }
        ui.add_space(theme::MARGIN);
    }
}

/// Returns the index of the first node of `page` that satisfies `predicate` or has a descendant that does.
fn find_node(lesson: &Lesson, page: usize, predicate: impl Fn(&Node) -> bool) -> Option<usize> {
    lesson.document.pages[page].nodes.iter().position(|node| node.has_match(&predicate))
}

fn get_anchor<'a>(lesson: &'a Lesson, node: &'a Node) -> Option<&'a String> {
    match node {
        Node::Anchor(anchor) | Node::Element(Tag::Heading { anchor, .. }, _) => Some(anchor),
        Node::Shader(block) => Some(&lesson.document.blocks[*block].anchor),
        _ => None,
    }
}

/// Displays previous and next buttons. Returns `Some(true)` if next was clicked, and `Some(false)` for previous.
fn show_navigation_buttons(ui: &mut Ui, back: &str, forward: &str) -> Option<bool> {
    ui.spacing_mut().item_spacing.x = 0.0;
    let goes_forwards = widgets::show_icon_button(ui, widgets::Icon::Forward, forward).clicked();
    let goes_back = widgets::show_icon_button(ui, widgets::Icon::Back, back).clicked();
    (goes_forwards || goes_back).then_some(goes_forwards)
}

fn paint_separator(ui: &Ui) {
    ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top() - 0.5, theme::SEPARATOR);
}

fn show_position(ui: &mut Ui, noun: &str, position: usize, count: usize) {
    let label = ui.label(widgets::make_muted_text(format!("{noun} {position} of {count}")));
    ui.add_space((POSITION_WIDTH - label.rect.width()).max(0.0));
}

fn show_step_list(ui: &mut Ui, session: &Session, lesson: &Lesson, current: usize) {
    let position = lesson.iter_steps().take_while(|&step| step <= current).count();
    let show_navigation = |ui: &mut Ui| {
        if let Some(forwards) = show_navigation_buttons(ui, "Previous step (↑)", "Next step (↓)") {
            session.send_command(SessionCommand::SelectAdjacentStep { forwards });
        }
    };
    widgets::show_bar(ui, BAR_HEIGHT, show_navigation, |ui| {
        show_position(ui, "Step", position, lesson.iter_steps().count());
        let list = egui::ComboBox::from_id_salt("steps").selected_text(&lesson.blocks[current].short_name);
        let list = list.height(420.0).truncate().show_ui(ui, |ui| {
            for step in lesson.iter_steps() {
                let name = &lesson.blocks[step].name;
                if ui.selectable_label(step == current, name).clicked() {
                    session.send_command(SessionCommand::SelectStep(name.clone()));
                }
            }
        });
        list.response.accessible_name("Step");
    });
    paint_separator(ui);
}

impl CodeCache {
    fn show_code(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        lesson: &Lesson,
        node: &Node,
        is_split: &mut bool,
    ) {
        let cached = match *node {
            Node::Shader(block) if lesson.blocks[block].is_solution => return,
            Node::Shader(block) if show_heading(ui, session, lesson, block) => {
                Some(self.blocks.entry(block).or_insert_with(|| build_block_code(lesson, block)))
            }
            Node::Comparison(index) => {
                let diff = || {
                    lesson
                        .compute_comparison_diff(index)
                        .map_or(CachedCode::Listing(Vec::new()), CachedCode::Diff)
                };
                Some(self.comparisons.entry(index).or_insert_with(diff))
            }
            _ => None,
        };
        match cached {
            Some(CachedCode::Diff(diff)) => {
                code::show_diff(ui, diff, &format!("from {}", diff.old_name), is_split)
            }
            Some(CachedCode::Listing(rows)) => {
                ui.add_space(6.0);
                code::show_listing(ui, rows);
            }
            None => {}
        }
        ui.add_space(16.0);
    }
}

fn build_block_code(lesson: &Lesson, block: usize) -> CachedCode {
    match lesson.compute_block_diff(block) {
        Some(diff) => CachedCode::Diff(diff),
        None => CachedCode::Listing(
            lesson.blocks[block].source.iter().flat_map(|source| build_listing(&source.text)).collect(),
        ),
    }
}

/// Displays the block's heading. Returns whether its code should be displayed.
fn show_heading(ui: &mut Ui, session: &Session, lesson: &Lesson, block: usize) -> bool {
    let (shader, Some(loaded)) = (&lesson.blocks[block], session.loads.latest.as_ref()) else { return false };
    let has_code = lesson.document.blocks[block].code != CodeDisplay::Hidden;
    if !shader.is_step {
        if has_code && !shader.short_name.is_empty() {
            widgets::show_padded(ui, |ui| widgets::show_name(ui, &shader.short_name));
        }
        return has_code;
    }
    let is_running = loaded.step == Some(block);
    let has_failed = loaded.failed_steps.contains(&block)
        || (is_running && session.messages.diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
    let state = match (has_failed, is_running) {
        (true, _) => widgets::make_muted_text("broken").color(theme::ERROR),
        (_, true) => widgets::make_muted_text("running").color(theme::ACCENT),
        _ => widgets::make_muted_text("Run  ▶"),
    };
    let area = ui.cursor().with_max_y(ui.cursor().top() + widgets::ROW_HEIGHT);
    ui.painter().rect_filled(area, 0, theme::blend_with_panel_color(theme::TEXT, 0.03));
    let row = widgets::show_list_row(
        ui,
        is_running,
        |ui| drop(ui.label(state)),
        |ui| widgets::show_name(ui, &shader.short_name),
    );
    if row.clicked() {
        session.send_command(SessionCommand::SelectStep(shader.name.clone()));
    }
    is_running && has_code
}
