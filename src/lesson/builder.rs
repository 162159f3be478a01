//! Builds a document sequentially. The parsers of all input formats share the builder.

use std::collections::HashMap;
use std::sync::Arc;

use super::block::Block;
use super::document::{Comparison, Document, NamedAnchor, Page, slugify_text};
use super::hidden::HiddenContent;
use super::math;
use super::node::{
    AnchorName, CalloutKind, ColorScheme, Formula, Hyperlink, Node, Tag, TextAttributes, collapse_whitespace,
    to_plain_text,
};
use crate::base::diagnostic::Diagnostic;

/// Maximum element depth. Deeper nesting is flattened, so that traversing a document cannot overflow the stack.
const MAX_DEPTH: usize = 40;

pub struct DocumentBuilder {
    pub document: Document,
    pub page: Page,
    /// The current source line, from 1.
    pub line: usize,
    /// The enclosing hidden content. While it is `Some`, nodes are dropped and shader blocks are hidden.
    pub hidden: Option<HiddenContent>,
    /// The color scheme and URL of each `<source>` in the open `<picture>`.
    pub picture_sources: Vec<(ColorScheme, Hyperlink)>,
    open_elements: Vec<OpenElement>,
    /// The children of each open element that has a tag.
    children: Vec<Vec<Node>>,
    /// The line of the outermost open element that has a tag.
    outer_line: usize,
    /// Whether the page's last node is an implicit paragraph, created for top-level text.
    is_in_implicit_paragraph: bool,
    /// Maps each anchor of the page to the last numeric suffix that was tried for it.
    anchors: HashMap<String, usize>,
    footnotes: Vec<CitedFootnote>,
    footnote_numbers: HashMap<String, usize>,
    /// The index of the page's first block.
    first_block: usize,
}

struct OpenElement {
    /// `None` for a transparent element, whose children are appended to its parent.
    tag: Option<Tag>,
    /// The HTML tag name, if an HTML tag opened the element. An HTML element may be misnested or left unclosed.
    html_name: Option<String>,
    /// Whether the end tag has been parsed while a descendant is still open.
    has_ended: bool,
    /// Whether the element was opened in hidden content, in which case it is dropped unless it gets visible
    /// children.
    is_hidden: bool,
}

struct CitedFootnote {
    label: String,
    reference_count: usize,
}

impl DocumentBuilder {
    pub fn new() -> Self {
        Self::from_document(Document::default())
    }

    /// Starts a new page of `document`.
    fn from_document(document: Document) -> Self {
        Self {
            first_block: document.blocks.len(),
            document,
            page: Page::default(),
            line: 1,
            hidden: None,
            picture_sources: Vec::new(),
            open_elements: Vec::new(),
            children: Vec::new(),
            outer_line: 1,
            is_in_implicit_paragraph: false,
            anchors: HashMap::from([(String::new(), 0)]),
            footnotes: Vec::new(),
            footnote_numbers: HashMap::new(),
        }
    }

    pub fn push(&mut self, node: Node) {
        if self.hidden.is_none() {
            self.push_from_line(node, self.line);
        }
    }

    fn push_from_line(&mut self, node: Node, line: usize) {
        if let Some(siblings) = self.children.last_mut() {
            return add_sibling(siblings, node);
        }
        let has_block_children =
            matches!(&node, Node::Element(_, children) if !children.iter().all(Node::is_inline));
        let node = match node.is_inline() && has_block_children {
            true => Node::new_element(Tag::Division(TextAttributes::default()), vec![node]),
            false => node,
        };
        let needs_paragraph = node.is_inline() && !matches!(node, Node::Anchor(_));
        if !needs_paragraph {
            self.page.nodes.push(node);
        } else if let (true, Some(Node::Element(_, text))) =
            (self.is_in_implicit_paragraph, self.page.nodes.last_mut())
        {
            return add_sibling(Arc::make_mut(text), node);
        } else if matches!(&node, Node::Text(text) if text.trim().is_empty()) {
            return;
        } else {
            self.page.nodes.push(Node::new_element(Tag::Paragraph, vec![node]));
        }
        self.page.lines.push(line);
        self.is_in_implicit_paragraph = needs_paragraph;
    }

    /// Ends the implicit paragraph, so that the next top-level text starts a new one.
    pub fn end_implicit_paragraph(&mut self) {
        self.is_in_implicit_paragraph = false;
    }

    pub fn push_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.push(Node::Text(text.into()));
        }
    }

    /// Appends an element with `tag` whose only child is `text`.
    pub fn push_text_element(&mut self, tag: Tag, text: &str) {
        self.push(Node::new_element(tag, vec![Node::Text(text.into())]));
    }

    pub fn open_tag(&mut self, tag: Tag) {
        self.open_element(Some(tag), None);
    }

    fn open_element(&mut self, tag: Option<Tag>, html_name: Option<String>) {
        let tag = tag.filter(|_| self.children.len() < MAX_DEPTH);
        if tag.is_some() {
            if self.children.is_empty() {
                self.outer_line = self.line;
            }
            self.children.push(Vec::new());
        }
        self.open_elements.push(OpenElement {
            tag,
            html_name,
            has_ended: false,
            is_hidden: self.hidden.is_some(),
        });
    }

    /// Closes the last element that `open` opened, and any unclosed HTML elements inside it.
    pub fn close_tag(&mut self) {
        self.close_all_html();
        self.close_innermost_element();
        self.close_ended_html();
    }

    fn close_innermost_element(&mut self) {
        let Some(OpenElement { tag: Some(mut tag), is_hidden, .. }) = self.open_elements.pop() else {
            return;
        };
        let children = self.children.pop().unwrap_or_default();
        if is_hidden && children.is_empty() {
            return;
        }
        if let Tag::Heading { anchor, .. } = &mut tag
            && anchor.is_empty()
        {
            *anchor = self.reserve_heading_anchor(&to_plain_text(&children));
        }
        self.push_from_line(Node::new_element(tag, children), self.outer_line);
    }

    /// Collects subsequent nodes separately from the page, until `end_detached`.
    pub fn begin_detached_nodes(&mut self) {
        self.open_elements.push(OpenElement {
            tag: None,
            html_name: None,
            has_ended: false,
            is_hidden: false,
        });
        self.children.push(Vec::new());
    }

    /// Returns the nodes pushed since `begin_detached`.
    pub fn end_detached(&mut self) -> Vec<Node> {
        self.close_all_html();
        self.open_elements.pop();
        self.children.pop().unwrap_or_default()
    }

    pub fn open_html(&mut self, name: &str, tag: Option<Tag>) {
        if self.open_elements.len() < MAX_DEPTH {
            self.open_element(tag, Some(name.into()));
        }
    }

    /// Closes the innermost HTML element named `name`. Closing is deferred until its non-HTML descendants are
    /// closed.
    pub fn close_html(&mut self, name: &str) {
        let is_match =
            |element: &OpenElement| !element.has_ended && element.html_name.as_deref() == Some(name);
        let Some(index) = self.open_elements.iter().take(MAX_DEPTH).rposition(is_match) else { return };
        for element in self.open_elements.iter_mut().take(MAX_DEPTH).skip(index) {
            element.has_ended = element.html_name.is_some();
        }
        self.close_ended_html();
    }

    pub fn has_open_html(&self, name: &str) -> bool {
        self.open_elements
            .iter()
            .take(MAX_DEPTH)
            .any(|element| !element.has_ended && element.html_name.as_deref() == Some(name))
    }

    /// Returns whether the next node is added directly to the page.
    pub fn is_at_top_level(&self) -> bool {
        self.children.is_empty()
    }

    /// Returns the name of the innermost open element, if it is an HTML element.
    pub fn get_innermost_html(&self) -> Option<&str> {
        self.open_elements.last()?.html_name.as_deref()
    }

    fn close_ended_html(&mut self) {
        while self.open_elements.last().is_some_and(|element| element.has_ended) {
            self.close_innermost_element();
        }
    }

    fn close_all_html(&mut self) {
        while self.get_innermost_html().is_some() {
            self.close_innermost_element();
        }
    }

    /// Opens a callout with `title`. An empty title defaults to the capitalized `kind`.
    pub fn open_callout(&mut self, kind: &str, title: &str) {
        self.open_tag(Tag::Callout(CalloutKind::from_name(kind).unwrap_or(CalloutKind::Aside)));
        let title = if title.is_empty() { capitalize_word(kind) } else { title.into() };
        if !title.is_empty() {
            self.push_text_element(Tag::CalloutTitle, &title);
        }
    }

    pub fn push_math(&mut self, tex: &str, is_display: bool) {
        self.push(Node::Math(Formula { tex: tex.into(), is_display, line: self.line, ..Formula::default() }));
    }

    /// Reserves and returns the anchor `requested`, with a numeric suffix if the page already uses it.
    fn reserve_anchor(&mut self, requested: &str) -> String {
        let mut anchor = requested.to_owned();
        let mut number = self.anchors.get(requested).copied().unwrap_or(0);
        while self.anchors.contains_key(&anchor) {
            number += 1;
            anchor = format!("{requested}-{number}");
        }
        self.anchors.insert(requested.into(), number);
        self.anchors.entry(anchor.clone()).or_insert(0);
        self.register_anchor(AnchorName::Fragment(anchor.clone()), &anchor, None);
        anchor
    }

    /// Reserves and returns the anchor that GitHub generates for a heading with `text`.
    pub fn reserve_heading_anchor(&mut self, text: &str) -> String {
        self.reserve_anchor(&slugify_text(text))
    }

    /// Reserves an anchor for an explicit `id`. Links to `id` resolve to it even if a heading has the same slug.
    pub fn reserve_id(&mut self, id: &str) -> String {
        let anchor = self.reserve_anchor(id);
        self.page
            .anchors
            .insert(AnchorName::Fragment(id.into()), NamedAnchor { anchor: anchor.clone(), label: None });
        anchor
    }

    /// Registers `name` as a link target for `anchor`. For a duplicate name, the first registration takes
    /// precedence.
    pub fn register_anchor(&mut self, name: AnchorName, anchor: &str, label: Option<&str>) {
        let entry =
            self.page.anchors.entry(name).or_insert(NamedAnchor { anchor: anchor.into(), label: None });
        if entry.anchor == anchor && entry.label.is_none() {
            entry.label = label.map(Into::into);
        }
    }

    pub fn push_footnote_reference(&mut self, label: &str) {
        if self.hidden.is_some() {
            return;
        }
        let number = *self.footnote_numbers.entry(label.into()).or_insert(self.footnotes.len() + 1);
        if number > self.footnotes.len() {
            self.footnotes.push(CitedFootnote { label: label.into(), reference_count: 0 });
        }
        let occurrence = self.footnotes[number - 1].reference_count;
        self.footnotes[number - 1].reference_count += 1;
        self.push(Node::FootnoteReference { number, occurrence });
    }

    /// Returns the label of the page's footnote at `index`. Parsing one footnote may add references to other
    /// footnotes.
    ///
    /// Ends any hidden content that is still open, since each footnote is parsed separately.
    pub fn start_footnote(&mut self, index: usize) -> Option<String> {
        if let Some(hidden) = self.hidden.take() {
            let warning = Diagnostic::warning("unclosed HTML element or comment: subsequent text is omitted");
            self.document.report_diagnostic(0, hidden.line, warning.help("add its end tag or `-->`"));
        }
        Some(self.footnotes.get(index)?.label.clone())
    }

    /// Appends the footnote list to the page. `texts` has the nodes of each referenced footnote.
    pub fn add_footnotes(&mut self, texts: Vec<Vec<Node>>) {
        self.close_all_html();
        let mut notes = Vec::new();
        for (index, (text, cited)) in texts.into_iter().zip(&self.footnotes).enumerate() {
            notes.push(Node::new_element(
                Tag::Footnote { number: index + 1, reference_count: cited.reference_count },
                text,
            ));
        }
        if !notes.is_empty() {
            self.push(Node::new_element(Tag::Footnotes, notes));
        }
    }

    /// Adds a block. A hidden block gets no node in the page, but can still be included and diffed.
    pub fn add_block(&mut self, mut block: Block) {
        block.finish_options();
        block.is_hidden |= self.hidden.is_some();
        block.page = self.document.pages.len();
        if !block.is_hidden {
            self.push(Node::Shader(self.document.blocks.len()));
        }
        self.document.blocks.push(block);
    }

    pub fn add_comparison(&mut self, comparison: Comparison) {
        if self.hidden.is_some() {
            return;
        }
        self.push(Node::Comparison(self.document.comparisons.len()));
        self.document.comparisons.push(comparison);
    }

    pub fn set_option(&mut self, block: &mut Block, key: &str, value: &str, line: usize) {
        if let Err(diagnostic) = block.set_option(key, value, line) {
            self.document.report_diagnostic(0, line, diagnostic);
        }
    }

    /// Records a diagnostic at the current line.
    pub fn report_diagnostic(&mut self, diagnostic: Diagnostic) {
        self.document.report_diagnostic(0, self.line, diagnostic);
    }

    /// Ends the page and starts a new one. A leading level-1 heading becomes the page's heading if none is set.
    pub fn finish_page(&mut self) {
        self.close_all_html();
        self.reserve_block_anchors();
        let page = &mut self.page;
        let first = page.nodes.iter().position(|node| !matches!(node, Node::Anchor(_))).unwrap_or(0);
        if let Some(Node::Element(Tag::Heading { level: 1, anchor }, heading)) = page.nodes.get_mut(first)
            && (page.heading.is_empty() || to_plain_text(heading) == to_plain_text(&page.heading))
        {
            page.heading = heading.to_vec();
            page.heading_anchor = std::mem::take(anchor);
            page.nodes.remove(first);
            page.lines.remove(first);
        }
        page.title = collapse_whitespace(&to_plain_text(&page.heading));
        let mut document = std::mem::take(&mut self.document);
        for (line, warning) in math::convert_page(page) {
            document.report_diagnostic(0, line, warning);
        }
        document.pages.push(std::mem::take(&mut self.page));
        *self = Self::from_document(document);
    }

    /// Reserves the blocks' anchors. Must run last, so that headings get the same anchors as on GitHub.
    fn reserve_block_anchors(&mut self) {
        for index in self.first_block..self.document.blocks.len() {
            let block = &self.document.blocks[index];
            if block.is_hidden {
                continue;
            }
            let name = block.name.clone().unwrap_or_else(|| format!("block-{}", index + 1));
            let anchor = self.reserve_anchor(&slugify_text(&name));
            self.register_anchor(AnchorName::Fragment(name.clone()), &anchor, None);
            self.register_anchor(AnchorName::Target(name), &anchor, None);
            self.document.blocks[index].anchor = anchor;
        }
    }
}

fn add_sibling(siblings: &mut Vec<Node>, node: Node) {
    match (siblings.last_mut(), node) {
        (Some(Node::Text(before)), Node::Text(text)) => before.push_str(&text),
        (_, node) => siblings.push(node),
    }
}

pub fn capitalize_word(word: &str) -> String {
    let mut characters = word.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters.flat_map(char::to_lowercase)).collect()
}
