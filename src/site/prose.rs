//! Renders a page's nodes as HTML. All source text passes through `escape`.

use std::collections::BTreeSet;
use std::fmt::Write;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use unicode_bidi::{BidiClass, bidi_class};

use super::code::{self, escape_html};
use super::figure::{self, FigurePlacement};
use super::pages::SitePages;
use crate::lesson::node::{
    Alignment, CalloutKind, ColorScheme, Hyperlink, InlineStyle, LinkTarget, MediaPlayback, Node, ProseImage,
    TableCell, Tag, TextAttributes,
};

/// Writes the prose of one page.
pub struct ProseWriter<'a> {
    pages: &'a SitePages,
    page: usize,
    /// Relative URL from the page to the site root.
    root: &'a str,
    pub html: String,
    pub has_math: bool,
    /// The indices of the attachments referenced so far.
    pub attachments: BTreeSet<usize>,
    is_in_link: bool,
}

impl<'a> ProseWriter<'a> {
    pub fn new(pages: &'a SitePages, page: usize, root: &'a str) -> Self {
        let (html, attachments) = (String::new(), BTreeSet::new());
        Self { pages, page, root, html, has_math: false, attachments, is_in_link: false }
    }

    pub fn write_nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            let line = match node {
                Node::Element(Tag::Item { line, .. }, _) => Some(*line),
                Node::Element(Tag::Link(link), _) => Some(link.line),
                Node::Image(image) => Some(image.link.line),
                Node::Math(formula) => Some(formula.line),
                Node::Shader(index) => Some(self.pages.lesson.document.blocks[*index].line),
                Node::Comparison(index) => Some(self.pages.lesson.document.comparisons[*index].base.line),
                _ => None,
            };
            self.write_node_with_line(node, line);
        }
    }

    /// Writes the page's top-level `nodes`.
    pub fn write_body(&mut self, nodes: &[Node]) {
        let page = &self.pages.lesson.document.pages[self.page];
        for line in page.omitted_lines.iter().filter(|_| self.pages.preview.is_some()) {
            self.write_formatted(format_args!("<template data-line=\"{line}\"></template>"));
        }
        for (node, &line) in nodes.iter().zip(&page.lines) {
            // Footnotes are collected from anywhere in the file, so the footnote list has no source line.
            let is_footnotes = matches!(node, Node::Element(Tag::Footnotes, _));
            self.write_node_with_line(node, (!is_footnotes).then_some(line));
        }
    }

    /// Writes `node`. In a preview, its element gets the source `line`, by which `preview.js` locates a diagnostic.
    fn write_node_with_line(&mut self, node: &Node, line: Option<usize>) {
        let start = self.html.len();
        self.write_node(node);
        if let Some(line) = line.filter(|&line| line > 0 && self.pages.preview.is_some())
            && self.html[start..].trim_start().starts_with('<')
            && let Some(name_end) = self.html[start..].find([' ', '>'])
        {
            self.html.insert_str(start + name_end, &format!(" data-line=\"{line}\""));
        }
    }

    fn write_node(&mut self, node: &Node) {
        let lesson = &self.pages.lesson;
        match node {
            Node::Text(text) => self.write_formatted(format_args!("{}", escape_html(text))),
            Node::Code(code) => self.write_formatted(format_args!("<code>{}</code>", escape_html(code))),
            Node::Listing { language, text } => {
                self.write_formatted(format_args!(
                    "<pre tabindex=\"0\">{}</pre>\n",
                    code::render_listing(language, text)
                ));
            }
            Node::LineBreak => self.html += "<br>",
            Node::Rule => self.html += "<hr>\n",
            Node::Checkbox { is_done: true } => self.html += "<input type=\"checkbox\" disabled checked>",
            Node::Checkbox { is_done: false } => self.html += "<input type=\"checkbox\" disabled>",
            Node::Anchor(anchor) => self.write_formatted(format_args!(
                "<span class=\"anchor\" id=\"{}\"></span>",
                escape_html(anchor)
            )),
            Node::FootnoteReference { number, occurrence } => {
                self.write_footnote_reference(*number, *occurrence)
            }
            Node::Math(formula) => match &formula.mathml {
                Some(mathml) => {
                    self.has_math = true;
                    self.html += mathml;
                }
                None if formula.is_display => {
                    self.write_formatted(format_args!("<pre>{}</pre>", escape_html(&formula.tex)))
                }
                None => self.write_formatted(format_args!("<code>{}</code>", escape_html(&formula.tex))),
            },
            Node::Image(image) => self.write_image(image),
            Node::Comparison(index) => self.html += &figure::render_comparison(lesson, *index),
            Node::Shader(index) if lesson.blocks[*index].is_solution => {}
            Node::Shader(index) => {
                let placement =
                    FigurePlacement { anchor: &lesson.document.blocks[*index].anchor, root: self.root };
                self.html += &figure::render_block(lesson, *index, self.pages.steps.get(index), placement);
            }
            Node::Element(tag, children) => self.write_element(tag, children),
        }
    }

    fn write_formatted(&mut self, text: std::fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = self.html.write_fmt(text);
    }

    fn write_element(&mut self, tag: &Tag, children: &[Node]) {
        if *tag == Tag::Table {
            self.html += "<div class=\"table\">";
        }
        let name = get_element_name(tag);
        self.html.push('<');
        self.html += name;
        self.write_attributes(tag);
        if has_auto_direction(tag) && starts_right_to_left(children) {
            self.html += " dir=\"rtl\"";
        }
        self.html.push('>');

        let was_in_link = self.is_in_link;
        self.is_in_link |= matches!(tag, Tag::Link(_));
        self.write_nodes(children);
        self.is_in_link = was_in_link;
        if let Tag::Footnote { number, reference_count } = *tag {
            self.write_backlinks(number, reference_count);
        }
        self.write_formatted(format_args!("</{name}>"));
        if *tag == Tag::Table {
            self.html += "</div>";
        }
        if !tag.is_inline() {
            self.html.push('\n');
        }
    }

    fn write_attribute(&mut self, name: &str, value: &str) {
        self.write_formatted(format_args!(" {name}=\"{}\"", escape_html(value)));
    }

    fn write_attributes(&mut self, tag: &Tag) {
        match tag {
            Tag::Heading { anchor, .. } => self.write_attribute("id", anchor),
            Tag::Callout(kind) => self.write_attribute("class", get_callout_class(*kind)),
            Tag::Details { is_open: true } => self.html += " open",
            Tag::Caption => self.write_attribute("class", "caption"),
            Tag::Division(attributes) | Tag::Span(attributes) => self.write_text_attributes(attributes),
            Tag::List { first_number: Some(number @ (0 | 2..)) } => {
                self.write_attribute("start", &number.to_string())
            }
            Tag::Item { number: Some(number), .. } => self.write_attribute("value", &number.to_string()),
            Tag::Cell(cell) => self.write_cell_attributes(cell),
            Tag::Footnotes => self.html += " class=\"notes\" aria-label=\"Footnotes\"",
            Tag::Footnote { number, .. } => self.write_attribute("id", &format!("note:{number}")),
            Tag::Inline(InlineStyle::Label) => self.write_attribute("class", "heading-label"),
            Tag::Abbreviation(expansion) => self.write_attribute("title", expansion),
            Tag::Link(link) => self.write_link_attributes(link),
            Tag::Paragraph
            | Tag::Quote
            | Tag::Details { .. }
            | Tag::Summary
            | Tag::Figure
            | Tag::List { .. } => {}
            Tag::Item { .. } | Tag::Definitions | Tag::Term | Tag::Definition | Tag::Table | Tag::Row => {}
            Tag::CalloutTitle => self.write_attribute("class", "title"),
            Tag::Subpages | Tag::TableCaption | Tag::Inline(_) => {}
        }
    }

    fn write_text_attributes(&mut self, attributes: &TextAttributes) {
        self.write_alignment(attributes.alignment);
        if let Some(language) = &attributes.language {
            self.write_attribute("lang", language);
        }
        if let Some(is_right_to_left) = attributes.is_right_to_left {
            self.write_attribute("dir", if is_right_to_left { "rtl" } else { "ltr" });
        }
    }

    fn write_alignment(&mut self, alignment: Option<Alignment>) {
        match alignment {
            Some(Alignment::Left) => self.write_attribute("class", "left"),
            Some(Alignment::Center) => self.write_attribute("class", "center"),
            Some(Alignment::Right) => self.write_attribute("class", "right"),
            None => {}
        }
    }

    fn write_cell_attributes(&mut self, cell: &TableCell) {
        self.write_alignment(cell.alignment);
        for (name, span) in [("colspan", cell.column_span), ("rowspan", cell.row_span)] {
            if span > 1 {
                self.write_attribute(name, &span.to_string());
            }
        }
    }

    fn write_link_attributes(&mut self, link: &Hyperlink) {
        if let Some(url) = self.resolve_url(&link.target) {
            self.write_attribute("href", &url);
        }
        if !link.title.is_empty() {
            self.write_attribute("title", &link.title);
        }
    }

    fn resolve_url(&mut self, target: &LinkTarget) -> Option<String> {
        let (mut url, fragment) = match target {
            LinkTarget::Unresolved => return None,
            LinkTarget::Url(url) => return Some(url.clone()),
            LinkTarget::Page { page, anchor: Some(anchor) } if *page == self.page => {
                (String::new(), Some(anchor))
            }
            LinkTarget::Page { page, anchor } => (
                format_site_url(self.root, &self.pages.lesson.document.pages[*page].address),
                anchor.as_ref(),
            ),
            LinkTarget::Attachment { index, fragment } => {
                self.attachments.insert(*index);
                (
                    format_site_url(self.root, &self.pages.attachments[*index].as_ref()?.path),
                    fragment.as_ref(),
                )
            }
        };
        if let Some(fragment) = fragment {
            url += &format_fragment(fragment);
        }
        Some(url)
    }

    fn write_image(&mut self, image: &ProseImage) {
        let url = self.resolve_url(&image.link.target);
        let class = match image.color_scheme {
            Some(ColorScheme::Light) => " class=\"light-only\"",
            Some(ColorScheme::Dark) => " class=\"dark-only\"",
            None => "",
        };
        let Some(url) = url.as_ref().filter(|_| matches!(image.link.target, LinkTarget::Attachment { .. }))
        else {
            // The site makes no network requests, so an external image is rendered as a link.
            let uses_url_text =
                image.description.is_empty() && !image.link.reference.url.starts_with("data:");
            let text =
                escape_html(if uses_url_text { &image.link.reference.url } else { &image.description });
            return match url.filter(|_| !self.is_in_link) {
                Some(url) => {
                    self.write_formatted(format_args!("<a{class} href=\"{}\">{text}</a>", escape_html(&url)))
                }
                None if !class.is_empty() => self.write_formatted(format_args!("<span{class}>{text}</span>")),
                None => self.write_formatted(format_args!("{text}")),
            };
        };
        let name = image
            .playback
            .as_ref()
            .map_or("img", |playback| if playback.is_audio { "audio" } else { "video" });
        self.write_formatted(format_args!("<{name}{class}"));
        self.write_attribute("src", url);
        match &image.playback {
            Some(playback) => self.write_playback_attributes(playback, &image.description),
            None => self.write_attribute("alt", &image.description),
        }
        let title = Some(&image.link.title).filter(|title| !title.is_empty());
        for (name, value) in
            [("title", title), ("width", image.width.as_ref()), ("height", image.height.as_ref())]
        {
            if let Some(value) = value {
                self.write_attribute(name, value);
            }
        }
        self.html.push('>');
        if image.playback.is_some() {
            self.write_formatted(format_args!("</{name}>"));
        }
    }

    fn write_playback_attributes(&mut self, playback: &MediaPlayback, description: &str) {
        self.html += " controls playsinline preload=\"metadata\"";
        for flag in &playback.flags {
            self.write_formatted(format_args!(" {flag}"));
        }
        if !description.is_empty() {
            self.write_attribute("aria-label", description);
        }
        // An external poster is omitted, because loading it would make a network request.
        if let Some(poster) = &playback.poster
            && matches!(poster.target, LinkTarget::Attachment { .. })
            && let Some(url) = self.resolve_url(&poster.target)
        {
            self.write_attribute("poster", &url);
        }
    }

    fn write_footnote_reference(&mut self, number: usize, occurrence: usize) {
        // Without a comma, adjacent references 1 and 2 would read as 12.
        let comma = if self.html.ends_with("</a></sup>") { "," } else { "" };
        let link = format!(
            "<a id=\"mark:{number}:{occurrence}\" href=\"#note:{number}\" role=\"doc-noteref\">{number}</a>"
        );
        self.write_formatted(format_args!("<sup class=\"mark\">{comma}{link}</sup>"));
    }

    /// Writes a backlink to each reference of a footnote, inside its last paragraph.
    fn write_backlinks(&mut self, number: usize, reference_count: usize) {
        let ends_in_paragraph = self.html.ends_with("</p>\n");
        if ends_in_paragraph {
            self.html.truncate(self.html.len() - "</p>\n".len());
        }
        for occurrence in 0..reference_count {
            // The variation selector U+FE0E prevents emoji presentation of the arrow.
            self.write_formatted(format_args!(
                " <a href=\"#mark:{number}:{occurrence}\" role=\"doc-backlink\" aria-label=\"Back to the text\">↩\u{fe0e}</a>"
            ));
        }
        if ends_in_paragraph {
            self.html += "</p>";
        }
    }
}

/// Formats the URL of the site file `path`. `root` is the relative URL from the page to the site root.
pub fn format_site_url(root: &str, path: &str) -> String {
    const RESERVED: &AsciiSet =
        &CONTROLS.add(b' ').add(b'%').add(b'#').add(b'?').add(b':').add(b'\\').add(b'"');
    format!("{root}{}", utf8_percent_encode(path, RESERVED))
}

/// Formats `anchor` as the fragment of a URL, with its `#`.
pub fn format_fragment(anchor: &str) -> String {
    format!("#{}", anchor.replace('%', "%25"))
}

fn get_element_name(tag: &Tag) -> &'static str {
    match tag {
        Tag::Paragraph | Tag::Caption | Tag::CalloutTitle => "p",
        Tag::Heading { level, .. } => ["h1", "h2", "h3", "h4", "h5", "h6"][(*level).clamp(1, 6) - 1],
        Tag::Quote => "blockquote",
        Tag::Callout(_) => "aside",
        Tag::Details { .. } => "details",
        Tag::Summary => "summary",
        Tag::Figure => "figure",
        Tag::TableCaption => "caption",
        Tag::Division(_) => "div",
        Tag::List { first_number: Some(_) } | Tag::Footnotes => "ol",
        Tag::List { first_number: None } | Tag::Subpages => "ul",
        Tag::Item { .. } | Tag::Footnote { .. } => "li",
        Tag::Definitions => "dl",
        Tag::Term => "dt",
        Tag::Definition => "dd",
        Tag::Table => "table",
        Tag::Row => "tr",
        Tag::Cell(TableCell { is_header: true, .. }) => "th",
        Tag::Cell(_) => "td",
        Tag::Inline(style) => get_inline_element_name(*style),
        Tag::Span(_) => "span",
        Tag::Abbreviation(_) => "abbr",
        Tag::Link(_) => "a",
    }
}

fn get_inline_element_name(style: InlineStyle) -> &'static str {
    match style {
        InlineStyle::Emphasis => "em",
        InlineStyle::Strong => "strong",
        InlineStyle::Strikethrough => "del",
        InlineStyle::Underlined => "u",
        InlineStyle::Subscript => "sub",
        InlineStyle::Superscript => "sup",
        InlineStyle::Monospace => "code",
        InlineStyle::Key => "kbd",
        InlineStyle::Highlighted => "mark",
        InlineStyle::Small => "small",
        InlineStyle::Quoted => "q",
        InlineStyle::Ruby => "ruby",
        InlineStyle::RubyText => "rt",
        InlineStyle::Label => "span",
    }
}

fn get_callout_class(kind: CalloutKind) -> &'static str {
    match kind {
        CalloutKind::Aside => "callout",
        CalloutKind::Note => "callout note",
        CalloutKind::Tip => "callout tip",
        CalloutKind::Important => "callout important",
        CalloutKind::Warning => "callout warning",
        CalloutKind::Caution => "callout caution",
    }
}

/// Returns whether the element's text direction is that of its first strong character, as on GitHub.
fn has_auto_direction(tag: &Tag) -> bool {
    matches!(
        tag,
        Tag::Paragraph | Tag::Heading { .. } | Tag::Quote | Tag::List { .. } | Tag::Table | Tag::Definitions
    )
}

/// Returns whether the first strong directional character of `nodes` is right-to-left.
pub fn starts_right_to_left(nodes: &[Node]) -> bool {
    find_first_direction(nodes) == Some(true)
}

fn find_first_direction(nodes: &[Node]) -> Option<bool> {
    let get_direction = |character: char| match bidi_class(character) {
        BidiClass::R | BidiClass::AL => Some(true),
        BidiClass::L => Some(false),
        _ => None,
    };
    nodes.iter().find_map(|node| match node {
        Node::Text(text) => text.chars().find_map(get_direction),
        Node::Element(_, children) => find_first_direction(children),
        _ => None,
    })
}
