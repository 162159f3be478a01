//! An SVG file's elements by id, the allowlist of elements, and errors that name a line.

use std::collections::HashMap;
use std::fmt::Display;

use roxmltree::Node;

use super::css::syntax::is_listed;
use crate::base::diagnostic::{Diagnostic, Result};

const SVG_NAMESPACE: &str = "http://www.w3.org/2000/svg";
const XLINK_NAMESPACE: &str = "http://www.w3.org/1999/xlink";

/// Elements that are not rendered directly. The last four are Inkscape's, as saved without their namespace.
const NON_RENDERING_ELEMENTS: &str = "clipPath color-profile cursor defs desc filter font font-face linearGradient marker
    mask metadata pattern radialGradient script stop style symbol title view namedview grid path-effect perspective";
const ANIMATION_ELEMENTS: &str = "animate animateMotion animateTransform set";

/// A source location: `line_offset` lines after the start of the element at `byte_offset`.
#[derive(Clone, Copy)]
pub struct SvgLocation {
    byte_offset: usize,
    pub line_offset: usize,
}

impl SvgLocation {
    pub fn from_node(node: Node) -> Self {
        Self { byte_offset: node.range().start, line_offset: 0 }
    }
}

pub struct SvgDocument<'a> {
    pub name: &'a str,
    pub root: Node<'a, 'a>,
    elements_by_id: HashMap<&'a str, Node<'a, 'a>>,
}

impl<'a> SvgDocument<'a> {
    pub fn new(name: &'a str, root: Node<'a, 'a>) -> Self {
        // Iterate in reverse, so that the first element with a duplicate id takes precedence.
        let named = root.descendants().rev().filter_map(|node| Some((get_attribute(node, "id")?, node)));
        Self { name, root, elements_by_id: named.collect() }
    }

    /// Returns the element with `id`, if its tag is in the space-separated `tags`.
    pub fn find_element(&self, id: &str, tags: &str) -> Option<Node<'a, 'a>> {
        self.elements_by_id.get(id).copied().filter(|&element| is_listed(get_tag(element), tags))
    }

    /// Returns the element that `element`'s `href` refers to.
    pub fn resolve_href(&self, element: Node) -> Result<Option<Node<'a, 'a>>> {
        let href = get_attribute(element, "href").or(element.attribute((XLINK_NAMESPACE, "href")));
        let Some(href) = href.map(str::trim).filter(|href| !href.is_empty()) else { return Ok(None) };
        let Some(fragment) = href.strip_prefix('#') else {
            let construct = format!("a <{}> that references an external file", get_tag(element));
            return Err(self
                .make_unsupported_error(element, construct)
                .help("copy the element into this file: external references are not loaded"));
        };
        Ok(self
            .elements_by_id
            .get(&*percent_encoding::percent_decode_str(fragment).decode_utf8_lossy())
            .copied())
    }

    /// Rejects animations, which have no single outline.
    pub fn check_static(&self) -> Result<()> {
        let animation = self.root.descendants().find(|&node| is_listed(get_tag(node), ANIMATION_ELEMENTS));
        animation.map_or(Ok(()), |element| Err(self.reject_element(element)))
    }

    /// Rejects a link whose content Chromium omits and other browsers draw.
    pub fn check_link(&self, element: Node) -> Result<()> {
        let parent_tag = element.parent_element().map_or("", get_tag);
        let has_several_children = || element.children().filter(|&child| is_rendered(child)).nth(1).is_some();
        if get_tag(element) == "a" && (parent_tag == "a" || parent_tag == "switch" && has_several_children())
        {
            let error =
                self.make_unsupported_error(element, format_args!("an <a> directly inside a <{parent_tag}>"));
            return Err(error.help("replace it with a <g>"));
        }
        Ok(())
    }

    pub fn reject_element(&self, element: Node) -> Diagnostic {
        let tag = get_tag(element);
        let help = match tag {
            "text" | "flowRoot" => {
                "convert the text to paths: Object to Path in Inkscape, or Outline Text in Figma's export"
            }
            "image" => "vectorize the image, or bind it with `@texture`",
            "filter" => "remove the filter; a shader can compute a blur or a shadow from the distance",
            "pattern" => "use a solid fill, or convert the pattern to paths",
            _ if is_listed(tag, ANIMATION_ELEMENTS) => {
                "remove the animation, and animate the shape's parts in the shader"
            }
            _ => "remove the element, or convert it to paths",
        };
        self.make_unsupported_error(element, format_args!("a <{tag}>")).help(help)
    }

    pub fn make_unsupported_error(&self, element: Node, construct: impl Display) -> Diagnostic {
        self.reject_at(SvgLocation::from_node(element), construct)
    }

    pub fn reject_at(&self, location: SvgLocation, construct: impl Display) -> Diagnostic {
        self.report_at(location, format_args!("{construct}, which is not supported"))
    }

    /// Returns the error "FILE:LINE has `description`".
    pub fn report_at(&self, location: SvgLocation, description: impl Display) -> Diagnostic {
        let line = self.root.document().text_pos_at(location.byte_offset).row as usize + location.line_offset;
        Diagnostic::error(format!("{}:{line} has {description}", self.name))
    }
}

/// Returns the tag of an SVG element, or an empty string for any other node.
pub fn get_tag<'a>(node: Node<'a, 'a>) -> &'a str {
    let tag = node.tag_name();
    if tag.namespace().is_none_or(|namespace| namespace == SVG_NAMESPACE) { tag.name() } else { "" }
}

/// Returns the attribute `name` that has no namespace prefix.
pub fn get_attribute<'a>(element: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let mut attributes = element.attributes().filter(|attribute| attribute.namespace().is_none());
    attributes.find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

/// Whether `node` is rendered directly, without a reference to it.
pub fn is_rendered(node: Node) -> bool {
    is_switch_candidate(node) && !is_listed(get_tag(node), NON_RENDERING_ELEMENTS)
}

/// Whether a `<switch>` can select `node`, in an English locale with no extensions.
pub fn is_switch_candidate(node: Node) -> bool {
    let tag = get_tag(node);
    if tag.is_empty()
        || is_listed(tag, NON_RENDERING_ELEMENTS) && !is_listed(tag, "clipPath defs mask pattern symbol")
    {
        return false;
    }
    let is_english =
        |language: &str| language.trim().split('-').next().is_some_and(|code| is_listed(code, "en"));
    let is_browser_extension =
        |url: &str| is_listed(url, "http://www.w3.org/1999/xhtml http://www.w3.org/1998/Math/MathML");
    get_attribute(node, "systemLanguage").is_none_or(|languages| languages.split(',').any(is_english))
        && get_attribute(node, "requiredExtensions")
            .is_none_or(|urls| urls.split(' ').all(is_browser_extension))
}
