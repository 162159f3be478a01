//! Source rewrites that are applied before the text is parsed again. Every rewrite preserves line numbers.

use std::ops::Range;
use std::sync::LazyLock;

use comrak::nodes::NodeValue;
use regex::Regex;

use crate::base::diagnostic::Diagnostic;
use crate::lesson::document::Document;
use crate::lesson::html;

/// The replacement text for a byte range.
struct Replacement {
    bytes: Range<usize>,
    text: String,
}

/// Returns `text`, whose syntax tree is `root`, with multi-block comments removed and MkDocs' `!!! note` converted
/// to a GitHub alert. Returns `None` if it has neither. Warnings about comments are added to `document`.
pub fn rewrite_source(text: &str, root: comrak::Node, document: &mut Document) -> Option<String> {
    if !text.contains("<!--") && !text.contains("!!! ") {
        return None;
    }
    let line_starts: Vec<usize> =
        [0].into_iter().chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect();
    let get_line_offset =
        |line: usize| line_starts.get(line.saturating_sub(1)).copied().unwrap_or(text.len());
    let mut rewritten = String::new();
    let mut copied_offset = 0;
    // Footnote nodes are not in source order.
    let mut nodes: Vec<comrak::Node> = root.descendants().collect();
    nodes.sort_by_key(|node| node.data().sourcepos.start.line);
    let mut unmatched_lines = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let data = node.data();
        let first_line = data.sourcepos.start.line;
        if get_line_offset(first_line) < copied_offset && data.value.block() {
            continue;
        }
        let replacement = if let NodeValue::HtmlBlock(block) = &data.value
            && let Some(offset) = html::find_unclosed_comment(&block.literal)
        {
            let line = first_line + block.literal[..offset].matches('\n').count();
            let rest_of_line = block.literal[offset..].lines().next().unwrap_or_default();
            let removal = remove_comment(text, get_line_offset(line), rest_of_line);
            if removal.as_ref().is_some_and(|removal| !text[removal.bytes.clone()].ends_with("-->")) {
                let warning = Diagnostic::warning("unclosed HTML comment: the rest of the file is omitted");
                document.report_diagnostic(0, line, warning.help("end it with `-->`"));
            }
            removal
        } else if matches!(data.value, NodeValue::Paragraph) {
            quote_admonition(text, get_line_offset(first_line))
        } else if let Some(start) =
            find_in_text_node(node, "<!--", text, get_line_offset).filter(|&start| start >= copied_offset)
        {
            // CommonMark parses a comment that starts inside a paragraph and ends outside the paragraph as text.
            let mut candidates = nodes[index + 1..].iter().take_while(|node| !has_comment_opening(node));
            let end = candidates.find_map(|node| find_in_text_node(node, "-->", text, get_line_offset));
            let end = end.filter(|&end| end > start);
            if end.is_some() {
                let warning = Diagnostic::warning("inline HTML comment crosses a paragraph boundary");
                let help = "the site omits it, but GitHub displays it; put `<!--` at the start of a line";
                document.report_diagnostic(0, first_line, warning.help(help));
            } else {
                unmatched_lines.push(first_line);
            }
            end.map(|end| blank_range(text, start..end + "-->".len()))
        } else {
            None
        };
        if let Some(Replacement { bytes, text: replacement }) = replacement {
            rewritten += &text[copied_offset..bytes.start];
            rewritten += &replacement;
            copied_offset = bytes.end;
        }
    }
    if copied_offset > 0 {
        return Some(rewritten + &text[copied_offset..]);
    }
    for line in unmatched_lines {
        let warning =
            Diagnostic::warning("this `<!--` has no matching `-->`, so the text after it is published");
        document.report_diagnostic(
            0,
            line,
            warning.help("end the comment with `-->`, or write `\\<!--` to display it"),
        );
    }
    None
}

fn has_comment_opening(node: comrak::Node) -> bool {
    match &node.data().value {
        NodeValue::Text(literal) => literal.contains("<!--"),
        NodeValue::HtmlInline(literal) => literal.contains("<!--"),
        NodeValue::HtmlBlock(block) => block.literal.contains("<!--"),
        _ => false,
    }
}

/// Returns the byte offset in `text` of the first unescaped `delimiter` in `node`; `None` unless `node` is a text
/// node.
fn find_in_text_node(
    node: comrak::Node,
    delimiter: &str,
    text: &str,
    get_line_offset: impl Fn(usize) -> usize,
) -> Option<usize> {
    let data = node.data();
    if !matches!(&data.value, NodeValue::Text(literal) if literal.contains(delimiter)) {
        return None;
    }
    let [start, end] = [data.sourcepos.start, data.sourcepos.end]
        .map(|position| get_line_offset(position.line) + position.column);
    let start = text.floor_char_boundary(start.saturating_sub(1));
    let offsets = text.get(start..text.ceil_char_boundary(end))?.match_indices(delimiter);
    offsets.map(|(offset, _)| start + offset).find(|&offset| !text[..offset].ends_with('\\'))
}

/// Builds a replacement that retains only the line breaks of `bytes`.
fn blank_range(text: &str, bytes: Range<usize>) -> Replacement {
    Replacement { text: "\n".repeat(text[bytes.clone()].matches('\n').count()), bytes }
}

/// Blanks a comment through its `-->`. A blank line can end an HTML block inside a comment, but browsers hide the
/// whole comment.
fn remove_comment(text: &str, line_start: usize, rest_of_line: &str) -> Option<Replacement> {
    let line = text[line_start..].lines().next()?;
    let start = line_start + line.rfind(rest_of_line.trim_end()).or_else(|| line.find("<!--"))?;
    let end = text[start..].find("-->").map_or(text.len(), |offset| start + offset + "-->".len());
    Some(blank_range(text, start..end))
}

fn quote_admonition(text: &str, start: usize) -> Option<Replacement> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^!!! ([\w-]+)(?: +"(.*)")? *\n"#).expect("the pattern is valid"));
    let opening = OPENING.captures(&text[start..])?;
    let mut quoted = format!("> [!{}] {}\n", &opening[1], opening.get(2).map_or("", |title| title.as_str()));
    let mut end = start + opening[0].len();
    let mut blank_lines = 0;
    let mut scanned = end;
    for line in text[end..].split_inclusive('\n') {
        scanned += line.len();
        if line.trim().is_empty() {
            blank_lines += 1;
        } else if let Some(content) = line.strip_prefix("    ").or(line.strip_prefix('\t')) {
            quoted += &">\n".repeat(std::mem::take(&mut blank_lines));
            quoted += "> ";
            quoted += content;
            end = scanned;
        } else {
            break;
        }
    }
    Some(Replacement { bytes: start..end, text: quoted })
}
