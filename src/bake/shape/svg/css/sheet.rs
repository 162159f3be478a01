//! Collects the declarations that apply to each element, from attributes and style sheets.

use std::collections::HashMap;
use std::rc::Rc;

use roxmltree::{Node, NodeId};

use super::properties::{PropertySupport, classify_declaration, is_presentation_attribute};
use super::selector::{Specificity, match_selector};
use super::syntax::{
    find_top_level_char, is_listed, split_at_first, split_identifier, split_list, strip_comments,
};
use crate::bake::shape::svg::document::{SvgDocument, SvgLocation};
use crate::base::deadline::Deadline;
use crate::base::diagnostic::Result;
use crate::base::limits;

/// At-rules that contain no declarations for elements. A browser loads no `@import` for an image.
const IGNORED_AT_RULES: &str =
    "charset font-face import keyframes -webkit-keyframes -moz-keyframes -o-keyframes
    -ms-keyframes namespace page";

pub struct CssDeclaration {
    /// The property name, in lowercase unless it is a custom property.
    pub name: String,
    pub value: String,
    pub is_attribute: bool,
    pub is_important: bool,
    pub is_supported: bool,
    pub location: SvgLocation,
}

/// Each element's declarations, from the highest priority to the lowest.
type DeclarationTable = HashMap<NodeId, Rc<[Rc<CssDeclaration>]>>;

struct StyleRule {
    selector: String,
    declarations: Rc<[Rc<CssDeclaration>]>,
    location: SvgLocation,
}

/// The rules of all of a file's `<style>` elements, and the elements that they match.
pub struct StyleSheet<'a> {
    document: &'a SvgDocument<'a>,
    deadline: Deadline,
    /// The style rules, in source order.
    rules: Vec<StyleRule>,
    /// Declaration tables keyed by scope root. Selectors match the content of a `<use>` as a separate tree.
    tables: HashMap<NodeId, DeclarationTable>,
    declaration_count: usize,
}

impl CssDeclaration {
    pub fn from_attribute(name: &str, value: &str, element: Node) -> Self {
        Self {
            name: name.into(),
            value: strip_comments(value).trim().into(),
            is_attribute: true,
            is_important: false,
            is_supported: true,
            location: SvgLocation::from_node(element),
        }
    }
}

impl<'a> StyleSheet<'a> {
    /// Parses the style sheets of `document`, and matches them in the scope of its root.
    pub fn parse(document: &'a SvgDocument<'a>, deadline: Deadline) -> Result<Self> {
        let mut sheet =
            Self { document, deadline, rules: Vec::new(), tables: HashMap::new(), declaration_count: 0 };
        for style in document.root.descendants().filter(|node| node.tag_name().name() == "style") {
            if style.attribute("type").is_none_or(|mime| mime.is_empty() || is_listed(mime, "text/css")) {
                let text: String =
                    style.children().filter(Node::is_text).filter_map(|child| child.text()).collect();
                let media = style.attribute("media").unwrap_or("all");
                sheet.parse_media_block(media, &strip_comments(&text), SvgLocation::from_node(style), 0)?;
            }
        }
        sheet.match_scope(document.root)?;
        Ok(sheet)
    }

    /// Returns the declarations of `element`. [`Self::match_scope`] must have been called for `scope_root`.
    pub fn get_declarations(&self, element: Node, scope_root: Node) -> Rc<[Rc<CssDeclaration>]> {
        Rc::clone(&self.tables[&scope_root.id()][&element.id()])
    }

    /// Matches the rules against the tree at `scope_root`, and caches the result in `tables`.
    pub fn match_scope(&mut self, scope_root: Node) -> Result<()> {
        if self.tables.contains_key(&scope_root.id()) {
            return Ok(());
        }
        let mut matches: HashMap<NodeId, Vec<(Specificity, &StyleRule)>> = HashMap::new();
        for rule @ StyleRule { selector, .. } in &self.rules {
            self.deadline.check_expiry()?;
            let (specificity, elements) = match_selector(selector, scope_root).ok_or_else(|| {
                let error = self.document.reject_at(rule.location, format_args!("the selector `{selector}`"));
                error.help("select the elements by class or id")
            })?;
            self.declaration_count += elements.len() * rule.declarations.len();
            limits::MATCHED_DECLARATIONS.check_amount(self.declaration_count, self.document.name)?;
            for element in elements {
                matches.entry(element).or_default().push((specificity, rule));
            }
        }
        let mut table = DeclarationTable::new();
        for element in scope_root.descendants().filter(Node::is_element) {
            self.deadline.check_expiry()?;
            let attributes = element.attributes().filter(|attribute| attribute.namespace().is_none());
            let mut declarations: Vec<Rc<CssDeclaration>> = attributes
                .filter(|attribute| is_presentation_attribute(attribute.name()))
                .map(|attribute| {
                    Rc::new(CssDeclaration::from_attribute(attribute.name(), attribute.value(), element))
                })
                .collect();
            let mut rules = matches.remove(&element.id()).unwrap_or_default();
            rules.sort_by_key(|&(specificity, _)| specificity);
            declarations.extend(rules.into_iter().flat_map(|(_, rule)| rule.declarations.iter().cloned()));
            let inline_style = strip_comments(element.attribute("style").unwrap_or_default());
            declarations.extend(parse_declarations(&inline_style, SvgLocation::from_node(element)));
            declarations.sort_by_key(|declaration| declaration.is_important);
            table.insert(element.id(), declarations.into_iter().rev().collect());
        }
        self.tables.insert(scope_root.id(), table);
        Ok(())
    }

    fn parse_media_block(
        &mut self,
        query: &str,
        rules: &str,
        location: SvgLocation,
        depth: usize,
    ) -> Result<()> {
        limits::NESTING.check_amount(depth, self.document.name)?;
        match evaluate_media_query(query) {
            Some(true) => self.parse_rules(rules, location, depth + 1),
            Some(false) => Ok(()),
            None => Err(self
                .document
                .reject_at(location, format_args!("the media query `{}`", query.trim()))
                .help("a shape has no screen size or user preferences; move the rules out of the query")),
        }
    }

    fn parse_rules(&mut self, mut text: &str, mut location: SvgLocation, depth: usize) -> Result<()> {
        let advance =
            |location: &mut SvgLocation, text: &str| location.line_offset += text.matches('\n').count();
        loop {
            let rule = text.trim_start();
            advance(&mut location, &text[..text.len() - rule.len()]);
            let is_at_rule = rule.starts_with('@');
            let Some(end) =
                find_top_level_char(rule, |character| character == '{' || is_at_rule && character == ';')
            else {
                return Ok(());
            };
            let (prelude, rest) = (rule[..end].trim(), &rule[end + 1..]);
            let (block, rest) =
                if rule[end..].starts_with('{') { split_at_first(rest, '}') } else { ("", rest) };
            match prelude.strip_prefix('@').map(split_identifier) {
                None => self.add_rule(prelude, block, location)?,
                Some((name, query)) if is_listed(name, "media") => {
                    self.parse_media_block(query, block, location, depth)?
                }
                Some((name, _)) if is_listed(name, IGNORED_AT_RULES) => {}
                Some((name, _)) => {
                    let error = self.document.reject_at(location, format_args!("the CSS rule `@{name}`"));
                    return Err(error.help("move the declarations into plain rules"));
                }
            }
            advance(&mut location, &rule[..rule.len() - rest.len()]);
            text = rest;
        }
    }

    fn add_rule(&mut self, selectors: &str, block: &str, location: SvgLocation) -> Result<()> {
        if find_top_level_char(block, |character| character == '{').is_some() {
            let error = self.document.reject_at(location, format_args!("a rule nested in `{selectors}`"));
            return Err(error.help("write it as a top-level rule"));
        }
        let declarations: Rc<[_]> = parse_declarations(block, location).into();
        for selector in split_list(selectors, ",").into_iter().filter(|_| !declarations.is_empty()) {
            self.rules.push(StyleRule {
                selector: selector.into(),
                declarations: Rc::clone(&declarations),
                location,
            });
        }
        Ok(())
    }
}

/// Evaluates a media query list for a screen with default preferences. Returns `None` if it is unsupported.
fn evaluate_media_query(queries: &str) -> Option<bool> {
    let mut is_any_match = queries.trim().is_empty();
    for query in split_list(&queries.to_ascii_lowercase(), ",") {
        let mut is_match = true;
        for condition in query.split(" and ") {
            is_match &= match condition.replace(char::is_whitespace, "").as_str() {
                "all" | "screen" | "onlyscreen" | "(prefers-color-scheme:light)" => true,
                "(prefers-reduced-motion:no-preference)" => true,
                "print" | "(prefers-color-scheme:dark)" | "(forced-colors:active)" => false,
                "(prefers-reduced-motion)" | "(prefers-reduced-motion:reduce)" => false,
                _ => return None,
            };
        }
        is_any_match |= is_match;
    }
    Some(is_any_match)
}

/// Parses a declaration block, expands its shorthands, and omits properties that cannot affect the outline.
fn parse_declarations(block: &str, location: SvgLocation) -> Vec<Rc<CssDeclaration>> {
    let mut declarations = Vec::new();
    for (name, value) in split_list(block, ";").into_iter().filter_map(|text| text.split_once(':')) {
        let name = name.trim();
        let name = if name.starts_with("--") { name.into() } else { name.to_ascii_lowercase() };
        let (value, priority) = split_at_first(value, '!');
        let longhands = match name.strip_prefix("-webkit-").unwrap_or(&name) {
            "marker" => vec!["marker-start", "marker-mid", "marker-end"],
            "font" => vec!["font-size"],
            name => vec![name],
        };
        for name in longhands {
            let support = classify_declaration(name, value.trim());
            if support != PropertySupport::Ignored {
                declarations.push(Rc::new(CssDeclaration {
                    name: name.into(),
                    value: value.trim().into(),
                    is_attribute: false,
                    is_important: is_listed(priority.trim(), "important"),
                    is_supported: support == PropertySupport::Implemented,
                    location,
                }));
            }
        }
    }
    declarations
}
