//! Typesets a document's prose.

mod inline_text;

use std::collections::HashMap;

use egui::text::LayoutJob;
use egui::{Align, Color32, CursorIcon, Frame, Margin, Sense, TextFormat, TextureHandle, Ui, vec2};

use self::inline_text::{InlineText, TextLink};
use super::{theme, widgets};
use crate::base::assets::Asset;
use crate::base::key::compute_key;
use crate::lesson::node::{CalloutKind, ColorScheme, LinkTarget, Node, ProseImage, Tag, to_plain_text};
use crate::lesson::{Lesson, links};
use crate::listing::highlight::Role;
use crate::listing::languages::highlight_language;

const FONT_SIZE: f32 = 14.0;
const PARAGRAPH_GAP: f32 = 12.0;

#[derive(Default)]
pub struct Typesetter {
    /// Image textures by file key. `None` marks an image that failed to load.
    images: HashMap<u64, Option<TextureHandle>>,
    /// The target of a link to a lesson page that was just clicked.
    pub followed_link: Option<LinkTarget>,
}

type ShowBlock<'a> = dyn FnMut(&mut Ui, &Node) + 'a;

/// Returns whether `node` is laid out inline. An image is always a block, even inside a link.
fn is_inline_flow(node: &Node) -> bool {
    match node {
        Node::Image(_) => false,
        Node::Element(_, children) => node.is_inline() && children.iter().all(is_inline_flow),
        _ => node.is_inline(),
    }
}

fn create_body_format() -> TextFormat {
    let format =
        TextFormat::simple(theme::get_text_font(FONT_SIZE), theme::blend_with_panel_color(theme::TEXT, 0.92));
    TextFormat { line_height: Some(FONT_SIZE * 1.55), valign: Align::Center, ..format }
}

fn get_callout_color(kind: CalloutKind) -> Color32 {
    match kind {
        CalloutKind::Aside => theme::FAINT,
        CalloutKind::Note => theme::get_syntax_color(Role::Type),
        CalloutKind::Tip => theme::SUCCESS,
        CalloutKind::Important => theme::get_syntax_color(Role::Keyword),
        CalloutKind::Warning => theme::ACCENT,
        CalloutKind::Caution => theme::ERROR,
    }
}

impl Typesetter {
    pub fn clear_images(&mut self) {
        self.images.clear();
    }

    /// Displays `node`. Shader and diff nodes are delegated to `show_block`.
    pub fn show_node(&mut self, ui: &mut Ui, node: &Node, lesson: &Lesson, show_block: &mut ShowBlock) {
        match node {
            Node::Shader(_) | Node::Comparison(_) => return show_block(ui, node),
            Node::Element(tag, children) if !is_inline_flow(node) => {
                return self.show_element(ui, tag, children, lesson, show_block);
            }
            Node::Rule => drop(ui.separator()),
            Node::Listing { language, text } => {
                widgets::show_padded(ui, |ui| show_listing(ui, language, text))
            }
            // The window's theme is dark.
            Node::Image(image) if image.color_scheme == Some(ColorScheme::Light) => return,
            Node::Image(image) => widgets::show_padded(ui, |ui| self.show_image(ui, image, lesson)),
            Node::Math(_) => drop(ui.vertical_centered(|ui| {
                self.show_inline_text(ui, std::slice::from_ref(node), &create_body_format())
            })),
            _ => return self.show_paragraph(ui, std::slice::from_ref(node), &create_body_format()),
        }
        ui.add_space(PARAGRAPH_GAP);
    }

    fn show_element(
        &mut self,
        ui: &mut Ui,
        tag: &Tag,
        children: &[Node],
        lesson: &Lesson,
        show_block: &mut ShowBlock,
    ) {
        let mut show_children =
            |typesetter: &mut Self, ui: &mut Ui| typesetter.show_nodes(ui, children, lesson, show_block);
        match tag {
            Tag::Heading { level, .. } => {
                ui.add_space(10.0);
                let format = TextFormat::simple(
                    theme::get_bold_font(if *level <= 2 { 17.5 } else { 14.5 }),
                    theme::TEXT,
                );
                widgets::show_padded(ui, |ui| self.show_inline_text(ui, children, &format));
                ui.add_space(8.0);
            }
            Tag::CalloutTitle | Tag::Term | Tag::Summary => {
                let format = TextFormat { font_id: theme::get_bold_font(FONT_SIZE), ..create_body_format() };
                widgets::show_padded(ui, |ui| self.show_inline_text(ui, children, &format));
                ui.add_space(2.0);
            }
            Tag::Caption | Tag::TableCaption => {
                self.show_paragraph(
                    ui,
                    children,
                    &TextFormat::simple(theme::get_text_font(12.5), theme::MUTED),
                );
            }
            Tag::Quote => show_with_side_bar(ui, theme::FAINT, |ui| show_children(self, ui)),
            Tag::Callout(kind) => {
                show_with_side_bar(ui, get_callout_color(*kind), |ui| show_children(self, ui))
            }
            Tag::Definition => drop(show_indented(ui, |ui| show_children(self, ui))),
            Tag::Details { is_open } => self.show_details(ui, *is_open, children, lesson, show_block),
            Tag::List { first_number } => self.show_list(ui, *first_number, children, lesson, show_block),
            Tag::Subpages => self.show_list(ui, None, children, lesson, show_block),
            Tag::Footnotes => {
                self.show_node(ui, &Node::Rule, lesson, show_block);
                self.show_list(ui, Some(1), children, lesson, show_block);
            }
            Tag::Table => {
                show_children(self, ui);
                ui.add_space(PARAGRAPH_GAP);
            }
            Tag::Row => widgets::show_padded(ui, |ui| self.show_table_row(ui, children)),
            Tag::Paragraph | Tag::Figure | Tag::Division(_) | Tag::Item { .. } | Tag::Definitions => {
                show_children(self, ui)
            }
            Tag::Cell(_) | Tag::Footnote { .. } | Tag::Inline(_) | Tag::Span(_) => show_children(self, ui),
            Tag::Abbreviation(_) | Tag::Link(_) => show_children(self, ui),
        }
    }

    fn show_nodes(&mut self, ui: &mut Ui, nodes: &[Node], lesson: &Lesson, show_block: &mut ShowBlock) {
        for run in nodes.chunk_by(|a, b| is_inline_flow(a) && is_inline_flow(b)) {
            if is_inline_flow(&run[0]) {
                self.show_paragraph(ui, run, &create_body_format());
            } else {
                self.show_node(ui, &run[0], lesson, show_block);
            }
        }
    }

    fn show_details(
        &mut self,
        ui: &mut Ui,
        is_open: bool,
        children: &[Node],
        lesson: &Lesson,
        show_block: &mut ShowBlock,
    ) {
        let position = children.iter().position(|child| matches!(child, Node::Element(Tag::Summary, _)));
        let (summary, rest) = children.split_at(position.map_or(0, |index| index + 1));
        let title = if summary.is_empty() { "Details".into() } else { to_plain_text(summary) };
        let id = ui.scope_id().with(&title);
        let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(is_open);
        let label = format!("{} {}", if is_open { "▼" } else { "▶" }, title.trim());
        if widgets::show_padded(ui, |ui| widgets::show_flat_button(ui, &label, is_open)).clicked() {
            is_open = !is_open;
            ui.data_mut(|data| data.insert_temp(id, is_open));
        }
        ui.add_space(PARAGRAPH_GAP);
        if is_open {
            show_with_side_bar(ui, theme::LINE, |ui| self.show_nodes(ui, rest, lesson, show_block));
        }
    }

    fn show_list(
        &mut self,
        ui: &mut Ui,
        mut next: Option<u64>,
        items: &[Node],
        lesson: &Lesson,
        show_block: &mut ShowBlock,
    ) {
        for item in items.iter().filter(|item| !is_inline_flow(item)) {
            if let Node::Element(Tag::Item { number: Some(number), .. }, _) = item {
                next = next.and(Some(*number));
            }
            let marker = next.map_or("•".into(), |number| format!("{number}."));
            next = next.map(|number| number + 1);
            let position = ui.cursor().min + vec2(theme::MARGIN, 2.0);
            ui.painter().text(
                position,
                egui::Align2::LEFT_TOP,
                marker,
                theme::get_text_font(FONT_SIZE),
                theme::MUTED,
            );
            show_indented(ui, |ui| self.show_node(ui, item, lesson, show_block));
        }
    }

    fn show_table_row(&mut self, ui: &mut Ui, children: &[Node]) {
        let cells: Vec<&Node> = children.iter().filter(|child| !is_inline_flow(child)).collect();
        ui.add_space(4.0);
        ui.columns(cells.len().max(1), |columns| {
            for (ui, cell) in columns.iter_mut().zip(cells) {
                let is_head = matches!(cell, Node::Element(Tag::Cell(cell), _) if cell.is_header);
                let font_id = if is_head { theme::get_bold_font(12.5) } else { theme::get_text_font(12.5) };
                self.show_inline_text(
                    ui,
                    std::slice::from_ref(cell),
                    &TextFormat { font_id, line_height: Some(18.0), ..create_body_format() },
                );
            }
        });
        ui.add_space(4.0);
        ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), theme::SEPARATOR);
    }

    fn show_image(&mut self, ui: &mut Ui, image: &ProseImage, lesson: &Lesson) {
        let mut texture = None;
        if let LinkTarget::Attachment { index, .. } = image.link.target
            && image.playback.is_none()
        {
            let asset = &lesson.attachments[index];
            texture = self.images.entry(compute_key(asset)).or_insert_with(|| load_image(ui, asset)).as_ref();
        }
        let Some(texture) = texture else {
            let alt_text =
                if image.description.is_empty() { &image.link.reference.url } else { &image.description };
            ui.label(widgets::make_muted_text(format!("[{alt_text}]")));
            return;
        };
        let stated_width = image.width.as_ref().and_then(|width| width.parse().ok());
        let width = ui.available_width().min(stated_width.unwrap_or(f32::INFINITY));
        ui.add(egui::Image::new(texture).max_width(width).corner_radius(6));
    }

    fn show_paragraph(&mut self, ui: &mut Ui, nodes: &[Node], format: &TextFormat) {
        if !to_plain_text(nodes).trim().is_empty() {
            widgets::show_padded(ui, |ui| self.show_inline_text(ui, nodes, format));
            ui.add_space(PARAGRAPH_GAP);
        }
    }

    /// Displays `nodes` as wrapped inline text.
    fn show_inline_text(&mut self, ui: &mut Ui, nodes: &[Node], format: &TextFormat) {
        let mut text = InlineText::default();
        text.job.wrap.max_width = ui.available_width();
        for node in nodes {
            text.add_node(node, format.clone());
        }
        let galley = ui.painter().layout_job(text.job);
        let (area, response) = ui.allocate_exact_size(galley.size(), Sense::click());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, galley.text()));
        let character =
            response.hover_pos().map(|pointer| galley.cursor_from_pos(pointer - area.min).index.into());
        let is_hovered = |link: &&TextLink| character.is_some_and(|index| link.characters.contains(&index));
        if let Some(link) = text.links.iter().find(is_hovered) {
            let response = response.on_hover_cursor(CursorIcon::PointingHand);
            if let LinkTarget::Url(url) = &link.target {
                if response.on_hover_text(url).clicked()
                    && let Some(address) = links::to_web_url(url)
                {
                    ui.open_url(egui::OpenUrl::new_tab(address));
                }
            } else if response.clicked() {
                self.followed_link = Some(link.target.clone());
            }
        }
        ui.painter().galley(area.min, galley, theme::TEXT);
    }
}

fn show_indented(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) -> egui::Rect {
    Frame::NONE.inner_margin(Margin { left: 20, ..Margin::ZERO }).show(ui, contents).response.rect
}

fn show_with_side_bar(ui: &mut Ui, color: Color32, contents: impl FnOnce(&mut Ui)) {
    let area = show_indented(ui, contents);
    ui.painter().vline(
        area.left() + theme::MARGIN + 2.0,
        area.top()..=area.bottom() - PARAGRAPH_GAP,
        (3.0, color),
    );
}

fn show_listing(ui: &mut Ui, language: &str, text: &str) {
    let format = |role| TextFormat::simple(theme::get_mono_font(11.5), theme::get_syntax_color(role));
    let text = text.trim_end();
    let mut job = LayoutJob::default();
    match highlight_language(language, text) {
        None => job.append(text, 0.0, format(Role::Plain)),
        Some(lines) => {
            for (index, (line, runs)) in text.lines().zip(lines).enumerate() {
                job.append(if index > 0 { "\n" } else { "" }, 0.0, format(Role::Plain));
                for (bytes, role) in runs {
                    job.append(line.get(bytes).unwrap_or_default(), 0.0, format(role));
                }
            }
        }
    }
    Frame::NONE.fill(theme::RAISED).corner_radius(6).inner_margin(10).show(ui, |ui| ui.label(job));
}

fn load_image(ui: &Ui, asset: &Asset) -> Option<TextureHandle> {
    let decoded = image::load_from_memory((*asset.read_bytes().ok()?).as_ref()).ok()?;
    let decoded = decoded.thumbnail(decoded.width().min(1200), decoded.height().min(1200)).into_rgba8();
    let size = [decoded.width() as usize, decoded.height() as usize];
    let image = egui::ColorImage::from_rgba_unmultiplied(size, &decoded);
    Some(ui.ctx().load_texture(asset.path.to_string_lossy(), image, Default::default()))
}
