//! The parsed content of a lesson's files: pages, table of contents and shader blocks.

use std::collections::HashMap;

pub use super::block::{Block, DiffBase};
use super::node::{AnchorName, Node, update_matching_nodes};
use crate::base::diagnostic::Diagnostic;

#[derive(Clone, Debug, Default)]
pub struct Document {
    /// The title of the whole lesson, if specified.
    pub title: Option<String>,
    pub pages: Vec<Page>,
    pub contents: Vec<ContentsEntry>,
    pub blocks: Vec<Block>,
    pub comparisons: Vec<Comparison>,
    pub diagnostics: Vec<LineDiagnostic>,
    /// Whether the file is marked as a draft, which is not published.
    pub is_draft: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    /// An index into the lesson's files.
    pub file: usize,
    /// Path relative to the book root, without the extension.
    pub stem: String,
    /// Output path relative to the site root.
    pub address: String,
    /// Additional output paths of the same page.
    pub aliases: Vec<String>,
    /// The page's URL path in Hugo, without a leading or trailing `/`.
    pub hugo_path: Option<String>,
    /// The Hugo site root relative to the page's file, if the file specifies one.
    pub hugo_base: Option<String>,
    pub title: String,
    /// The title as formatted nodes, and its anchor.
    pub heading: Vec<Node>,
    pub heading_anchor: String,
    pub language: Option<String>,
    pub is_right_to_left: Option<bool>,
    pub nodes: Vec<Node>,
    /// The line on which each of `nodes` starts.
    pub lines: Vec<usize>,
    /// The first line of each source element that produces no node, such as an Org keyword.
    pub omitted_lines: Vec<usize>,
    pub anchors: HashMap<AnchorName, NamedAnchor>,
}

impl Page {
    pub fn with_title(title: &str) -> Self {
        Self { title: title.into(), heading: vec![Node::Text(title.into())], ..Self::default() }
    }
}

/// A link target in a page.
#[derive(Clone, Debug)]
pub struct NamedAnchor {
    pub anchor: String,
    /// The default text for a link that has no description.
    pub label: Option<String>,
}

/// An entry in a book's table of contents.
#[derive(Clone, Debug, Default)]
pub struct ContentsEntry {
    pub label: String,
    /// Nesting depth, from 0.
    pub depth: usize,
    /// Page index; `None` for a group title.
    pub page: Option<usize>,
    /// The anchor in `page` that the entry links to. Until links are resolved, it is the URL's fragment.
    pub anchor: Option<String>,
    /// The entry's line in `SUMMARY.md`, if it has an `anchor`.
    pub line: usize,
}

/// A standalone diff that is not attached to a shader block.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// An index into the lesson's files.
    pub file: usize,
    pub base: DiffBase,
    pub to: String,
    /// The text of the diff side that has no block name.
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct LineDiagnostic {
    /// An index into the lesson's files.
    pub file: usize,
    pub line: usize,
    pub diagnostic: Diagnostic,
}

impl Document {
    /// Appends the pages and blocks of `other`, which was parsed from the lesson's file at index `file`.
    pub fn append_document(&mut self, other: Self, file: usize) {
        let (first_page, first_block) = (self.pages.len(), self.blocks.len());
        let first_comparison = self.comparisons.len();
        for mut page in other.pages {
            let has_index = |node: &Node| matches!(node, Node::Shader(_) | Node::Comparison(_));
            update_matching_nodes(&mut page.nodes, &has_index, &mut |node| {
                if let Node::Shader(block) = node {
                    *block += first_block;
                } else if let Node::Comparison(comparison) = node {
                    *comparison += first_comparison;
                }
            });
            self.pages.push(Page { file, ..page });
        }
        for block in other.blocks {
            self.blocks.push(Block { file_index: file, page: block.page + first_page, ..block });
        }
        self.comparisons
            .extend(other.comparisons.into_iter().map(|comparison| Comparison { file, ..comparison }));
        self.diagnostics
            .extend(other.diagnostics.into_iter().map(|diagnostic| LineDiagnostic { file, ..diagnostic }));
    }

    pub fn report_diagnostic(&mut self, file: usize, line: usize, diagnostic: Diagnostic) {
        self.diagnostics.push(LineDiagnostic { file, line, diagnostic });
    }
}

/// Returns whether a file's settings mark it as a draft. `get_setting` takes a key in lower case.
///
/// Any `draft` value that is not a form of "false" marks a draft, so that an unrecognized value does not publish
/// the file.
pub fn has_draft_setting<'a>(get_setting: impl Fn(&str) -> Option<&'a str>) -> bool {
    let is_false = |value: &str| {
        let first_word = value.split_whitespace().next().unwrap_or_default().to_lowercase();
        ["false", "no", "off", "nil", "0"].contains(&first_word.as_str())
    };
    ["draft", "hugo_draft"].into_iter().filter_map(&get_setting).any(|value| !is_false(value))
        || ["published", "publish"].into_iter().filter_map(&get_setting).any(is_false)
}

/// Converts `text` to an anchor name with GitHub's algorithm.
pub fn slugify_text(text: &str) -> String {
    let slug = comrak::Anchorizer::new().anchorize(text.trim());
    // The anchorizer returns a numeric suffix instead of an empty name.
    if slug == "-1" && !text.contains('1') { String::new() } else { slug }
}
