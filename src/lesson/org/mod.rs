//! Converts Org to the document model. Visibility rules follow Emacs's HTML exporter.
//!
//! `parser` finds the sections and elements, `outline` decides which headings are exported, and
//! [`OrgExporter`] writes those into a document. Its methods are spread over `elements`, `blocks`, `table`,
//! `inline`, `link`, `macros` and `pages`.

mod blocks;
mod elements;
mod entities;
mod inline;
mod line;
mod link;
mod macros;
mod outline;
mod pages;
mod parser;
mod scanner;
mod settings;
mod syntax;
mod table;

use std::collections::HashMap;
use std::sync::Arc;

use super::builder::DocumentBuilder;
use super::document::{Document, has_draft_setting};
use super::node::{AnchorName, InlineStyle, Node, Tag, collapse_whitespace, to_plain_text};
use crate::base::diagnostic::Diagnostic;
use outline::{OutlineEntry, Visibility};
use parser::OrgParser;
use settings::ExportSettings;
use syntax::{ElementBody, OrgElement, OrgKeyword, visit_elements};

/// Returns the path and line number of each `#+SETUPFILE:` keyword in `text`.
pub fn find_setup_files(text: &str) -> Vec<(&str, usize)> {
    let is_setup = |line: &str| line::strip_prefix_ignore_case(line.trim_start(), "#+setupfile:").is_some();
    if !text.lines().any(is_setup) {
        return Vec::new();
    }
    let mut is_literal = false;
    let mut paths = Vec::new();
    for (text, number) in text.lines().zip(1..) {
        is_literal =
            line::parse_block_opening(text).is_some() || (is_literal && line::parse_closing(text).is_none());
        if let Some(keyword) =
            line::parse_keyword(text, number).filter(|keyword| !is_literal && keyword.has_key("setupfile"))
        {
            paths.push((keyword.value.trim_matches('"'), number));
        }
    }
    paths
}

/// Parses the Org source `text`. `setups` are the contents of the files that its `#+SETUPFILE:` lines reference.
pub fn parse_document(text: &str, setups: &[Arc<str>]) -> Document {
    let lines: Vec<&str> = text.lines().collect();
    let mut parser = OrgParser::new(&lines);
    let mut sections = parser.parse_sections();
    let mut builder = DocumentBuilder::new();
    builder.document.diagnostics = parser.diagnostics;
    if builder.document.diagnostics.iter().any(|entry| entry.diagnostic.is_error()) {
        builder.finish_page();
        return builder.document;
    }
    let setup_lines = setups.iter().flat_map(|setup| setup.lines());
    let setup_keywords: Vec<OrgKeyword> =
        setup_lines.filter_map(|text| line::parse_keyword(text, 1)).collect();
    let all_settings =
        ExportSettings::new(&[&setup_keywords[..], &parser::collect_keywords(&sections)].concat());
    outline::drop_commented(&mut sections, &all_settings);
    let settings = ExportSettings::new(&[setup_keywords, parser::collect_keywords(&sections)].concat());
    let mut entries = outline::build_outline(&sections, &settings);
    pages::hide_drafts(&mut entries);

    let mut exporter = OrgExporter::new(builder, settings, &entries);
    exporter.collect_definitions();
    // `#+draft` without a colon is not an Org keyword, but is accepted as a draft marker.
    let mut preamble =
        lines.iter().map(|line| line.trim()).take_while(|line| line.is_empty() || line.starts_with('#'));
    exporter.builder.document.is_draft |= preamble.any(|line| line.eq_ignore_ascii_case("#+draft"));
    if entries.iter().any(|entry| pages::get_file_name(entry).is_some()) {
        exporter.export_pages();
    } else {
        exporter.export_single_page();
    }
    exporter.builder.document
}

struct OrgExporter<'a> {
    builder: DocumentBuilder,
    settings: ExportSettings<'a>,
    entries: &'a [OutlineEntry<'a>],
    /// Index of the current outline entry.
    entry: usize,
    /// Footnote definitions by label. A definition is exported only if exported text references it.
    footnotes: HashMap<String, FootnoteText<'a>>,
    /// Whether the first source block with each name hides its results.
    hidden_results: HashMap<&'a str, bool>,
    /// Number of captioned tables and figures in the current page so far.
    table_count: usize,
    figure_count: usize,
    counters: HashMap<String, u64>,
    /// Total size in bytes of all macro expansions so far.
    expanded_bytes: usize,
    /// Current nesting depth of inline markup.
    depth: usize,
    is_in_link: bool,
}

#[derive(Clone)]
enum FootnoteText<'a> {
    Defined { entry: usize, elements: &'a [OrgElement<'a>] },
    Inline { text: String, line: usize, depth: usize },
}

impl<'a> OrgExporter<'a> {
    fn new(builder: DocumentBuilder, settings: ExportSettings<'a>, entries: &'a [OutlineEntry<'a>]) -> Self {
        Self {
            builder,
            settings,
            entries,
            entry: 0,
            footnotes: HashMap::new(),
            hidden_results: HashMap::new(),
            table_count: 0,
            figure_count: 0,
            counters: HashMap::new(),
            expanded_bytes: 0,
            depth: 0,
            is_in_link: false,
        }
    }

    /// Collects the footnotes and named blocks before export, to allow forward references.
    fn collect_definitions(&mut self) {
        for (index, entry) in self.entries.iter().enumerate() {
            self.entry = index;
            visit_elements(&entry.section.elements, &mut |element| {
                if let ElementBody::Footnote { label, elements } = &element.body {
                    let text = FootnoteText::Defined { entry: index, elements };
                    self.footnotes.entry(label.to_string()).or_insert(text);
                }
                if let Some(name) = element.get_name()
                    && matches!(element.body, ElementBody::Block(_) | ElementBody::Keyword(_))
                {
                    let hides_results = self.hides_results(element);
                    self.hidden_results.entry(name.value).or_insert(hides_results);
                }
            });
        }
        self.entry = 0;
        self.builder.document.is_draft = has_draft_setting(|key| self.settings.get_all(key).last().copied());
    }

    fn get_file_title(&self) -> String {
        if self.settings.is_allowed("title") {
            self.settings.get_all("title").join(" ")
        } else {
            String::new()
        }
    }

    /// Returns the plain text of a title that belongs to no page. Side effects of its markup are discarded.
    fn render_plain_title(&mut self, title: &str) -> String {
        let builder = std::mem::replace(&mut self.builder, DocumentBuilder::new());
        let nodes = self.export_detached(title, 1);
        self.builder = builder;
        collapse_whitespace(&to_plain_text(&nodes))
    }

    fn export_single_page(&mut self) {
        self.builder.page.heading = self.export_detached(&self.get_file_title(), 1);
        if let Some(subtitle) =
            self.settings.get_last("subtitle").filter(|_| self.settings.is_allowed("title"))
        {
            let nodes = vec![Node::new_element(
                Tag::Inline(InlineStyle::Emphasis),
                self.export_detached(subtitle, 1),
            )];
            self.builder.push(Node::new_element(Tag::Paragraph, nodes));
        }
        for index in 0..self.entries.len() {
            self.export_section(index, 0);
        }
        self.finish_page();
    }

    /// Exports the entry at `index` into a page whose heading is at `page_depth`.
    fn export_section(&mut self, index: usize, page_depth: usize) {
        let entry = &self.entries[index];
        self.entry = index;
        if entry.visibility != Visibility::Hidden && entry.depth > page_depth {
            // The page title is heading level 1.
            self.export_heading(entry, entry.depth - page_depth + 1);
        }
        if entry.visibility != Visibility::Full {
            return;
        }
        if let Some(planning) = entry.section.planning.filter(|_| self.settings.is_requested("p")) {
            self.builder.push_text_element(Tag::Paragraph, planning);
        }
        let is_listed = |property: &&OrgKeyword| self.settings.is_listed("prop", property.key) == Some(true);
        let properties = entry.section.properties.iter().filter(is_listed);
        let text: String =
            properties.map(|property| format!("{}: {}\n", property.key, property.value)).collect();
        if !text.is_empty() {
            self.builder.push(Node::Listing { language: String::new(), text });
        }
        self.export_elements(&entry.section.elements);
    }

    fn export_heading(&mut self, entry: &OutlineEntry, level: usize) {
        let label =
            |text: &str| Node::new_element(Tag::Inline(InlineStyle::Label), vec![Node::Text(text.into())]);
        let mut nodes = Vec::new();
        let state = entry.state.filter(|_| self.settings.is_allowed("todo"));
        for word in state.into_iter().chain(entry.priority.filter(|_| self.settings.is_requested("pri"))) {
            nodes.extend([label(word), Node::Text(" ".into())]);
        }
        let title = self.export_detached(entry.title, entry.section.line);
        let anchor = self.register_heading(entry, &to_plain_text(&title));
        nodes.extend(title);
        for tag in entry.tags.iter().filter(|_| self.settings.is_allowed("tags")) {
            nodes.extend([Node::Text(" ".into()), label(tag)]);
        }
        self.builder.line = entry.section.line;
        self.builder.push(Node::new_element(Tag::Heading { level, anchor }, nodes));
    }

    /// Reserves a heading's anchor, and registers every name by which a link can reference it.
    fn register_heading(&mut self, entry: &OutlineEntry, text: &str) -> String {
        let custom_id = entry.section.get_property("custom_id").filter(|id| !id.is_empty());
        let anchor = match custom_id {
            Some(id) => self.builder.reserve_id(id),
            None => self.builder.reserve_heading_anchor(text),
        };
        let mut names = vec![AnchorName::Heading(link::normalize_heading(entry.title))];
        names.extend(custom_id.map(|id| AnchorName::Fragment(id.into())));
        names.extend(entry.section.get_property("id").map(|id| AnchorName::Id(id.into())));
        for name in names {
            self.builder.register_anchor(name, &anchor, Some(text));
        }
        anchor
    }

    /// Returns the nodes of `text`, which starts on `line`, without adding them to the page.
    fn export_detached(&mut self, text: &str, line: usize) -> Vec<Node> {
        self.builder.begin_detached_nodes();
        self.export_inline(text, line);
        self.builder.end_detached()
    }

    fn finish_page(&mut self) {
        let mut texts = Vec::new();
        while let Some(label) = self.builder.start_footnote(texts.len()) {
            self.builder.begin_detached_nodes();
            self.export_footnote_text(&label);
            texts.push(self.builder.end_detached());
        }
        self.builder.add_footnotes(texts);
        let page = &mut self.builder.page;
        page.language = page.language.take().or(self.settings.get_last("language").map(Into::into));
        page.hugo_base = self.settings.get_last("hugo_base_dir").map(Into::into);
        self.builder.finish_page();
        (self.table_count, self.figure_count) = (0, 0);
    }

    fn export_footnote_text(&mut self, label: &str) {
        match self.footnotes.get(label).cloned() {
            Some(FootnoteText::Defined { entry, elements }) => {
                self.entry = entry;
                self.export_elements(elements);
            }
            Some(FootnoteText::Inline { text, line, depth }) => {
                self.depth = depth;
                self.builder.open_tag(Tag::Paragraph);
                self.export_inline(&text, line);
                self.builder.close_tag();
                self.depth = 0;
            }
            None => self
                .builder
                .report_diagnostic(Diagnostic::warning(format!("the footnote `{label}` is not defined"))),
        }
    }
}
