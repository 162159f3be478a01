//! Renders a book's sidebar and each page's previous and next links.

use std::fmt::Write;

use super::code::escape_html;
use super::prose::{format_fragment, format_site_url};
use crate::lesson::Lesson;

/// Number of entries listed on each side of the current page. Listing all entries would make the site's size
/// quadratic in its page count.
const ENTRY_RADIUS: usize = 150;

pub struct Sidebar {
    /// The HTML of each table of contents entry, split where the relative URL of the site root is inserted.
    entries: Vec<EntryHtml>,
    /// Maps each page index to its index in `entries`.
    page_entries: Vec<usize>,
}

struct EntryHtml {
    opening: String,
    /// The HTML from the page's path onward; `None` for a group title.
    link: Option<String>,
}

/// The template data of one book page's navigation.
pub struct BookNavigation<'a> {
    pub title: &'a str,
    /// The items of the sidebar's list.
    pub entries: String,
    pub previous: Option<Neighbor<'a>>,
    pub next: Option<Neighbor<'a>>,
}

pub struct Neighbor<'a> {
    pub url: String,
    pub title: &'a str,
}

impl Sidebar {
    pub fn new(lesson: &Lesson) -> Self {
        let document = &lesson.document;
        let mut exercises = vec![Vec::new(); document.pages.len()];
        for step in lesson.iter_steps().filter(|&step| lesson.blocks[step].solution.is_some()) {
            exercises[document.blocks[step].page].push(&document.blocks[step].anchor);
        }
        let mut sidebar = Self { entries: Vec::new(), page_entries: vec![0; document.pages.len()] };
        for (index, entry) in document.contents.iter().enumerate().rev() {
            if let Some(page) = entry.page {
                sidebar.page_entries[page] = index;
            }
        }
        for entry in &document.contents {
            let mut opening = if entry.depth == 0 {
                "<li>".into()
            } else {
                format!("<li style=\"--depth:{}\">", entry.depth)
            };
            let label = escape_html(&entry.label);
            let Some(page) = entry.page else {
                let _ = writeln!(opening, "<span>{label}</span></li>");
                sidebar.entries.push(EntryHtml { opening, link: None });
                continue;
            };
            let fragment = entry.anchor.as_deref().map(format_fragment).unwrap_or_default();
            let mut link = format!(
                "{}\"",
                escape_html(&(format_site_url("", &document.pages[page].address) + &fragment))
            );
            if !exercises[page].is_empty() && sidebar.page_entries[page] == sidebar.entries.len() {
                let _ = write!(
                    link,
                    " data-exercises=\"{}\"",
                    escape_html(&serde_json::json!(exercises[page]).to_string())
                );
            }
            // Edits and progress may be stored under the first page's alias URL. Both URLs are relative to the site
            // root.
            if let (0, Some(alias)) = (page, document.pages[page].aliases.first()) {
                let _ = write!(link, " data-alias=\"{}\"", escape_html(&format_site_url("", alias)));
            }
            let _ = writeln!(link, ">{label}</a></li>");
            sidebar.entries.push(EntryHtml { opening, link: Some(link) });
        }
        sidebar
    }

    /// Builds the navigation of `page`. `root` is the relative URL from the page to the site root.
    pub fn build_navigation<'a>(&self, lesson: &'a Lesson, page: usize, root: &str) -> BookNavigation<'a> {
        let current = self.page_entries[page];
        let (start, end) =
            (current.saturating_sub(ENTRY_RADIUS), (current + ENTRY_RADIUS + 1).min(self.entries.len()));
        let mut entries = String::new();
        let gap = "<li aria-hidden=\"true\"><span>…</span></li>\n";
        entries += if start > 0 { gap } else { "" };
        for (index, entry) in self.entries.iter().enumerate().take(end).skip(start) {
            entries += &entry.opening;
            if let Some(link) = &entry.link {
                entries += if index == current { "<a aria-current=\"page\" href=\"" } else { "<a href=\"" };
                entries += root;
                entries += link;
            }
        }
        entries += if end < self.entries.len() { gap } else { "" };
        let neighbor = |index: usize| {
            let page = lesson.document.pages.get(index)?;
            Some(Neighbor { url: format_site_url(root, &page.address), title: &page.title })
        };
        BookNavigation {
            title: &lesson.title,
            entries,
            previous: page.checked_sub(1).and_then(neighbor),
            next: neighbor(page + 1),
        }
    }
}
