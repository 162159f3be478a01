//! Post-processing of comrak's inline nodes.

use std::sync::LazyLock;

use comrak::nodes::{NodeMath, NodeValue};
use regex::Regex;

/// Returns the text inside `node`, without markup.
pub fn collect_text(node: comrak::Node) -> String {
    let mut output = String::new();
    for inner in node.descendants() {
        match &inner.data().value {
            NodeValue::Text(text) => output += text,
            NodeValue::Code(code) => output += &code.literal,
            NodeValue::Math(math) => output += &math.literal,
            NodeValue::SoftBreak | NodeValue::LineBreak => output.push(' '),
            _ => {}
        }
    }
    output
}

/// Removes a trailing `{#id}` from a heading and returns the id. Other braces remain text.
pub fn take_heading_id(heading: comrak::Node) -> Option<String> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\s*\{\s*#([\w:.-]+)(\s+(\.[\w-]+|[\w-]+=[^\s{}]+))*\s*\}$")
            .expect("the pattern is valid")
    });
    let mut last = heading.last_child()?.data_mut();
    let NodeValue::Text(text) = &mut last.value else { return None };
    if !text.ends_with('}') {
        return None;
    }
    let captures = ID.captures(text)?;
    let (id, retained_length) = (captures[1].to_owned(), text.len() - captures[0].len());
    text.to_mut().truncate(retained_length);
    Some(id)
}

/// Returns whether the dollar signs belong to prices or shell variables, as in `$5 to 10$` and `$HOME/$USER`.
pub fn is_literal_dollar(math: &NodeMath, node: comrak::Node) -> bool {
    if !math.dollar_math || math.display_math || math.literal.contains('\\') {
        return false;
    }
    let tex = &math.literal;
    let starts_word = |next: comrak::Node| matches!(&next.data().value, NodeValue::Text(text) if text.starts_with(char::is_alphanumeric));
    let starts_variable = node.next_sibling().is_some_and(starts_word)
        && tex.ends_with(['/', ':', '-', '=', ',', '.', '(', '"']);
    let is_word = |word: &str| word.len() > 1 && word.chars().all(char::is_alphabetic);
    let has_inner_word = tex.split(' ').rev().skip(1).any(is_word);
    let is_amount = tex.starts_with(|first: char| first.is_ascii_digit())
        && !tex.contains(['=', '+', '^', '_', '<', '>']);
    starts_variable || (is_amount && has_inner_word)
}
