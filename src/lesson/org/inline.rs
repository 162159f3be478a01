//! Exports the inline markup of Org paragraphs, titles and table cells.

use std::sync::LazyLock;

use regex::Regex;

use super::scanner::InlineScanner;
use super::syntax::parse_argument;
use super::{FootnoteText, OrgExporter, entities, line};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::lesson::block::SHADER_LANGUAGES;
use crate::lesson::equation_labels::match_reference;
use crate::lesson::html;
use crate::lesson::node::{InlineStyle, Node, Tag};

/// An inline markup object.
pub enum OrgObject<'t> {
    Styled(InlineStyle, &'t str),
    Code(&'t str),
    /// Text that is not parsed for markup.
    Literal(&'t str),
    Math {
        tex: &'t str,
        is_display: bool,
    },
    LineBreak,
    Link {
        path: &'t str,
        description: Option<&'t str>,
        is_bracketed: bool,
    },
    /// A link target. Only a radio target displays its name.
    Target {
        name: &'t str,
        is_visible: bool,
    },
    Footnote {
        label: &'t str,
        text: Option<&'t str>,
    },
    Snippet {
        back_end: &'t str,
        text: &'t str,
    },
    Source {
        language: &'t str,
        arguments: &'t str,
        code: &'t str,
        has_results: bool,
    },
    Macro(&'t str),
    Ignored,
}

/// A parsed object and its exclusive end offset in bytes.
pub struct ObjectMatch<'t> {
    pub object: OrgObject<'t>,
    pub end: usize,
}

impl<'t> OrgObject<'t> {
    pub fn with_end(self, end: usize) -> Option<ObjectMatch<'t>> {
        Some(ObjectMatch { object: self, end })
    }
}

impl OrgExporter<'_> {
    /// Exports `text`, which starts on `first_line`.
    pub(super) fn export_inline(&mut self, text: &str, first_line: usize) {
        self.builder.line = first_line;
        if let Err(error) = limits::NESTING.check_amount(self.depth, "this line") {
            return self.builder.report_diagnostic(error);
        }
        self.depth += 1;
        let mut scanner = InlineScanner::new(text);
        let (mut text_start, mut offset) = (0, 0);
        while offset < text.len() {
            let Some(ObjectMatch { object, end }) = self.parse_object(&mut scanner, offset) else {
                offset += 1;
                continue;
            };
            self.export_text(&text[text_start..offset]);
            let line = first_line + scanner.count_lines_before(offset);
            self.builder.line = line;
            self.export_object(object, line);
            (text_start, offset) = (end, end);
        }
        self.export_text(&text[text_start..]);
        self.depth -= 1;
    }

    fn export_text(&mut self, text: &str) {
        let mut text = text.to_owned();
        if self.settings.is_allowed("-") {
            for (pattern, replacement) in [("\\-", "\u{ad}"), ("---", "—"), ("--", "–"), ("...", "…")] {
                if text.contains(pattern) {
                    text = text.replace(pattern, replacement);
                }
            }
        }
        if !self.settings.is_requested("\\n") {
            return self.builder.push_text(&text);
        }
        for line in text.split_inclusive('\n') {
            self.builder.push_text(line);
            if line.ends_with('\n') {
                self.builder.push(Node::LineBreak);
            }
        }
    }

    fn parse_object<'t>(&self, scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
        match scanner.text.as_bytes()[offset] {
            b'*' | b'/' | b'+' | b'=' | b'~' => self.parse_emphasis(scanner, offset),
            b'_' => self.parse_script(scanner, offset).or_else(|| self.parse_emphasis(scanner, offset)),
            b'^' => self.parse_script(scanner, offset),
            b'$' => parse_dollar_math(scanner, offset),
            b'\\' => self.parse_backslash(scanner, offset),
            b'@' => parse_snippet(scanner, offset),
            b'{' => parse_macro_call(scanner, offset),
            b'[' | b'<' if self.is_in_link => None,
            b'[' => {
                self.parse_bracket_link(scanner, offset).or_else(|| self.parse_bracketed(scanner, offset))
            }
            b'<' => parse_target(scanner, offset).or_else(|| self.parse_angle_link(scanner, offset)),
            b'a'..=b'z' if !scanner.peek_char_before(offset).is_some_and(char::is_alphanumeric) => {
                parse_inline_code(scanner, offset).or_else(|| self.parse_plain_link(scanner, offset))
            }
            _ => None,
        }
    }

    fn export_object(&mut self, object: OrgObject, line: usize) {
        match object {
            OrgObject::Styled(style, text) => {
                self.builder.open_tag(Tag::Inline(style));
                self.export_inline(text, line);
                self.builder.close_tag();
            }
            OrgObject::Code(code) => self.builder.push(Node::Code(code.into())),
            OrgObject::Literal(text) => self.builder.push_text(text),
            OrgObject::Math { tex, is_display } if self.settings.is_allowed("tex") => {
                self.builder.push_math(tex, is_display)
            }
            OrgObject::LineBreak => self.builder.push(Node::LineBreak),
            OrgObject::Link { path, description, is_bracketed } => {
                self.export_link(path, description, is_bracketed)
            }
            OrgObject::Target { name, is_visible } => {
                self.add_target(name, None);
                self.builder.push_text(if is_visible { name } else { "" });
            }
            OrgObject::Footnote { label, text } if self.settings.is_allowed("f") => {
                self.export_footnote_reference(label, text)
            }
            OrgObject::Snippet { back_end: "html", text } => html::parse_fragment(text, &mut self.builder),
            OrgObject::Source { language, arguments, code, has_results } => {
                self.export_inline_source(language, arguments, code, has_results);
            }
            OrgObject::Macro(call) => self.expand_macro(call),
            OrgObject::Math { .. }
            | OrgObject::Footnote { .. }
            | OrgObject::Snippet { .. }
            | OrgObject::Ignored => {}
        }
    }

    fn export_footnote_reference(&mut self, label: &str, text: Option<&str>) {
        // Explicit labels contain no spaces, so a generated label cannot collide.
        let label = if label.is_empty() { format!("inline {}", self.footnotes.len()) } else { label.into() };
        if let Some(text) = text {
            let text =
                FootnoteText::Inline { text: text.trim().into(), line: self.builder.line, depth: self.depth };
            self.footnotes.entry(label.clone()).or_insert(text);
        }
        self.builder.push_footnote_reference(&label);
    }

    fn export_inline_source(&mut self, language: &str, arguments: &str, code: &str, has_results: bool) {
        match parse_argument(arguments, "exports").as_deref() {
            Some("code" | "both") => self.builder.push(Node::Code(code.into())),
            // Emacs cannot evaluate a shader, so its code is exported by default.
            None if SHADER_LANGUAGES.contains(&language) => self.builder.push(Node::Code(code.into())),
            None | Some("results") if !has_results => {
                let warning =
                    Diagnostic::warning("inline source block exports results, but has no evaluated result");
                self.builder.report_diagnostic(
                    warning.help("evaluate it in Emacs, or show the code with `[:exports code]`"),
                );
            }
            None | Some(_) => {}
        }
    }

    fn parse_emphasis<'t>(&self, scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
        let end = scanner.find_emphasis_end(offset)?;
        let content = &scanner.text[offset + 1..end];
        let style = match scanner.text.as_bytes()[offset] {
            b'*' => InlineStyle::Strong,
            b'/' => InlineStyle::Emphasis,
            b'+' => InlineStyle::Strikethrough,
            b'_' => InlineStyle::Underlined,
            _ => return OrgObject::Code(content).with_end(end + 1),
        };
        OrgObject::Styled(style, content).with_end(end + 1).filter(|_| self.settings.is_allowed("*"))
    }

    fn parse_script<'t>(&self, scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
        static BARE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(\*|[+-]?[\pL\d.,\\]*[\pL\d])").expect("the pattern is valid"));
        if scanner.peek_char_before(offset).is_none_or(char::is_whitespace) || !self.settings.is_allowed("^")
        {
            return None;
        }
        let style = if scanner.peek_char_at(offset) == Some('_') {
            InlineStyle::Subscript
        } else {
            InlineStyle::Superscript
        };
        if scanner.peek_char_at(offset + 1) == Some('{') {
            let end = scanner.find_closing_bracket(offset + 1)?;
            return OrgObject::Styled(style, &scanner.text[offset + 2..end]).with_end(end + 1);
        }
        // Identifiers such as `u_time` are common in shader prose, so braces are required unless the file sets
        // `^:t`.
        if self.settings.get_option("^") != Some("t") {
            return None;
        }
        let end = match scanner.peek_char_at(offset + 1) {
            Some('(') => scanner.find_closing_bracket(offset + 1)? + 1,
            _ => offset + 1 + BARE.find(scanner.get_lookahead_text(offset + 1))?.len(),
        };
        OrgObject::Styled(style, &scanner.text[offset + 1..end]).with_end(end)
    }

    fn parse_backslash<'t>(&self, scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
        let rest = &scanner.text[offset + 1..];
        for (opening, closing, is_display) in [('(', "\\)", false), ('[', "\\]", true)] {
            if rest.starts_with(opening) {
                let end = scanner.find_delimiter(closing, offset + 2)?;
                return OrgObject::Math { tex: &scanner.text[offset + 2..end], is_display }.with_end(end + 2);
            }
        }
        if let Some(tex) = match_reference(scanner.get_lookahead_text(offset)) {
            return OrgObject::Math { tex, is_display: false }.with_end(offset + tex.len());
        }
        if let Some(after) = rest.strip_prefix('\\') {
            let after = after.trim_start_matches([' ', '\t']);
            let ends_line = (after.is_empty() || after.starts_with('\n'))
                && scanner.peek_char_before(offset) != Some('\\');
            return OrgObject::LineBreak.with_end(scanner.text.len() - after.len()).filter(|_| ends_line);
        }
        if rest.starts_with("_ ") {
            return OrgObject::Literal("\u{2002}").with_end(offset + 3);
        }
        let letter_count = rest.bytes().take_while(u8::is_ascii_alphabetic).count();
        // Some entity names end in digits, such as `frac12`.
        let (length, text) = (letter_count..=letter_count + 2)
            .rev()
            .find_map(|length| Some((length, entities::lookup_entity(rest.get(..length)?)?)))?;
        let braces = if rest[length..].starts_with("{}") { 2 } else { 0 };
        OrgObject::Literal(text)
            .with_end(offset + 1 + length + braces)
            .filter(|_| self.settings.is_allowed("e"))
    }

    /// Parses a footnote reference, or a statistics cookie that the file's options hide.
    fn parse_bracketed<'t>(&self, scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
        if !scanner.text[offset..].starts_with("[fn:") {
            let length = super::link::measure_statistics_cookie(scanner.get_lookahead_text(offset))
                .filter(|_| !self.settings.is_allowed("stat"))?;
            return OrgObject::Ignored.with_end(offset + length);
        }
        let end = scanner.find_closing_bracket(offset)?;
        let content = &scanner.text[offset + "[fn:".len()..end];
        let label = &content[..content.find([':', '[', ' ']).unwrap_or(content.len())];
        let text = content[label.len()..].strip_prefix(':');
        let is_valid = match text {
            Some(_) => label.is_empty() || line::is_label(label),
            None => label == content && line::is_label(label),
        };
        OrgObject::Footnote { label, text }.with_end(end + 1).filter(|_| is_valid)
    }
}

fn parse_dollar_math<'t>(scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
    if scanner.peek_char_at(offset + 1) == Some('$') {
        let end = scanner.find_delimiter("$$", offset + 2)?;
        return OrgObject::Math { tex: &scanner.text[offset + 2..end], is_display: true }.with_end(end + 2);
    }
    let end = scanner.find_delimiter("$", offset + 1)?;
    let tex = &scanner.text[offset + 1..end];
    let is_math = scanner.peek_char_before(offset) != Some('$')
        && !tex.starts_with([' ', '\t', '\n', ',', '.', ';'])
        && !tex.ends_with([' ', '\t', '\n', ',', '.'])
        && scanner
            .peek_char_at(end + 1)
            .is_none_or(|after| !after.is_alphanumeric() && !"$%&*+-/<=>\\_|~".contains(after));
    OrgObject::Math { tex, is_display: false }.with_end(end + 1).filter(|_| is_math)
}

/// Parses an export snippet such as `@@html:<br>@@`.
fn parse_snippet<'t>(scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
    let rest = scanner.text[offset..].strip_prefix("@@")?;
    let length = rest.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'-').count();
    if length == 0 || !rest[length..].starts_with(':') {
        return None;
    }
    let start = offset + "@@".len() + length + 1;
    let end = scanner.find_delimiter("@@", start)?;
    OrgObject::Snippet { back_end: &rest[..length], text: &scanner.text[start..end] }.with_end(end + 2)
}

fn parse_macro_call<'t>(scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
    let rest = scanner.text[offset..]
        .strip_prefix("{{{")
        .filter(|call| call.starts_with(|first: char| first.is_ascii_alphabetic()))?;
    let name_end = offset
        + 3
        + rest.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)).count();
    let end = if scanner.peek_char_at(name_end) == Some('(') {
        scanner.find_delimiter(")}}}", name_end)? + 1
    } else {
        name_end
    };
    OrgObject::Macro(&scanner.text[offset + 3..end])
        .with_end(end + 3)
        .filter(|_| scanner.text[end..].starts_with("}}}"))
}

fn parse_target<'t>(scanner: &InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
    for (opening, closing) in [("<<<", ">>>"), ("<<", ">>")] {
        let Some(rest) = scanner.get_lookahead_text(offset).strip_prefix(opening) else { continue };
        let name = &rest[..rest.find(['<', '>', '\n'])?];
        if !name.is_empty() && name == name.trim() && rest[name.len()..].starts_with(closing) {
            return OrgObject::Target { name, is_visible: opening.len() == 3 }
                .with_end(offset + name.len() + 2 * opening.len());
        }
    }
    None
}

/// Parses inline source such as `src_sh[:exports code]{ls}`, or a call such as `call_square(4)`, which exports only
/// its result.
fn parse_inline_code<'t>(scanner: &mut InlineScanner<'t>, offset: usize) -> Option<ObjectMatch<'t>> {
    let text = scanner.text;
    let is_call = text[offset..].starts_with("call_");
    let rest = scanner.get_lookahead_text(offset).strip_prefix(if is_call { "call_" } else { "src_" })?;
    let name = &rest[..rest.find([' ', '\t', '\n', '[', '{', '('])?];
    let name_end = offset + scanner.get_lookahead_text(offset).len() - rest.len() + name.len();
    let mut start = name_end;
    if scanner.peek_char_at(start) == Some('[') {
        start = scanner.find_closing_bracket(start)? + 1;
    }
    if name.is_empty() || scanner.peek_char_at(start) != Some(if is_call { '(' } else { '{' }) {
        return None;
    }
    let close = scanner.find_closing_bracket(start)?;
    let mut end = close + 1;
    let mut arguments = text[name_end..start].trim_matches(['[', ']']);
    if is_call && scanner.peek_char_at(end) == Some('[') {
        let after = scanner.find_closing_bracket(end)?;
        (arguments, end) = (&text[end + 1..after], after + 1);
    }
    let has_results = text[end..].trim_start().starts_with("{{{results(");
    if has_results && matches!(parse_argument(arguments, "exports").as_deref(), Some("none" | "code")) {
        end = scanner.find_delimiter(")}}}", end).map_or(end, |results_end| results_end + ")}}}".len());
    }
    let source = OrgObject::Source { language: name, arguments, code: &text[start + 1..close], has_results };
    if is_call { OrgObject::Ignored.with_end(end) } else { source.with_end(end) }
}
