//! Converts Markdown to the document model. comrak parses it as GitHub Flavored Markdown.

mod broken_links;
mod fence;
mod front_matter;
mod inline;
mod rewrite;

use std::collections::HashMap;

use comrak::nodes::{CalloutFold, ListType, NodeCallout, NodeLink, NodeValue, TableAlignment};
use comrak::{Arena, Options};

pub use self::broken_links::find_broken_link_lines;
use self::inline::{collect_text, is_literal_dollar, take_heading_id};
use super::builder::{DocumentBuilder, capitalize_word};
use super::document::{Document, has_draft_setting};
use super::equation_labels::match_reference;
use super::html;
use super::node::{Alignment, CalloutKind, Hyperlink, InlineStyle, Node, ProseImage, TableCell, Tag};
use crate::base::diagnostic::Diagnostic;

/// Maximum number of rewrite passes. Removing a comment can expose another comment, but only in crafted input.
const MAX_REWRITES: usize = 8;

pub fn parse_document(text: &str) -> Document {
    let mut builder = DocumentBuilder::new();
    let mut text = strip_front_matter(text, &mut builder);
    warn_of_mdbook_includes(&text, &mut builder.document);
    for _ in 0..MAX_REWRITES {
        let arena = Arena::new();
        let root = comrak::parse_document(&arena, &text, &build_options());
        let Some(rewritten) = rewrite::rewrite_source(&text, root, &mut builder.document) else {
            return MarkdownReader::new(builder).read_document(root);
        };
        text = rewritten;
    }
    builder.report_diagnostic(Diagnostic::error(format!(
        "nesting of comments or `!!!` admonitions exceeds {MAX_REWRITES} levels"
    )));
    builder.finish_page();
    builder.document
}

fn warn_of_mdbook_includes(text: &str, document: &mut Document) {
    for (text, line) in text.lines().zip(1..) {
        if ["{{#include ", "{{#rustdoc_include "].iter().any(|prefix| text.trim_start().starts_with(prefix)) {
            let warning = Diagnostic::warning("mdBook `{{#include}}` directives are not expanded");
            document.report_diagnostic(0, line, warning.help("embed a shader file with ```glsl file=PATH"));
        }
    }
}

fn build_options() -> Options<'static> {
    let mut options = Options::default();
    let extension = &mut options.extension;
    extension.table = true;
    extension.strikethrough = true;
    extension.autolink = true;
    extension.tasklist = true;
    extension.footnotes = true;
    extension.ofm_callouts = true;
    extension.block_directive = true;
    extension.math_dollars = true;
    extension.math_code = true;
    options
}

/// Applies the front matter's settings to `builder`, and returns `text` with the front matter replaced by blank
/// lines.
fn strip_front_matter(text: &str, builder: &mut DocumentBuilder) -> String {
    let Some(mut front_matter) = front_matter::parse_front_matter(text) else { return text.into() };
    if let Some(diagnostic) = front_matter.diagnostic {
        builder.report_diagnostic(diagnostic);
    }
    let is_null = |value: &&str| ["", "~", "null"].contains(value);
    let get_setting =
        |key: &str| front_matter.values.get(key).map(String::as_str).filter(|value| !is_null(value));
    builder.document.is_draft = has_draft_setting(get_setting);
    let mut take = |key: &str| front_matter.values.remove(key).filter(|value| !value.is_empty());
    builder.page.heading.extend(take("title").map(Node::Text));
    builder.page.language = take("lang").or(take("language"));
    builder.page.is_right_to_left = take("dir").and_then(|direction| html::is_right_to_left(&direction));
    let (settings, prose) = text.split_at(front_matter.byte_count);
    "\n".repeat(settings.matches('\n').count()) + prose
}

struct MarkdownReader<'a> {
    builder: DocumentBuilder,
    /// The footnote definitions, by lower-case label.
    footnotes: HashMap<String, comrak::Node<'a>>,
    /// The column alignments of the current table.
    alignments: Vec<TableAlignment>,
    is_header_row: bool,
    column: usize,
    /// The pending checkbox of the current task list item.
    checkbox: Option<Node>,
    /// The tag for the title of the most recently opened callout.
    title_tag: Tag,
}

/// The traversal action after a node has been entered.
enum Descent {
    /// Visit the children, then close the node's element.
    ChildrenThenClose,
    Children,
    Done,
}

enum PendingWork<'a> {
    Enter(comrak::Node<'a>),
    Close,
}

impl<'a> MarkdownReader<'a> {
    fn new(builder: DocumentBuilder) -> Self {
        let (footnotes, alignments) = (HashMap::new(), Vec::new());
        Self {
            builder,
            footnotes,
            alignments,
            is_header_row: false,
            column: 0,
            checkbox: None,
            title_tag: Tag::CalloutTitle,
        }
    }

    fn read_document(mut self, root: comrak::Node<'a>) -> Document {
        self.visit_children(root);
        let mut texts = Vec::new();
        while let Some(label) = self.builder.start_footnote(texts.len()) {
            self.builder.begin_detached_nodes();
            if let Some(&definition) = self.footnotes.get(&label) {
                self.visit_children(definition);
            }
            texts.push(self.builder.end_detached());
        }
        self.builder.add_footnotes(texts);
        self.builder.finish_page();
        self.builder.document
    }

    /// Visits the descendants of `parent` with an explicit stack, because emphasis can nest to any depth.
    fn visit_children(&mut self, parent: comrak::Node<'a>) {
        let mut pending: Vec<PendingWork> = parent.reverse_children().map(PendingWork::Enter).collect();
        while let Some(work) = pending.pop() {
            let PendingWork::Enter(node) = work else {
                self.builder.close_tag();
                continue;
            };
            match self.enter_node(node) {
                Descent::Done => continue,
                Descent::ChildrenThenClose => pending.push(PendingWork::Close),
                Descent::Children => {}
            }
            pending.extend(node.reverse_children().map(PendingWork::Enter));
        }
    }

    fn enter_node(&mut self, node: comrak::Node<'a>) -> Descent {
        let data = node.data();
        self.builder.line = data.sourcepos.start.line.max(1);
        let tag = match &data.value {
            NodeValue::Paragraph => return self.open_paragraph(node),
            NodeValue::Heading(heading) => {
                let anchor = take_heading_id(node).map(|id| self.builder.reserve_id(&id));
                Tag::Heading { level: heading.level.into(), anchor: anchor.unwrap_or_default() }
            }
            NodeValue::BlockQuote => Tag::Quote,
            NodeValue::Callout(callout) => return self.open_callout(node, callout),
            NodeValue::CalloutTitle => self.title_tag.clone(),
            NodeValue::BlockDirective(directive) => return self.open_directive(&directive.info),
            NodeValue::List(list) => {
                Tag::List { first_number: (list.list_type == ListType::Ordered).then_some(list.start as u64) }
            }
            NodeValue::Item(_) => Tag::Item { number: None, line: self.builder.line },
            NodeValue::TaskItem(task) => {
                self.checkbox = Some(Node::Checkbox { is_done: task.symbol.is_some() });
                Tag::Item { number: None, line: self.builder.line }
            }
            NodeValue::Table(table) => {
                self.alignments.clone_from(&table.alignments);
                Tag::Table
            }
            NodeValue::TableRow(row) => {
                (self.is_header_row, self.column) = (row.header, 0);
                Tag::Row
            }
            NodeValue::TableCell => self.build_cell_tag(),
            NodeValue::Emph(_) => Tag::Inline(InlineStyle::Emphasis),
            NodeValue::Strong(_) => Tag::Inline(InlineStyle::Strong),
            NodeValue::Strikethrough(_) => Tag::Inline(InlineStyle::Strikethrough),
            NodeValue::Link(link) => Tag::from_link(self.build_hyperlink(link)),
            leaf => return self.visit_leaf(node, leaf),
        };
        self.builder.open_tag(tag);
        if self.checkbox.is_some() && !node.first_child().is_some_and(is_paragraph) {
            self.add_checkbox();
        }
        Descent::ChildrenThenClose
    }

    fn visit_leaf(&mut self, node: comrak::Node<'a>, value: &NodeValue) -> Descent {
        match value {
            NodeValue::Text(text) => self.add_text(text),
            NodeValue::SoftBreak => self.builder.push_text("\n"),
            NodeValue::LineBreak => self.builder.push(Node::LineBreak),
            NodeValue::ThematicBreak(_) => self.builder.push(Node::Rule),
            NodeValue::Code(code) => self.builder.push(Node::Code(code.literal.clone())),
            NodeValue::CodeBlock(block) => {
                fence::add_code_block(&block.info, &block.literal, &mut self.builder)
            }
            NodeValue::Math(math) if is_literal_dollar(math, node) => {
                self.builder.push_text(&format!("${}$", math.literal))
            }
            NodeValue::Math(math) => self.builder.push_math(&math.literal, math.display_math),
            NodeValue::HtmlInline(markup) => html::parse_fragment(markup, &mut self.builder),
            NodeValue::HtmlBlock(block) => {
                html::parse_fragment(&block.literal, &mut self.builder);
                self.builder.end_implicit_paragraph();
            }
            NodeValue::Image(link) => {
                let image = ProseImage::new(self.build_hyperlink(link), collect_text(node));
                self.builder.push(Node::Image(Box::new(image)));
            }
            NodeValue::FootnoteReference(mark) => {
                self.builder.push_footnote_reference(&mark.name.to_lowercase())
            }
            NodeValue::FootnoteDefinition(definition) => {
                self.footnotes.insert(definition.name.to_lowercase(), node);
            }
            // The remaining node types belong to disabled extensions.
            _ => return Descent::Children,
        }
        Descent::Done
    }

    /// Adds `text`, with each `\eqref{LABEL}` in it as a formula.
    fn add_text(&mut self, mut text: &str) {
        while let Some(start) = text.find("\\eqref{")
            && let Some(reference) = match_reference(&text[start..])
        {
            self.builder.push_text(&text[..start]);
            self.builder.push_math(reference, false);
            text = &text[start + reference.len()..];
        }
        self.builder.push_text(text);
    }

    fn open_paragraph(&mut self, node: comrak::Node<'a>) -> Descent {
        let list = node.parent().and_then(|item| item.parent());
        let is_tight =
            list.is_some_and(|parent| matches!(&parent.data().value, NodeValue::List(list) if list.tight));
        let is_bare = is_tight || node.parent().is_some_and(is_title);
        if !is_bare {
            self.builder.open_tag(Tag::Paragraph);
        }
        self.add_checkbox();
        if is_bare { Descent::Children } else { Descent::ChildrenThenClose }
    }

    fn add_checkbox(&mut self) {
        if let Some(checkbox) = self.checkbox.take() {
            self.builder.push(checkbox);
            self.builder.push_text(" ");
        }
    }

    /// Opens a GitHub `> [!NOTE]` callout, or an Obsidian one, which can have a title and be collapsible.
    fn open_callout(&mut self, node: comrak::Node<'a>, callout: &NodeCallout) -> Descent {
        if callout.fold == CalloutFold::None {
            self.builder.open_tag(Tag::Callout(
                CalloutKind::from_name(&callout.callout_type).unwrap_or(CalloutKind::Aside),
            ));
            self.title_tag = Tag::CalloutTitle;
        } else {
            self.builder.open_tag(Tag::Details { is_open: callout.fold == CalloutFold::Expanded });
            self.title_tag = Tag::Summary;
        }
        if !node.first_child().is_some_and(is_title) {
            self.builder.push_text_element(self.title_tag.clone(), &capitalize_word(&callout.callout_type));
        }
        Descent::ChildrenThenClose
    }

    /// Opens `:::tip`, `:::tip Title`, `:::tip[Title]` or `::: {.callout-tip}`.
    fn open_directive(&mut self, info: &str) -> Descent {
        let info = info.trim().trim_start_matches(['{', '.']).trim_start_matches("callout-");
        let (kind, title) = info.split_once([' ', '[', '{', '}']).unwrap_or((info, ""));
        let title = title.trim().trim_end_matches([']', '}']).trim_start_matches("title=").trim_matches('"');
        if kind == "details" {
            self.builder.open_tag(Tag::Details { is_open: false });
            self.builder.push_text_element(Tag::Summary, if title.is_empty() { "Details" } else { title });
        } else {
            self.builder.open_callout(kind, title);
        }
        Descent::ChildrenThenClose
    }

    fn build_cell_tag(&mut self) -> Tag {
        let alignment = match self.alignments.get(self.column) {
            Some(TableAlignment::Left) => Some(Alignment::Left),
            Some(TableAlignment::Center) => Some(Alignment::Center),
            Some(TableAlignment::Right) => Some(Alignment::Right),
            Some(TableAlignment::None) | None => None,
        };
        self.column += 1;
        Tag::Cell(TableCell::new(self.is_header_row, alignment))
    }

    fn build_hyperlink(&self, link: &NodeLink) -> Hyperlink {
        Hyperlink { title: link.title.clone(), ..Hyperlink::new(&link.url, self.builder.line) }
    }
}

fn is_title(node: comrak::Node) -> bool {
    matches!(node.data().value, NodeValue::CalloutTitle)
}

fn is_paragraph(node: comrak::Node) -> bool {
    matches!(node.data().value, NodeValue::Paragraph)
}
