//! Parses the safe HTML subset that GitHub allows. Comments are dropped, and all other markup is treated as text.
//!
//! No tag or attribute is copied verbatim: each becomes a node, which the site serializes again.

mod attributes;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use self::attributes::{
    get_attribute, is_hidden, read_image, read_link, read_media, read_text_attributes, read_themed_source,
};
pub use self::attributes::{is_right_to_left, parse_length};
use super::builder::DocumentBuilder;
use super::hidden::HiddenContent;
use super::node::{Alignment, ColorScheme, InlineStyle, Node, ProseImage, TableCell, Tag, TextAttributes};
use crate::base::diagnostic::Diagnostic;

/// Elements whose content is a program or data, in which tags are not parsed.
const RAW_ELEMENTS: [&str; 4] = ["script", "style", "textarea", "svg"];

/// Elements that have no end tag.
const VOID_ELEMENTS: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

/// The element name that represents a comment in `HiddenContent`. In Org, a comment can span several `#+html:`
/// lines.
const COMMENT_NAME: &str = "!--";

/// Parses an HTML fragment that starts on the builder's current line. A later fragment may close its elements.
pub fn parse_fragment(mut html: &str, builder: &mut DocumentBuilder) {
    if builder.hidden.as_ref().is_some_and(|hidden| hidden.open_elements == [COMMENT_NAME]) {
        let Some((_, remainder)) = html.split_once("-->") else { return };
        (html, builder.hidden) = (remainder, None);
    }
    let mut reader = HtmlReader { builder, listing: None };
    let mut counted_offset = 0;
    for token in tokenize_html(html) {
        let Some(bytes) = get_byte_range(&token) else { continue };
        let Some(source_text) = html.get(bytes.clone()) else { continue };
        if let Some(skipped) = html.get(counted_offset..bytes.start) {
            reader.builder.line += skipped.matches('\n').count();
            counted_offset = bytes.start;
        }
        reader.handle_token(&token, source_text);
    }
    reader.end_listing();
    if find_unclosed_comment(html).is_some() {
        builder.hidden.get_or_insert(HiddenContent::new(COMMENT_NAME, builder.line));
    }
}

/// Returns the byte offset of a comment that `html` does not close.
pub fn find_unclosed_comment(html: &str) -> Option<usize> {
    if !html.contains("<!--") {
        return None;
    }
    let Token::Comment(comment) =
        tokenize_html(html).filter(|token| get_byte_range(token).is_some()).last()?
    else {
        return None;
    };
    let source_text = html.get(comment.span.start..)?;
    let is_closed = source_text.ends_with("-->") || source_text.ends_with("--!>");
    (source_text.starts_with("<!--") && !is_closed).then_some(comment.span.start)
}

fn tokenize_html(html: &str) -> impl Iterator<Item = Token<usize>> {
    Tokenizer::new_with_emitter(html, DefaultEmitter::<usize>::new_with_span()).flatten()
}

fn get_byte_range(token: &Token<usize>) -> Option<std::ops::Range<usize>> {
    let span = match token {
        Token::StartTag(tag) => tag.span,
        Token::EndTag(tag) => tag.span,
        Token::String(text) | Token::Comment(text) => text.span,
        Token::Doctype(doctype) => doctype.span,
        Token::ProcessingInstruction(instruction) => instruction.span,
        Token::Error(_) => return None,
    };
    Some(span.start..span.end)
}

struct HtmlReader<'a> {
    builder: &'a mut DocumentBuilder,
    listing: Option<OpenListing>,
}

/// An open `<pre>`, or a raw element that is displayed verbatim.
struct OpenListing {
    name: String,
    text: String,
}

impl HtmlReader<'_> {
    fn handle_token(&mut self, token: &Token<usize>, source_text: &str) {
        if source_text.starts_with("<!--") && matches!(token, Token::Comment(_)) {
            return;
        }
        if self.skip_hidden_token(token) {
            return;
        }
        if self.listing.is_some() {
            return self.continue_listing(token, source_text);
        }
        match token {
            Token::String(text) => self.builder.push_text(&String::from_utf8_lossy(text)),
            Token::StartTag(tag) => self.handle_start_tag(tag, source_text),
            Token::EndTag(tag) => self.handle_end_tag(&String::from_utf8_lossy(&tag.name), source_text),
            Token::Comment(_) | Token::Doctype(_) | Token::ProcessingInstruction(_) | Token::Error(_) => {
                self.builder.push_text(source_text);
            }
        }
    }

    /// Tracks where hidden content starts and ends. Returns whether `token` is part of it.
    fn skip_hidden_token(&mut self, token: &Token<usize>) -> bool {
        let Some(mut hidden) = self.builder.hidden.take() else {
            let Token::StartTag(tag) = token else { return false };
            let is_in_raw_element = self.listing.as_ref().is_some_and(|listing| listing.name != "pre");
            if is_in_raw_element || !is_hidden(tag) {
                return false;
            }
            let name = String::from_utf8_lossy(&tag.name);
            self.close_implied_elements(&name);
            self.builder.hidden = has_content(tag).then(|| HiddenContent::new(&name, self.builder.line));
            return true;
        };
        match token {
            Token::StartTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                for implied in list_implied_end_tags(&name) {
                    hidden.open_elements.pop_if(|open| open == implied);
                }
                if hidden.open_elements.is_empty() {
                    return self.skip_hidden_token(token);
                } else if has_content(tag) {
                    hidden.open_elements.push(name.into());
                } else if let Some(mut media) = hidden.pending_media.take_if(|_| name == "source") {
                    media.link.reference = read_link(tag, "src", self.builder.line).reference;
                    self.builder.push(Node::Image(Box::new(media)));
                }
            }
            Token::EndTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                let is_inline = get_inline_style(&name).is_some() || name == "a" || name == "span";
                // The end tag of an enclosing block element also closes the hidden element.
                if !hidden.close_element(&name) && !is_inline && self.builder.has_open_html(&name) {
                    return false;
                }
            }
            _ => {}
        }
        self.builder.hidden = Some(hidden).filter(|hidden| !hidden.open_elements.is_empty());
        true
    }

    /// Adds an `<img>`. If its `<picture>` has a themed `<source>`, adds one image per color scheme.
    fn add_image(&mut self, image: ProseImage) {
        let sources = std::mem::take(&mut self.builder.picture_sources);
        if sources.is_empty() {
            return self.builder.push(Node::Image(Box::new(image)));
        }
        for color_scheme in [ColorScheme::Light, ColorScheme::Dark] {
            let source = sources.iter().find(|(source_scheme, _)| *source_scheme == color_scheme);
            let mut variant = ProseImage { color_scheme: Some(color_scheme), ..image.clone() };
            variant.link.reference = source.map_or(&image.link, |(_, link)| link).reference.clone();
            self.builder.push(Node::Image(Box::new(variant)));
        }
    }

    /// Adds a `<video>` or `<audio>`, and hides its fallback content.
    fn add_media(&mut self, tag: &StartTag<usize>) {
        let mut pending_media = Some(read_media(tag, self.builder.line));
        if let Some(media) = pending_media.take_if(|media| !media.link.reference.url.is_empty()) {
            self.builder.push(Node::Image(Box::new(media)));
        }
        let hidden = HiddenContent::new(&String::from_utf8_lossy(&tag.name), self.builder.line);
        self.builder.hidden = has_content(tag).then_some(HiddenContent { pending_media, ..hidden });
    }

    fn continue_listing(&mut self, token: &Token<usize>, source_text: &str) {
        let Some(listing) = &mut self.listing else { return };
        if listing.name != "pre" {
            listing.text += source_text;
        } else if let Token::String(text) = token {
            listing.text += &String::from_utf8_lossy(text);
        } else if matches!(token, Token::StartTag(tag) if **tag.name == *b"br") {
            listing.text.push('\n');
        }
        if matches!(token, Token::EndTag(tag) if **tag.name == *listing.name.as_bytes()) {
            self.end_listing();
        }
    }

    fn end_listing(&mut self) {
        let Some(OpenListing { name, text }) = self.listing.take() else { return };
        if name == "pre" {
            let text = text.trim_prefix('\n');
            if !text.is_empty() {
                self.builder.push(Node::Listing { language: String::new(), text: text.into() });
            }
        } else if text.contains('\n') {
            self.builder.push(Node::Listing { language: "html".into(), text });
        } else {
            self.builder.push_text(&text);
        }
    }

    fn handle_start_tag(&mut self, tag: &StartTag<usize>, source_text: &str) {
        let name = String::from_utf8_lossy(&tag.name);
        let Some(kind) = classify_element(&name, tag, self.builder.line) else {
            let warning =
                Diagnostic::warning(format!("`<{name}>` is not supported, so it is displayed as text"));
            self.builder.report_diagnostic(
                warning.help("only a safe subset of HTML is supported; to display code, mark it as code"),
            );
            if RAW_ELEMENTS.contains(&&*name) {
                self.listing = Some(OpenListing { name: name.into(), text: source_text.into() });
            } else {
                self.builder.push_text(source_text);
            }
            return;
        };
        self.close_implied_elements(&name);
        let id = get_attribute(tag, "id").or_else(|| get_attribute(tag, "name").filter(|_| name == "a"));
        let anchor = id.filter(|id| !id.is_empty()).map(|id| self.builder.reserve_id(&id));
        match (kind, anchor) {
            (HtmlKind::Element(Tag::Heading { level, .. }), Some(anchor)) => {
                self.builder.open_html(&name, Some(Tag::Heading { level, anchor }));
            }
            (kind, anchor) => {
                if let Some(anchor) = anchor {
                    self.builder.push(Node::Anchor(anchor));
                }
                self.add_element(&name, tag, kind);
            }
        }
    }

    fn add_element(&mut self, name: &str, start_tag: &StartTag<usize>, kind: HtmlKind) {
        match kind {
            HtmlKind::Element(tag) => self.builder.open_html(name, Some(tag)),
            HtmlKind::Transparent => self.builder.open_html(name, None),
            HtmlKind::Leaf(node) => self.builder.push(node),
            HtmlKind::Preformatted => {
                self.listing = Some(OpenListing { name: name.into(), text: String::new() })
            }
            HtmlKind::Image => self.add_image(read_image(start_tag, self.builder.line)),
            HtmlKind::Media => self.add_media(start_tag),
            HtmlKind::Source if self.builder.get_innermost_html() == Some("picture") => {
                self.builder.picture_sources.extend(read_themed_source(start_tag, self.builder.line));
            }
            HtmlKind::Source | HtmlKind::Ignored => {}
        }
    }

    /// Closes the elements whose end tags are implied by a start tag `name`.
    fn close_implied_elements(&mut self, name: &str) {
        for implied in list_implied_end_tags(name) {
            if self.builder.get_innermost_html() == Some(implied) {
                self.builder.close_html(implied);
            }
        }
    }

    fn handle_end_tag(&mut self, name: &str, source_text: &str) {
        self.builder.picture_sources.retain(|_| name != "picture");
        match classify_element(name, &StartTag::default(), 0) {
            Some(_) => self.builder.close_html(name),
            None => self.builder.push_text(source_text),
        }
    }
}

fn has_content(tag: &StartTag<usize>) -> bool {
    !tag.self_closing && !VOID_ELEMENTS.iter().any(|name| *name.as_bytes() == **tag.name)
}

/// Lists the elements, innermost first, that a start tag called `name` closes.
fn list_implied_end_tags(name: &str) -> &'static [&'static str] {
    match name {
        "p" => &["p"],
        "li" => &["p", "li"],
        "dt" | "dd" => &["p", "dt", "dd"],
        "td" | "th" => &["p", "td", "th"],
        "tr" => &["p", "td", "th", "tr"],
        _ => &[],
    }
}

enum HtmlKind {
    Element(Tag),
    /// An element that is omitted while its children are retained.
    Transparent,
    Leaf(Node),
    Image,
    Media,
    Source,
    Preformatted,
    Ignored,
}

/// Classifies the element `name`. Returns `None` if it is not in the allowlist.
fn classify_element(name: &str, tag: &StartTag<usize>, line: usize) -> Option<HtmlKind> {
    if let Some(style) = get_inline_style(name) {
        return Some(HtmlKind::Element(Tag::Inline(style)));
    }
    let parse_number = |key: &str| get_attribute(tag, key).and_then(|value| value.trim().parse::<u16>().ok());
    let element = match name {
        "br" => return Some(HtmlKind::Leaf(Node::LineBreak)),
        "hr" => return Some(HtmlKind::Leaf(Node::Rule)),
        "img" => return Some(HtmlKind::Image),
        // A media tag without attributes creates no player, so it is treated as text.
        "video" | "audio" if !tag.attributes.is_empty() => return Some(HtmlKind::Media),
        "source" => return Some(HtmlKind::Source),
        "pre" => return Some(HtmlKind::Preformatted),
        "wbr" | "col" => return Some(HtmlKind::Ignored),
        "thead" | "tbody" | "tfoot" | "colgroup" | "picture" | "time" | "rp" => {
            return Some(HtmlKind::Transparent);
        }
        "a" if get_attribute(tag, "href").is_none() => return Some(HtmlKind::Transparent),
        "a" => Tag::from_link(read_link(tag, "href", line)),
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
            Tag::Heading { level: name[1..].parse().ok()?, anchor: String::new() }
        }
        "p" if read_text_attributes(tag) == TextAttributes::default() => Tag::Paragraph,
        "p" | "div" | "section" | "aside" => Tag::Division(read_text_attributes(tag)),
        "center" => {
            Tag::Division(TextAttributes { alignment: Some(Alignment::Center), ..read_text_attributes(tag) })
        }
        "span" | "bdi" | "bdo" => Tag::Span(TextAttributes { alignment: None, ..read_text_attributes(tag) }),
        "abbr" => Tag::Abbreviation(get_attribute(tag, "title").unwrap_or_default()),
        "blockquote" => Tag::Quote,
        "details" => Tag::Details { is_open: get_attribute(tag, "open").is_some() },
        "summary" => Tag::Summary,
        "figure" => Tag::Figure,
        "figcaption" => Tag::Caption,
        "caption" => Tag::TableCaption,
        "ul" => Tag::List { first_number: None },
        "ol" => Tag::List { first_number: Some(parse_number("start").map_or(1, u64::from)) },
        "li" => Tag::Item { number: parse_number("value").map(u64::from), line },
        "dl" => Tag::Definitions,
        "dt" => Tag::Term,
        "dd" => Tag::Definition,
        "table" => Tag::Table,
        "tr" => Tag::Row,
        "td" | "th" => Tag::Cell(TableCell {
            column_span: parse_number("colspan").unwrap_or(1),
            row_span: parse_number("rowspan").unwrap_or(1),
            ..TableCell::new(name == "th", read_text_attributes(tag).alignment)
        }),
        _ => return None,
    };
    Some(HtmlKind::Element(element))
}

fn get_inline_style(name: &str) -> Option<InlineStyle> {
    match name {
        "em" | "i" | "cite" | "dfn" | "var" => Some(InlineStyle::Emphasis),
        "strong" | "b" => Some(InlineStyle::Strong),
        "s" | "del" | "strike" => Some(InlineStyle::Strikethrough),
        "u" | "ins" => Some(InlineStyle::Underlined),
        "sub" => Some(InlineStyle::Subscript),
        "sup" => Some(InlineStyle::Superscript),
        "code" | "tt" | "samp" => Some(InlineStyle::Monospace),
        "kbd" => Some(InlineStyle::Key),
        "mark" => Some(InlineStyle::Highlighted),
        "small" => Some(InlineStyle::Small),
        "q" => Some(InlineStyle::Quoted),
        "ruby" => Some(InlineStyle::Ruby),
        "rt" => Some(InlineStyle::RubyText),
        _ => None,
    }
}
