//! Finds text that resembles a link but does not parse as a Markdown link.

use comrak::Arena;
use comrak::nodes::NodeValue;

use super::{build_options, is_paragraph};

/// Returns the lines that have an unparsed `[label](path)`, or a list item with brackets and no link.
pub fn find_broken_link_lines(text: &str) -> Vec<usize> {
    let arena = Arena::new();
    let root = comrak::parse_document(&arena, text, &build_options());
    let mut lines = Vec::new();
    for paragraph in root.descendants().filter(|&node| is_paragraph(node)) {
        let needs_link = paragraph.parent().is_some_and(is_item) && !paragraph.descendants().any(is_link);
        for node in paragraph.descendants() {
            let data = node.data();
            let NodeValue::Text(literal) = &data.value else { continue };
            let is_broken = literal.contains("](") || (needs_link && literal.contains(['[', ']']));
            if is_broken && !node.ancestors().any(is_link) {
                lines.push(data.sourcepos.start.line.max(1));
            }
        }
    }
    lines.dedup();
    lines
}

fn is_item(node: comrak::Node) -> bool {
    matches!(node.data().value, NodeValue::Item(_) | NodeValue::TaskItem(_))
}

fn is_link(node: comrak::Node) -> bool {
    matches!(node.data().value, NodeValue::Link(_))
}
