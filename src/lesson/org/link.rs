//! Parses and exports Org links. Their targets are resolved after all pages are parsed.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::OrgExporter;
use super::inline::{ObjectMatch, OrgObject};
use super::scanner::InlineScanner;
use crate::base::paths::has_extension;
use crate::lesson::node::{AnchorName, Hyperlink, LinkReference, Node, ProseImage, Tag, collapse_whitespace};
use crate::lesson::publishable::IMAGE_EXTENSIONS;

/// The link schemes that are recognized without square brackets.
const SCHEMES: [&str; 6] = ["https:", "http:", "ftp:", "mailto:", "news:", "file:"];

/// Additional link schemes that only Emacs can open.
const EMACS_SCHEMES: [&str; 14] = [
    "shell:",
    "elisp:",
    "help:",
    "info:",
    "man:",
    "irc:",
    "gnus:",
    "bbdb:",
    "docview:",
    "rmail:",
    "mhe:",
    "eww:",
    "attachment:",
    "javascript:",
];

fn starts_with_scheme(text: &str) -> bool {
    SCHEMES.iter().any(|scheme| text.starts_with(scheme))
}

impl OrgExporter<'_> {
    pub(super) fn parse_bracket_link<'t>(
        &self,
        scanner: &mut InlineScanner<'t>,
        offset: usize,
    ) -> Option<ObjectMatch<'t>> {
        let rest = scanner.get_lookahead_text(offset).strip_prefix("[[")?;
        let is_unescaped = |&(offset, _): &(usize, &str)| !rest[..offset].ends_with('\\');
        let (length, _) =
            rest.match_indices(['[', ']']).find(is_unescaped).filter(|&(length, _)| length > 0)?;
        let (path, after) = rest.split_at(length);
        let path_end = offset + 2 + length;
        if after.starts_with("]]") {
            return OrgObject::Link { path, description: None, is_bracketed: true }.with_end(path_end + 2);
        }
        after.strip_prefix("][")?;
        let first_character = scanner.peek_char_at(path_end + 2)?;
        let end = scanner.find_delimiter("]]", path_end + 2 + first_character.len_utf8())?;
        let description = Some(&scanner.text[path_end + 2..end]);
        OrgObject::Link { path, description, is_bracketed: true }.with_end(end + 2)
    }

    pub(super) fn parse_angle_link<'t>(
        &self,
        scanner: &InlineScanner<'t>,
        offset: usize,
    ) -> Option<ObjectMatch<'t>> {
        let rest = Some(scanner.get_lookahead_text(offset + 1)).filter(|rest| starts_with_scheme(rest))?;
        let (path, _) = rest.split_once('>')?;
        OrgObject::Link { path, description: None, is_bracketed: false }.with_end(offset + path.len() + 2)
    }

    pub(super) fn parse_plain_link<'t>(
        &self,
        scanner: &InlineScanner<'t>,
        offset: usize,
    ) -> Option<ObjectMatch<'t>> {
        // A URL includes only balanced parentheses, and never ends with other punctuation.
        static URL: LazyLock<Regex> = LazyLock::new(|| {
            let letter = r"[^\[\]\s()<>]";
            let pair = format!(r"\((?:{letter}|\({letter}*\))*\)");
            let pattern = format!(r"^[a-z]+:(?:{letter}|{pair})+(?:[\pL\pN\pM/]|{pair})");
            Regex::new(&pattern).expect("the pattern is valid")
        });
        if self.is_in_link || !starts_with_scheme(&scanner.text[offset..]) {
            return None;
        }
        let path = URL.find(scanner.get_lookahead_text(offset))?.as_str();
        OrgObject::Link { path, description: None, is_bracketed: false }.with_end(offset + path.len())
    }

    pub(super) fn export_link(&mut self, path: &str, description: Option<&str>, is_bracketed: bool) {
        let line = self.builder.line;
        let path = match is_bracketed {
            true => {
                self.expand_abbreviation(collapse_whitespace(path).replace("\\[", "[").replace("\\]", "]"))
            }
            false => path.lines().map(str::trim).collect(),
        };
        let reference = parse_path(&path);
        if description.is_none() && is_image(&reference) {
            return self.export_image(reference);
        }
        let default_text = if reference.name.is_none() { reference.url.clone() } else { String::new() };
        self.builder.open_tag(Tag::from_link(Hyperlink { reference, ..Hyperlink::new("", line) }));
        match description {
            Some(text) if starts_with_scheme(text) && !text.contains(' ') && is_image(&parse_path(text)) => {
                self.export_image(parse_path(text));
            }
            Some(text) => {
                let was_in_link = std::mem::replace(&mut self.is_in_link, true);
                self.export_inline(text, line);
                self.is_in_link = was_in_link;
            }
            // A link to a named anchor stays empty, and gets the anchor's label when it is resolved.
            None => self.builder.push_text(&default_text),
        }
        self.builder.close_tag();
    }

    fn export_image(&mut self, reference: LinkReference) {
        let link = Hyperlink { reference, ..Hyperlink::new("", self.builder.line) };
        self.builder.push(Node::Image(Box::new(ProseImage::new(link, String::new()))));
    }

    /// Expands a link abbreviation defined by `#+LINK: name https://example.org/%s`.
    fn expand_abbreviation(&self, path: String) -> String {
        let (name, tag) = path.split_once(':').unwrap_or((&path, ""));
        let tag = tag.trim_prefix(':');
        match self.settings.link_abbreviations.get(name) {
            Some(pattern) if pattern.contains("%s") => pattern.replacen("%s", tag, 1),
            Some(pattern) if pattern.contains("%h") => {
                let encoded = percent_encoding::utf8_percent_encode(tag, percent_encoding::NON_ALPHANUMERIC);
                pattern.replacen("%h", &encoded.to_string(), 1)
            }
            Some(pattern) => format!("{pattern}{tag}"),
            None => path,
        }
    }
}

fn parse_path(path: &str) -> LinkReference {
    let from_url = |url: &str| LinkReference { url: url.into(), name: None };
    let file = ["file:", "file+sys:", "file+emacs:"].iter().find_map(|scheme| path.strip_prefix(scheme));
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| path.starts_with(start));
    if let Some(file) = file.or(is_path.then_some(path)) {
        return match file.split_once("::") {
            // A line number cannot be linked to in a page.
            Some((file, search)) if search.parse::<usize>().is_ok() => from_url(file),
            Some((file, search)) => LinkReference { url: file.into(), name: Some(parse_anchor_name(search)) },
            None => from_url(file),
        };
    }
    if let Some(id) = path.strip_prefix("id:") {
        return LinkReference { url: String::new(), name: Some(AnchorName::Id(id.into())) };
    }
    if let Some(doi) = path.strip_prefix("doi:") {
        return from_url(&format!("https://doi.org/{doi}"));
    }
    let is_url = starts_with_scheme(path)
        || path.contains("://")
        || EMACS_SCHEMES.iter().any(|scheme| path.starts_with(scheme));
    let is_image_file = !path.starts_with(['*', '#']) && is_image(&from_url(path));
    if is_url || is_image_file {
        return from_url(path);
    }
    LinkReference { url: String::new(), name: Some(parse_anchor_name(path)) }
}

fn parse_anchor_name(search: &str) -> AnchorName {
    if let Some(title) = search.strip_prefix('*') {
        AnchorName::Heading(normalize_heading(title))
    } else if let Some(id) = search.strip_prefix('#') {
        AnchorName::Fragment(id.into())
    } else {
        AnchorName::Target(collapse_whitespace(search))
    }
}

fn is_image(link: &LinkReference) -> bool {
    let path = link.url.split(['?', '#']).next().unwrap_or_default();
    link.name.is_none() && has_extension(Path::new(path), &IMAGE_EXTENSIONS)
}

/// Normalizes a heading's title for link matching, removing any statistics cookie.
pub fn normalize_heading(title: &str) -> String {
    let words =
        title.split_ascii_whitespace().filter(|word| measure_statistics_cookie(word) != Some(word.len()));
    words.collect::<Vec<_>>().join(" ")
}

/// Returns the length in bytes of the statistics cookie, such as `[2/3]` or `[67%]`, that `text` starts with.
pub fn measure_statistics_cookie(text: &str) -> Option<usize> {
    let is_digit = |character: char| character.is_ascii_digit();
    let rest = text.strip_prefix('[')?.trim_start_matches(is_digit).strip_prefix(['/', '%'])?;
    Some(text.len() - rest.trim_start_matches(is_digit).strip_prefix(']')?.len())
}
