//! Tests of in-memory lessons. Pages are compared in a compact format in which `tag(children)` is an element.

mod books;
mod equations;
mod fuzzing;
mod markdown;
mod org;
mod visibility;

use super::Lesson;
use super::node::{Hyperlink, LinkTarget, Node, Tag};
use crate::base::memory_assets::MemoryAssets;

/// Creates in-memory assets from `files`. `files[0]` is the opened file.
fn create_assets(files: &[(&str, &str)]) -> MemoryAssets {
    files.iter().fold(MemoryAssets::new(files[0].0), |assets, (name, text)| assets.with_file(name, text))
}

fn read_lesson(name: &str, text: &str) -> Lesson {
    Lesson::from_assets(&mut create_assets(&[(name, text)])).unwrap()
}

fn format_page(lesson: &Lesson, page: usize) -> String {
    format_nodes(lesson, &lesson.document.pages[page].nodes)
}

fn format_nodes(lesson: &Lesson, nodes: &[Node]) -> String {
    nodes.iter().map(|node| format_node(lesson, node)).collect()
}

fn format_node(lesson: &Lesson, node: &Node) -> String {
    match node {
        Node::Text(text) if text.trim().is_empty() && text.contains('\n') => String::new(),
        Node::Text(text) => text.replace('\n', " "),
        Node::Code(code) => format!("`{code}`"),
        Node::Math(formula) => format!("math({})", formula.tex.trim()),
        Node::Image(image) => format!("image({})", format_link(lesson, &image.link)),
        Node::LineBreak => "<br>".into(),
        Node::Rule => "<hr>".into(),
        Node::Checkbox { is_done } => if *is_done { "[x]" } else { "[ ]" }.into(),
        Node::Anchor(_) => String::new(),
        Node::FootnoteReference { number, .. } => format!("^{number}"),
        Node::Listing { text, .. } => format!("pre({})", text.trim_end()),
        Node::Shader(block) => format!("shader({})", lesson.blocks[*block].name),
        Node::Comparison(_) => "diff()".into(),
        Node::Element(tag, children) => {
            format!("{}({})", format_tag(lesson, tag), format_nodes(lesson, children))
        }
    }
}

fn format_tag(lesson: &Lesson, tag: &Tag) -> String {
    match tag {
        Tag::Paragraph => "p".into(),
        Tag::Heading { level, anchor } => format!("h{level}#{anchor}"),
        Tag::Link(link) => format!("<{}>", format_link(lesson, link)),
        Tag::Cell(cell) => if cell.is_header { "th" } else { "td" }.into(),
        Tag::Inline(style) => format!("{style:?}"),
        Tag::Callout(kind) => format!("{kind:?}"),
        other => format!("{other:?}").split([' ', '(']).next().unwrap().into(),
    }
}

fn format_link(lesson: &Lesson, link: &Hyperlink) -> String {
    match &link.target {
        LinkTarget::Unresolved => String::new(),
        LinkTarget::Url(url) => url.clone(),
        LinkTarget::Page { page, anchor } => {
            let address = &lesson.document.pages[*page].address;
            anchor.as_ref().map_or(address.clone(), |anchor| format!("{address}#{anchor}"))
        }
        LinkTarget::Attachment { index, .. } => format!("file {}", lesson.attachments[*index].path.display()),
    }
}

/// Formats each diagnostic as `FILE:LINE message`.
fn format_diagnostics(lesson: &Lesson) -> Vec<String> {
    let describe = |diagnostic: &crate::base::diagnostic::Diagnostic| {
        let place = diagnostic.place.as_ref().unwrap();
        format!("{}:{} {}", place.file.display(), place.line, diagnostic.message)
    };
    lesson.diagnostics.iter().map(describe).collect()
}

/// Asserts that each case's source text parses to its expected page.
#[track_caller]
fn assert_pages(name: &str, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (text, expected) in cases {
        let actual = format_page(&read_lesson(name, text), 0);
        if actual != *expected {
            failures += &format!("{text}\n  actual   {actual}\n  expected {expected}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// Asserts that the parsed pages of each text contain `shown` and do not contain `secret`.
#[track_caller]
fn assert_hidden(name: &str, texts: &[&str]) {
    for text in texts {
        let lesson = read_lesson(name, text);
        let dump = format!("{:?}", (&lesson.document.pages, &lesson.document.contents));
        assert!(dump.contains("shown") && !dump.contains("secret"), "{text}\n{dump}");
    }
}

const SHADER: &str = "void mainImage(out vec4 c, vec2 p) { c = vec4(1); }\n";

fn list_step_names(lesson: &Lesson) -> Vec<&str> {
    lesson.iter_steps().map(|step| lesson.blocks[step].name.as_str()).collect()
}
