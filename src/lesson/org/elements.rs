//! Exports Org elements such as paragraphs, lists and drawers.

use std::sync::LazyLock;

use regex::Regex;

use super::OrgExporter;
use super::syntax::{ElementBody, OrgElement, OrgItem, OrgKeyword, parse_argument, unescape_block};
use crate::base::diagnostic::Diagnostic;
use crate::lesson::hidden::{HiddenContent, is_hiding_style};
use crate::lesson::html;
use crate::lesson::node::{AnchorName, Formula, Node, Tag, collapse_whitespace, update_matching_nodes};

impl<'a> OrgExporter<'a> {
    pub(super) fn export_elements(&mut self, elements: &'a [OrgElement<'a>]) {
        let mut follows_hiding_block = false;
        for element in elements {
            let results = element.get_keyword("results").or(element.get_keyword("result"));
            let is_hidden = results.is_some_and(|keyword| {
                follows_hiding_block || self.hidden_results.get(keyword.value) == Some(&true)
            });
            let first_node_index = self.builder.page.nodes.len();
            if !is_hidden {
                let is_hidden_by_attribute = self.builder.hidden.is_none() && has_hiding_attribute(element);
                if is_hidden_by_attribute {
                    self.builder.hidden = Some(HiddenContent::new("attr_html", element.line));
                }
                self.export_element(element);
                self.builder.hidden.take_if(|_| is_hidden_by_attribute);
            }
            self.record_first_line(element, first_node_index);
            follows_hiding_block = self.hides_results(element);
        }
    }

    /// Attributes the lines of `element`'s keywords to the page's nodes from `first_node_index`, or to no node.
    fn record_first_line(&mut self, element: &OrgElement, first_node_index: usize) {
        if !self.builder.is_at_top_level() {
            return;
        }
        let first_line = element.keywords.first().map_or(element.line, |keyword| keyword.line);
        let page = &mut self.builder.page;
        if page.lines.len() == first_node_index {
            page.omitted_lines.push(first_line);
        }
        for line in page.lines[first_node_index..].iter_mut().filter(|line| **line == element.line) {
            *line = first_line;
        }
    }

    fn export_element(&mut self, element: &'a OrgElement<'a>) {
        self.builder.line = element.line;
        match &element.body {
            ElementBody::Paragraph(text) => self.export_paragraph(element, text),
            ElementBody::Block(block) => self.export_block(element, block),
            ElementBody::Keyword(keyword) => self.export_keyword(keyword),
            ElementBody::Drawer { name, elements } if self.is_drawer_exported(name) => {
                self.export_elements(elements)
            }
            ElementBody::Table(rows) if self.settings.is_allowed("|") => self.export_table(element, rows),
            ElementBody::TableEl(lines) if self.settings.is_allowed("|") => {
                self.export_listing(element, "", unescape_block(lines))
            }
            ElementBody::FixedWidth(text) if self.settings.is_allowed(":") => {
                self.export_listing(element, "", text.clone())
            }
            ElementBody::Latex(lines) if self.settings.is_allowed("tex") => {
                self.export_name_and_caption(element);
                let (tex, name) = (unescape_block(lines), element.get_name().map(|name| name.value.into()));
                self.builder.push(Node::Math(Formula {
                    tex,
                    mathml: None,
                    is_display: true,
                    line: element.line,
                    name,
                }));
            }
            ElementBody::List(items) => {
                self.export_name_and_caption(element);
                self.export_list(items);
            }
            ElementBody::Rule => self.builder.push(Node::Rule),
            // A footnote definition is exported at the end of the page, if it is referenced.
            ElementBody::Footnote { .. } => {}
            ElementBody::Drawer { .. } | ElementBody::Table(_) | ElementBody::TableEl(_) => {}
            ElementBody::FixedWidth(_) | ElementBody::Latex(_) => {}
        }
    }

    /// Returns whether the drawer `name` is exported. Drawers often contain private notes, so unlike in Emacs only
    /// `results` drawers are exported by default.
    fn is_drawer_exported(&self, name: &str) -> bool {
        let is_exported = self.settings.is_listed("d", name).unwrap_or(name.eq_ignore_ascii_case("results"));
        is_exported && !name.eq_ignore_ascii_case("properties")
    }

    fn export_keyword(&mut self, keyword: &OrgKeyword) {
        if keyword.has_key("html") {
            html::parse_fragment(keyword.value, &mut self.builder);
            self.builder.end_implicit_paragraph();
        } else if keyword.has_key("include") {
            let warning = Diagnostic::warning("`#+INCLUDE:` is not expanded");
            self.builder.report_diagnostic(
                warning.help("add the included file to a book, or embed a shader with `:file`"),
            );
        }
    }

    /// Adds a link target for the element's `#+name:`. `label` is the default text of links to it.
    pub(super) fn export_name(&mut self, element: &OrgElement, label: Option<&str>) {
        if let Some(name) = element.get_name() {
            self.add_target(name.value, label);
        }
    }

    pub(super) fn add_target(&mut self, name: &str, label: Option<&str>) {
        let anchor = self.builder.reserve_heading_anchor(name);
        self.builder.register_anchor(AnchorName::Target(collapse_whitespace(name)), &anchor, label);
        self.builder.register_anchor(AnchorName::Fragment(name.into()), &anchor, label);
        self.builder.push(Node::Anchor(anchor));
    }

    /// Exports the element's `#+caption:`, if any, preceded by `prefix`.
    pub(super) fn export_caption(&mut self, element: &OrgElement, tag: Tag, prefix: &str) {
        if let Some(caption) = element.get_keyword("caption") {
            self.builder.open_tag(tag);
            self.builder.push_text(prefix);
            self.export_inline(&element.join_values("caption"), caption.line);
            self.builder.close_tag();
            self.builder.line = element.line;
        }
    }

    pub(super) fn export_name_and_caption(&mut self, element: &OrgElement) {
        self.export_name(element, None);
        self.export_caption(element, Tag::Caption, "");
    }

    pub(super) fn export_listing(&mut self, element: &OrgElement, language: &str, text: String) {
        self.export_name_and_caption(element);
        self.builder.push(Node::Listing { language: language.into(), text });
    }

    fn export_paragraph(&mut self, element: &OrgElement, text: &str) {
        static TIMESTAMPS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^([\[<]\d{4}-\d\d-\d\d[^\]>\n]*[\]>][\s-]*)+$").expect("the pattern is valid")
        });
        if !self.settings.is_allowed("<") && TIMESTAMPS.is_match(text) {
            return;
        }
        let mut nodes = self.export_detached(text.trim_end(), element.line);
        self.builder.line = element.line;
        // Org converts `--` to an en dash, unless the `-` option is `nil`.
        let has_comment_opening = |text: &str| text.contains("<!–") || text.contains("<!--");
        if nodes.iter().any(|node| matches!(node, Node::Text(text) if has_comment_opening(text))) {
            let warning = Diagnostic::warning(
                "`<!--` does not start a comment in Org, so the text after it is published",
            );
            self.builder.report_diagnostic(
                warning.help("start each line of a comment with `# `, or write `=<!--=` to display it"),
            );
        }
        if !is_standalone_image(&nodes) {
            self.export_name_and_caption(element);
            if !nodes.is_empty() {
                self.builder.push(Node::new_element(Tag::Paragraph, nodes));
            }
            return;
        }
        Self::apply_image_attributes(element, &mut nodes);
        if element.get_keyword("caption").is_none() {
            self.export_name(element, None);
            return self.builder.push(Node::new_element(Tag::Paragraph, nodes));
        }
        self.figure_count += 1;
        self.export_name(element, Some(&self.figure_count.to_string()));
        self.builder.open_tag(Tag::Figure);
        self.builder.push(Node::new_element(Tag::Paragraph, nodes));
        self.export_caption(element, Tag::Caption, &self.format_caption_prefix("Figure", self.figure_count));
        self.builder.close_tag();
    }

    /// Formats a caption's prefix. `word` is English, so it is omitted for other languages.
    pub(super) fn format_caption_prefix(&self, word: &str, number: usize) -> String {
        let is_english = self.settings.get_last("language").is_none_or(|language| language.starts_with("en"));
        if is_english { format!("{word} {number}: ") } else { format!("{number}: ") }
    }

    fn apply_image_attributes(element: &OrgElement, nodes: &mut [Node]) {
        let attributes = element.join_values("attr_html");
        // A caption with markup may contain unexported text, so it is not used as alt text.
        let plain_caption =
            Some(element.join_values("caption")).filter(|text| !text.contains(['@', '{', '[']));
        update_matching_nodes(nodes, &|node| matches!(node, Node::Image(_)), &mut |node| {
            if let Node::Image(image) = node {
                image.description =
                    parse_argument(&attributes, "alt").or(plain_caption.clone()).unwrap_or_default();
                image.link.title = parse_argument(&attributes, "title").unwrap_or_default();
                image.width =
                    parse_argument(&attributes, "width").and_then(|width| html::parse_length(&width));
                image.height =
                    parse_argument(&attributes, "height").and_then(|height| html::parse_length(&height));
            }
        });
    }

    fn export_list(&mut self, items: &'a [OrgItem<'a>]) {
        let Some(first) = items.first() else { return };
        let has_terms = first.term.is_some();
        self.builder.open_tag(match has_terms {
            true => Tag::Definitions,
            false => Tag::List { first_number: first.is_numbered.then_some(1) },
        });
        for item in items {
            self.builder.open_tag(if has_terms {
                Tag::Term
            } else {
                Tag::Item { number: item.number, line: item.line }
            });
            if let Some(is_done) = item.checkbox {
                self.builder.push(Node::Checkbox { is_done });
                self.builder.push_text(" ");
            }
            self.export_inline(item.term.unwrap_or_default(), item.line);
            if has_terms {
                self.builder.close_tag();
                self.builder.open_tag(Tag::Definition);
            } else if item.term.is_some() {
                self.builder.push_text(" :: ");
            }
            self.export_item_elements(&item.elements);
            self.builder.close_tag();
        }
        self.builder.close_tag();
    }

    /// Exports an item's elements. The first paragraph is inline, beside the bullet and checkbox.
    fn export_item_elements(&mut self, elements: &'a [OrgElement<'a>]) {
        if let [first, rest @ ..] = elements
            && let ElementBody::Paragraph(text) = &first.body
            && first.keywords.is_empty()
        {
            self.export_inline(text.trim_end(), first.line);
            self.export_elements(rest);
        } else {
            self.export_elements(elements);
        }
    }
}

/// Returns whether the `#+attr_html:` of `element` hides it.
fn has_hiding_attribute(element: &OrgElement) -> bool {
    let attributes = element.join_values("attr_html");
    parse_argument(&attributes, "hidden").is_some_and(|value| value != "nil")
        || parse_argument(&attributes, "style").is_some_and(|style| is_hiding_style(&style))
}

fn is_standalone_image(nodes: &[Node]) -> bool {
    match nodes {
        [Node::Element(Tag::Link(_), children)] => is_standalone_image(children),
        _ => matches!(nodes, [Node::Image(_)]),
    }
}
