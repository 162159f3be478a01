//! Builds a lesson's table of contents and assigns each page its path in the site.

use std::collections::HashSet;

use super::document::{ContentsEntry, Document};
use super::file::{LessonFile, is_index_page, join_path};
use super::node::{Hyperlink, LinkTarget, Node, Tag, update_matching_nodes};

/// Appends `parsed`, the document of `file`, and its table of contents entries. `index` is the lesson's file index.
pub fn add_file(
    mut parsed: Document,
    file: &LessonFile,
    index: usize,
    label: Option<&str>,
    depth: usize,
    document: &mut Document,
) {
    let (stem, _) = file.path.rsplit_once('.').unwrap_or((&file.path, ""));
    for page in &mut parsed.pages {
        let full_stem = if page.stem.is_empty() { stem.into() } else { join_path(&file.path, &page.stem) };
        // A page outside the book's directory must still get a path inside the site.
        page.stem = full_stem.replace("../", "");
        if page.title.is_empty() {
            page.title = label.or(page.stem.rsplit('/').next()).unwrap_or_default().into();
            page.heading.insert(0, Node::Text(page.title.clone()));
        }
    }
    if parsed.contents.is_empty()
        && let Some(page) = parsed.pages.first()
    {
        parsed.contents.push(ContentsEntry {
            label: label.unwrap_or(&page.title).into(),
            page: Some(0),
            ..ContentsEntry::default()
        });
    }
    for entry in parsed.contents.drain(..) {
        let page = entry.page.map(|page| page + document.pages.len());
        document.contents.push(ContentsEntry { page, depth: entry.depth + depth, ..entry });
    }
    document.append_document(parsed, index);
}

/// Assigns each page a unique path in the site. The first page is `index.html`.
pub fn assign_addresses(document: &mut Document) {
    // Two names that differ only in case are one file on Windows and macOS.
    let mut used_paths = HashSet::new();
    for (index, page) in document.pages.iter_mut().enumerate() {
        let stem = if index == 0 { "index" } else { &page.stem };
        page.address = format!("{stem}.html");
        for number in 2.. {
            if used_paths.insert(page.address.to_lowercase()) {
                break;
            }
            page.address = format!("{stem}-{number}.html");
        }
    }
    if document.pages.len() == 1 {
        return;
    }
    for (index, page) in document.pages.iter_mut().enumerate() {
        // The first page's original path becomes an alias, so that links to the page stay valid if the page order
        // changes.
        let is_index = is_index_page(&format!("{}.md", page.stem));
        let alias =
            if is_index { join_path(&page.stem, "index.html") } else { format!("{}.html", page.stem) };
        if (index == 0 || is_index) && used_paths.insert(alias.to_lowercase()) {
            page.aliases.push(alias);
        }
    }
}

/// Populates the first subpage list of each page.
pub fn populate_subpage_lists(document: &mut Document) {
    let is_list = |node: &Node| matches!(node, Node::Element(Tag::Subpages, _));
    for (index, entry) in document.contents.iter().enumerate() {
        let Some(page) = entry.page.filter(|&page| document.pages[page].hugo_path.is_some()) else {
            continue;
        };
        let mut is_filled = false;
        update_matching_nodes(&mut document.pages[page].nodes, &is_list, &mut |node| {
            if let Node::Element(Tag::Subpages, items) = node
                && !std::mem::replace(&mut is_filled, true)
            {
                *items = build_subpage_items(&document.contents, index).into();
            }
        });
    }
}

/// Builds a list item for each child page of the entry at `index`. All other pages are under the first entry.
fn build_subpage_items(contents: &[ContentsEntry], index: usize) -> Vec<Node> {
    let mut items = Vec::new();
    let descendants =
        contents[index + 1..].iter().take_while(|entry| index == 0 || entry.depth > contents[index].depth);
    let min_depth = descendants.clone().filter(|entry| entry.page.is_some()).map(|entry| entry.depth).min();
    for entry in descendants.filter(|entry| Some(entry.depth) == min_depth) {
        let Some(page) = entry.page else { continue };
        let link = Hyperlink { target: LinkTarget::Page { page, anchor: None }, ..Hyperlink::new("", 0) };
        let link = Node::new_element(Tag::from_link(link), vec![Node::Text(entry.label.clone())]);
        items.push(Node::new_element(Tag::Item { number: None, line: 0 }, vec![link]));
    }
    items
}
