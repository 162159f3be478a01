//! Metadata removal for SVG. The document is serialized again with only the elements and attributes that a browser
//! renders.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD_INDIFFERENT};
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use roxmltree::{Document, NS_XML_URI, Node, ParsingOptions};

use super::signature::strip_binary;
use crate::base::limits;
use crate::lesson::links::is_web_url;

const SVG_NAMESPACE: &str = "http://www.w3.org/2000/svg";
const XLINK_NAMESPACE: &str = "http://www.w3.org/1999/xlink";

/// The namespaces that browsers render. Editors store private data, such as file names, in other namespaces.
const RENDERED_NAMESPACES: [&str; 3] =
    [SVG_NAMESPACE, "http://www.w3.org/1999/xhtml", "http://www.w3.org/1998/Math/MathML"];

/// Strips the metadata of the SVG in `bytes`. `depth` is the nesting depth of the element that embeds this
/// document, or 0 for a file.
pub fn strip_svg(bytes: &[u8], depth: usize) -> Result<Vec<u8>, String> {
    let text = decode_xml(bytes);
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document =
        Document::parse_with_options(&text, options).map_err(|error| format!("invalid XML: {error}"))?;
    let mut output = String::new();
    write_element(document.root_element(), depth, &mut output)?;
    Ok(output.into_bytes())
}

/// Decodes UTF-16 with a byte order mark, UTF-8, or else Latin-1.
fn decode_xml(bytes: &[u8]) -> String {
    match bytes {
        [0xff, 0xfe, units @ ..] => String::from_utf16le_lossy(units),
        [0xfe, 0xff, units @ ..] => String::from_utf16be_lossy(units),
        _ => String::from_utf8(bytes.into())
            .unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect()),
    }
}

fn write_element(element: Node, depth: usize, output: &mut String) -> Result<(), String> {
    limits::NESTING.check_amount(depth, "the element depth").map_err(|error| error.message)?;
    let (name, namespace) = (element.tag_name().name(), element.tag_name().namespace());
    let parent = element.parent_element();
    *output += &format!("<{name}");
    if parent.is_none_or(|parent| parent.tag_name().namespace() != namespace) {
        write_attribute("xmlns", namespace.unwrap_or(SVG_NAMESPACE), output);
    }
    if parent.is_none() {
        write_attribute("xmlns:xlink", XLINK_NAMESPACE, output);
    }
    for attribute in element.attributes() {
        let prefix = match (attribute.namespace(), attribute.name()) {
            // draw.io stores the editable diagram in `content`.
            (None, "content") | (Some(NS_XML_URI), "base") => continue,
            (None, _) => "",
            (Some(NS_XML_URI), _) => "xml:",
            (Some(XLINK_NAMESPACE), _) => "xlink:",
            (Some(_), _) => continue,
        };
        let value = match attribute.name() {
            "href" | "src" => strip_url(attribute.value(), depth)?,
            _ => strip_css_urls(attribute.value(), depth)?,
        };
        write_attribute(&format!("{prefix}{}", attribute.name()), &value, output);
    }
    output.push('>');
    for child in element.children() {
        if child.is_text() {
            let text = child.text().unwrap_or_default();
            *output += &escape_xml(&if name == "style" { strip_css_urls(text, depth)? } else { text.into() });
        } else if child.is_element() && is_rendered(child, parent.is_none()) {
            write_element(child, depth + 1, output)?;
        }
    }
    *output += &format!("</{name}>");
    Ok(())
}

/// Returns whether a browser renders `element`. A `title` inside a shape is a tooltip, but a `title` directly in
/// the root is metadata.
fn is_rendered(element: Node, is_child_of_root: bool) -> bool {
    let name = element.tag_name().name();
    let is_metadata = name == "metadata" || name == "desc" || (is_child_of_root && name == "title");
    !is_metadata && element.tag_name().namespace().is_none_or(|uri| RENDERED_NAMESPACES.contains(&uri))
}

fn write_attribute(name: &str, value: &str, output: &mut String) {
    *output += &format!(" {name}=\"{}\"", escape_xml(value).replace('"', "&quot;"));
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Strips an embedded image, and replaces a local path, which no published SVG can load, with an empty string.
fn strip_url(url: &str, depth: usize) -> Result<String, String> {
    let url = url.trim();
    let Some((header, payload)) = url.strip_prefix("data:").and_then(|data| data.split_once(',')) else {
        return Ok(if url.starts_with('#') || is_web_url(url) { url.into() } else { String::new() });
    };
    let media_type = header.split(';').next().unwrap_or_default().to_ascii_lowercase();
    let mut bytes: Vec<u8> = percent_decode_str(payload).collect();
    if header.ends_with(";base64") {
        bytes.retain(|byte| !byte.is_ascii_whitespace());
        bytes = STANDARD_NO_PAD_INDIFFERENT
            .decode(bytes)
            .map_err(|error| format!("invalid data URL: {error}"))?;
    }
    let stripped =
        if media_type == "image/svg+xml" { strip_svg(&bytes, depth + 1) } else { strip_binary(&bytes) };
    match stripped {
        Ok(stripped) => Ok(format!("data:{media_type};base64,{}", STANDARD.encode(stripped))),
        Err(cause) if media_type.starts_with("image/") => Err(format!("embedded {media_type}: {cause}")),
        // Other data, such as a font, is retained.
        Err(_) => Ok(url.into()),
    }
}

/// Removes the comments of `css`, and applies [`strip_url`] to each `url()`.
fn strip_css_urls(css: &str, depth: usize) -> Result<String, String> {
    static COMMENT_OR_URL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)/\*.*?\*/|url\(\s*(?:"([^"]*)"|'([^']*)'|([^)]*))\s*\)"#)
            .expect("the pattern is valid")
    });
    let mut first_error = None;
    let stripped = COMMENT_OR_URL.replace_all(css, |captures: &Captures| {
        let Some(url) = captures.iter().skip(1).flatten().next() else { return String::new() };
        match strip_url(url.as_str(), depth) {
            Ok(stripped_url) if stripped_url == url.as_str() => captures[0].to_owned(),
            Ok(stripped_url) => format!("url({stripped_url})"),
            Err(error) => first_error.get_or_insert(error).clone(),
        }
    });
    first_error.map_or(Ok(stripped.into()), Err)
}
