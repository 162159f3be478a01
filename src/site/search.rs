//! Builds a book's search index as a script, because a page under `file://` cannot fetch data. `web/book/search.js`
//! reads it.

use rayon::prelude::*;
use serde::Serialize;

use super::prose::format_site_url;
use crate::lesson::Lesson;
use crate::lesson::block::CodeDisplay;
use crate::lesson::document::Page;
use crate::lesson::node::{Node, Tag, to_plain_text, visit_nodes};

pub const INDEX: &str = "glyphtoy-search.js";

#[derive(Serialize)]
struct IndexedPage<'a> {
    url: String,
    title: &'a str,
    sections: Vec<IndexedSection<'a>>,
}

#[derive(Default, Serialize)]
struct IndexedSection<'a> {
    /// `anchor` and `heading` are empty for the text before the first heading.
    anchor: &'a str,
    heading: String,
    text: String,
}

pub fn build_index(lesson: &Lesson) -> String {
    let describe =
        |page| serde_json::to_string(&index_page(lesson, page)).expect("`IndexedPage` serializes to JSON");
    let pages: Vec<String> = lesson.document.pages.par_iter().map(describe).collect();
    format!("document.currentScript.pages = [\n{}\n];\n", pages.join(",\n"))
}

fn index_page<'a>(lesson: &Lesson, page: &'a Page) -> IndexedPage<'a> {
    let mut sections = Vec::new();
    let mut section = IndexedSection::default();
    for node in &page.nodes {
        if let Node::Element(Tag::Heading { anchor, .. }, heading) = node {
            sections.push(section);
            section = IndexedSection { anchor, heading: to_plain_text(heading), text: String::new() };
            continue;
        }
        section.text += &to_plain_text(std::slice::from_ref(node));
        visit_nodes(std::slice::from_ref(node), &mut |node| {
            if let Node::Shader(block) = *node {
                section.text += get_displayed_code(lesson, block).unwrap_or_default();
            }
        });
    }
    sections.push(section);
    IndexedPage { url: format_site_url("", &page.address), title: &page.title, sections }
}

fn get_displayed_code(lesson: &Lesson, index: usize) -> Option<&str> {
    let block = &lesson.blocks[index];
    let is_displayed = !block.is_solution && lesson.document.blocks[index].code != CodeDisplay::Hidden;
    block.source.as_ref().ok().filter(|_| is_displayed).map(|source| &*source.text)
}
