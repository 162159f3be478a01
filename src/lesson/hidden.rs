//! Tracks content that a browser would not display. The parser drops this content, so no output file contains it.

use std::sync::LazyLock;

use regex::Regex;

use super::node::ProseImage;

/// Maximum number of innermost elements that an end tag is matched against, so that parsing takes linear time.
const MAX_SEARCH_DEPTH: usize = 256;

/// The parser's state inside a hidden element, which can span several Markdown or Org blocks.
pub struct HiddenContent {
    /// The names of the hidden element and of its open descendants. The hidden content ends when this stack is
    /// empty.
    pub open_elements: Vec<String>,
    /// The line of the start tag.
    pub line: usize,
    /// A `<video>` or `<audio>` that takes its URL from its first `<source>`. Its other content is a fallback.
    pub pending_media: Option<ProseImage>,
}

impl HiddenContent {
    pub fn new(name: &str, line: usize) -> Self {
        Self { open_elements: vec![name.into()], line, pending_media: None }
    }

    /// Closes the innermost element called `name`. Returns false if none is open.
    pub fn close_element(&mut self, name: &str) -> bool {
        let depth = self.open_elements.iter().rev().take(MAX_SEARCH_DEPTH).position(|open| open == name);
        depth.map(|depth| self.open_elements.truncate(self.open_elements.len() - 1 - depth)).is_some()
    }
}

/// Returns whether the value of a `style` attribute hides its element.
pub fn is_hiding_style(style: &str) -> bool {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(^|[\s;/])(display\s*:\s*none|(content-)?visibility\s*:\s*(hidden|collapse))")
            .expect("the pattern is valid")
    });
    DECLARATION.is_match(style)
}
